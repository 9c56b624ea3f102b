#pragma once
#include <kmlp/regression/detail/rfm/feature_machine.hpp>

namespace kmlp::detail {

/// Turns the outputs of a least-squares classifier, whose targets were +1 and -1, into
/// probabilities.
///
/// An output f estimates 2 p - 1. Where classes overlap, clipping that to [0, 1] is best. Where
/// they are apart, the fit is too smooth, and a softmax is. So this blends the two:
///
///     p = (1 - softmax_share) clip((f + 1) / 2) + softmax_share softmax(sharpness f)
struct Calibration {
  static constexpr double least_clipped = 1e-6;

  double sharpness = 1;
  double softmax_share = 0;

  /// The least Brier score on outputs that were held out of `data`.
  [[nodiscard]] static Calibration fit(const HeldOut& held_out, const CountedRows& data);

  /// A column for each class. A single output stands for the second of two.
  [[nodiscard]] RowMatrix<double> probabilities(const RowMatrix<double>& outputs) const;

  /// The same for the outputs f of one sample.
  void probabilities(std::span<const double> f, std::span<double> p) const;

  /// Turns the gradients of those outputs, a row for each, into those of the probabilities, or with
  /// two classes into that of the second minus the first.
  void chain(std::span<const double> f, std::span<double> gradients) const;

  [[nodiscard]] bool is_valid() const {
    return is_finite(sharpness) && sharpness > 0 && softmax_share >= 0 && softmax_share <= 1;
  }

  static void fields(auto& self, auto&& visit) {
    visit("sharpness", self.sharpness);
    visit("softmax_share", self.softmax_share);
  }
};

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/regression/detail/rfm/calibration.ipp>
#endif
