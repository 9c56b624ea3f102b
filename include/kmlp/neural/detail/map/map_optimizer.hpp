#pragma once
#include <algorithm>
#include <array>
#include <cmath>
#include <kmlp/detail/simd/dispatch.hpp>
#include <kmlp/neural/detail/adam.hpp>
#include <kmlp/neural/detail/map/map_layer.hpp>
#include <kmlp/neural/detail/network.hpp>
#include <vector>

namespace kmlp::detail {

/// How one part of the input map learns.
struct MapRate {
  double alpha = 0;                 ///< Adam's step.
  double decay = 0;                 ///< Each full step lowers log |w| by so much, as in AdamW.
  bool shares_weight_decay = true;  ///< Whether it also decays along with the output weights.

  static void fields(auto& self, auto&& visit) {
    visit("alpha", self.alpha);
    visit("decay", self.decay);
    visit("shares_weight_decay", self.shares_weight_decay);
  }
};

/// The input map always learns by Adam, once for a batch or for a run of single patterns. Its parts
/// have gradients of very different sizes, for which no one plain rate would do.
template <class Scalar>
struct MapOptimizer {
  std::vector<MapRate> rates{};  ///< In the order of `MapWeights::parts`.

  /// Makes room for the moments, so that no step allocates.
  void start(MapWeights<Scalar>& weights, std::vector<MapRate> of_parts) {
    rates = std::move(of_parts);
    for (std::size_t i = 0; i < moments.size(); ++i) {
      moments[i].m.resize(weights.parts()[i]->values().size());
      moments[i].v.resize(moments[i].m.size());
    }
  }

  /// Takes one step, and clears `gradient`. The output weights have just decayed by the factor
  /// exp(-output_decay).
  void step(MapWeights<Scalar>& weights, MapWeights<Scalar>& gradient, double schedule_factor,
            double output_decay) {
    // The first gradients say little, since the output weights start at 0.
    constexpr double warm_up_steps = 50;
    const double factor = schedule_factor * std::min(1.0, ++steps / warm_up_steps);
    for (std::size_t i = 0; i < rates.size(); ++i) {
      AlignedVector<Scalar>& w = weights.parts()[i]->values();
      auto& [m, v] = moments[i];

      const Scalar* g = gradient.parts()[i]->values().data();
      tuned<adam_step<Scalar>>(
          w.data(), m.data(), v.data(), {&g, 1}, 0, std::ssize(w),
          static_cast<Scalar>(factor * rates[i].alpha * adam::bias_correction(steps)));
      const double decay =
          factor * rates[i].decay + (rates[i].shares_weight_decay ? output_decay : 0);
      multiply_by(static_cast<Scalar>(std::exp(-decay)), w.data(), std::ssize(w));
    }
    gradient.clear();
  }

  double steps = 0;
  std::array<AdamMoments<Scalar>, MapWeights<Scalar>::part_count> moments{};
};

}  // namespace kmlp::detail
