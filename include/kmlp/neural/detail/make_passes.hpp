#pragma once
#include <kmlp/neural/detail/backpropagation.hpp>
#include <kmlp/neural/detail/single_layer_rules.hpp>
#include <memory>

#ifdef KMLP_COMPILED
#include <kmlp/kernels/any_kernel.hpp>
#endif

/// The one place where the passes are instantiated for a model's kernel types.
namespace kmlp::detail {

template <class Scalar, class InputKernel, class HiddenKernel>
[[nodiscard]] SharedPasses<Scalar> make_passes(const InputKernel& input,
                                               const HiddenKernel& hidden) {
  return std::make_shared<Backpropagation<InputKernel, HiddenKernel, Scalar>>(input, hidden);
}

template <class Scalar, class Kernel>
[[nodiscard]] SharedLayerPasses<Scalar> make_layer_passes(const Kernel& kernel) {
  return std::make_shared<SingleLayerRules<Kernel, Scalar>>(kernel);
}

#ifdef KMLP_COMPILED
// The library holds the passes for `AnyKernel`, and these serve every built-in kernel. They branch
// on the kernel a few times for each pattern, always the same way, which costs next to nothing.

template <class Kernel>
concept FitsAnyKernel =
    std::same_as<Kernel, AnyKernel> || is_alternative<Kernel, AnyKernel::Alternatives>;

template <class Scalar>
[[nodiscard]] SharedPasses<Scalar> built_in_passes(const AnyKernel& input, const AnyKernel& hidden);
template <class Scalar>
[[nodiscard]] SharedLayerPasses<Scalar> built_in_layer_passes(const AnyKernel& kernel);

template <class Scalar, FitsAnyKernel InputKernel, FitsAnyKernel HiddenKernel>
[[nodiscard]] SharedPasses<Scalar> make_passes(const InputKernel& input,
                                               const HiddenKernel& hidden) {
  return built_in_passes<Scalar>(input, hidden);
}

template <class Scalar, FitsAnyKernel Kernel>
[[nodiscard]] SharedLayerPasses<Scalar> make_layer_passes(const Kernel& kernel) {
  return built_in_layer_passes<Scalar>(kernel);
}
#endif

}  // namespace kmlp::detail
