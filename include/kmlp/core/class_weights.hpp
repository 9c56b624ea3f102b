#pragma once
#include <kmlp/core/error.hpp>
#include <kmlp/core/labels.hpp>
#include <kmlp/core/weights.hpp>
#include <map>
#include <vector>

namespace kmlp {

enum class ClassWeighting {
  given,     ///< As `class_weights` says, and 1 for the classes that it leaves out.
  balanced,  ///< Every class gets the same total weight, which `class_weights` then multiplies.
};

namespace detail {

/// Refuses weights that are negative, or that name none of `classes`.
inline void check_class_weights(const std::map<int, double>& given,
                                const std::vector<int>& classes) {
  for (const auto& [label, weight] : given) {
    require_at_least(concat("class_weights: the weight of class ", label), weight, 0);
    if (position_of(classes, label) < 0) {
      throw InvalidParameter("class_weights names class ", label, ", but the classes are ",
                             comma_list(sorted_distinct(classes)));
    }
  }
}

/// The weight of each class that counts. One of weight 0 is left out, as if it had no rows.
[[nodiscard]] inline std::map<int, double> weigh_classes(const std::vector<int>& labels,
                                                         const SampleWeights& weights,
                                                         const std::map<int, double>& given,
                                                         ClassWeighting weighting) {
  const auto weight_of = [&](int label) { return given.contains(label) ? given.at(label) : 1; };
  std::map<int, double> classes;
  double total = 0;
  for (const Index row : weights.positive_rows(std::ssize(labels))) {
    if (weight_of(labels[row]) == 0) continue;
    classes[labels[row]] += weights[row];
    total += weights[row];
  }
  const auto count = static_cast<double>(classes.size());
  for (auto& [label, weight] : classes) {
    weight =
        weight_of(label) * (weighting == ClassWeighting::balanced ? total / (count * weight) : 1);
  }
  return classes;
}

/// The classes of a fit from scratch, in rising order. There must be two.
[[nodiscard]] inline std::vector<int> classes_that_count(const std::vector<int>& labels,
                                                         const SampleWeights& weights,
                                                         const std::map<int, double>& given) {
  std::vector<int> classes = find_classes(labels, weights);
  check_class_weights(given, labels);
  std::erase_if(classes, [&](int label) { return given.contains(label) && given.at(label) == 0; });
  if (classes.size() < 2) {
    throw InvalidParameter("class_weights leaves fewer than two classes with a positive weight");
  }
  return classes;
}

}  // namespace detail
}  // namespace kmlp
