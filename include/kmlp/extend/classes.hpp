#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/util/labels.hpp>
#include <kmlp/extend/trainer.hpp>
#include <span>
#include <vector>

/// What every classifier does with its labels and its scores.
namespace kmlp::extend {

/// The classes of a training set.
struct Classes {
  /// Throws `InvalidData` unless the targets are whole numbers, of at least two classes.
  explicit Classes(const TrainingSet& data) {
    const std::vector<int> all = detail::to_labels(data.targets());
    labels = detail::find_classes(all, data.weights());
    weights.resize(labels.size());
    for (const Index row : data.rows()) {
      of_row.push_back(static_cast<int>(detail::position_of(labels, all[row])));
      weights[of_row.back()] += data.weights()[row];
    }
  }

  /// The number of classes.
  [[nodiscard]] Index count() const { return std::ssize(labels); }

  std::vector<int> labels;      ///< In rising order.
  std::vector<int> of_row;      ///< For each of the `rows()`, the position of its label.
  std::vector<double> weights;  ///< The total of each class.
};

/// For every row, +1 in the column of its class and -1 in the others. Two classes have one column,
/// that of the larger label.
[[nodiscard]] inline RowMatrix<double> one_against_rest(const TrainingSet& data,
                                                        const std::vector<int>& labels) {
  return detail::one_against_rest<double>(data.targets(), labels);
}

/// The label of the largest score. A single score stands for the larger of two labels.
[[nodiscard]] inline int winning_class(const std::vector<int>& labels,
                                       std::span<const double> scores) {
  return detail::winning_class(labels, scores.data(), std::ssize(scores));
}

/// The same for each row.
[[nodiscard]] inline ColumnVector<int> winning_classes(const std::vector<int>& labels,
                                                       const RowMatrix<double>& scores) {
  return detail::winning_classes(labels, scores);
}

/// Whether `labels` are at least two, in rising order, and suit so many decision values.
[[nodiscard]] inline bool are_valid_classes(const std::vector<int>& labels, Index outputs) {
  return detail::outputs_fit_classes(outputs, labels);
}
/// Whether `labels` are at least two, in rising order.
[[nodiscard]] inline bool are_valid_classes(const std::vector<int>& labels) {
  return are_valid_classes(labels, labels.size() == 2 ? 1 : std::ssize(labels));
}

/// Whether each of `positions` is that of one of `count` classes.
[[nodiscard]] inline bool are_positions(const std::vector<int>& positions, std::size_t count) {
  return std::all_of(positions.begin(), positions.end(),
                     [&](int at) { return at >= 0 && static_cast<std::size_t>(at) < count; });
}

}  // namespace kmlp::extend
