#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/core/views.hpp>
#include <kmlp/core/weights.hpp>
#include <kmlp/detail/util/checks.hpp>
#include <limits>
#include <map>
#include <string>
#include <vector>

namespace kmlp::detail {

[[nodiscard]] inline bool is_label(double value) {
  return value >= std::numeric_limits<int>::min() && value <= std::numeric_limits<int>::max() &&
         value == std::trunc(value);
}

/// Labels travel as doubles, which hold every `int`, so that 0.5 is refused and not cut to 0.
[[nodiscard]] std::vector<int> to_labels(const VectorView<double>& values);

/// Collects how a file writes its targets, as long as they could be class labels.
class LabelSpellings {
 public:
  void note(double value, std::string_view text);

  /// The first spelling of each label, where it is not the plain one.
  [[nodiscard]] std::map<int, std::string> take();

 private:
  bool may_be_labels_ = true;
  std::map<int, std::string> first_;
};

template <class T>
[[nodiscard]] std::vector<T> sorted_distinct(std::vector<T> values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

/// Where `item` stands in `items`, or -1.
template <class Range, class T>
[[nodiscard]] Index position_of(const Range& items, const T& item) {
  const auto found = std::find(items.begin(), items.end(), item);
  return found == items.end() ? -1 : found - items.begin();
}

/// The classes that have a row of positive weight, in rising order. There must be two.
[[nodiscard]] std::vector<int> find_classes(const std::vector<int>& labels,
                                            const SampleWeights& weights = {});

/// The first position of the largest value, so that a tie goes to the smallest label.
template <class Scalar>
[[nodiscard]] Index position_of_largest(const Scalar* values, Index size) {
  return std::max_element(values, values + size) - values;
}

/// The class that a model's outputs stand for. A single output is positive for the larger of two.
template <class Scalar>
[[nodiscard]] int winning_class(const std::vector<int>& classes, const Scalar* values, Index size) {
  return classes[size == 1 ? (values[0] > 0 ? 1 : 0) : position_of_largest(values, size)];
}

template <class Scalar>
[[nodiscard]] ColumnVector<int> winning_classes(const std::vector<int>& classes,
                                                const RowMatrix<Scalar>& values) {
  ColumnVector<int> labels(values.rows());
  for (Index row = 0; row < values.rows(); ++row)
    labels[row] = winning_class(classes, &values(row, 0), values.cols());
  return labels;
}

/// Values with a column for each class, as a `decision_function` gives them: with two classes one
/// column, the second minus the first.
template <class Scalar>
[[nodiscard]] RowMatrix<Scalar> as_decision_values(RowMatrix<Scalar> values) {
  if (values.cols() > 2) return values;
  RowMatrix<Scalar> differences(values.rows(), 1);
  for (Index row = 0; row < values.rows(); ++row)
    differences(row, 0) = values(row, 1) - values(row, 0);
  return differences;
}

/// Targets for such outputs: +1 for a row's class, and -1 for the others.
template <class Scalar>
[[nodiscard]] RowMatrix<Scalar> one_against_rest(const VectorView<double>& labels,
                                                 const std::vector<int>& classes) {
  RowMatrix<Scalar> targets(labels.size(), classes.size() == 2 ? 1 : std::ssize(classes));
  for (Index row = 0; row < targets.rows(); ++row) {
    for (Index i = 0; i < targets.cols(); ++i)
      targets(row, i) = labels[row] == classes[targets.cols() == 1 ? 1 : i] ? 1 : -1;
  }
  return targets;
}

/// Whether `one_against_rest` gives so many outputs for a valid list of classes.
[[nodiscard]] bool outputs_fit_classes(Index outputs, const std::vector<int>& classes);

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/detail/util/labels.ipp>
#endif
