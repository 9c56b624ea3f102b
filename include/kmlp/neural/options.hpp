#pragma once
#include <cstdint>
#include <kmlp/core/error.hpp>
#include <optional>

namespace kmlp {

/// The function that follows the kernel in each unit of a layer.
enum class Activation { logistic, tanh, identity };

/// The order in which an epoch visits the rows.
enum class PatternOrder { shuffled, given };

struct KernelMLPOptions {
  std::optional<int> hidden_units{};  ///< Unset: 2 (d + 1) for d features.
  int epochs = 200;
  /// Unset: 0.2 after a logistic output, else 0.02.
  std::optional<double> learning_rate{};
  double tolerance = 1e-7;  ///< Training stops when the mean of |t - y|^2 / 2 falls below this.
  Activation hidden_activation = Activation::logistic;
  /// Unset: logistic in a classifier, else the identity.
  std::optional<Activation> output_activation{};
  PatternOrder order = PatternOrder::shuffled;
  std::uint64_t seed = 0;
  int threads = 0;  ///< For batch prediction; 0 means all cores. Training is serial.

  /// The protocol of Rauber and Berns. It expects features scaled to [-1, 1].
  [[nodiscard]] static KernelMLPOptions paper() {
    return {.epochs = 10000,
            .learning_rate = 0.2,
            .tolerance = 1e-7,
            .hidden_activation = Activation::logistic,
            .output_activation = Activation::logistic};
  }

  void validate() const {
    if (hidden_units) require_at_least("hidden_units", *hidden_units, 1);
    require_at_least("epochs", epochs, 0);
    if (learning_rate) require_positive("learning_rate", *learning_rate);
    require_at_least("tolerance", tolerance, 0);
    require_at_least("threads", threads, 0);
  }

  static void fields(auto& self, auto&& visit) {
    visit("hidden_units", self.hidden_units);
    visit("epochs", self.epochs);
    visit("learning_rate", self.learning_rate);
    visit("tolerance", self.tolerance);
    visit("hidden_activation", self.hidden_activation);
    visit("output_activation", self.output_activation);
    visit("order", self.order);
    visit("seed", self.seed);
    visit("threads", self.threads);
  }
};

}  // namespace kmlp
