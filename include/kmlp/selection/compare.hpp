#pragma once
#include <cstdint>
#include <functional>
#include <kmlp/selection/cross_validate.hpp>
#include <kmlp/selection/paired_difference.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace kmlp {

/// A name, and an unfitted classifier or regressor of any type that takes rows of features.
class Contender {
 public:
  /// Takes an unfitted model, and its name in the results.
  template <Model M>
  Contender(std::string name, M model)
      : name_(std::move(name)),
        task_(M::task),
        run_([blank = std::move(model)](const FeatureView<double>& features,
                                        const MatrixView<double>& targets, const Schema& schema,
                                        const CrossValidationOptions& options,
                                        const FitControl& control) {
          const auto& informed = detail::with_schema(blank, schema);
          if constexpr (detail::MayBeSparse<typename M::Samples>) {
            return kmlp::cross_validate(informed, features, targets, options, control);
          } else {
            return kmlp::cross_validate(informed, detail::dense_rows(features).dense().matrix(),
                                        targets, options, control);
          }
        }) {}

  /// As it was given.
  [[nodiscard]] const std::string& name() const { return name_; }
  /// That of the model.
  [[nodiscard]] Task task() const { return task_; }

  /// `kmlp::cross_validate` of the model. `schema` describes the features, and may be empty.
  [[nodiscard]] CrossValidation cross_validate(const FeatureView<double>& features,
                                               const MatrixView<double>& targets,
                                               const Schema& schema,
                                               const CrossValidationOptions& options,
                                               const FitControl& control) const {
    return run_(features, targets, schema, options, control);
  }

 private:
  std::string name_;
  Task task_;
  std::function<CrossValidation(const FeatureView<double>&, const MatrixView<double>&,
                                const Schema&, const CrossValidationOptions&, const FitControl&)>
      run_;
};

/// The options of `compare`.
struct ComparisonOptions {
  std::optional<int> folds{};      ///< Unset: 10, or the number of groups if that is smaller.
  std::uint64_t seed = 0;          ///< Of the random choices.
  std::optional<Metric> metric{};  ///< Unset: R^2 for regression, else accuracy.
  std::vector<Fold> splits{};      ///< If given, these replace `folds`, `repeats` and `seed`.
  double level = 0.95;             ///< Of the intervals.
  /// These add models named "constant baseline" and "linear baseline". The second is ridge
  /// regression or a linear SVC.
  bool constant_baseline = true;
  bool linear_baseline = true;  ///< Whether to add a linear model.
  int threads = 0;              ///< 0 means all cores.
  int repeats = 1;              ///< So many sets of folds, which narrow the intervals a little.
};

/// The results of one model in a `Comparison`.
struct ComparedModel {
  std::string name{};        ///< That of the contender or the baseline.
  bool is_baseline = false;  ///< Whether `compare` added it.
  /// Why the model failed, in which case the fields below are empty. The others go on.
  std::string error{};
  CrossValidation cv{};          ///< Its `mean` is the model's score.
  PairedDifference from_best{};  ///< This model's score minus the best one's.
  double fit_seconds = 0;        ///< The means over the folds, each of which runs on one thread.
  double predict_seconds = 0;    ///< For one fold.
};

/// What `compare` returns.
struct Comparison {
  std::string metric{};                 ///< The name of the score.
  std::vector<ComparedModel> models{};  ///< The best first, and those that failed last.
};

namespace detail {

/// `T` is always `double`, so that only a program which compares models compiles the baselines.
template <class T>
[[nodiscard]] Comparison run_comparison(std::vector<Contender> contenders,
                                        const FeatureView<T>& features,
                                        const MatrixView<double>& targets, const Schema& schema,
                                        const ComparisonOptions& options,
                                        const FitControl& control);

}  // namespace detail

/// Cross-validates all `contenders` on the same folds, beside a constant and a linear model, and
/// ranks them. They must have the same task. Cancellation or the time limit throws `Interrupted`.
///
///     Comparison result = compare({{"svc", standardized(SVC<RBF>{})},
///                                  {"network", standardized(KernelMLPClassifier<RBF>{})}}, data);
template <class Features>
[[nodiscard]] Comparison compare(const std::vector<Contender>& contenders,
                                 const BasicDataset<Features>& data,
                                 const ComparisonOptions& options = {},
                                 const FitControl& control = {}) try {
  const Task task = contenders.empty() ? Task::classification : contenders[0].task();
  return detail::run_comparison<double>(contenders, data.features, data.all_targets(), data.schema,
                                        options, detail::control_for(data, task, control));
} catch (const Error& error) {
  detail::rethrow_with_labels(error, data.schema);
}

/// The same on a dense or sparse matrix of features.
template <std::convertible_to<FeatureView<double>> Features>
[[nodiscard]] Comparison compare(const std::vector<Contender>& contenders, const Features& features,
                                 const MatrixView<double>& targets,
                                 const ComparisonOptions& options = {},
                                 const FitControl& control = {}) {
  return detail::run_comparison<double>(contenders, features, targets, {}, options, control);
}

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/selection/compare.ipp>
#endif
