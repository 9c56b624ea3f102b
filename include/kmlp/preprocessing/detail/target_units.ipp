#pragma once
#include <cmath>
#include <kmlp/detail/model/fitting.hpp>
#include <kmlp/detail/util/bulk.hpp>
#include <kmlp/detail/util/checks.hpp>
#include <kmlp/preprocessing/detail/target_units.hpp>

namespace kmlp::detail {

KMLP_INLINE void TargetUnits::fit(const MatrixView<double>& targets, const FitControl& control) {
  constexpr double most_spreads = 1000;  // An origin so far off costs three digits.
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

KMLP_INLINE RowMatrix<double> TargetUnits::to_model(const MatrixView<double>& targets) const {
  return scaler.is_fitted() ? scaler.transform(targets) : copy_of(targets);
}

KMLP_INLINE std::span<const double> TargetUnits::to_model(const VectorView<double>& target,
                                                          SmallBuffer<double>& buffer) const {
  if (scaler.is_fitted()) return ColumnMaps::of(scaler).apply_to_one(target, buffer);
  return {target.data(), target.data() + target.size()};
}

KMLP_INLINE void TargetUnits::gradient_to_user(RowMatrix<double>& gradient) const {
  for (Index o = 0; scaler.is_fitted() && o < gradient.rows(); ++o) {
    for (Index k = 0; k < gradient.cols(); ++k) gradient(o, k) *= scaler.columns().at(o).unit;
  }
}

template <class Scalar>
void TargetUnits::unscale(Scalar* values, Index size, Index run) const {
  const std::vector<ColumnScale>& outputs = scaler.columns();
  std::size_t output = 0;
  for (Index first = 0; first < size; first += run) {
    for (Index i = first; i < first + run; ++i)
      values[i] = static_cast<Scalar>(outputs[output].undo(values[i]));
    output = output + 1 < outputs.size() ? output + 1 : 0;
  }
  check_predictions(values, size);
}

KMLP_INLINE double TargetUnits::unit_to_the(int power) const {
  return scaler.is_fitted() ? std::pow(scaler.columns()[0].unit, power) : 1;
}

}  // namespace kmlp::detail
