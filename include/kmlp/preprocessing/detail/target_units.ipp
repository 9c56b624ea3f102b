#pragma once
#include <cmath>
#include <kmlp/detail/model/fitting.hpp>
#include <kmlp/detail/util/bulk.hpp>
#include <kmlp/detail/util/checks.hpp>
#include <kmlp/preprocessing/detail/target_units.hpp>

namespace kmlp::detail {

KMLP_INLINE TargetScaling TargetUnits::scaling() const {
  if (log_shift) return TargetScaling::logarithmic;
  return scaler.is_fitted() ? TargetScaling::standard : TargetScaling::none;
}

KMLP_INLINE void TargetUnits::choose_shift(const std::vector<ColumnSummary>& targets) {
  log_shift = 0;
  for (const ColumnSummary& y : targets) {
    if (y.least <= 0) log_shift = 1;
  }
}

KMLP_INLINE double TargetUnits::logarithm(double target) const {
  if (target < 0) throw InvalidData("a logarithmic target cannot be negative, but one is ", target);
  if (target + *log_shift == 0)
    throw InvalidData("a target is 0, but the logarithm was set up on positive targets alone");
  return std::log(target + *log_shift);
}

KMLP_INLINE RowMatrix<double> TargetUnits::logarithms(const MatrixView<double>& targets,
                                                      const SampleWeights& weights) const {
  RowMatrix<double> result = copy_of(targets);
  if (!log_shift) return result;
  weights.validate_each(targets.rows());
  for (Index i = 0; i < result.size(); ++i)
    result.data()[i] = weights[i / result.cols()] > 0 ? logarithm(result.data()[i]) : 0;
  return result;
}

KMLP_INLINE void TargetUnits::fit(const MatrixView<double>& given, const FitControl& control,
                                  TargetScaling wanted) {
  control.sample_weights.validate(given.rows());
  log_shift.reset();
  if (wanted == TargetScaling::logarithmic)
    choose_shift(summarize_columns(given, control.sample_weights));
  fit_scaler(given, control);
}

KMLP_INLINE void TargetUnits::fit_scaler(const MatrixView<double>& given,
                                         const FitControl& control) {
  constexpr double most_spreads = 1000;  // An origin so far off costs three digits.
  const RowMatrix<double> targets = logarithms(given, control.sample_weights);
  scaler.fit(targets, control);
  std::vector<ColumnScale> outputs = scaler.columns();
  const std::vector<Index> rows = control.sample_weights.positive_rows(targets.rows());
  for (Index output = 0; output < targets.cols(); ++output) {
    std::vector<WeightedValue> values;
    values.reserve(rows.size());
    for (const Index row : rows)
      values.push_back({targets(row, output), control.sample_weights[row]});
    const Bulk bulk = bulk_of(std::move(values));
    if (std::abs(outputs[output].origin - bulk.median) > most_spreads * bulk.spread)
      outputs[output].origin = bulk.median;
  }
  scaler = Access::make<StandardScaler>(std::move(outputs), /*any_width*/ false);
}

KMLP_INLINE RowMatrix<double> TargetUnits::to_model(const MatrixView<double>& targets,
                                                    const SampleWeights& weights) const {
  return scaler.is_fitted() ? scaler.transform(logarithms(targets, weights)) : copy_of(targets);
}

KMLP_INLINE std::span<const double> TargetUnits::to_model(const VectorView<double>& target,
                                                          SmallBuffer<double>& buffer) const {
  if (log_shift) {
    SmallBuffer<double> room;
    const std::span<double> logs(room.reserve(target.size()),
                                 static_cast<std::size_t>(target.size()));
    for (Index i = 0; i < target.size(); ++i) logs[i] = logarithm(target[i]);
    return ColumnMaps::of(scaler).apply_to_one(logs, buffer);
  }
  if (scaler.is_fitted()) return ColumnMaps::of(scaler).apply_to_one(target, buffer);
  return {target.data(), target.data() + target.size()};
}

KMLP_INLINE void TargetUnits::gradient_to_user(std::span<double> gradient,
                                               std::span<const double> predicted) const {
  if (!scaler.is_fitted() || !scales_outputs) return;
  const std::size_t features = gradient.size() / scaler.columns().size();
  for (std::size_t o = 0; o < scaler.columns().size(); ++o) {
    double factor = scaler.columns()[o].unit;
    if (log_shift) factor *= predicted[o] > 0 ? predicted[o] + *log_shift : 0;
    for (double& value : gradient.subspan(o * features, features)) value *= factor;
  }
}

template <class Scalar>
void TargetUnits::unscale(Scalar* values, Index size, Index run) const {
  const std::vector<ColumnScale>& outputs = scaler.columns();
  std::size_t output = 0;
  for (Index first = 0; first < size; first += run) {
    for (Index i = first; i < first + run; ++i) {
      const double y = outputs[output].undo(values[i]);
      values[i] = static_cast<Scalar>(log_shift ? std::max(std::exp(y) - *log_shift, 0.0) : y);
    }
    output = output + 1 < outputs.size() ? output + 1 : 0;
  }
  check_predictions(values, size);
}

KMLP_INLINE ModelOutputs TargetUnits::outputs_to_user(ModelOutputs outputs) const {
  outputs.predictions = to_user(std::move(outputs.predictions));
  outputs.intervals = to_user(std::move(outputs.intervals));
  outputs.standard_deviations = spread_to_user(std::move(outputs.standard_deviations), 1);
  if (log_shift) undo_logarithm(outputs.standard_deviations, outputs.predictions);
  return outputs;
}

KMLP_INLINE double TargetUnits::unit_to_the(int power) const {
  return scaler.is_fitted() ? std::pow(scaler.columns()[0].unit, power) : 1;
}

}  // namespace kmlp::detail
