#pragma once
#include <algorithm>
#include <kmlp/classification/kernel_neighbors.hpp>
#include <utility>

namespace kmlp::detail {

/// Fills `nearest` with the positions of the nearest rows z, the nearest first, from the values
/// k(x, z). It must not be longer than the rows are many.
template <class Real, class Position>
void find_nearest_rows(const Real* values, const std::vector<Real>& diagonal,
                       std::span<Position> nearest) {
  // k(x, x) is the same for all. Without k(z_0, z_0), a constant diagonal leaves tiny values whole.
  const auto distance = [&](Index z) { return (diagonal[z] - diagonal[0]) - 2 * values[z]; };
  const auto distance_at = [&](Index place) {
    return distance(static_cast<Index>(nearest[place]));
  };
  const Index last = std::ssize(nearest) - 1;
  Real furthest = 0;
  for (Index z = 0; z < std::ssize(diagonal); ++z) {
    if (z > last && distance(z) >= furthest) continue;
    Index place = std::min(z, last);
    for (; place > 0 && distance(z) < distance_at(place - 1); --place)
      nearest[place] = nearest[place - 1];
    nearest[place] = static_cast<Position>(z);
    furthest = distance_at(std::min(z, last));
  }
}

template <class Real>
void NeighborsTrainer<Real>::Fitted::votes(const extend::KernelRows& k,
                                           extend::MatrixSpan shares) const {
  extend::ScratchMatrix positions(1, std::min<Index>(neighbors, k.values.cols()));
  const std::span<double> nearest = positions.elements();
  shares.setZero();
  for (Index row = 0; row < shares.rows(); ++row) {
    find_nearest_rows(k.values.row(row).data(), diagonal, nearest);
    for (const double position : nearest) {
      const auto z = static_cast<Index>(position);
      shares(row, of_row[z]) += weights[z];
    }
    shares.row(row) /= shares.row(row).sum();
  }
}

/// The smallest number of neighbours with the least leave-one-out error, on evenly spread rows.
template <class Real>
[[nodiscard]] int choose_neighbors(const typename NeighborsTrainer<Real>::Fitted& model,
                                   const extend::TrainingSet& data) {
  constexpr Index most_neighbors = 50;
  constexpr Index most_queries = 2048;
  constexpr Index queries_at_once = 64;
  const std::vector<Index>& rows = data.rows();
  const Index n = std::ssize(rows);
  const Index queries = std::min(n, most_queries);
  const Index candidates = std::min(n - 1, most_neighbors);
  const auto position = [&](Index query) { return query * n / queries; };

  RowMatrix<Real> errors = RowMatrix<Real>::Zero(queries, candidates);
  data.for_each((queries + queries_at_once - 1) / queries_at_once, [&](Index task) {
    const Index first = task * queries_at_once;
    std::vector<Index> own;
    for (Index q = first; q < std::min(queries, first + queries_at_once); ++q)
      own.push_back(rows[position(q)]);
    const RowMatrix<Real> k = data.kernel_matrix().block(own, rows);
    for (Index q = first; q < first + k.rows(); ++q) {
      std::vector<Index> nearest(candidates + 1);
      find_nearest_rows(&k(q - first, 0), model.diagonal, std::span(nearest));
      std::erase(nearest, position(q));
      std::vector<Real> votes(model.classes.size());
      for (Index count = 0; count < candidates; ++count) {
        votes[model.of_row[nearest[count]]] += model.weights[nearest[count]];
        const bool is_right =
            extend::winning_class(model.classes, votes) == model.classes[model.of_row[position(q)]];
        errors(q, count) = is_right ? 0 : model.weights[position(q)];
      }
    }
  });
  const ColumnVector<Real> totals = errors.colwise().sum().transpose();
  return 1 + static_cast<int>(std::min_element(totals.data(), totals.data() + candidates) -
                              totals.data());
}

template <class Real>
auto NeighborsTrainer<Real>::train(const Options& options, const extend::TrainingSet& data)
    -> extend::TrainingResult<Fitted> {
  const extend::Classes classes(data);
  Fitted fitted{.classes = classes.labels, .of_row = classes.of_row};
  for (const Index row : data.rows()) {
    fitted.weights.push_back(data.weights()[row]);
    fitted.diagonal.push_back(data.kernel_matrix().diagonal(row));
  }
  fitted.neighbors = options.neighbors ? *options.neighbors : choose_neighbors<Real>(fitted, data);
  return {{data.rows()}, {.iterations = 1}, std::move(fitted)};
}

}  // namespace kmlp::detail
