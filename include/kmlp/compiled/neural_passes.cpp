// The passes of the networks for the built-in kernels.
#include <kmlp/neural/detail/make_passes.hpp>

namespace kmlp::detail {

template <class Scalar>
SharedPasses<Scalar> built_in_passes(const AnyKernel& input, const AnyKernel& hidden) {
  return std::make_shared<Backpropagation<AnyKernel, AnyKernel, Scalar>>(input, hidden);
}

template <class Scalar>
SharedLayerPasses<Scalar> built_in_layer_passes(const AnyKernel& kernel) {
  return std::make_shared<SingleLayerRules<AnyKernel, Scalar>>(kernel);
}

template SharedPasses<float> built_in_passes(const AnyKernel&, const AnyKernel&);
template SharedPasses<double> built_in_passes(const AnyKernel&, const AnyKernel&);
template SharedLayerPasses<float> built_in_layer_passes(const AnyKernel&);
template SharedLayerPasses<double> built_in_layer_passes(const AnyKernel&);

}  // namespace kmlp::detail
