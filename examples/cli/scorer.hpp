#pragma once
#include <kmlp/io/any_model.hpp>
#include <kmlp/selection/cross_validate.hpp>
#include <optional>
#include <string>
#include <vector>

#include "terminal.hpp"

namespace cli {

/// The values of --metric and --threshold-metric.
[[nodiscard]] std::vector<std::string> metric_names();

/// Scores outputs as the command line asks, as the fields of a result.
class Scorer {
 public:
  /// `data` has the rows that the model learns from, and must outlive this. Without --positive, the
  /// positive class is the rarer of two.
  Scorer(const Settings& settings, kmlp::Task task, const kmlp::Dataset& data);
  /// For a saved model, which knows the positive class of its training, and new `data`.
  Scorer(const Settings& settings, const kmlp::AnyModel& model, const kmlp::Dataset& data);

  [[nodiscard]] std::optional<int> positive() const { return positive_; }
  [[nodiscard]] kmlp::Metric metric_named(const std::string& name) const;

  /// That of --metric, and the key of its field.
  [[nodiscard]] const std::optional<kmlp::Metric>& metric() const { return metric_; }
  [[nodiscard]] const std::string& key() const { return key_; }

  /// Accuracy, or R^2 and RMSE, and the metric. Empty where `rows` has no targets that fit the
  /// task.
  [[nodiscard]] Json scores(const kmlp::Dataset& rows, const kmlp::ModelOutputs& outputs) const;

  /// Those, the same for a constant model, the coverage of any intervals, and a classifier's
  /// tables.
  [[nodiscard]] Json report(const kmlp::Dataset& rows, const kmlp::ModelOutputs& outputs) const;

  /// The same for a cross-validation with these `options`.
  [[nodiscard]] Json report(const kmlp::CrossValidation& cv,
                            kmlp::CrossValidationOptions options) const;

  /// The scores of a constant model on the folds of `options`.
  [[nodiscard]] Json constant_on_folds(const kmlp::CrossValidationOptions& options) const;

  /// Whether a constant scores as well on `rows` as the `report` on them says.
  [[nodiscard]] bool is_no_better_than_constant(const kmlp::Dataset& rows,
                                                const Json& report) const;

 private:
  void choose_metric();
  [[nodiscard]] std::string key_of_folds(const std::optional<kmlp::Metric>& of_folds) const;
  [[nodiscard]] Json scores(const kmlp::CrossValidation& cv,
                            const std::optional<kmlp::Metric>& of_folds) const;
  [[nodiscard]] Json details(const kmlp::Dataset& rows, const kmlp::ModelOutputs& outputs) const;

  const Settings& settings_;
  kmlp::Task task_;
  const kmlp::Dataset& data_;
  std::optional<int> positive_;
  std::optional<kmlp::Metric> metric_;
  std::string key_;
};

}  // namespace cli
