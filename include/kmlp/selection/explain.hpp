#pragma once
#include <cstdint>
#include <kmlp/core/model.hpp>
#include <kmlp/core/model_outputs.hpp>
#include <kmlp/detail/model/fitting.hpp>
#include <kmlp/selection/metrics.hpp>
#include <optional>
#include <string>
#include <vector>

/// What a fitted model does with each of the user's columns. A column of categories counts as one,
/// although the model sees a feature for each category. Without a schema, the columns are the
/// features, and are named "1", "2" and so on. The model may be an `AnyModel`.
namespace kmlp {

/// The options of `permutation_importance`.
struct ImportanceOptions {
  std::uint64_t seed = 0;          ///< Of the random choices.
  std::optional<Metric> metric{};  ///< Unset: R^2 for regression, else accuracy.
  int threads = 0;                 ///< 0 means all cores.
  int repeats = 5;                 ///< So many shuffles of each column.
};

/// How much one column matters.
struct ColumnImportance {
  std::string column{};  ///< Its name.
  double mean = 0;       ///< How much worse the score gets, on average over the shuffles.
  double deviation = 0;  ///< The standard deviation over the shuffles.
};

/// What `permutation_importance` returns.
struct Importances {
  std::string metric{};                     ///< The name of the score.
  double score = 0;                         ///< On the data as it is.
  std::vector<ColumnImportance> columns{};  ///< The most important first.
};

/// The options of `partial_dependence`.
struct DependenceOptions {
  /// A column of numbers is tried at so many of its quantiles, or at all its values if it has
  /// fewer.
  int points = 20;
  Index rows = 1000;       ///< The mean is over at most so many random rows.
  std::uint64_t seed = 0;  ///< Of the random choices.
  int threads = 0;         ///< 0 means all cores.
};

/// What `partial_dependence` returns.
struct PartialDependence {
  std::string column{};                   ///< Its name.
  std::vector<double> values{};           ///< The points of a column of numbers, rising.
  std::vector<std::string> categories{};  ///< The points of a column of categories.
  std::vector<int> classes{};             ///< Empty in regression.
  /// A row for each point, with the mean of each output. A classifier has a column for each of
  /// `classes`: its probability, or else the share of the rows for which it is predicted.
  RowMatrix<double> means{};
  /// Whether `means` are probabilities, and not shares of the rows.
  bool are_probabilities = false;
};

namespace detail {

/// A fitted model, behind plain types.
struct Explained {
  Task task;
  FunctionRef<ModelOutputs(const RowMatrix<double>&, OutputChoice)> outputs;
};

[[nodiscard]] Importances importances_of(const Explained& model, const Dataset& data,
                                         const ImportanceOptions& options,
                                         const FitControl& control);

[[nodiscard]] PartialDependence dependence_of(const Explained& model, const Dataset& data,
                                              const std::string& column,
                                              const DependenceOptions& options,
                                              const FitControl& control);

/// Calls `action` with the model and with `data`, in the coding that the model was trained on.
[[nodiscard]] auto explain(const auto& model, const Dataset& data, const auto& action) {
  const auto outputs = [&](const RowMatrix<double>& x, OutputChoice choice) {
    return outputs_of(model, x, choice);
  };
  if constexpr (requires { model.schema(); }) {
    if (!model.schema().columns.empty())
      return action(Explained{task_of(model), outputs}, conform(data, model.schema()));
  }
  return action(Explained{task_of(model), outputs}, data);
}

}  // namespace detail

/// Permutation importance (Breiman, 2001): how much the score suffers when one column is shuffled.
/// Give it rows that the model was not trained on. Columns that say the same can each seem
/// unimportant. Cancellation or the time limit throws `Interrupted`.
///
///     for (const auto& [column, mean, deviation] : permutation_importance(model, test).columns)
///     ...
[[nodiscard]] Importances permutation_importance(const auto& model, const Dataset& data,
                                                 const ImportanceOptions& options = {},
                                                 const FitControl& control = {}) {
  return detail::explain(model, data, [&](const detail::Explained& erased, const Dataset& rows) {
    return detail::importances_of(erased, rows, options, control);
  });
}

/// Partial dependence (Friedman, 2001): the model's mean output over `data` when `column` is set to
/// one value in every row. The data needs no targets. An unknown column throws `InvalidParameter`.
[[nodiscard]] PartialDependence partial_dependence(const auto& model, const Dataset& data,
                                                   const std::string& column,
                                                   const DependenceOptions& options = {},
                                                   const FitControl& control = {}) {
  return detail::explain(model, data, [&](const detail::Explained& erased, const Dataset& rows) {
    return detail::dependence_of(erased, rows, column, options, control);
  });
}

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/selection/explain.ipp>
#endif
