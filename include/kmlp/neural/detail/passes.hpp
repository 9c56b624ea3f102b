#pragma once
#include <algorithm>
#include <kmlp/detail/util/function_ref.hpp>
#include <kmlp/kernels/concepts.hpp>
#include <kmlp/neural/detail/network.hpp>
#include <kmlp/neural/detail/patterns.hpp>
#include <kmlp/neural/detail/step_bounds.hpp>
#include <kmlp/neural/detail/workspace.hpp>
#include <memory>
#include <span>

/// The border between the code that depends on a network's kernels and on the instruction set,
/// which is in `backpropagation.hpp`, and the engine, which depends on the scalar alone.
namespace kmlp::detail {

/// The input kernel k1 belongs to the hidden units, and the hidden kernel k2 to the outputs.
enum class KernelRole { input, hidden };

/// The learning rates for a run of patterns.
struct StepSizes {
  double schedule_factor;         ///< It multiplies both rates.
  double output;                  ///< eta of the output layer.
  double hidden_per_output;       ///< eta of the hidden layer, over that of the output layer.
  double squared_gradient_limit;  ///< See `LearningRates`.
};

/// Sums over patterns, from which the scales of a kernel of the distance learn.
template <class Scalar>
struct ScaleGradient {
  explicit ScaleGradient(const HiddenLayer<Scalar>& layer)
      : units(aligned_zeros<Scalar>(layer.width())),
        features(aligned_zeros<Scalar>(layer.features)) {}

  void clear() {
    std::fill(units.begin(), units.end(), Scalar{0});
    std::fill(features.begin(), features.end(), Scalar{0});
  }

  /// For each column h, the sum of delta_h a_h, which is -2 eta scale_h dE / d log(scale_h).
  AlignedVector<Scalar> units;
  /// For each feature j, the sum of delta_h (w_hj - x_j)^2. This is -eta dE / d log(scale_j) if the
  /// centres keep their places among the data.
  AlignedVector<Scalar> features;
};

/// What learning by patterns collects for the updates that are not made after every pattern.
template <class Scalar>
struct DeferredUpdates {
  ScaleGradient<Scalar> scales;
  /// The number of patterns, each counted by its weight times the schedule factor.
  double patterns = 0;
  MapWeights<Scalar> map{};  ///< The negative gradient by the input map, times the schedule factor.
};

/// -dE/dw, summed over some patterns and laid out as the weights are.
template <class Scalar>
struct NegativeGradient {
  explicit NegativeGradient(const Network<Scalar>& network)
      : hidden(network.hidden.weights.size()),
        output(network.output.weights.size()),
        scales(network.hidden),
        map(network.map.weights.zeros()) {}

  AlignedVector<Scalar> hidden;
  AlignedVector<Scalar> output;
  ScaleGradient<Scalar> scales;  ///< With eta = 1.
  MapWeights<Scalar> map;
};

/// Means over some samples of |d activation / d weights|^2: for the average hidden unit, and for
/// the output where it is largest. They say how far a step of a given rate moves a layer's values.
struct SquaredGradients {
  double hidden = 0;
  double output = 0;
};

/// The forward and backward passes for one pair of kernels. Each call does a block of work. The
/// object holds only the kernels and never changes, so threads and copies of a model share it.
template <class Scalar>
class Passes {
 public:
  Passes() = default;
  Passes(const Passes&) = delete;
  Passes& operator=(const Passes&) = delete;
  virtual ~Passes() = default;

  /// What the layers of a network must be constructed with.
  [[nodiscard]] virtual Index lanes() const = 0;
  /// Whether k1 has a fast form of the distance, so that its units can learn their widths.
  [[nodiscard]] virtual bool has_widths() const = 0;
  [[nodiscard]] virtual double kernel_value(KernelRole role, const Scalar* w, const Scalar* x,
                                            Index size) const = 0;

  /// Writes a row of y for each of `count` samples.
  virtual void predict(const Network<Scalar>& network, const Patterns<Scalar>& patterns,
                       Index count, Workspace<Scalar>& work, Scalar* outputs) const = 0;
  /// Writes a row of theta_0 .. theta_H for each of `count` samples.
  virtual void hidden_activations(const HiddenLayer<Scalar>& layer, const Scalar* samples,
                                  Index count, Workspace<Scalar>& work, Scalar* theta) const = 0;
  /// Writes the weighted loss of each visit.
  virtual void losses(const Network<Scalar>& network, const Patterns<Scalar>& patterns,
                      std::span<const Visit> visits, Workspace<Scalar>& work,
                      double* result) const = 0;
  [[nodiscard]] virtual SquaredGradients squared_gradients(const Network<Scalar>& network,
                                                           const Scalar* samples, Index count,
                                                           Workspace<Scalar>& work) const = 0;

  /// The forward and the backward pass for one pattern, which has links. Only they are written.
  virtual void pass_errors_to_input(const Network<Scalar>& network, const Patterns<Scalar>& pattern,
                                    Workspace<Scalar>& work) const = 0;

  /// Takes a step for each of the first `count` visits; those behind them are only prefetched.
  /// Returns the weighted sum of the losses before the steps. At a loss that is not finite it stops
  /// without a step. `bounds` shortens the step of a wild pattern, here and in a batch.
  virtual double train(Network<Scalar>& network, const Patterns<Scalar>& patterns,
                       std::span<const Visit> visits, Index count, const StepSizes& eta,
                       Widths widths, StepBounds& bounds, DeferredUpdates<Scalar>& deferred,
                       Workspace<Scalar>& work) const = 0;
  /// Writes the gradient of the weighted sum of the losses, and returns that sum. `work` must hold
  /// a pattern for each visit.
  virtual double batch_gradient(const Network<Scalar>& network, const Patterns<Scalar>& patterns,
                                std::span<const Visit> visits, Widths widths, StepBounds& bounds,
                                Workspace<Scalar>& work,
                                NegativeGradient<Scalar>& gradient) const = 0;
};

template <class Scalar>
using SharedPasses = std::shared_ptr<const Passes<Scalar>>;

/// How the engine has the parameters of a kernel chosen, whose type it does not know. The call
/// `choose(role, scale)` adapts that kernel to `scale()` if it was left to the data, and returns
/// the passes for both kernels as they then stand.
template <class Scalar>
using ChooseKernel = FunctionRef<SharedPasses<Scalar>(KernelRole, FunctionRef<DataScale()>)>;

}  // namespace kmlp::detail
