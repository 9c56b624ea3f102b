#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/decomposition/detail/pre_image_search.hpp>
#include <kmlp/detail/linalg/lbfgs.hpp>
#include <kmlp/detail/util/checks.hpp>
#include <kmlp/detail/util/threads.hpp>
#include <kmlp/kernels/setting.hpp>
#include <vector>

namespace kmlp::detail {

/// L-BFGS minimises the distance in feature space, starting at the training row whose projections
/// are nearest. The letters are those of `ComponentFinder`.
template <class Scalar>
PreImages<Scalar> find_pre_images(DistanceToPoint distance, const MatrixView<double>& training,
                                  const DualSolution& solution,
                                  const ComponentStatistics& statistics,
                                  const MatrixView<double>& projections, int threads) {
  using T = Wide<Scalar>;
  using Vector = ColumnVector<T>;
  const auto vector_at = [](const double* data, Index size) -> Vector {
    return Eigen::Map<const Vector>(data, size);
  };
  const RowMatrix<T>& c = solution.coefficients;
  if (projections.cols() != c.cols()) {
    throw InvalidData("the projections have ", projections.cols(), " columns for ", c.cols(),
                      " components");
  }
  check_finite("the matrix of projections", projections);

  const RowMatrix<T> scores = training_scores(c, statistics);
  const Vector w = vector_at(statistics.weights.data(), c.rows());
  const Vector b = vector_at(solution.intercepts.data(), c.cols());
  std::vector<Vector> samples;
  samples.reserve(training.rows());
  for (Index row = 0; row < training.rows(); ++row)
    samples.push_back(vector_at(training.row_data(row), training.cols()));

  // A typical gradient is the variance in feature space over the spread of the samples.
  constexpr double relative_tolerance = 1e-6;
  const double spread = std::sqrt(scale_of(training, statistics.weights).variance);
  const double variance = std::max(statistics.trace, statistics.eigenvalues[0]) / w.sum();
  const LbfgsOptions options{.tolerance = relative_tolerance * variance / spread,
                             .longest_step = spread};

  const Index count = projections.rows();
  PreImages<Scalar> result{RowMatrix<Scalar>(count, training.cols()), Vector(count),
                           std::vector<FitStatus>(count)};
  ThreadTeam(threads).for_each(count, [&](Index row) {
    // The point with the projections s has g = p + C s, and g'K g = p'K p - 2 s'b + s's.
    const Vector s = vector_at(projections.row_data(row), c.cols());
    const Vector g = w / w.sum() + c.lazyProduct(s);
    const FeaturePoint point{samples, g.data(),
                             statistics.mean_kernel - 2 * s.dot(b) + s.squaredNorm()};

    Index nearest = 0;
    (scores.rowwise() - s.transpose()).rowwise().squaredNorm().minCoeff(&nearest);
    const auto found = Lbfgs<T>::minimize(
        [&](typename Lbfgs<T>::Point& z) { z.value = distance(point, z.x, z.gradient); },
        samples[nearest], options);
    check_predictions(&found.point.value, 1);
    for (Index k = 0; k < training.cols(); ++k)
      result.samples(row, k) = static_cast<Scalar>(found.point.x[k]);
    result.distances[row] = std::sqrt(std::max(0.0, found.point.value));
    result.statuses[row] = found.status;
  });
  return result;
}

}  // namespace kmlp::detail
