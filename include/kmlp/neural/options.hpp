#pragma once
#include <array>
#include <cstdint>
#include <kmlp/core/class_weights.hpp>
#include <kmlp/core/error.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <map>
#include <optional>

namespace kmlp {

/// The function that follows the kernel in each unit of a layer. `softmax` is for the outputs only,
/// and makes the loss the cross-entropy; with the others it is |t - y|^2 / 2.
enum class Activation { logistic, tanh, identity, relu, softmax };
/// The names of the values, in their order.
[[nodiscard]] constexpr auto enumerator_names(Activation /*any*/) {
  return std::array{"logistic", "tanh", "identity", "relu", "softmax"};
}

/// Where a network's weights start.
enum class Initialization {
  from_data,    ///< As suits each kernel: on data points, or across the data's spread.
  unit_length,  ///< Random weight vectors of length 1, as in the paper.
};
/// The names of the values, in their order.
[[nodiscard]] constexpr auto enumerator_names(Initialization /*any*/) {
  return std::array{"from_data", "unit_length"};
}

/// How backpropagation changes the width of an input kernel of the distance, such as RBF's gamma.
enum class Widths {
  per_unit,  ///< Each unit starts with a width that suits its neighbourhood, and learns its own.
  per_unit_and_feature,  ///< Each feature also learns a scale, which all units share.
  per_layer,             ///< All units learn one width, which can go far from its start.
  fixed,
};
/// The names of the values, in their order.
[[nodiscard]] constexpr auto enumerator_names(Widths /*any*/) {
  return std::array{"per_unit", "per_unit_and_feature", "per_layer", "fixed"};
}

/// How the learning rate changes during training.
enum class Schedule {
  falling,  ///< In `fit`, linearly to 0; in streaming, as 1 / sqrt(1 + patterns seen / 10000).
  constant,
};
/// The names of the values, in their order.
[[nodiscard]] constexpr auto enumerator_names(Schedule /*any*/) {
  return std::array{"falling", "constant"};
}

/// The order in which an epoch visits the rows.
enum class PatternOrder { shuffled, given };
/// The names of the values, in their order.
[[nodiscard]] constexpr auto enumerator_names(PatternOrder /*any*/) {
  return std::array{"shuffled", "given"};
}

/// The options of `KernelMLP` and `KernelMLPClassifier`.
struct KernelMLPOptions {
  /// Unset: 4 sqrt(rows), from 128 to 512; with `unit_length`, 2 (d + 1) for d features.
  std::optional<int> hidden_units{};
  /// Unset: 2000 / sqrt(rows), from 25 to 1000, and 2.5 times that for outputs other than softmax.
  std::optional<int> epochs{};
  /// Of both layers and the widths. Unset: each gets its own from the data, and no step overshoots.
  std::optional<double> learning_rate{};
  double tolerance = 0;  ///< Training stops when the mean loss falls below this.
  /// Unset: `relu` after a linear kernel, `tanh` after another unbounded one, else `identity`.
  std::optional<Activation> hidden_activation{};
  /// Unset: `softmax` in a classifier, else `identity`.
  std::optional<Activation> output_activation{};
  Initialization initialization = Initialization::from_data;  ///< Of the weights.
  /// Unset: `per_unit` in a classifier, else `per_unit_and_feature`.
  std::optional<Widths> widths{};
  Schedule schedule = Schedule::falling;  ///< Of the learning rate.
  /// Adds weight_decay |w|^2 / 2 to a pattern's loss, for weights that are neither biases nor
  /// centres.
  /// Unset: it follows the square of the training loss, so noisy data gets more.
  std::optional<double> weight_decay{};
  int batch_size = 1;  ///< Above 1, Adam takes a step for so many rows, on all threads.
  /// Above 0, `fit` holds out this share of the rows and keeps the weights that do best on them.
  double validation_fraction = 0;
  int patience = 20;                      ///< It stops when so many epochs have not done better.
  std::map<int, double> class_weights{};  ///< By label; a class that is absent has the weight 1.
  ClassWeighting class_weighting = ClassWeighting::given;  ///< It multiplies the `class_weights`.
  PatternOrder order = PatternOrder::shuffled;             ///< Of the rows in an epoch.
  std::uint64_t seed = 0;                                  ///< Of the random choices.
  int threads = 0;  ///< For batches and prediction; 0 means all cores.

  // The parts of the `InputMap`.
  /// From 2 up, each feature passes through a learned piecewise-linear function of so many pieces.
  int curve_pieces = 0;
  bool linear_map = false;  ///< The features are then mixed by a learned matrix.
  /// The rank of that matrix minus the identity. Unset: full up to 48 features, and else 16.
  std::optional<int> map_rank{};
  bool linear_path = false;  ///< A learned linear function of them goes straight to the outputs.

  /// The most accurate recipe for tables. It expects features from a `RobustScaler`.
  [[nodiscard]] static KernelMLPOptions accurate() {
    return {.widths = Widths::per_unit_and_feature,
            .curve_pieces = 32,
            .linear_map = true,
            .linear_path = true};
  }

  /// The protocol of Rauber and Berns. It expects features scaled to [-1, 1].
  [[nodiscard]] static KernelMLPOptions paper() {
    return {.epochs = 10000,
            .learning_rate = 0.2,
            .tolerance = 1e-7,
            .hidden_activation = Activation::logistic,
            .output_activation = Activation::logistic,
            .initialization = Initialization::unit_length,
            .widths = Widths::fixed,
            .schedule = Schedule::constant,
            .weight_decay = 0};
  }

  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    if (hidden_units) require_at_least("hidden_units", *hidden_units, 1);
    if (epochs) require_at_least("epochs", *epochs, 0);
    if (learning_rate) require_positive("learning_rate", *learning_rate);
    require_at_least("tolerance", tolerance, 0);
    if (hidden_activation == Activation::softmax) {
      throw InvalidParameter("hidden_activation cannot be softmax, which is for the outputs");
    }
    if (weight_decay) require_at_least("weight_decay", *weight_decay, 0);
    require_at_least("batch_size", batch_size, 1);
    if (!detail::is_greater(1.0, validation_fraction) || validation_fraction < 0) {
      throw InvalidParameter("validation_fraction must lie in [0, 1), but is ",
                             validation_fraction);
    }
    require_at_least("patience", patience, 1);
    require_at_least("threads", threads, 0);
    require_at_least("curve_pieces", curve_pieces, 0);
    if (curve_pieces == 1) throw InvalidParameter("curve_pieces must be 0, or at least 2");
    if (map_rank) require_at_least("map_rank", *map_rank, 1);
    if (map_rank && !linear_map) throw InvalidParameter("map_rank applies only with linear_map");
  }

  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) {
    visit("hidden_units", self.hidden_units);
    visit("epochs", self.epochs);
    visit("learning_rate", self.learning_rate);
    visit("tolerance", self.tolerance);
    visit("hidden_activation", self.hidden_activation);
    visit("output_activation", self.output_activation);
    visit("initialization", self.initialization);
    visit("widths", self.widths);
    visit("schedule", self.schedule);
    visit("weight_decay", self.weight_decay);
    visit("batch_size", self.batch_size);
    visit("validation_fraction", self.validation_fraction);
    visit("patience", self.patience);
    visit("class_weights", self.class_weights);
    visit("class_weighting", self.class_weighting);
    visit("order", self.order);
    visit("seed", self.seed);
    visit("threads", self.threads);
    visit("curve_pieces", self.curve_pieces);
    visit("linear_map", self.linear_map);
    visit("map_rank", self.map_rank);
    visit("linear_path", self.linear_path);
  }
};

}  // namespace kmlp
