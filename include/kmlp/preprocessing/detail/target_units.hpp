#pragma once
#include <kmlp/core/model_outputs.hpp>
#include <kmlp/preprocessing/scalers.hpp>
#include <kmlp/preprocessing/target_scaling.hpp>
#include <optional>
#include <span>
#include <type_traits>

namespace kmlp::detail {

/// Converts between the user's units of the targets and those that a model is trained in. They are
/// the same until `scaler` is fitted.
struct TargetUnits {
  StandardScaler scaler{};
  std::optional<double> log_shift{};  ///< If set, the scaler sees ln(y + log_shift).
  bool scales_outputs = true;         ///< Not so where the targets are a CCA's second view.

  [[nodiscard]] TargetScaling scaling() const;

  /// Fits `scaler`. Its unit is always the standard deviation, and its origin is the mean, unless a
  /// wild target has drawn that so far from the others that they would lose their digits.
  void fit(const MatrixView<double>& given, const FitControl& control,
           TargetScaling wanted = TargetScaling::standard);

  /// The same with the present `log_shift`.
  void fit_scaler(const MatrixView<double>& given, const FitControl& control);

  /// Sets `log_shift` for these targets.
  void choose_shift(const std::vector<ColumnSummary>& targets);

  /// The targets as the scaler sees them. Rows of weight 0 need not have a logarithm.
  [[nodiscard]] RowMatrix<double> logarithms(const MatrixView<double>& targets,
                                             const SampleWeights& weights) const;

  [[nodiscard]] RowMatrix<double> to_model(const MatrixView<double>& targets,
                                           const SampleWeights& weights = {}) const;

  /// The targets of one sample, without allocating.
  [[nodiscard]] std::span<const double> to_model(const VectorView<double>& target,
                                                 SmallBuffer<double>& buffer) const;

  /// Takes a number, a matrix with a column for each output, or a vector or span that holds the
  /// outputs of one sample after another.
  template <class Result>
  Result to_user(Result result) const {  // NOLINT(*-nodiscard): a span is changed in place
    if (!scaler.is_fitted() || !scales_outputs) return result;
    if constexpr (std::is_floating_point_v<Result>) {
      unscale(&result, 1, 1);
    } else if constexpr (requires { requires RealScalar<typename Result::value_type>; }) {
      Index run = 1;
      if constexpr (EigenDense<Result>)
        run = !Result::IsRowMajor && result.cols() > 1 ? result.rows() : 1;
      unscale(result.data(), static_cast<Index>(result.size()), run);
    }
    return result;
  }

  /// For derivatives with a row for each output. With logarithmic targets it needs the `predicted`
  /// outputs, since dy = (y + log_shift) d ln(y + log_shift), or 0 where y is clipped at 0.
  void gradient_to_user(std::span<double> gradient, std::span<const double> predicted = {}) const;

  /// The same for the standard deviation of one prediction.
  [[nodiscard]] double deviation_to_user(double deviation, double predicted) const {
    return deviation * unit_to_the(1) * (log_shift ? predicted + *log_shift : 1);
  }

  /// For a standard deviation (`power` 1) or a covariance (2).
  template <class Result>
  [[nodiscard]] Result spread_to_user(Result result, int power) const {
    const auto factor = static_cast<typename Result::Scalar>(unit_to_the(power));
    for (Index i = 0; i < result.size(); ++i) result.data()[i] *= factor;
    return result;
  }

  /// Completes that for logarithmic targets.
  /// `predicted` has the y of each row of `values`.
  template <class Values>
  void undo_logarithm(Values& values, const RowMatrix<double>& predicted,
                      bool also_columns = false) const {
    const auto slope = [&](Index i) { return predicted.data()[i] + *log_shift; };
    for (Index i = 0; i < values.rows(); ++i) {
      for (Index j = 0; j < values.cols(); ++j)
        values(i, j) *=
            static_cast<typename Values::Scalar>(slope(i) * (also_columns ? slope(j) : 1));
    }
  }

  [[nodiscard]] ModelOutputs outputs_to_user(ModelOutputs outputs) const;

 private:
  [[nodiscard]] double logarithm(double target) const;

  /// `run` values in a row belong to one output.
  template <class Scalar>
  void unscale(Scalar* values, Index size, Index run) const;

  [[nodiscard]] double unit_to_the(int power) const;
};

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/preprocessing/detail/target_units.ipp>
#endif
