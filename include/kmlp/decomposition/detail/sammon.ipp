#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/decomposition/kernel_sammon.hpp>
#include <kmlp/extend/linear_algebra.hpp>
#include <kmlp/extend/minimize.hpp>
#include <kmlp/extend/random.hpp>

namespace kmlp::detail {

/// D^2 = k(x, x) + k(z, z) - 2 k(x, z), or 0 if rounding could explain it.
template <class Real>
[[nodiscard]] Real squared_feature_distance(Real xx, Real zz, Real xz, Real rounding) {
  constexpr Real roundings = 8;
  const Real squared = xx + zz - 2 * xz;
  return squared > roundings * rounding * (std::abs(xx) + std::abs(zz)) ? squared : 0;
}

/// A map has a row for each component, so that one point meets all others in contiguous memory.
template <class Real>
class SammonSolver {
  using Matrix = RowMatrix<Real>;
  using Vector = ColumnVector<Real>;
  using Array = Eigen::Array<Real, 1, Eigen::Dynamic>;
  using Fitted = typename SammonTrainer<Real>::Fitted;

 public:
  explicit SammonSolver(const extend::TrainingSet& data) : data_(data) {
    extend::require_memory_for(std::pow(data.rows().size(), 2),
                               concat("KernelSammon on ", data.rows().size(), " rows"),
                               "fit it on a sample, and let transform place the other rows");
    k_ = data.kernel_matrix().block(data.rows(), data.rows());
    merge_equal_rows();
    if (rows_.size() < 2)
      throw InvalidData("a map needs two rows that differ in the kernel's eyes");
  }

  [[nodiscard]] extend::TrainingResult<Fitted> solve(const KernelSammonOptions& options) {
    const Index n = std::ssize(rows_);
    Fitted fitted{principal_components(options.components), w_, k_.diagonal(), rounding_};
    const Vector curvatures = invert_distances();

    // L-BFGS works on u = sqrt(curvature) y, since points with near neighbours are held far
    // tighter.
    const Vector scales = curvatures.cwiseSqrt().cwiseInverse();
    const auto as_map = [&](const Vector& u) -> Matrix {
      return Eigen::Map<const Matrix>(u.data(), fitted.map.rows(), n) * scales.asDiagonal();
    };
    const auto loss = [&](const Vector& u, Vector& gradient) {
      Matrix by_map;
      const Real value = stress(as_map(u), by_map);
      Eigen::Map<Matrix>(gradient.data(), by_map.rows(), n) = by_map * scales.asDiagonal();
      return value;
    };
    Vector start(fitted.map.size());
    Eigen::Map<Matrix>(start.data(), fitted.map.rows(), n) =
        fitted.map * curvatures.cwiseSqrt().asDiagonal();
    Vector unused(start.size());
    constexpr Real rounding_of_stress = 1e-14;
    const Real least_decrease =
        std::max(options.tolerance * loss(start, unused), rounding_of_stress);
    auto [u, report] =
        extend::minimize(loss, start,
                         {.tolerance = std::sqrt(rounding_of_stress / static_cast<Real>(n)),
                          .least_decrease = least_decrease,
                          .max_iterations = options.max_iterations},
                         data_);
    fitted.map = as_map(u);
    report.objective = std::max(report.objective, Real{0});
    return {{rows_}, report, std::move(fitted)};
  }

 private:
  [[nodiscard]] Real squared_distance(Index i, Index j) const {
    return squared_feature_distance(diagonal_[i], diagonal_[j], k_(i, j), rounding_);
  }

  /// The stress divides by D, so rows at the distance 0 become one.
  void merge_equal_rows() {
    diagonal_ = k_.diagonal();
    std::vector<Index> kept;
    std::vector<Real> weights;
    for (Index i = 0; i < k_.rows(); ++i) {
      const auto twin = std::find_if(kept.begin(), kept.end(),
                                     [&](Index j) { return squared_distance(i, j) == 0; }) -
                        kept.begin();
      if (twin == std::ssize(kept)) {
        kept.push_back(i);
        weights.push_back(0);
        rows_.push_back(data_.rows()[i]);
      }
      weights[twin] += data_.weights()[data_.rows()[i]];
    }
    w_ = Eigen::Map<const Vector>(weights.data(), std::ssize(weights));
    w_ /= w_.sum();
    if (std::ssize(kept) == k_.rows()) return;
    k_ = Matrix();
    k_ = data_.kernel_matrix().block(rows_, rows_);
    diagonal_ = k_.diagonal();
  }

  /// With S = diag(sqrt(w)) and H = I - 1 w', each eigenpair (lambda, v) of S H K H' S gives the
  /// projections sqrt(lambda) S^-1 v. A little noise parts the rows that these put in one place.
  [[nodiscard]] Matrix principal_components(Index components) const {
    constexpr Real tolerance = 1e-4;
    constexpr Real noise = 1e-6;
    const Vector root = w_.cwiseSqrt();
    const auto times = [&](const Matrix& v) -> Matrix {
      Matrix centred = v * root.asDiagonal();
      for (auto row : centred.rowwise()) row -= row.sum() * w_.transpose();
      Matrix product = extend::row_products(k_, centred, data_).transpose();
      for (auto row : product.rowwise()) row.array() -= row.dot(w_);
      return product * root.asDiagonal();
    };
    const auto [values, vectors] =
        extend::largest_eigenpairs<Real>(w_.size(), components, times, tolerance, data_);
    Matrix map = Matrix::Zero(components, w_.size());
    map.topRows(values.size()) =
        values.cwiseMax(0).cwiseSqrt().asDiagonal() * vectors * root.cwiseInverse().asDiagonal();
    extend::Random random;
    const Real size = noise * std::sqrt(std::abs(values[0]));
    for (Index i = 0; i < map.size(); ++i) map.data()[i] += size * random.normal();
    return map;
  }

