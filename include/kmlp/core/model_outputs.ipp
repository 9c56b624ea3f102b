#pragma once
#include <algorithm>
#include <kmlp/core/model_outputs.hpp>
#include <kmlp/detail/util/random.hpp>

namespace kmlp::detail {

KMLP_INLINE ClassScorer::ClassScorer(std::vector<int> classes, const ClassPairs& pairs)
    : classes_(std::move(classes)) {
  const auto position = [&](int label) {
    return std::lower_bound(classes_.begin(), classes_.end(), label) - classes_.begin();
  };
  for (const auto& [first, second] : pairs) pairs_.emplace_back(position(first), position(second));
  if (pairs_.empty() && classes_.size() == 2) pairs_.emplace_back(1, 0);
}

KMLP_INLINE void ClassScorer::score(std::span<const double> values, double* scores) const {
  if (values.size() == pairs_.size()) {
    // score_c = min over the rivals r of f_cr(x), where f_rc = -f_cr
    std::fill_n(scores, classes_.size(), -no_class_score);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto [first, second] = pairs_[i];
      scores[first] = std::min(scores[first], values[i]);
      scores[second] = std::min(scores[second], -values[i]);
    }
  } else if (values.size() == classes_.size()) {
    std::copy(values.begin(), values.end(), scores);
  } else {
    throw InvalidData("the model gave ", values.size(), " decision values for ", classes_.size(),
                      " classes");
  }
}

KMLP_INLINE RowMatrix<double> ClassScorer::score_all(
    Index rows, FunctionRef<RowMatrix<double>(std::span<const Index>)> decisions) const {
  constexpr Index most_values = 4'000'000;
  const Index piece = 1 + most_values / (1 + std::ssize(pairs_));
  const std::vector<Index> all = first_indices(rows);
  RowMatrix<double> scores(rows, std::ssize(classes_));
  for (Index first = 0; first < rows; first += piece) {
    const RowMatrix<double> values =
        decisions(std::span(all).subspan(first, std::min(piece, rows - first)));
    for (Index i = 0; i < values.rows(); ++i)
      score({&values(i, 0), static_cast<std::size_t>(values.cols())}, &scores(first + i, 0));
  }
  return scores;
}

KMLP_INLINE RowMatrix<double> in_columns_of(const MatrixView<double>& values,
                                            const std::vector<int>& known,
                                            const std::vector<int>& classes, double filler) {
  if (values.cols() != std::ssize(known))
    throw InvalidData("the model gave ", values.cols(), " columns for ", known.size(), " classes");
  RowMatrix<double> result = filled_matrix(values.rows(), std::ssize(classes), filler);
  for (Index own = 0; own < values.cols(); ++own) {
    const Index c = position_of(classes, known[own]);
    for (Index row = 0; c >= 0 && row < result.rows(); ++row) result(row, c) = values(row, own);
  }
  return result;
}

KMLP_INLINE void in_places_of(std::span<const double> values, const std::vector<int>& known,
                              const std::vector<int>& classes, double filler,
                              std::span<double> out) {
  for (std::size_t c = 0; c < classes.size(); ++c) {
    const Index own = known.size() > c && known[c] == classes[c] ? static_cast<Index>(c)
                                                                 : position_of(known, classes[c]);
    out[c] = own < 0 ? filler : values[own];
  }
}

KMLP_INLINE ModelOutputs with_classes(ModelOutputs outputs, const std::vector<int>& classes) {
  const auto align = [&](RowMatrix<double>& values, double filler) {
    if (values.cols() > 0) values = in_columns_of(values, outputs.classes, classes, filler);
  };
  if (outputs.classes == classes) return outputs;
  align(outputs.class_scores, no_class_score);
  align(outputs.probabilities, 0);
  outputs.classes = classes;
  return outputs;
}

KMLP_INLINE void add_votes(ModelOutputs& outputs) {
  const std::vector<int> labels = to_labels(outputs.predictions);
  if (outputs.classes.empty()) outputs.classes = sorted_distinct(labels);
  outputs.class_scores = RowMatrix<double>(std::ssize(labels), std::ssize(outputs.classes));
  double* vote = outputs.class_scores.data();
  for (const int label : labels) {
    for (const int candidate : outputs.classes) *vote++ = label == candidate ? 1 : 0;
  }
}

}  // namespace kmlp::detail
