#pragma once
#include <string>
#include <vector>

#include "support/data.hpp"
#include "support/reference.hpp"

namespace kmlp::test {

inline Matrix method_values(const std::string& name) {
  return read_csv(reference_path("methods/" + name), {.target = ""}).features;
}

struct LabelledTexts {
  std::vector<std::string> texts;
  std::vector<int> labels;
};

/// Random DNA, with a word at some place that tells which of three classes it belongs to.
inline LabelledTexts texts_with_motifs(int count, std::uint64_t seed = 1) {
  const std::vector<std::string> motifs{"GATTACAGATC", "CCGGTTAACGT", "TGTGCACATAG"};
  detail::Random random{seed};
  LabelledTexts all;
  for (int row = 0; row < count; ++row) {
    std::string text;
    for (int i = 0; i < 12; ++i) text += std::string_view("ACGT")[random.next() % 4];
    all.texts.push_back(text.insert(random.next() % 12, motifs[row % 3]));
    all.labels.push_back(row % 3);
  }
  return all;
}

struct WideRows {
  Matrix dense;
  SparseRowMatrix<double> sparse;
  Vector targets;
};

/// `data` with so many more columns of zeros that the library keeps it sparse.
inline WideRows wide_rows(const Dataset& data) {
  Matrix dense = Matrix::Zero(data.rows(), 2000);
  dense.leftCols(data.features.cols()) = data.features;
  const SparseRowMatrix<double> sparse = dense.sparseView();
  REQUIRE(FeatureView<double>(sparse).is_sparse());
  return {dense, sparse, data.targets};
}

}  // namespace kmlp::test
