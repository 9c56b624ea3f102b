// The passes of the networks for the built-in kernels, and the tuned loops for all kernels.
#include <kmlp/neural/detail/activations.ipp>
#include <kmlp/neural/detail/make_passes.hpp>
#include <kmlp/neural/detail/sweeps.ipp>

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

inline namespace KMLP_ISA {

KMLP_APPLY_BUILT_IN_KERNELS()

// NOLINTBEGIN(*-macro-parentheses): T is a type
#define KMLP_INSTANTIATE_SWEEPS(form, T)                                                          \
  template void hidden_net_inputs<form>(const T*, const WeightPanels&, const T*, T*);             \
  template void update_hidden_weights<form>(T*, const WeightPanels&, const T*, const T*,          \
                                            UnitValues<T>, bool);                                 \
  template void add_input_errors<form>(const T*, const WeightPanels&, const T*, const T*, T*);    \
  template void output_net_inputs<form>(const T*, Index, Index, const T*, T*);                    \
  template void update_output_weights<form>(T*, Index, const T*, UnitValues<T>);                  \
  template void batch_hidden_net_inputs<form>(const T*, const WeightPanels&, const T*, Index,     \
                                              UnitValues<T>);                                     \
  template void batch_hidden_gradient<form>(const T*, const WeightPanels&, const T*, Index,       \
                                            UnitValues<T>, T*);                                   \
  template void batch_output_gradient<form>(const T*, Index, Index, UnitValues<T>, UnitValues<T>, \
                                            T*);
#define KMLP_INSTANTIATE(T)                                                                  \
  KMLP_INSTANTIATE_SWEEPS(Form::dot_product, T)                                              \
  KMLP_INSTANTIATE_SWEEPS(Form::distance, T)                                                 \
  template void add_feature_gradient(const T*, const WeightPanels&, const T*, const T*, T*); \
  template void apply_activation(Activation, UnitValues<T>);                                 \
  template void apply_softmax(Index, UnitValues<T>);                                         \
  template void set_bias_and_padding(const T*, const T*, UnitValues<T>);                     \
  template void errors_to_deltas(T, UnitValues<T>);                                          \
  template void multiply_each(T*, const T*, Index);                                          \
  template void add_products(const T*, const T*, Index, T*);                                 \
  template T padded_squared_norm(const T*, Index);
// NOLINTEND(*-macro-parentheses)
KMLP_INSTANTIATE(float)
KMLP_INSTANTIATE(double)
#undef KMLP_INSTANTIATE
#undef KMLP_INSTANTIATE_SWEEPS

}  // namespace KMLP_ISA
}  // namespace kmlp::detail
