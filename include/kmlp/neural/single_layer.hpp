#pragma once
#include <cstdint>
#include <kmlp/core/error.hpp>
#include <kmlp/neural/options.hpp>
#include <optional>

namespace kmlp {

/// The options of `KernelAdaline` and `KernelPerceptron`.
struct SingleLayerOptions {
  int epochs = 100;  ///< The most passes over the rows.
  /// Unset: it comes from the data, falls linearly to 0, and no step overshoots.
  std::optional<double> learning_rate{};
  double tolerance = 0;  ///< Training stops after an epoch whose mean loss is at most this.
  PatternOrder order = PatternOrder::shuffled;  ///< Of the rows in an epoch.
  std::uint64_t seed = 0;                       ///< Of the random choices.
  int threads = 0;                              ///< For prediction; 0 means all cores.

  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    require_at_least("epochs", epochs, 0);
    if (learning_rate) require_positive("learning_rate", *learning_rate);
    require_at_least("tolerance", tolerance, 0);
    require_at_least("threads", threads, 0);
  }

  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) {
    visit("epochs", self.epochs);
    visit("learning_rate", self.learning_rate);
    visit("tolerance", self.tolerance);
    visit("order", self.order);
    visit("seed", self.seed);
    visit("threads", self.threads);
  }
};

}  // namespace kmlp
