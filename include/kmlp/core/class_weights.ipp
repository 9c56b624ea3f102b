#pragma once
#include <kmlp/core/class_weights.hpp>
#include <kmlp/detail/util/labels.hpp>

namespace kmlp::detail {

KMLP_INLINE void check_class_weights(const std::map<int, double>& given,
                                     const std::vector<int>& classes) {
  for (const auto& [label, weight] : given) {
    require_at_least(concat("class_weights: the weight of class ", label), weight, 0);
    if (position_of(classes, label) < 0) {
      throw InvalidParameter("class_weights names class ", label, ", but the classes are ",
                             comma_list(sorted_distinct(classes)));
    }
  }
}

KMLP_INLINE std::map<int, double> weigh_classes(const std::vector<int>& labels,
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

KMLP_INLINE std::vector<int> classes_that_count(const std::vector<int>& labels,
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

}  // namespace kmlp::detail

namespace kmlp {

KMLP_INLINE SampleWeights balanced_weights(const VectorView<double>& labels,
                                           const SampleWeights& weights) {
  weights.validate(labels.size());
  const std::vector<int> classes = detail::to_labels(labels);
  std::map<int, double> factors =
      detail::weigh_classes(classes, weights, {}, ClassWeighting::balanced);
  std::vector<double> balanced(classes.size());
  for (Index row = 0; row < labels.size(); ++row)
    balanced[row] = weights[row] * factors[classes[row]];
  return balanced;
}

}  // namespace kmlp
