#pragma once
#include <algorithm>
#include <kmlp/detail/util/finite.hpp>
#include <kmlp/detail/util/labels.hpp>

namespace kmlp::detail {

KMLP_INLINE std::vector<int> to_labels(const VectorView<double>& values) {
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

KMLP_INLINE std::vector<int> find_classes(const std::vector<int>& labels,
                                          const SampleWeights& weights) {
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

KMLP_INLINE bool outputs_fit_classes(Index outputs, const std::vector<int>& classes) {
  return classes.size() > 1 && classes == sorted_distinct(classes) &&
         outputs == (classes.size() == 2 ? 1 : std::ssize(classes));
}

KMLP_INLINE void LabelSpellings::note(double value, std::string_view text) {
  if (!may_be_labels_ || is_nan(value)) return;
  may_be_labels_ = is_label(value) && first_.size() < 10'000;
  if (may_be_labels_) first_.try_emplace(static_cast<int>(value), text);
}

KMLP_INLINE std::map<int, std::string> LabelSpellings::take() {
  std::erase_if(first_, [this](const auto& item) {
    return !may_be_labels_ || item.second == concat(item.first);
  });
  return std::move(first_);
}

}  // namespace kmlp::detail
