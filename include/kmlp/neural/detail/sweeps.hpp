#pragma once
#include <kmlp/detail/simd/forms.hpp>
#include <kmlp/detail/simd/isa.hpp>
#include <kmlp/neural/detail/network.hpp>
#include <kmlp/neural/detail/workspace.hpp>

/// The tuned loops over a network's weight matrices. They know only whether a kernel is a function
/// of the dot product or of the squared distance:
///
///     form           net input a     step
///     dot_product    w.x             w += delta x
///     distance       |w - x|^2       w += delta (w - x)
///
/// Both layers keep the hidden unit as the fast index. So the hidden layer, with a row for each
/// feature, needs no horizontal sums. The output layer, with a row for each output, needs one for
/// each output, and none on the way back.
namespace kmlp::detail::inline KMLP_ISA {

/// The hidden units' net inputs for (1, x).
template <Form form, class Scalar>
void hidden_net_inputs(const Scalar* weights, const WeightPanels& panels, const Scalar* x,
                       Scalar* net_inputs);

/// The hidden units' step for (1, x) and, in the same pass over the weights, their net inputs for
/// (1, next_x). A sweep that `is_reversed` every other time starts on weights that are still in the
/// cache.
template <Form form, class Scalar>
void update_hidden_weights(Scalar* weights, const WeightPanels& panels, const Scalar* x,
                           const Scalar* next_x, UnitValues<Scalar> units, bool is_reversed);

/// sums[j] += sum_h delta_h (w_hj - x_j)^2, for each feature j.
template <class Scalar>
void add_feature_gradient(const Scalar* weights, const WeightPanels& panels, const Scalar* deltas,
                          const Scalar* x, Scalar* sums);

/// sums[j] += sum_h delta_h w_hj, or sum_h delta_h (x_j - w_hj), for each feature j.
template <Form form, class Scalar>
void add_input_errors(const Scalar* weights, const WeightPanels& panels, const Scalar* deltas,
                      const Scalar* x, Scalar* sums);

/// The outputs' net inputs for `theta`.
template <Form form, class Scalar>
void output_net_inputs(const Scalar* weights, Index outputs, Index width, const Scalar* theta,
                       Scalar* net_inputs);

/// The outputs' step for the `hidden` activations theta. In the same pass, the place of hidden unit
/// h's delta gets sum_i delta_i w_ih or sum_i delta_i (theta_h - w_ih), from the old weights.
template <Form form, class Scalar>
void update_output_weights(Scalar* weights, Index outputs, const Scalar* deltas,
                           UnitValues<Scalar> hidden);

/// `hidden_net_inputs` for a `block` of `count` patterns, whose `inputs` are rows (1, x).
template <Form form, class Scalar>
void batch_hidden_net_inputs(const Scalar* weights, const WeightPanels& panels,
                             const Scalar* inputs, Index count, UnitValues<Scalar> block);

/// Writes the sum of the hidden units' steps for those patterns, laid out as the weights are.
template <Form form, class Scalar>
void batch_hidden_gradient(const Scalar* weights, const WeightPanels& panels, const Scalar* inputs,
                           Index count, UnitValues<Scalar> block, Scalar* sum);

/// between[s * patterns_per_block + t] = x_s . x_t or |x_s - x_t|^2, at least for s < t < `count`.
/// The `inputs` are a whole block of rows, padded with zeros to `stride`.
template <Form form, class Scalar>
void between_patterns(const Scalar* inputs, Index count, Index stride, Scalar* between);

/// After the step of one pattern of a block, corrects the net inputs of the `later` ones, which
/// follow it in memory. `between` has its dot product or squared distance with each of them.
template <Form form, class Scalar>
void correct_net_inputs(UnitValues<Scalar> stepped, Index later, const Scalar* between);

/// The steps of `count` patterns, with the result of taking them one after another. It overwrites
/// their deltas and derivatives.
template <Form form, class Scalar>
void take_steps_in_turn(Scalar* weights, const WeightPanels& panels, const Scalar* inputs,
                        Index count, UnitValues<Scalar> block);

/// As `update_output_weights` for a block of `count` patterns, but the steps are summed in `sum`.
template <Form form, class Scalar>
void batch_output_gradient(const Scalar* weights, Index outputs, Index count,
                           UnitValues<Scalar> block, UnitValues<Scalar> hidden, Scalar* sum);

}  // namespace kmlp::detail::inline KMLP_ISA

#ifndef KMLP_COMPILED
#include <kmlp/neural/detail/sweeps.ipp>
#endif
