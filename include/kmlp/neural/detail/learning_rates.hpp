#pragma once
#include <kmlp/neural/options.hpp>

namespace kmlp::detail {

/// A learning rate for each part of a network.
struct Rates {
  double output = 0;
  double hidden = 0;
  double widths = 0;    ///< Of the logarithms of the distances' scales.
  double features = 0;  ///< Of the logarithms of the features' scales.

  static void fields(auto& self, auto&& visit) {
    visit("output", self.output);
    visit("hidden", self.hidden);
    visit("widths", self.widths);
    visit("features", self.features);
  }
};

/// What learns in a network, and how fast. `default_rates.hpp` chooses it.
struct LearningRates {
  Rates pattern{};  ///< For gradient descent, one pattern at a time.
  Rates batch{};    ///< For Adam.
  /// A pattern with a larger |dy_i/dw_i|^2 than this takes a shorter step. 0 means no limit, which
  /// is so when the user gave the learning rate.
  double squared_gradient_limit = 0;
  double weight_decay = 0;
  /// If positive, `fit` sets the weight decay to this times (loss / constant_loss)^2 after each
  /// epoch.
  double most_decay = 0;
  double constant_loss = 1;  ///< The loss of the best constant answer.
  Widths widths = Widths::fixed;
  bool has_hidden_centres = false;  ///< Weights that are centres do not decay.
  bool has_output_centres = false;

  static void fields(auto& self, auto&& visit) {
    visit("pattern", self.pattern);
    visit("batch", self.batch);
    visit("sensitivity_limit", self.squared_gradient_limit);
    visit("weight_decay", self.weight_decay);
    visit("most_decay", self.most_decay);
    visit("constant_loss", self.constant_loss);
    visit("widths", self.widths);
    visit("has_hidden_centres", self.has_hidden_centres);
    visit("has_output_centres", self.has_output_centres);
  }
};

}  // namespace kmlp::detail
