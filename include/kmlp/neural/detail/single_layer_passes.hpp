#pragma once
#include <kmlp/detail/util/function_ref.hpp>
#include <kmlp/kernels/concepts.hpp>
#include <kmlp/neural/detail/network.hpp>
#include <kmlp/neural/detail/patterns.hpp>
#include <kmlp/neural/detail/workspace.hpp>
#include <memory>
#include <optional>
#include <span>

/// What `passes.hpp` is for a network, for the learners that have one layer.
namespace kmlp::detail {

enum class LearningRule { adaline, perceptron };

/// The learning rate of one epoch.
struct SingleLayerStepSize {
  /// The rate that the options give. It is used as it is.
  std::optional<double> given{};
  /// Otherwise the rate follows from these. See `SingleLayerRules::rate_for`.
  double schedule_factor = 1;
  double usual_squared_gradient = 1;
};

/// The passes of an output layer on (1, x). `SingleLayerRules` implements them for a kernel.
template <class Scalar>
class SingleLayerPasses {
 public:
  SingleLayerPasses() = default;
  SingleLayerPasses(const SingleLayerPasses&) = delete;
  SingleLayerPasses& operator=(const SingleLayerPasses&) = delete;
  virtual ~SingleLayerPasses() = default;

  /// What the layer must be constructed with.
  [[nodiscard]] virtual Index lanes() const = 0;
  [[nodiscard]] virtual double kernel_value(const Scalar* w, const Scalar* x, Index size) const = 0;

  /// Writes a row of y for each of `count` samples.
  virtual void predict(const OutputLayer<Scalar>& layer, const Scalar* samples, Index count,
                       Workspace<Scalar>& work, Scalar* outputs) const = 0;
  /// The sum over `count` samples of the largest |d y_i / d w_i|^2.
  [[nodiscard]] virtual double sum_of_squared_gradients(const OutputLayer<Scalar>& layer,
                                                        const Scalar* samples, Index count,
                                                        Workspace<Scalar>& work) const = 0;
  /// Returns the weighted sum of the visits' losses, each taken before its step. Without `eta` it
  /// takes no steps.
  virtual double train(OutputLayer<Scalar>& layer, const Patterns<Scalar>& patterns,
                       std::span<const Visit> visits, LearningRule rule,
                       const std::optional<SingleLayerStepSize>& eta,
                       Workspace<Scalar>& work) const = 0;
};

template <class Scalar>
using SharedLayerPasses = std::shared_ptr<const SingleLayerPasses<Scalar>>;

/// `choose(scale)` adapts the kernel to `scale()` if it was left to the data, and returns its
/// passes.
template <class Scalar>
using ChooseLayerKernel = FunctionRef<SharedLayerPasses<Scalar>(FunctionRef<DataScale()>)>;

}  // namespace kmlp::detail
