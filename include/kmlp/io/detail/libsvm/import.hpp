#pragma once
#include <kmlp/io/any_model.hpp>
#include <kmlp/io/detail/libsvm/format.hpp>
#include <kmlp/preprocessing/detail/target_units.hpp>
#include <optional>
#include <string>
#include <utility>

/// Builds a fitted model from the content of LIBSVM's files.
namespace kmlp::detail {

template <class To, class From>
[[nodiscard]] std::vector<To> converted(const std::vector<From>& values) {
  std::vector<To> result(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) result[i] = static_cast<To>(values[i]);
  return result;
}

[[noreturn]] inline void throw_other_type(std::string_view part, std::string_view found,
                                          std::string_view wanted) {
  throw FileError("the file's ", part, " is ", in_quotes(found), ", but the type asked for has ",
                  in_quotes(wanted), "; load it by its own type, or as AnyModel");
}

template <class T>
[[nodiscard]] constexpr std::string_view type_name() {
  if constexpr (HasName<T>) return T::name;
  return "unnamed";
}

template <class Kernel>
[[nodiscard]] Kernel import_kernel(const LibsvmModel& file) {
  const std::string name = from_libsvm_name(file.kernel);
  Kernel kernel{};
  if constexpr (std::convertible_to<AnyKernel, Kernel>) {
    kernel = AnyKernel::named(name);
  } else if (name != type_name<Kernel>()) {
    throw_other_type("model.kernel", name, type_name<Kernel>());
  }
  Parameters values;
  for (const std::string& key : libsvm_kernel_keys(file.kernel)) values[key] = file.line(key)[0];
  return with_parameters(kernel, values);
}

/// With a precomputed kernel, a support vector is the serial number of its training row, from 1.
template <class Row = Index>
[[nodiscard]] std::vector<Row> serial_rows(const SparseRows<double>& vectors) {
  std::vector<Row> rows;
  for (const auto [column, serial] : vectors.entries) {
    if (column == 0 && is_label(serial) && serial >= 1)
      rows.push_back(static_cast<Row>(serial) - 1);
  }
  if (vectors.width > 1 || std::ssize(rows) != vectors.rows())
    throw FileError("with a precomputed kernel each support vector must be 0:serial");
  return rows;
}

/// All that a machine for `task` has fitted, but for its support vectors.
template <Task task>
[[nodiscard]] auto import_fit(const LibsvmModel& file) {
  DualSolution solution{.rows = file.kernel == "precomputed" ? serial_rows(file.vectors)
                                                             : first_indices(file.vectors.rows()),
                        .coefficients = file.coefficients};
  // LIBSVM's decision function is sum_i c_i k(x_i, x) - rho.
  for (const double rho : file.line("rho")) solution.intercepts.push_back(-rho);
  solution.make_one_group();
  // Platt's slopes in a classifier, and the scale of the Laplace noise in a regressor.
  const std::vector<double> prob_a = file.line("probA");
  if constexpr (task == Task::classification) {
    const std::vector<int> labels = converted<int>(file.line("label"));
    const std::vector<double> prob_b = file.line("probB");
    Voting voting{.order = labels, .classes = sorted_distinct(labels), .follows_libsvm = true};
    for (std::size_t pair = 0; pair < prob_a.size(); ++pair)
      voting.sigmoids.push_back({prob_a[pair], prob_b[pair]});
    solution.group_sizes = converted<Index>(file.line("nr_sv"));
    solution.outputs = pair_outputs(voting.count());
    const std::vector<FitReport> pair_reports(solution.intercepts.size());
    return DualFit<SvcFittedValues>{std::move(solution), {}, {voting, pair_reports}};
  } else if constexpr (task == Task::regression) {
    SvrFittedValues values;
    if (!prob_a.empty()) values.laplace_scale = prob_a[0];
    return DualFit<SvrFittedValues>{std::move(solution), {}, values};
  } else {
    return DualFit<OneClassFittedValues>{
        std::move(solution), {}, {file.line("prob_density_marks")}};
  }
}

/// One of the five support vector machines that LIBSVM has.
template <class M>
concept LibsvmMachine =
    type_name<M>() == "SVC" || type_name<M>() == "NuSVC" || type_name<M>() == "SVR" ||
    type_name<M>() == "NuSVR" || type_name<M>() == "OneClassSVM";

template <class M>
[[nodiscard]] M import_machine(const LibsvmModel& file, const LoadOptions& load) {
  using Kernel = std::remove_cvref_t<decltype(std::declval<const M&>().kernel())>;
  using Scalar = typename M::Scalar;
  typename M::Options options;
  options.threads = load.threads.value_or(options.threads);
  if constexpr (Classifier<M>) options.probabilities = !file.line("probA").empty();
  M model(import_kernel<Kernel>(file), options);

  auto fit = import_fit<M::task>(file);
  if constexpr (M::task == Task::classification) fit.fitted_values.voting.by_vote = load.vote;
  if constexpr (M::takes_kernel_matrix) {
    Index training_rows = 1;
    for (const Index row : fit.solution.rows) training_rows = std::max(training_rows, row + 1);
    Access::adopt(model, RowMatrix<Scalar>(0, training_rows), std::move(fit));
  } else if constexpr (MayBeSparse<typename M::Samples>) {
    SparseRows<Scalar> vectors = file.vectors.template cast<Scalar>();
    ++vectors.width;  // one more feature stands for all that the file does not mention
    const FeatureView<Scalar> support_vectors(std::move(vectors), /*may_be_dense*/ true);
    check_finite("the list of support vectors", support_vectors);
    Access::adopt(model, support_vectors, std::move(fit), Schema{.first_index = file.first_index});
  } else {
    throw FileError("a LIBSVM model needs a kernel that takes rows of numbers");
  }
  return model;
}

template <class Scaler = MinMaxScaler>
[[nodiscard]] Scaler import_scaler(const LibsvmRange& range) {
  return Access::make<Scaler>(range.features, /*any_width*/ true,
                              MinMaxScalerOptions{range.lower, range.upper});
}

template <class Scaler = StandardScaler>
[[nodiscard]] TargetUnits import_target_units(const LibsvmRange& range, Task task) {
  if (!range.target) return {};
  if (task != Task::regression)
    throw FileError("the range file scales the target, but the model is no regressor");
  return {Access::make<Scaler>(std::vector{*range.target}, /*any_width*/ false)};
}

/// `File` is `LibsvmModel`: this is a template so that it is compiled only where it is used.
template <class File>
[[nodiscard]] AnyModel import_any(const File& file, const LibsvmRange* range,
                                  const LoadOptions& load);

/// `range` is null if there is no range file. A type that cannot hold the files is an error at run
/// time, as it is in `load`.
template <class M>
[[nodiscard]] M import_as(const LibsvmModel& file, const LibsvmRange* range,
                          [[maybe_unused]] const LoadOptions& load) {
  const std::string name = range != nullptr ? "Pipeline" : from_libsvm_name(file.type);
  if constexpr (std::derived_from<M, AnyModel>) {
    M model;
    static_cast<AnyModel&>(model) = import_any(file, range, load);
    return model;
  } else if constexpr (LibsvmMachine<M>) {
    if (name == M::name) return import_machine<M>(file, load);
  } else if constexpr (requires(const M& pipeline) { pipeline.target_scaler(); }) {
    using Step = std::remove_cvref_t<decltype(std::declval<const M&>().transformer())>;
    using Final = std::remove_cvref_t<decltype(std::declval<const M&>().model())>;
    if (range != nullptr) {
      if constexpr (std::convertible_to<MinMaxScaler, Step>) {
        Final last = import_as<Final>(file, nullptr, load);
        return Access::make<M>(Step(import_scaler(*range)), std::move(last),
                               import_target_units(*range, M::task), FitReport{},
                               Schema{.first_index = file.first_index});
      }
      throw_other_type("model.transformer", MinMaxScaler::name, type_name<Step>());
    }
  }
  throw_other_type("model", name, type_name<M>());
}

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/io/detail/libsvm/import.ipp>
#endif
