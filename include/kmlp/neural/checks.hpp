#pragma once
#include <cmath>
#include <kmlp/core/checks.hpp>
#include <kmlp/core/weights.hpp>
#include <kmlp/kernels/concepts.hpp>
#include <kmlp/neural/options.hpp>
#include <limits>

/// The checks of a network's arguments, beyond those of every model.
namespace kmlp::detail {

template <class Scalar>
void check_network(const auto& input_kernel, const auto& hidden_kernel,
                   const MatrixView<Scalar>& hidden, const MatrixView<Scalar>& output) {
  validate_kernel(input_kernel);
  validate_kernel(hidden_kernel);
  if (hidden.rows() < 1 || hidden.cols() < 2 || output.rows() < 1 ||
      output.cols() != hidden.rows() + 1) {
    throw InvalidData("the weights must be H x (d + 1) and c x (H + 1), but are ", hidden.rows(),
                      " x ", hidden.cols(), " and ", output.rows(), " x ", output.cols());
  }
  check_finite("the hidden weights", hidden);
  check_finite("the output weights", output);
}

/// Refuses targets that the output activation cannot give.
template <class Scalar>
void check_reachable(const MatrixView<Scalar>& targets, const SampleWeights& weights,
                     Activation activation) {
  if (activation == Activation::identity) return;
  const Scalar least = activation == Activation::tanh ? -1 : 0;
  const Scalar most = activation == Activation::relu ? std::numeric_limits<Scalar>::infinity() : 1;
  for (Index row = 0; row < targets.rows(); ++row) {
    if (weights[row] == 0) continue;
    double sum = 0;
    for (const Scalar target : std::span(targets.row_data(row), targets.cols())) {
      sum += static_cast<double>(target);
      if (target >= least && target <= most) continue;
      throw InvalidData("the target ", target, " lies outside [", least, ", ", most,
                        "], the range of the output activation; scale the targets or set "
                        "output_activation to Activation::identity");
    }
    if (activation == Activation::softmax && std::abs(sum - 1) > 1e-4) {
      throw InvalidData("the targets of row ", row, " sum to ", sum, ", but a softmax gives 1");
    }
  }
}

/// A single pattern shows no spread, so the start takes the features to be standardised.
template <class Scalar>
void check_first_patterns(const MatrixView<Scalar>& samples) {
  const double size =
      std::sqrt(samples.matrix().squaredNorm() / static_cast<Scalar>(samples.size()));
  if (samples.rows() > 1 || size <= 6) return;
  throw InvalidData(
      "a stream that begins with one pattern needs standardised features, but their size is ",
      std::round(size), "; begin with partial_fit on some hundred rows");
}

}  // namespace kmlp::detail
