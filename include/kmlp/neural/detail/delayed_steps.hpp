#pragma once
#include <algorithm>
#include <kmlp/neural/detail/pattern_block.hpp>
#include <kmlp/neural/detail/patterns.hpp>
#include <span>
#include <vector>

namespace kmlp::detail::inline KMLP_ISA {

/// Per-pattern learning for a wide hidden layer. The weights stand still for a block of patterns,
/// and only the net inputs follow the steps. With a kernel of the dot product,
///
///     w_t . x_t = w_0 . x_t + sum over s < t of delta_s (x_s . x_t)
///
/// The first term is one matrix product for the whole block, and so are the steps at its end. The
/// result is that of a sweep for each pattern, up to rounding.
template <class Scalar>
class DelayedSteps {
 public:
  DelayedSteps(HiddenLayer<Scalar>& layer, const Patterns<Scalar>& patterns,
               std::span<const Visit> visits)
      : layer_(layer), patterns_(patterns), waiting_(visits), block_(layer) {}

  /// Takes the next patterns, and gives `units` the net inputs of the first.
  template <Form form>
  void begin_block(const UnitValues<Scalar>& units) {
    size_ = std::min(patterns_per_block, std::ssize(waiting_));
    if (size_ == 0) return;
    block_.template fill<form>(size_, [&](Index t) { return patterns_.sample(waiting_[t].row); });
    waiting_ = waiting_.subspan(size_);
    tuned<between_patterns<form, Scalar>>(block_.input(0), size_, layer_.panels.input_stride(),
                                          between_.data());
    block_.copy_net_inputs(0, units);
  }

  /// Takes the step with the deltas of `units`, and gives them the next pattern's net inputs.
  template <Form form>
  void take(const UnitValues<Scalar>& units) {
    const Index s = steps_++;
    std::copy_n(units.deltas(), units.width, block_.values(s).deltas());
    if (steps_ == size_) {
      end_block<form>();
      return begin_block<form>(units);
    }
    tuned<correct_net_inputs<form, Scalar>>(block_.values(s), size_ - steps_,
                                            &between_[s * patterns_per_block + s + 1]);
    block_.copy_net_inputs(s + 1, units);
  }

  /// Moves the weights by the steps that were taken since the block began.
  template <Form form>
  void end_block() {
    if (steps_ == 0) return;
    tuned<take_steps_in_turn<form, Scalar>>(layer_.weights.data(), layer_.panels, block_.input(0),
                                            steps_, block_.values(0));
    steps_ = 0;
  }

 private:
  HiddenLayer<Scalar>& layer_;
  const Patterns<Scalar>& patterns_;
  std::span<const Visit> waiting_;  ///< The patterns after this block.
  PatternBlock<Scalar> block_;
  /// x_s . x_t or |x_s - x_t|^2, with a row for each s.
  std::vector<Scalar> between_ = std::vector<Scalar>(patterns_per_block * patterns_per_block);
  Index size_ = 0;
  Index steps_ = 0;
};

}  // namespace kmlp::detail::inline KMLP_ISA
