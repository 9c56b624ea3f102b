#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/core/checks.hpp>
#include <kmlp/core/views.hpp>
#include <kmlp/core/weights.hpp>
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
[[nodiscard]] inline std::vector<int> to_labels(const VectorView<double>& values) {
  std::vector<int> labels;
  labels.reserve(static_cast<std::size_t>(values.size()));
  for (Index row = 0; row < values.size(); ++row) {
    if (!is_label(values[row])) {
      throw InvalidData("the class label of row ", row, " is ", values[row],
                        ", which is not an int; for a continuous target use a regression model");
    }
    labels.push_back(static_cast<int>(values[row]));
  }
  return labels;
}

/// Collects how a file writes its targets, as long as they could be class labels.
class LabelSpellings {
 public:
  void note(double value, std::string_view text) {
    if (!may_be_labels_ || std::isnan(value)) return;
    may_be_labels_ = is_label(value) && first_.size() < 10'000;
    if (may_be_labels_) first_.try_emplace(static_cast<int>(value), text);
  }

  /// The first spelling of each label, where it is not the plain one.
  [[nodiscard]] std::map<int, std::string> take() {
    std::erase_if(first_, [this](const auto& item) {
      return !may_be_labels_ || item.second == concat(item.first);
    });
    return std::move(first_);
  }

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
[[nodiscard]] inline std::vector<int> find_classes(const std::vector<int>& labels,
                                                   const SampleWeights& weights = {}) {
  std::vector<int> present;
  for (const Index row : weights.positive_rows(std::ssize(labels))) present.push_back(labels[row]);
  present = sorted_distinct(std::move(present));
  if (present.empty()) throw InvalidData("there are no class labels");
  if (present.size() == 1) {
    throw InvalidData("every row", weights.empty() ? "" : " of positive weight",
                      " has the single class ", present[0], "; a classifier needs two classes");
  }
  return present;
}

/// The first position of the largest value, so that a tie goes to the smallest label.
template <class Scalar>
[[nodiscard]] Index position_of_largest(const Scalar* values, Index size) {
  return std::max_element(values, values + size) - values;
}

}  // namespace kmlp::detail
