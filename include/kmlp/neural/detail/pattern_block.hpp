#pragma once
#include <algorithm>
#include <kmlp/detail/simd/dispatch.hpp>
#include <kmlp/neural/detail/sweeps.hpp>

namespace kmlp::detail::inline KMLP_ISA {

/// The inputs and net inputs of several patterns. A hidden layer that is too large for the
/// first-level cache meets them in one matrix product, since a sweep for each would wait for
/// memory.
template <class Scalar>
class PatternBlock {
 public:
  /// Whether blocks are faster than sweeps, for `count` patterns. The limits are measured.
  [[nodiscard]] static bool pays(const HiddenLayer<Scalar>& layer, Index count) {
    constexpr Index least_count = 8;
    constexpr Index least_width = 48;
    constexpr Index least_features = 48;
    constexpr std::size_t least_bytes = 96'000;
    return count >= least_count && layer.width() >= least_width &&
           layer.features >= least_features && layer.weights.size() * sizeof(Scalar) >= least_bytes;
  }

  explicit PatternBlock(const HiddenLayer<Scalar>& layer)
      : layer_(layer), work_(layer, patterns_per_block) {}

  /// Takes the samples `sample(t)` for t below `size`, and computes their net inputs. These have
  /// the same bits as those of `hidden_net_inputs`.
  template <Form form>
  void fill(Index size, const auto& sample) {
    for (Index t = 0; t < size; ++t) layer_.write_input(sample(t), work_.input(t));
    tuned<batch_hidden_net_inputs<form, Scalar>>(layer_.weights.data(), layer_.panels, input(0),
                                                 size, values(0));
  }

  /// (1, x) of pattern t.
  [[nodiscard]] const Scalar* input(Index t) { return work_.input(t); }
  [[nodiscard]] UnitValues<Scalar> values(Index t) { return work_.pattern(t).hidden; }

  void copy_net_inputs(Index t, const UnitValues<Scalar>& to) {
    std::copy_n(values(t).net_inputs(), to.width, to.net_inputs());
  }

 private:
  const HiddenLayer<Scalar>& layer_;
  Workspace<Scalar> work_;
};

}  // namespace kmlp::detail::inline KMLP_ISA
