#pragma once
#include <array>
#include <kmlp/core/error.hpp>
#include <kmlp/core/weights.hpp>
#include <kmlp/detail/util/labels.hpp>
#include <map>
#include <vector>

namespace kmlp {

/// How a classifier weighs its classes.
enum class ClassWeighting {
  given,     ///< As `class_weights` says, and 1 for the classes that it leaves out.
  balanced,  ///< Every class gets the same total weight, which `class_weights` then multiplies.
};
/// The names of the values, in their order.
[[nodiscard]] constexpr auto enumerator_names(ClassWeighting /*any*/) {
  return std::array{"given", "balanced"};
}

/// `weights`, scaled so that every class has the same total and the sum stays. As sample weights,
/// they balance any classifier.
[[nodiscard]] SampleWeights balanced_weights(const VectorView<double>& labels,
                                             const SampleWeights& weights = {});

namespace detail {

/// Refuses weights that are negative, or that name none of `classes`.
void check_class_weights(const std::map<int, double>& given, const std::vector<int>& classes);

/// The weight of each class that counts. One of weight 0 is left out, as if it had no rows.
[[nodiscard]] std::map<int, double> weigh_classes(const std::vector<int>& labels,
                                                  const SampleWeights& weights,
                                                  const std::map<int, double>& given,
                                                  ClassWeighting weighting);

/// The classes of a fit from scratch, in rising order. There must be two.
[[nodiscard]] std::vector<int> classes_that_count(const std::vector<int>& labels,
                                                  const SampleWeights& weights,
                                                  const std::map<int, double>& given);

}  // namespace detail
}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/core/class_weights.ipp>
#endif
