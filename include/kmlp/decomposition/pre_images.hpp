#pragma once
#include <algorithm>
#include <kmlp/core/statistics.hpp>
#include <kmlp/decomposition/components.hpp>
#include <kmlp/kernels/setting.hpp>
#include <kmlp/linalg/minimize.hpp>
#include <numeric>
#include <vector>

namespace kmlp {

template <class Scalar>
struct PreImages {
  RowMatrix<Scalar> samples{};
  /// How far each sample's image lies from its point in feature space. Most points have no exact
  /// pre-image; compare this with sqrt(k(x, x)).
  ColumnVector<double> distances{};
  std::vector<FitStatus> statuses{};  ///< `converged` at a local minimum of that distance.
};

namespace detail {

/// The point with the projections s is sum_i g_i phi(x_i), with g = p + C s. Its squared distance
/// from phi(z) is k(z, z) - 2 sum_i g_i k(z, x_i) + g'Kg, where g'Kg = p'Kp - 2 s'b + s's for the
/// intercepts b. The search starts at the training row whose projections are nearest.
template <class Scalar, class Kernel>
[[nodiscard]] PreImages<Scalar> find_pre_images(const Kernel& kernel,
                                                const MatrixView<double>& training,
                                                const Components& components,
                                                const MatrixView<double>& projections,
                                                int threads) {
  using Vector = ColumnVector<double>;
  const DualSolution& solution = components.solution;
  if (projections.cols() != solution.coefficients.cols()) {
    throw InvalidData("the projections have ", projections.cols(), " columns for ",
                      solution.coefficients.cols(), " components");
  }
  check_finite("the matrix of projections", projections);
  const RowMatrix<double> scores = components.scores();
  const Vector weights = VectorView<double>(components.weights).vector();
  const Vector intercepts = VectorView<double>(solution.intercepts).vector();
  const double spread = std::sqrt(scale_of(training, components.weights).variance);
  const double variance = std::max(components.trace, components.eigenvalues[0]) / weights.sum();
  std::vector<Vector> samples;
  samples.reserve(training.rows());
  for (Index row = 0; row < training.rows(); ++row)
    samples.emplace_back(training.matrix().row(row));

  const Index count = projections.rows();
  PreImages<Scalar> result{RowMatrix<Scalar>(count, training.cols()), Vector(count),
                           std::vector<FitStatus>(count)};
  ThreadTeam(threads).for_each(count, [&](Index row) {
    const Vector s = projections.matrix().row(row);
    const Vector g = weights / weights.sum() + solution.coefficients.lazyProduct(s);
    const double constant = components.mean_kernel - 2 * s.dot(intercepts) + s.squaredNorm();
    const auto squared_distance = [&](Probe& z) {
      z.value = kernel.value(z.x, z.x) + constant;
      z.gradient = 2 * kernel.weight_gradient(z.x, z.x);
      for (Index i = 0; i < g.size(); ++i) {
        z.value -= 2 * g[i] * kernel.value(z.x, samples[i]);
        z.gradient -= 2 * g[i] * kernel.weight_gradient(z.x, samples[i]);
      }
    };
    Index nearest = 0;
    (scores.rowwise() - s.transpose()).rowwise().squaredNorm().minCoeff(&nearest);
    const Minimum found =
        Minimizer(squared_distance, {.tolerance = 1e-6 * variance / spread, .longest_step = spread})
            .run(samples[nearest]);
    check_predictions(&found.point.value, 1);
    result.samples.row(row) = found.point.x.template cast<Scalar>();
    result.distances[row] = std::sqrt(std::max(0.0, found.point.value));
    result.statuses[row] = found.status;
  });
  return result;
}

}  // namespace detail
}  // namespace kmlp
