#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/neural/detail/map/map_pass.hpp>
#include <kmlp/neural/detail/passes.hpp>
#include <span>

namespace kmlp::detail {

/// Writes dy_o/dx_j at the sample x, where the network's outputs are y: a row for each output.
///
/// Backpropagation gives -dE/dx = sum_i (t_i - y_i) dy_i/dx, so row o takes one backward pass with
/// a target that differs from y in output o alone. After a softmax that sum is over the logits, and
/// dy_o/dlogit_i = y_o ([i = o] - y_i).
template <class Scalar>
void write_network_gradient(const Network<Scalar>& network, const Passes<Scalar>& passes,
                            const Scalar* x, std::span<const Scalar> y, Scalar* out) {
  const Index d = network.hidden.features;
  const MapLayer<Scalar>& map = network.map;
  const bool is_softmax = network.output.activation == Activation::softmax;
  Arena arena;
  Workspace<Scalar> work(network, 1, &arena);
  AlignedVector<Scalar> t(y.size(), &arena);
  const Visit only{.row = 0, .weight = 1};
  for (Index o = 0; o < std::ssize(y); ++o, out += d) {
    // The difference is as large as y_o, so that adding it loses no digits.
    const Scalar size = std::max<Scalar>(1, std::abs(y[o]));
    for (std::size_t i = 0; i < y.size(); ++i) t[i] = is_softmax ? 0 : y[i];
    t[o] += size;
    MapPass<Scalar> pass(network, {x, d, t.data(), std::ssize(t)}, {&only, 1});
    passes.pass_errors_to_input(network, pass.patterns(), work);
    std::copy_n(pass.backward(is_softmax ? y[o] : 1 / size, nullptr).row(0), d, out);
    // du_j/dx_j = 1 + p_j'(x_j)
    for (Index curve = 0; curve < std::ssize(map.curved); ++curve)
      out[map.curved[curve]] *= 1 + map.slope(curve, x[map.curved[curve]]);
  }
}

}  // namespace kmlp::detail
