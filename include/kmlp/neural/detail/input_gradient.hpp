#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/neural/detail/map/map_pass.hpp>
#include <kmlp/neural/detail/passes.hpp>
#include <span>

namespace kmlp::detail {

/// dy_o/dx_j at the sample x, where the network's outputs are y. `passes` are those of the kernels
/// alone.
///
/// Backpropagation gives -dE/dx = sum_i (t_i - y_i) dy_i/dx, so row o takes one backward pass with
/// a target that differs from y in output o alone. After a softmax that sum is over the logits, and
/// dy_o/dlogit_i = y_o ([i = o] - y_i).
template <class Scalar>
[[nodiscard]] RowMatrix<Scalar> network_gradient(const Network<Scalar>& network,
                                                 const Passes<Scalar>& passes, const Scalar* x,
                                                 const ColumnVector<Scalar>& y) {
  const Index d = network.hidden.features;
  const MapLayer<Scalar>& map = network.map;
  const bool is_softmax = network.output.activation == Activation::softmax;
  RowMatrix<Scalar> result(y.size(), d);
  Workspace<Scalar> work(network);
  NegativeGradient<Scalar> by_weights(network);
  StepBounds no_bounds;
  const Visit only{.row = 0, .weight = 1};
  for (Index o = 0; o < y.size(); ++o) {
    // The difference is as large as y_o, so that adding it loses no digits.
    const Scalar size = std::max<Scalar>(1, std::abs(y[o]));
    ColumnVector<Scalar> t = y;
    if (is_softmax) std::fill_n(t.data(), t.size(), Scalar{0});
    t[o] += size;
    MapPass<Scalar> pass(network, {x, d, t.data(), t.size()}, {&only, 1});
    passes.batch_gradient(network, pass.patterns(), pass.visits(), Widths::fixed, no_bounds, work,
                          by_weights);
    const PaddedMatrix<Scalar> by_u = pass.backward(is_softmax ? y[o] : 1 / size, by_weights.map);
    std::copy_n(by_u.row(0), d, &result(o, 0));
    // du_j/dx_j = 1 + p_j'(x_j)
    for (Index curve = 0; curve < std::ssize(map.curved); ++curve)
      result(o, map.curved[curve]) *= 1 + map.slope(curve, x[map.curved[curve]]);
  }
  return result;
}

}  // namespace kmlp::detail
