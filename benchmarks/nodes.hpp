#pragma once
#include <kmlp/core/sparse.hpp>
#include <vector>

namespace bench {

/// Rows as LIBSVM and LIBLINEAR take them: lists of (index, value) that end in the index -1.
template <class Node>
struct Nodes {
  explicit Nodes(const auto& features, bool has_bias = false) {
    const auto sparse = kmlp::detail::SparseRows<double>::of(features);
    nodes.reserve(sparse.entries.size() + 2 * sparse.rows());
    for (kmlp::Index row = 0; row < sparse.rows(); ++row) {
      pointers.push_back(nodes.data() + nodes.size());
      for (const auto [column, value] : sparse[row]) nodes.push_back({column + 1, value});
      if (has_bias) nodes.push_back({static_cast<int>(sparse.width + 1), 1});
      nodes.push_back({-1, 0});
    }
  }

  std::vector<Node> nodes;
  std::vector<Node*> pointers;
};

}  // namespace bench
