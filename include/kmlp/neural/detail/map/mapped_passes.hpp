#pragma once
#include <algorithm>
#include <array>
#include <kmlp/neural/detail/map/map_pass.hpp>
#include <kmlp/neural/detail/passes.hpp>
#include <utility>

namespace kmlp::detail {

/// The passes of a network that has an input map. The map stays as it is during a call, so its own
/// passes are matrix products before and after those of the kernels.
template <class Scalar>
class MappedPasses final : public Passes<Scalar> {
 public:
  explicit MappedPasses(SharedPasses<Scalar> inner) : inner_(std::move(inner)) {}

  double train(Network<Scalar>& network, const Patterns<Scalar>& patterns,
               std::span<const Visit> visits, Index count, const StepSizes& eta, Widths widths,
               StepBounds& bounds, DeferredUpdates<Scalar>& deferred,
               Workspace<Scalar>& work) const override {
    MapPass<Scalar> map(network, patterns, visits.first(count));
    const double loss = inner_->train(network, map.patterns(), map.visits(), count, eta, widths,
                                      bounds, deferred, work);
    // The errors carry the hidden layer's rate, and the map has rates of its own.
    if (is_finite(loss))
      map.backward(static_cast<Scalar>(1 / (eta.output * eta.hidden_per_output)), &deferred.map);
    return loss;
  }

  double batch_gradient(const Network<Scalar>& network, const Patterns<Scalar>& patterns,
                        std::span<const Visit> visits, Widths widths, StepBounds& bounds,
                        Workspace<Scalar>& work,
                        NegativeGradient<Scalar>& gradient) const override {
    MapPass<Scalar> map(network, patterns, visits);
    const double loss = inner_->batch_gradient(network, map.patterns(), map.visits(), widths,
                                               bounds, work, gradient);
    gradient.map.clear();
    map.backward(1, &gradient.map);
    return loss;
  }

  void predict(const Network<Scalar>& network, const Patterns<Scalar>& patterns, Index count,
               Workspace<Scalar>& work, Scalar* outputs) const override {
    std::array<Visit, block_rows> visits;  // NOLINT(*-member-init)
    for (Index first = 0; first < count; first += block_rows) {
      const Index size = std::min(block_rows, count - first);
      for (Index i = 0; i < size; ++i) visits[i] = {first + i, 1};
      MapPass<Scalar> map(network, patterns, std::span(visits).first(size));
      inner_->predict(network, map.patterns(), size, work,
                      outputs + first * network.output.outputs);
    }
  }

  /// The caller runs the map's own passes around this one.
  void pass_errors_to_input(const Network<Scalar>& network, const Patterns<Scalar>& pattern,
                            Workspace<Scalar>& work) const override {
    inner_->pass_errors_to_input(network, pattern, work);
  }

  void losses(const Network<Scalar>& network, const Patterns<Scalar>& patterns,
              std::span<const Visit> visits, Workspace<Scalar>& work,
              double* result) const override {
    for (Index first = 0; first < std::ssize(visits); first += block_rows) {
      MapPass<Scalar> map(network, patterns,
                          visits.subspan(first, std::min(block_rows, std::ssize(visits) - first)));
      inner_->losses(network, map.patterns(), map.visits(), work, result + first);
    }
  }

  // These two serve the start of a network, when its map is still the identity.
  void hidden_activations(const HiddenLayer<Scalar>& layer, const Scalar* samples, Index count,
                          Workspace<Scalar>& work, Scalar* theta) const override {
    inner_->hidden_activations(layer, samples, count, work, theta);
  }
  [[nodiscard]] SquaredGradients squared_gradients(const Network<Scalar>& network,
                                                   const Scalar* samples, Index count,
                                                   Workspace<Scalar>& work) const override {
    return inner_->squared_gradients(network, samples, count, work);
  }

  [[nodiscard]] Index lanes() const override { return inner_->lanes(); }
  [[nodiscard]] bool has_widths() const override { return inner_->has_widths(); }
  [[nodiscard]] double kernel_value(KernelRole role, const Scalar* w, const Scalar* x,
                                    Index size) const override {
    return inner_->kernel_value(role, w, x, size);
  }

 private:
  static constexpr Index block_rows = 64;

  SharedPasses<Scalar> inner_;
};

}  // namespace kmlp::detail
