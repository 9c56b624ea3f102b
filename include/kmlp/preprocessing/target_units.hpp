#pragma once
#include <cmath>
#include <kmlp/preprocessing/scalers.hpp>
#include <span>
#include <vector>

namespace kmlp::detail {

/// Between the user's units of the targets and those that a model is trained in. They are the same
/// until `scaler` is fitted.
struct TargetUnits {
  StandardScaler scaler{};

  [[nodiscard]] RowMatrix<double> to_model(const MatrixView<double>& targets) const {
    if (scaler.is_fitted()) return scaler.transform(targets);
    return targets.matrix();
  }

  /// The targets of one sample, without allocating.
  [[nodiscard]] std::span<const double> to_model(const VectorView<double>& target,
                                                 SmallBuffer<double>& buffer) const {
    if (scaler.is_fitted()) return scaler.transform_one(target, buffer);
    return {target.data(), target.data() + target.size()};
  }

  /// Takes a number, or a vector, matrix or span that holds the outputs of one sample after
  /// another.
  template <class Result>
  Result to_user(Result result) const {  // NOLINT(*-nodiscard): a span is changed in place
    if constexpr (std::is_arithmetic_v<Result>) {
      unscale(&result, 1);
    } else {
      unscale(result.data(), static_cast<Index>(result.size()));
    }
    return result;
  }

  /// For a deviation (`power` 1) or a covariance (2).
  template <class Result>
  [[nodiscard]] Result spread_to_user(Result result, int power) const {
    if (scaler.is_fitted())
      result *= static_cast<typename Result::Scalar>(std::pow(scaler.columns()[0].unit, power));
    return result;
  }

 private:
  template <class Number>
  void unscale([[maybe_unused]] Number* values, [[maybe_unused]] Index size) const {
    if constexpr (std::is_floating_point_v<Number>) {  // not labels
      if (!scaler.is_fitted()) return;
      const std::vector<ColumnScale>& outputs = scaler.columns();
      for (Index i = 0; i < size; ++i)
        values[i] = static_cast<Number>(outputs[i % std::ssize(outputs)].undo(values[i]));
      check_predictions(values, size);
    }
  }
};

}  // namespace kmlp::detail