  /// Replaces K by w_j / D_ij. Returns about the second derivative of the stress by each point.
  [[nodiscard]] Vector invert_distances() {
    Vector sums(w_.size());
    data_.for_each(w_.size(), [&](Index i) {
      sums[i] = 0;
      for (Index j = 0; j < w_.size(); ++j) {
        const Real distance = std::sqrt(squared_distance(i, j));
        sums[i] += w_[j] * distance;
        k_(i, j) = distance > 0 ? w_[j] / distance : 0;
      }
    });
    total_ = w_.dot(sums) / 2;
    return 2 / total_ * w_.cwiseProduct(k_.rowwise().sum());
  }

  /// (D - d)^2 / D = D - 2 d + d^2 / D, whose gradient by y_i is 2 (1 / D - 1 / d) (y_i - y_j).
  [[nodiscard]] Real stress(const Matrix& y, Matrix& gradient) const {
    // A pair adds to the gradients of both its points, so each of a fixed number of tasks has its
    // own.
    constexpr Index tasks = 8;
    constexpr Real least_square = 1e-200;
    std::vector<Matrix> gradients(tasks, Matrix::Zero(y.rows(), y.cols()));
    Vector sums = Vector::Zero(tasks);
    data_.for_each(tasks, [&](Index task) {
      Array squares(y.cols());
      Array factors(y.cols());
      Real sum = 0;
      for (Index i = task + 1; i < y.cols(); i += tasks) {
        const auto offsets = [&](Index c) { return y(c, i) - y.row(c).head(i).array(); };
        squares.head(i) = least_square + offsets(0).square();
        for (Index c = 1; c < y.rows(); ++c) squares.head(i) += offsets(c).square();
        // w_j / d, and then w_i w_j (1 / D - 1 / d)
        factors.head(i) = w_.head(i).transpose().array() / squares.head(i).sqrt();
        sum += w_[i] * (squares.head(i) * (k_.row(i).head(i).array() - 2 * factors.head(i))).sum();
        factors.head(i) = w_[i] * (k_.row(i).head(i).array() - factors.head(i));
        for (Index c = 0; c < y.rows(); ++c) {
          gradients[task](c, i) += (factors.head(i) * offsets(c)).sum();
          gradients[task].row(c).head(i).array() -= factors.head(i) * offsets(c);
        }
      }
      sums[task] = sum;
    });
    gradient = Matrix::Zero(y.rows(), y.cols());
    for (const Matrix& part : gradients) gradient += 2 / total_ * part;
    return 1 + sums.sum() / total_;
  }

  const extend::TrainingSet& data_;
  Real rounding_ = data_.kernel_matrix().rounding();
  std::vector<Index> rows_;
  Vector w_;  ///< The shares of the weight.
  Matrix k_;
  Vector diagonal_;
  Real total_ = 0;  ///< sum_{j < i} w_i w_j D_ij
};

template <class Real>
auto SammonTrainer<Real>::train(const Options& options, const extend::TrainingSet& data)
    -> extend::TrainingResult<Fitted> {
  return SammonSolver<Real>(data).solve(options);
}

/// Majorisation (de Leeuw's SMACOF) for one point, in which each step lowers its stress:
///
///     y += sum_j w_j (1 / d_j - 1 / D_j) (y - y_j)  /  sum_j w_j / D_j
template <class Real>
void SammonTrainer<Real>::Fitted::place(const extend::KernelRows& k,
                                        extend::MatrixSpan places) const {
  using Array = Eigen::Map<Eigen::Array<Real, 1, Eigen::Dynamic>>;
  constexpr int most_steps = 200;
  constexpr Real least_step = 1e-6;  // Of the mean distance.
  constexpr Real least_square = 1e-200;
  extend::ScratchMatrix scratch(3, map.cols());
  Array distances(&scratch(0, 0), map.cols());
  Array factors(&scratch(1, 0), map.cols());
  Array pulls(&scratch(2, 0), map.cols());
  for (Index row = 0; row < places.rows(); ++row) {
    for (Index j = 0; j < map.cols(); ++j)
      distances[j] =
          squared_feature_distance(k.diagonal[row], diagonal[j], k.values(row, j), rounding);
    const Index nearest =
        std::min_element(distances.data(), distances.data() + map.cols()) - distances.data();
    auto y = places.row(row);
    y = map.col(nearest);
    if (distances[nearest] == 0) continue;
    distances = distances.sqrt();
    pulls = weights.transpose().array() / distances;
    const Real tolerance = least_step * weights.dot(distances.matrix());
    for (int step = 0; step < most_steps; ++step) {
      factors.setConstant(least_square);
      for (Index c = 0; c < map.rows(); ++c) factors += (y[c] - map.row(c).array()).square();
      factors = (weights.transpose().array() / factors.sqrt() - pulls) / pulls.sum();
      Real longest = 0;
      for (Index c = 0; c < map.rows(); ++c) {
        const Real change = (factors * (y[c] - map.row(c).array())).sum();
        y[c] += change;
        longest = std::max(longest, std::abs(change));
      }
      if (longest < tolerance) break;
    }
  }
}

}  // namespace kmlp::detail
