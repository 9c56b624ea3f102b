#pragma once
#include <cmath>
#include <kmlp/core/weights.hpp>
#include <kmlp/detail/util/checks.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <kmlp/neural/options.hpp>
#include <span>

/// The checks of a network's arguments, beyond those of every model.
namespace kmlp::detail {

template <class Scalar>
void check_network_weights(const MatrixView<Scalar>& hidden, const MatrixView<Scalar>& output) {
  if (hidden.rows() < 1 || hidden.cols() < 2 || output.rows() < 1 ||
      output.cols() != hidden.rows() + 1) {
    throw InvalidData("the weights must be H x (d + 1) and c x (H + 1), but are ", hidden.rows(),
                      " x ", hidden.cols(), " and ", output.rows(), " x ", output.cols());
  }
  check_finite("the hidden weights", hidden);
  check_finite("the output weights", output);
}

/// Refuses a row of targets that the output activation cannot give.
template <class Scalar>
void check_reachable(const Scalar* targets, Index size, Index row, Activation activation) {
  constexpr double sum_tolerance = 1e-4;
  if (activation == Activation::identity) return;
  const Scalar least = activation == Activation::tanh ? -1 : 0;
  const Scalar most = activation == Activation::relu ? huge<Scalar> : 1;
  double sum = 0;
  for (const Scalar target : std::span(targets, size)) {
    if (!is_finite(target) || target < least || target > most) {
      throw InvalidData("the target ", target, " lies outside [", least, ", ", most,
                        "], the range of the output activation; scale the targets or set "
                        "output_activation to Activation::identity");
    }
    sum += static_cast<double>(target);
  }
  if (activation == Activation::softmax && std::abs(sum - 1) > sum_tolerance) {
    throw InvalidData("the targets of row ", row, " sum to ", sum, ", but a softmax gives 1");
  }
}

/// A single pattern shows no spread, so a network that starts from one takes the features to be
/// standardised. This refuses a pattern that plainly is not.
template <class Scalar>
void check_first_patterns(const MatrixView<Scalar>& samples) {
  constexpr double largest_root_mean_square = 6;
  if (samples.rows() > 1) return;
  double squares = 0;
  for (const Scalar value : std::span(samples.data(), samples.size()))
    squares += static_cast<double>(value) * static_cast<double>(value);
  const double size = std::sqrt(squares / static_cast<double>(samples.size()));
  if (size <= largest_root_mean_square) return;
  throw InvalidData(
      "a stream that begins with one pattern needs standardised features, but their size is ",
      std::round(size), "; begin with partial_fit on some hundred rows");
}

}  // namespace kmlp::detail
