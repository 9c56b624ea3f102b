#pragma once
#include <cmath>
#include <kmlp/core/pack.hpp>
#include <kmlp/core/vector_math.hpp>
#include <span>

namespace kmlp::detail {

/// Adam (Kingma and Ba, 2015), with its usual constants, on parameters that are numbered in a row.
template <class Scalar>
class Adam {
 public:
  /// Call it before the `move`s of one step.
  void begin_step(Index parameters) {
    if (moments_.cols() != parameters) {
      moments_ = RowMatrix<Scalar>::Zero(2, parameters);
      steps_ = 0;
    }
    ++steps_;
    correction_ = std::sqrt(1 - std::pow(0.999, steps_)) / (1 - std::pow(0.9, steps_));
  }

  /// Moves `values`, which are the parameters from `first` on, in whole packs. Their descent
  /// direction is the sum of `parts`, each of which covers all parameters.
  KMLP_TUNED void move(std::span<Scalar> values, Index first, std::span<const Scalar* const> parts,
                       double rate) {
    using P = Pack<Scalar>;
    const auto step = static_cast<Scalar>(rate * correction_);
    Scalar* means = &moments_(0, first);
    Scalar* squares = &moments_(1, first);
    for (Index at = 0; at < std::ssize(values); at += pack_size<Scalar>) {
      P descent = broadcast<Scalar>(0);
      for (const Scalar* part : parts) descent += load(part + first + at);
      const P mean = flush_tiny<Scalar, P>(load(means + at) * Scalar(0.9) + descent * Scalar(0.1));
      const P square = flush_tiny<Scalar, P>(load(squares + at) * Scalar(0.999) +
                                             descent * descent * Scalar(0.001));
      store(means + at, mean);
      store(squares + at, square);
      store<Scalar>(&values[at], load(&values[at]) + mean * step / (square + Scalar(1e-16)).sqrt());
    }
  }

 private:
  RowMatrix<Scalar> moments_;
  double steps_ = 0;
  double correction_ = 1;
};

}  // namespace kmlp::detail
