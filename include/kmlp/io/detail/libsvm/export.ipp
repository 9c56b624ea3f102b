#pragma once
#include <kmlp/io/detail/libsvm/export.hpp>
#include <kmlp/io/detail/libsvm/import.hpp>
#include <set>

namespace kmlp::detail {

/// Adds the lines of the header that describe the classes and the probabilities.
template <class Reader>
void export_fitted_values(const Reader& in, const DualSolution& solution, LibsvmModel& model) {
  model.header["nr_class"] = {2};
  if (model.type == "one_class") {
    const auto marks = in.template get<OneClassFittedValues>("findings").density_marks;
    if (!marks.empty()) model.header["prob_density_marks"] = marks;
  } else if (!model.is_classifier()) {
    if (const auto scale = in.template get<SvrFittedValues>("findings").laplace_scale)
      model.header["probA"] = {*scale};
  } else {
    const Voting voting = in.template get<SvcFittedValues>("findings").voting;
    model.header["nr_class"] = {static_cast<double>(voting.count())};
    model.header["label"] = converted<double>(voting.order);
    model.header["nr_sv"] = converted<double>(solution.group_sizes);
    for (const Sigmoid& sigmoid : voting.sigmoids) {
      model.header["probA"].push_back(sigmoid.slope);
      model.header["probB"].push_back(sigmoid.offset);
    }
  }
}

template <class Scalar>
[[nodiscard]] SparseRows<double> export_vectors(const StateReader& in) {
  if (in.has("sparse_samples"))
    return in.template get<SparseRows<Scalar>>("sparse_samples").template cast<double>();
  const auto dense = in.template get<RowMatrix<Scalar>>("samples");
  return SparseRows<double>::of(dense);
}

/// `target` is the scaling that the model's own targets had.
template <class Reader>
[[nodiscard]] LibsvmModel export_machine(const Reader& in, const ColumnScale& target) {
  LibsvmModel model{to_libsvm_name(in.template get<std::string>("")),
                    to_libsvm_name(in.template get<std::string>("kernel"))};
  for (const std::string& key : libsvm_kernel_keys(model.kernel)) {
    model.header[key] = {key == "degree" ? in.template get<int>("kernel.degree")
                                         : in.template get<double>("kernel." + key)};
  }
  const auto solution = in.template get<DualSolution>("solution");
  model.coefficients = solution.coefficients;
  for (Index i = 0; i < model.coefficients.size(); ++i) model.coefficients.data()[i] *= target.unit;
  model.header["total_sv"] = {static_cast<double>(solution.rows.size())};
  std::vector<double>& rho = model.header["rho"];
  for (const double intercept : solution.intercepts) rho.push_back(-target.undo(intercept));
  export_fitted_values(in, solution, model);
  if (model.header.contains("probA") && !model.is_classifier())
    model.header["probA"][0] *= target.unit;

  if (model.kernel == "precomputed") {
    for (const Index row : solution.rows) {
      model.vectors.add(0, static_cast<double>(row + 1));
      model.vectors.end_row();
    }
  } else {
    model.vectors = in.template get<std::string>("scalar") == "float" ? export_vectors<float>(in)
                                                                      : export_vectors<double>(in);
  }
  return model;
}

/// svm-scale scales feature 0 only in the rows that list it, and elsewhere leaves it 0. So its map
/// x -> a x + b must become x -> a x, and the model must make up for b.
inline void remove_offset_of_feature_zero(LibsvmModel& model, LibsvmRange& range) {
  ColumnScale& scale = range.features[0];
  const double b = scale.apply(0);
  if (b == 0 || !is_finite(scale.unit)) return;
  scale = {.unit = scale.unit};
  // For a support vector u, the distance has the term (u_0 - (a x + b))^2 = ((u_0 - b) - a x)^2.
  // The dot product has u_0 (a x + b) = u_0 a x + (u_0 b) 1, which takes one more feature. No row
  // lists it, and its range makes svm-scale turn that 0 into 1.
  const bool by_distance = model.kernel == "rbf";
  const Index constant_feature = std::ssize(range.features);
  if (!by_distance) range.features.push_back({.base = 1});
  SparseRows<double> vectors{std::ssize(range.features)};
  for (Index row = 0; row < model.vectors.rows(); ++row) {
    double u_0 = 0;
    for (const auto [column, value] : model.vectors[row]) u_0 = column == 0 ? value : u_0;
    vectors.add(0, by_distance ? u_0 - b : u_0);
    for (const auto [column, value] : model.vectors[row]) {
      if (column > 0) vectors.add(column, value);
    }
    if (!by_distance) vectors.add(constant_feature, u_0 * b);
    vectors.end_row();
  }
  model.vectors = std::move(vectors);
}

template <class Arrays>
LibsvmText libsvm_text(const Arrays& state, bool has_range_file) {
  std::set<std::string> seen;
  const StateReader in(state, seen, std::string(state_root));
  const auto schema = in.get<Schema>("schema");
  if (!schema.labels.empty()) {
    throw InvalidParameter("LIBSVM's format cannot hold the text labels ",
                           comma_list(schema.labels), "; train on whole numbers");
  }
  if (in.get<std::string>("") != "Pipeline") {
    LibsvmModel model = export_machine(in, {});
    model.first_index = schema.first_index;
    if (has_range_file)
      throw InvalidParameter("the model has no scaler, so there is no range file to write");
    return {format_libsvm_model(model), {}};
  }
  if (in.has("log_shift"))
    throw InvalidParameter("LIBSVM's format cannot hold a logarithmic target");
  const ColumnScale target = in.has("target_scaler")
                                 ? in.get<StandardScaler>("target_scaler").columns()[0]
                                 : ColumnScale{};
  LibsvmModel model = export_machine(in.at("final"), target);
  if (!in.has("transformer.origins") || in.has("transformer.curves"))
    throw InvalidParameter("LIBSVM's format cannot hold ",
                           in_quotes(in.get<std::string>("transformer")));
  if (!has_range_file)
    throw InvalidParameter(
        "the model scales its features, which LIBSVM keeps in a range file; name one");
  LibsvmRange range{.features = in.get<AnyScaler>("transformer").columns()};
  if (in.has("transformer.options")) {
    range.lower = in.get<double>("transformer.options.lower");
    range.upper = in.get<double>("transformer.options.upper");
  }
  model.first_index = range.first_index = schema.first_index;
  if (schema.first_index == 0 && model.kernel != "precomputed" && !range.features.empty())
    remove_offset_of_feature_zero(model, range);
  return {format_libsvm_model(model), format_libsvm_range(range)};
}

}  // namespace kmlp::detail
