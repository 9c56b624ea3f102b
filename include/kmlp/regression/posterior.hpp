#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/core/random.hpp>
#include <kmlp/gram/matrix.hpp>
#include <limits>
#include <numbers>
#include <optional>
#include <vector>

/// A Gaussian process conditioned on targets y, with A = K + noise / weight + jitter on the
/// diagonal.
namespace kmlp::detail {

struct Observations {
  std::vector<double> targets{};
  std::vector<double> weights{};  ///< Positive.
  double noise = 0;
  double jitter = 0;

  [[nodiscard]] Index size() const { return std::ssize(targets); }
  /// The targets' mean square, or 1 if they are all 0.
  [[nodiscard]] double power() const {
    const double sum = VectorView<double>(targets).vector().squaredNorm();
    return sum > 0 ? sum / static_cast<double>(size()) : 1;
  }

  static void fields(auto& self, auto&& visit) {
    visit("targets", self.targets);
    visit("weights", self.weights);
    visit("noise", self.noise);
    visit("jitter", self.jitter);
  }
};

template <class T>
struct Posterior {
  Cholesky<T> factor;
  std::vector<double> alpha{};  ///< A^-1 y.
  double log_likelihood = 0;    ///< -(y'alpha + log det A + n log(2 pi)) / 2.

  /// Nothing if A has no Cholesky factor. `earlier` is the posterior for the first rows alone,
  /// whose whole panels are kept.
  [[nodiscard]] static std::optional<Posterior> of(const GramSource<T>& gram,
                                                   const Observations& data, ThreadTeam& team,
                                                   const std::function<void()>& check,
                                                   const Posterior* earlier = nullptr) {
    const Index kept = earlier ? earlier->factor.size() / Cholesky<T>::width : 0;
    Posterior result{kernel_triangle(gram, first_indices(data.size()), team, check, kept)};
    Cholesky<T>& a = result.factor;
    if (earlier) std::copy(earlier->factor.panel(0), earlier->factor.panel(kept), a.panel(0));
    for (Index i = kept * a.width; i < a.size(); ++i)
      a(i, i) += data.noise / data.weights[i] + data.jitter;
    if (!a.factor(team, [&](double) { check(); }, kept)) return std::nullopt;
    result.alpha = a.solve(data.targets);
    const double fit =
        std::inner_product(data.targets.begin(), data.targets.end(), result.alpha.begin(), 0.0);
    result.log_likelihood = -(fit + a.log_determinant() +
                              static_cast<double>(a.size()) * std::log(2 * std::numbers::pi)) /
                            2;
    return result;
  }

  /// Raises `data.jitter` until A has a factor, and rounding the kernel values moves the mean by
  /// less than a millionth of the targets.
  [[nodiscard]] static Posterior with_jitter(const GramSource<T>& gram, Observations& data,
                                             ThreadTeam& team, const std::function<void()>& check,
                                             const Posterior* earlier = nullptr) {
    constexpr double epsilon = std::numeric_limits<double>::epsilon();
    double largest = std::numeric_limits<double>::min();
    for (Index i = 0; i < data.size(); ++i) largest = std::max(largest, std::abs(gram.diagonal(i)));
    do {
      if (auto posterior = of(gram, data, team, check, earlier)) {
        double rounding = 0;
        for (Index i = 0; i < data.size(); ++i)
          rounding = std::hypot(rounding, epsilon * posterior->alpha[i] * gram.diagonal(i));
        if (rounding <= 1e-6 * std::sqrt(data.power())) return std::move(*posterior);
      }
      earlier = nullptr;
      data.jitter = std::max(10 * data.jitter, 20 * epsilon * largest);
    } while (data.jitter <= 1e-5 * largest);
    throw NumericalError("the kernel matrix plus noise = ", data.noise,
                         " has no Cholesky factor: the kernel is not positive semi-definite, which "
                         "a Gaussian process needs");
  }

  /// W = (alpha alpha' - A^-1) / 2, in the form that `parameter_gradient` takes. The derivative of
  /// the log likelihood is the sum of W_ij dA_ij.
  [[nodiscard]] Cholesky<T> likelihood_weights(ThreadTeam& team) const {
    Cholesky<T> w = factor.inverse(team);
    std::vector<double> a = alpha;
    a.resize(static_cast<std::size_t>(w.padded_size()));
    team.for_each(w.panels(), [&](Index p) {
      const Index top = p * w.width;
      for (Index j = 0; j < top + w.width; ++j) {
        T* column = &w(top, j);
        for (Index i = 0; i < w.width; ++i) column[i] = a[top + i] * a[j] - column[i];
        for (Index i = std::max<Index>(0, w.size() - top); i < w.width; ++i) column[i] = 0;
        if (j < top) continue;
        std::fill_n(column, j - top, 0);
        column[j - top] /= 2;
      }
    });
    return w;
  }

  /// L^-1 k for each row k of `block`, as panels: a row of the result for each.
  [[nodiscard]] RowMatrix<T> whiten(const RowMatrix<T>& block, ThreadTeam& team) const {
    constexpr Index width = Cholesky<T>::width;
    RowMatrix<T> panels =
        RowMatrix<T>::Zero(whole_panels<T>(block.rows()) / width, factor.padded_size() * width);
    team.for_each(panels.rows(), [&](Index p) {
      for (Index row = p * width; row < std::min(block.rows(), (p + 1) * width); ++row) {
        for (Index j = 0; j < factor.size(); ++j)
          panels(p, j * width + row % width) = block(row, j);
      }
      factor.solve_lower(std::array{&panels(p, 0)});
    });
    return panels;
  }
};

/// `count` rows drawn around `mean`. Rounding can leave the covariance indefinite by a share of
/// `prior`, the largest prior variance.
template <class T>
[[nodiscard]] RowMatrix<T> draw_normal(const ColumnVector<T>& mean, const RowMatrix<T>& covariance,
                                       double prior, Index count, std::uint64_t seed,
                                       ThreadTeam& team) {
  const Index size = mean.size();
  Cholesky<T> factor(size);
  for (int power = -14;; ++power) {
    if (power > -4) throw NumericalError("the posterior covariance is not positive semi-definite");
    std::fill(factor.panel(0), factor.panel(factor.panels()), T{0});
    for (Index i = 0; i < size; ++i) {
      for (Index j = 0; j <= i; ++j) factor(i, j) = covariance(i, j);
      factor(i, i) += std::pow(10, power) * prior + std::numeric_limits<T>::min();
    }
    if (factor.factor(team, [](double) {})) break;
  }
  Random random{seed};
  RowMatrix<T> draws = mean.transpose().replicate(count, 1);
  for (Index draw = 0; draw < count; ++draw) {
    for (Index j = 0; j < size; ++j) {
      const double z = random.normal();
      for (Index i = j; i < size; ++i) draws(draw, i) += factor(i, j) * z;
    }
  }
  return draws;
}

}  // namespace kmlp::detail
