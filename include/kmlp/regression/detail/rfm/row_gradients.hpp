#pragma once
#include <kmlp/detail/gram/kernel_gradient.hpp>
#include <kmlp/detail/simd/layout.hpp>
#include <kmlp/detail/util/threads.hpp>

namespace kmlp::detail {

/// The gradients of f_o(z) = sum_j c_jo k(z, z_j) at its own rows z_i, each without its own term.
template <class Scalar>
class RowGradients {
 public:
  /// The gradients come out divided by the largest coefficient, which keeps their squares finite.
  RowGradients(const KernelGradient<Scalar>& kernel, const RowMatrix<Scalar>& z,
               const RowMatrix<Wide<Scalar>>& c)
      : kernel_(kernel),
        rows_(z.rows()),
        features_(z.transpose()),
        coefficients_((c / std::max(c.cwiseAbs().maxCoeff(), std::numeric_limits<double>::min()))
                          .transpose()
                          .template cast<Scalar>()) {}

  /// For the first `count` rows. Row i * outputs + o of the result is df_o/dz at z_i.
  [[nodiscard]] RowMatrix<Wide<Scalar>> of_first(Index count, ThreadTeam& team,
                                                 FunctionRef<void()> check) const {
    const Index outputs = coefficients_.rows();
    RowMatrix<Wide<Scalar>> result =
        RowMatrix<Wide<Scalar>>::Zero(count * outputs, features_.rows());
    const Index cost = (outputs + 1) * features_.size();
    team.for_each_range(count, rows_per_task(cost), [&](Index first, Index last) {
      check();
      for (Index i = first; i < last; ++i) write(i, &result(i * outputs, 0));
    });
    return result;
  }

 private:
  using Row = Eigen::Array<Scalar, 1, Eigen::Dynamic>;

  void write(Index i, double* out) const {
    switch (kernel_.form) {
      case GradientForm::dot_product:
        return write_by_slopes(
            i, [](Scalar w, const auto& x) { return w * x; },
            [](Scalar /*w*/, const auto& x) { return x; }, out);
      case GradientForm::distance:
        return write_by_slopes(
            i, [](Scalar w, const auto& x) { return (w - x).square(); },
            [](Scalar w, const auto& x) { return w - x; }, out);
      case GradientForm::l1_distance:
        return write_by_slopes(
            i, [](Scalar w, const auto& x) { return (w - x).abs(); },
            [](Scalar w, const auto& x) { return sign(w - x); }, out);
      case GradientForm::general:
        return write_by_pairs(i, out);
    }
  }

  /// Eigen 3.4 does not vectorise its own.
  [[nodiscard]] static auto sign(const auto& differences) {
    constexpr auto steepness = static_cast<Scalar>(1e18);
    return (differences * steepness).min(Scalar{1}).max(Scalar{-1});
  }

  /// The tuned way. Each statement handles feature k of all rows j at once.
  KMLP_TUNED void write_by_slopes(Index i, const auto& term, const auto& direction,
                                  double* out) const {
    // s_j = sum_k term(z_ik, z_jk), and then its slope
    Row padded = Row::Zero(round_up(rows_, widest_pack<Scalar>));
    auto slopes = padded.head(rows_);
    for (Index k = 0; k < features_.rows(); ++k)
      slopes += term(features_(k, i), features_.row(k).array());
    kernel_.sums_to_slopes(padded.data(), padded.size());
    slopes[i] = 0;
    // df_o/dz_k = sum_j c_jo slope_j direction(z_ik, z_jk)
    Row pulls(rows_);
    for (Index o = 0; o < coefficients_.rows(); ++o) {
      pulls = slopes * coefficients_.row(o).array();
      for (Index k = 0; k < features_.rows(); ++k)
        *out++ = (pulls * direction(features_(k, i), features_.row(k).array())).sum();
    }
  }

  /// The plain way: df_o/dz = sum_j c_jo dk(z_i, z_j)/dz_i
  void write_by_pairs(Index i, double* out) const {
    const ColumnVector<Scalar> z_i = features_.col(i);
    ColumnVector<Scalar> z_j = z_i;
    ColumnVector<Scalar> dk = z_i;
    PairGradient<Scalar> pair(z_i.size());
    for (Index j = 0; j < rows_; ++j) {
      if (j == i) continue;
      z_j = features_.col(j);
      kernel_.of_pair(pair, z_i.data(), z_j.data(), dk.data());
      for (Index o = 0; o < coefficients_.rows(); ++o) {
        for (Index k = 0; k < z_i.size(); ++k)
          out[o * z_i.size() + k] += coefficients_(o, j) * dk[k];
      }
    }
  }

  const KernelGradient<Scalar>& kernel_;
  Index rows_;
  RowMatrix<Scalar> features_;      ///< A row for each feature.
  RowMatrix<Scalar> coefficients_;  ///< A row for each output.
};

}  // namespace kmlp::detail
