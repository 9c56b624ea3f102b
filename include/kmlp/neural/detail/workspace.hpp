#pragma once
#include <kmlp/neural/detail/aligned_vector.hpp>
#include <kmlp/neural/detail/network.hpp>

namespace kmlp::detail {

/// What the units of one layer compute for one pattern: four arrays of `width` elements.
///
/// The tuned loops write a kernel as k = f(a), where the net input a is w.x or |w - x|^2. Then
///
///     dk/dw = f'(a) x          or          dk/dw = 2 f'(a) (w - x)
///
/// so the paper's step eta s dk/dw is one number, the unit's delta, times x or w - x. A kernel of
/// neither form gives the whole vector dk/dw itself, and its factor f'(a) counts as 1.
///
/// The tuned loops take this by value, in two registers. Other functions take a reference, because
/// a copy through memory makes the processor wait, for a tenth of a small network's time.
template <class Scalar>
struct UnitValues {
  static constexpr Index arrays = 4;

  Scalar* data;
  Index width;

  /// a = w.x or |w - x|^2.
  [[nodiscard]] Scalar* net_inputs() const { return data; }
  /// z(k): the paper's theta_h or y_i.
  [[nodiscard]] Scalar* activations() const { return data + width; }
  /// z'(k) f'(a), or twice that for a distance.
  [[nodiscard]] Scalar* derivatives() const { return data + 2 * width; }
  /// The error that reaches the unit, times eta, times its derivative: eta s f'(a), or twice that.
  [[nodiscard]] Scalar* deltas() const { return data + 3 * width; }

  /// In a block of patterns, the distance from one pattern's values to the next one's.
  [[nodiscard]] Index stride() const { return arrays * width; }
};

/// What a layer does between its net inputs and its activations, besides applying its kernel. The
/// arrays are those of `HiddenLayer`, or null.
template <class Scalar>
struct UnitSettings {
  Activation activation = Activation::identity;
  const Scalar* distance_scales = nullptr;
  const Scalar* is_unit = nullptr;
  const Scalar* is_bias = nullptr;
};

template <class Scalar>
struct PatternValues {
  UnitValues<Scalar> hidden;
  UnitValues<Scalar> output;
};

/// The scratch memory of one thread, for a block of `patterns`. The passes themselves keep nothing
/// between calls.
template <class Scalar>
class Workspace {
 public:
  explicit Workspace(const Network<Scalar>& network, Index patterns = 1, Arena* arena = nullptr)
      : Workspace(network.hidden.width(), network.output.padded_outputs,
                  network.hidden.panels.input_stride(), patterns, arena) {}

  /// For a hidden layer alone.
  explicit Workspace(const HiddenLayer<Scalar>& layer, Index patterns = 1)
      : Workspace(layer.width(), 0, layer.panels.input_stride(), patterns) {}

  /// For an output layer alone, whose input takes the place of the hidden activations.
  explicit Workspace(const OutputLayer<Scalar>& layer, Arena* arena = nullptr)
      : Workspace(layer.width, layer.padded_outputs, 0, 1, arena) {}

  [[nodiscard]] PatternValues<Scalar> pattern(Index i) {
    Scalar* hidden = storage_.data() + i * arrays * hidden_width_;
    Scalar* output = storage_.data() + first_output_ + i * arrays * output_width_;
    return {{hidden, hidden_width_}, {output, output_width_}};
  }

  /// Row i of a matrix with d + 1 columns, padded with zeros. It has one row more than there are
  /// patterns.
  [[nodiscard]] Scalar* input(Index i) { return storage_.data() + first_input_ + i * inputs_; }

  /// Alternates between false and true.
  [[nodiscard]] bool flip_direction() {
    is_reversed_ = !is_reversed_;
    return is_reversed_;
  }

 private:
  static constexpr Index arrays = UnitValues<Scalar>::arrays;

  Workspace(Index hidden_width, Index output_width, Index inputs, Index patterns,
            Arena* arena = nullptr)
      : hidden_width_(hidden_width),
        output_width_(output_width),
        inputs_(inputs),
        first_output_(patterns * arrays * hidden_width_),
        first_input_(first_output_ + patterns * arrays * output_width_),
        storage_(aligned_zeros<Scalar>(first_input_ + (patterns + 1) * inputs_, arena)) {}

  Index hidden_width_;
  Index output_width_;
  Index inputs_;
  Index first_output_;
  Index first_input_;
  AlignedVector<Scalar> storage_;
  bool is_reversed_ = false;
};

}  // namespace kmlp::detail
