#pragma once
#include <kmlp/core/dataset.hpp>
#include <kmlp/selection/compare.hpp>
#include <kmlp/selection/explain.hpp>
#include <optional>
#include <string>

#include "support/plot.hpp"

/// The usual charts of a study. `outputs` are a model's for the rows of `data`, and `rows` says in
/// the title which rows those are.
namespace plot {

/// A confusion matrix.
[[nodiscard]] Panel confusion(const kmlp::Dataset& data, const kmlp::ModelOutputs& outputs,
                              const std::string& rows);
/// One curve for the `positive` class, or else one for each class against the rest.
[[nodiscard]] Panel roc_curves(const kmlp::Dataset& data, const kmlp::ModelOutputs& outputs,
                               std::optional<int> positive, const std::string& rows);
[[nodiscard]] Panel reliability(const kmlp::Dataset& data, const kmlp::ModelOutputs& outputs,
                                std::optional<int> positive, const std::string& rows);

[[nodiscard]] Panel predicted_against_true(const kmlp::Dataset& data,
                                           const kmlp::ModelOutputs& outputs,
                                           const std::string& rows);
/// Against the predictions, with the ends of the intervals if there are any.
[[nodiscard]] Panel residuals(const kmlp::Dataset& data, const kmlp::ModelOutputs& outputs,
                              const std::string& rows);
/// For data with one feature: the `curve` of outputs at the rising inputs `x`, with its intervals
/// of that `level`, or else with two standard deviations.
[[nodiscard]] Panel fit_with_band(const kmlp::Dataset& data, const Values& x,
                                  const kmlp::ModelOutputs& curve, std::optional<double> level);

/// Each model's difference from the best, with its interval.
[[nodiscard]] Panel differences(const kmlp::Comparison& comparison);
/// Each model's score against its time to fit.
[[nodiscard]] Panel score_against_time(const kmlp::Comparison& comparison);

[[nodiscard]] Panel importances(const kmlp::Importances& found);
/// Of a classifier it shows the `positive` class, or else all.
[[nodiscard]] Panel dependence(const kmlp::PartialDependence& found, const kmlp::Schema& schema,
                               std::optional<int> positive = {});

/// The first two columns of `values`, in a colour for each of the `classes`, if there are any.
[[nodiscard]] Panel scatter(const Axes& axes, const kmlp::RowMatrix<double>& values,
                            const kmlp::ColumnVector<double>& classes = {},
                            const kmlp::Schema& schema = {});

}  // namespace plot
