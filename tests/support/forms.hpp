#pragma once
#include <kmlp/core/batch_source.hpp>

#include "support/data.hpp"

namespace kmlp::test {

/// 300 features, of which the first few are common and the others rare. The targets are the
/// classes 7, -2 and 3.
inline Dataset mostly_zeros(Index rows, std::uint64_t seed) {
  Dataset data = three_class_problem(rows, 300, seed);
  detail::Random random{seed + 100};
  for (Index row = 0; row < rows; ++row) {
    for (Index col = 2; col < 300; ++col) {
      if (random.uniform() > 1.0 / static_cast<double>(col)) data.features(row, col) = 0;
    }
  }
  return data;
}

inline SparseDataset sparse(const Dataset& data) {
  return {data.features.sparseView(), data.targets, data.weights, data.schema};
}

/// The rows of `data`, `size` at a time.
inline BatchSource batches_of(const Dataset& data, Index size) {
  const auto pass = [data, size](const BatchSource::Visit& visit) {
    const std::vector<Index> rows = detail::first_indices(data.rows());
    for (Index first = 0; first < data.rows(); first += size)
      visit(subset(data, std::span(rows).subspan(first, std::min(size, data.rows() - first))));
  };
  return BatchSource(pass, data.schema);
}

}  // namespace kmlp::test
