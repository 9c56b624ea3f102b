#pragma once
#include <algorithm>
#include <kmlp/core/class_weights.hpp>
#include <kmlp/detail/util/checks.hpp>
#include <kmlp/detail/util/labels.hpp>
#include <kmlp/neural/options.hpp>
#include <map>
#include <vector>

/// How class labels become the targets and the weights of a network's rows.
namespace kmlp::detail {

template <class Scalar>
[[nodiscard]] std::vector<int> checked_labels(const MatrixView<Scalar>& samples,
                                              const VectorView<double>& labels,
                                              const SampleWeights& weights) {
  check_training_samples(samples);
  check_targets(labels, samples.rows());
  weights.validate(samples.rows());
  return to_labels(labels);
}

/// The 1-of-c code: 1 for the label's class, and the low end of the activation's range elsewhere.
template <class Scalar>
void encode_label(double label, const std::vector<int>& classes, Activation activation,
                  Scalar* target) {
  const Index position = position_of(classes, label);
  if (position < 0) {
    throw InvalidData("the label ", label, " is not among the network's classes (",
                      comma_list(classes), "); name them all first with declare_classes");
  }
  const Scalar off = activation == Activation::tanh ? -1 : 0;
  std::fill_n(target, classes.size(), off);
  target[position] = 1;
}

/// A row of the code for each label. Rows of weight 0 may have any label, and stay 0.
template <class Scalar>
[[nodiscard]] RowMatrix<Scalar> encode_labels(const std::vector<int>& labels,
                                              const std::vector<int>& classes,
                                              const SampleWeights& weights, Activation activation) {
  RowMatrix<Scalar> targets = RowMatrix<Scalar>::Zero(std::ssize(labels), std::ssize(classes));
  for (const Index row : weights.positive_rows(targets.rows()))
    encode_label(labels[row], classes, activation, &targets(row, 0));
  return targets;
}

[[nodiscard]] inline double class_weight(const KernelMLPOptions& options, int label) {
  const auto found = options.class_weights.find(label);
  return found == options.class_weights.end() ? 1 : found->second;
}

/// A stream cannot know the mean weight of its rows. So it divides each class weight by the
/// largest, which this returns, and no step is longer than the plain one.
[[nodiscard]] inline double largest_class_weight(const KernelMLPOptions& options,
                                                 const std::vector<int>& classes) {
  if (options.class_weighting == ClassWeighting::balanced) {
    throw InvalidParameter("a stream has no class sizes to balance; give class_weights instead");
  }
  double largest = 0;
  for (const int label : classes) largest = std::max(largest, class_weight(options, label));
  return largest > 0 ? largest : 1;
}

/// Each row's weight times that of its class, over `divisor`.
[[nodiscard]] inline SampleWeights with_class_weights(const SampleWeights& weights,
                                                      const std::vector<int>& labels,
                                                      const KernelMLPOptions& options,
                                                      double divisor = 1) {
  if (options.class_weights.empty() && options.class_weighting == ClassWeighting::given)
    return weights;
  std::map<int, double> classes =
      weigh_classes(labels, weights, options.class_weights, options.class_weighting);
  std::vector<double> products(labels.size());
  for (Index row = 0; row < std::ssize(labels); ++row)
    products[row] = weights[row] * classes[labels[row]] / divisor;
  return products;
}

}  // namespace kmlp::detail
