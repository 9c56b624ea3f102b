#pragma once
#include <kmlp/core/state.hpp>
#include <kmlp/gram/solution.hpp>
#include <kmlp/io/libsvm_format.hpp>
#include <kmlp/kernels/setting.hpp>
#include <kmlp/preprocessing/pipeline.hpp>
#include <kmlp/svm/margin_method.hpp>
#include <kmlp/svm/options.hpp>
#include <kmlp/svm/region_method.hpp>
#include <kmlp/svm/tube_method.hpp>
#include <set>
#include <string>

/// Between LIBSVM's files and the `State` of a model, so that neither direction is compiled for
/// each model type.
namespace kmlp::detail {

template <class M>
struct ScalarOfModel {
  using Type = double;
};
template <Model M>
struct ScalarOfModel<M> {
  using Type = typename M::Scalar;
};
template <class M>
using ScalarOf = typename ScalarOfModel<M>::Type;

/// LIBSVM's name, and ours.
inline constexpr std::array<std::pair<std::string_view, std::string_view>, 10> libsvm_names{
    {{"c_svc", "SVC"},
     {"nu_svc", "NuSVC"},
     {"one_class", "OneClassSVM"},
     {"epsilon_svr", "SVR"},
     {"nu_svr", "NuSVR"},
     {"linear", "linear"},
     {"polynomial", "polynomial"},
     {"rbf", "rbf"},
     {"sigmoid", "tanh"},
     {"precomputed", "precomputed"}}};

[[nodiscard]] inline std::string from_libsvm_name(std::string_view name) {
  for (const auto& [theirs, ours] : libsvm_names) {
    if (theirs == name) return std::string(ours);
  }
  return {};
}

[[nodiscard]] inline std::string to_libsvm_name(std::string_view name) {
  for (const auto& [theirs, ours] : libsvm_names) {
    if (ours == name) return std::string(theirs);
  }
  throw InvalidParameter(
      "LIBSVM's format cannot hold ", in_quotes(name),
      "; it has support vector machines with the linear, polynomial, rbf and tanh kernels");
}

template <class To, class From>
[[nodiscard]] std::vector<To> converted(const std::vector<From>& values) {
  std::vector<To> result;
  result.reserve(values.size());
  for (const From value : values) result.push_back(static_cast<To>(value));
  return result;
}

inline void write_kernel_state(const StateWriter& out, const LibsvmModel& model) {
  for (const std::string path : {"kernel", "setting.kernel"}) {
    out(path, from_libsvm_name(model.kernel));
    for (const std::string& key : libsvm_kernel_keys(model.kernel)) {
      key == "degree" ? out(path + ".degree", model.count(key))
                      : out(join_path(path, key), model.header.at(key)[0]);
    }
  }
  out("setting.adapts", false);
  out("setting.pinned", std::vector<std::string>{});
}

/// Writes the options and findings, and gives `solution` its groups.
inline void write_machine_state(const StateWriter& out, const LibsvmModel& model,
                                DualSolution& solution) {
  const auto line = [&](const std::string& key) {
    return model.header.contains(key) ? model.header.at(key) : std::vector<double>{};
  };
  const std::vector<double> slopes = line("probA");
  solution.make_one_group();
  if (model.type == "one_class") {
    out("options", OneClassSVMOptions{});
    return out("findings", RegionFindings{line("prob_density_marks")});
  }
  if (!model.is_classifier()) {
    model.type == "nu_svr" ? out("options", NuSVROptions{}) : out("options", SVROptions{});
    return out(
        "findings",
        TubeFindings{.laplace_scale = slopes.empty() ? std::nullopt : std::optional(slopes[0])});
  }
  const bool calibrated = !slopes.empty();
  model.type == "nu_svc" ? out("options", NuSVCOptions{.probabilities = calibrated})
                         : out("options", SVCOptions{.probabilities = calibrated});
  const std::vector<int> labels = converted<int>(line("label"));
  Voting voting{labels, sorted_distinct(labels), {}, true};
  for (std::size_t pair = 0; pair < slopes.size(); ++pair)
    voting.sigmoids.push_back({slopes[pair], model.header.at("probB")[pair]});
  out("findings", MarginFindings{voting, std::vector<FitReport>(solution.intercepts.size())});
  solution.group_sizes = converted<Index>(line("nr_sv"));
  solution.outputs = pair_outputs(voting.count());
}

template <class Scalar>
void write_model_state(const StateWriter& out, const LibsvmModel& model) {
  out("", from_libsvm_name(model.type));
  out("scalar", scalar_name<Scalar>);
  out("report", FitReport{});
  out("schema", Schema{});
  out("any_width", true);
  write_kernel_state(out, model);
  DualSolution solution{.rows = first_indices(model.vectors.rows()),
                        .coefficients = model.coefficients};
  for (const double rho : model.header.at("rho")) solution.intercepts.push_back(-rho);
  if (model.kernel == "precomputed") {
    std::vector<double> serials;
    for (const auto [column, value] : model.vectors.entries) serials.push_back(value);
    if (model.vectors.width > 1 || serials.size() != solution.rows.size() ||
        !std::all_of(serials.begin(), serials.end(), is_label)) {
      throw FileError("with a precomputed kernel each support vector must be 0:serial");
    }
    solution.rows = converted<Index>(serials);
    Index last = 1;
    for (Index& row : solution.rows) last = std::max(last, row--);
    out("training_rows", last);
  } else {
    SparseRows<Scalar> vectors = model.vectors.template cast<Scalar>();
    ++vectors.width;
    vectors.is_narrow() ? out("samples", vectors.dense()) : out("sparse_samples", vectors);
  }
  write_machine_state(out, model, solution);
  out("solution", solution);
}

inline void write_scaler_state(const StateWriter& out, std::string_view name,
                               const std::vector<ColumnScale>& columns, bool any_width) {
  out("", name);
  write_columns(out, columns);
  out("any_width", any_width);
}

inline void write_range_state(const StateWriter& out, const LibsvmRange& range) {
  write_scaler_state(out, MinMaxScaler::name, range.features, true);
  out("options", MinMaxScalerOptions{range.lower, range.upper});
}

template <class Scalar>
[[nodiscard]] State libsvm_state(const LibsvmModel& model,
                                 const std::optional<LibsvmRange>& range = {}) {
  State state;
  const StateWriter out(state, std::string(state_root));
  write_model_state<Scalar>(range ? out.at("final") : out, model);
  if (!range) return state;
  const Task task = model.is_classifier()       ? Task::classification
                    : model.type == "one_class" ? Task::novelty_detection
                                                : Task::regression;
  if (range->target && task != Task::regression)
    throw FileError("the range file scales the target, but the model is no regressor");
  out("", std::string("Pipeline"));
  out("task", task);
  out("report", FitReport{});
  out("schema", Schema{});
  out("options", PipelineOptions{range->target ? TargetScaling::standard : TargetScaling::none});
  write_range_state(out.at("transformer"), *range);
  if (range->target)
    write_scaler_state(out.at("target_scaler"), StandardScaler::name, {*range->target}, false);
  return state;
}

inline void read_findings(const StateReader& in, const DualSolution& solution, LibsvmModel& model) {
  model.header["nr_class"] = {2};
  if (model.type == "one_class") {
    const auto marks = in.get<RegionFindings>("findings").density_marks;
    if (!marks.empty()) model.header["prob_density_marks"] = marks;
  } else if (!model.is_classifier()) {
    if (const auto scale = in.get<TubeFindings>("findings").laplace_scale)
      model.header["probA"] = {*scale};
  } else {
    const Voting voting = in.get<MarginFindings>("findings").voting;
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
[[nodiscard]] SparseRows<double> read_vectors(const StateReader& in) {
  if (in.has("sparse_samples"))
    return in.get<SparseRows<Scalar>>("sparse_samples").template cast<double>();
  const auto dense = in.get<RowMatrix<Scalar>>("samples");
  return SparseRows<double>::of(dense);
}

/// `target` is the scaling that the model's own targets had.
[[nodiscard]] inline LibsvmModel read_libsvm_model(const StateReader& in,
                                                   const ColumnScale& target) {
  LibsvmModel model{to_libsvm_name(in.get<std::string>("")),
                    to_libsvm_name(in.get<std::string>("kernel"))};
  for (const std::string& key : libsvm_kernel_keys(model.kernel)) {
    model.header[key] = {key == "degree" ? in.get<int>("kernel.degree")
                                         : in.get<double>("kernel." + key)};
  }
  const auto solution = in.get<DualSolution>("solution");
  model.coefficients = solution.coefficients * target.unit;
  model.header["total_sv"] = {static_cast<double>(solution.rows.size())};
  std::vector<double>& rho = model.header["rho"];
  for (const double intercept : solution.intercepts) rho.push_back(-target.undo(intercept));
  read_findings(in, solution, model);
  if (model.header.contains("probA") && !model.is_classifier())
    model.header["probA"][0] *= target.unit;

  if (model.kernel == "precomputed") {
    for (const Index row : solution.rows) {
      model.vectors.add(0, static_cast<double>(row + 1));
      model.vectors.end_row();
    }
  } else {
    model.vectors = in.get<std::string>("scalar") == "float" ? read_vectors<float>(in)
                                                             : read_vectors<double>(in);
  }
  return model;
}

struct LibsvmText {
  std::string model;
  std::string range;
};

[[nodiscard]] inline LibsvmText libsvm_text(const State& state, bool has_range_file) {
  std::set<std::string> seen;
  const StateReader in(state, seen, std::string(state_root));
  if (const auto schema = in.get<Schema>("schema"); !schema.labels.empty()) {
    throw InvalidParameter("LIBSVM's format cannot hold the text labels ",
                           comma_list(schema.labels), "; train on whole numbers");
  }
  if (in.get<std::string>("") != "Pipeline") {
    const LibsvmModel model = read_libsvm_model(in, {});
    if (has_range_file)
      throw InvalidParameter("the model has no scaler, so there is no range file to write");
    return {format_libsvm_model(model), {}};
  }
  const ColumnScale target = in.has("target_scaler")
                                 ? in.get<StandardScaler>("target_scaler").columns()[0]
                                 : ColumnScale{};
  const LibsvmModel model = read_libsvm_model(in.at("final"), target);
  if (!in.has("transformer.origins"))
    throw InvalidParameter("LIBSVM's format cannot hold ",
                           in_quotes(in.get<std::string>("transformer")));
  if (!has_range_file)
    throw InvalidParameter(
        "the model scales its features, which LIBSVM keeps in a range file; name one");
  LibsvmRange range{.features = read_columns(in.at("transformer"))};
  if (in.has("transformer.options"))
    MinMaxScalerOptions::fields(range, in.at("transformer.options"));
  return {format_libsvm_model(model), format_libsvm_range(range)};
}

}  // namespace kmlp::detail
