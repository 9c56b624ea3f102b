#pragma once
#include <kmlp/core/types.hpp>
#include <vector>

namespace bench {

/// Rows as LIBSVM and LIBLINEAR take them: lists of (index, value) that end in the index -1.
template <class Node>
struct Nodes {
  explicit Nodes(const kmlp::RowMatrix<double>& features, bool has_bias = false)
      : Nodes(kmlp::SparseRowMatrix<double>(features.sparseView()), has_bias) {}

  explicit Nodes(const kmlp::SparseRowMatrix<double>& features, bool has_bias = false) {
    nodes.reserve(features.nonZeros() + 2 * features.rows());
    for (kmlp::Index row = 0; row < features.rows(); ++row) {
      pointers.push_back(nodes.data() + nodes.size());
      for (kmlp::SparseRowMatrix<double>::InnerIterator entry(features, row); entry; ++entry)
        nodes.push_back({entry.index() + 1, entry.value()});
      if (has_bias) nodes.push_back({static_cast<int>(features.cols() + 1), 1});
      nodes.push_back({-1, 0});
    }
  }

  std::vector<Node> nodes;
  std::vector<Node*> pointers;
};

}  // namespace bench
