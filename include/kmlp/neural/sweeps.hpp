#pragma once
#include <algorithm>
#include <array>
#include <kmlp/core/forms.hpp>
#include <kmlp/core/pack.hpp>
#include <kmlp/linalg/block_product.hpp>

/// The tuned loops of the Kernel MLP: every pass over a weight matrix. They know only whether a
/// kernel is a function of the dot product or of the squared distance.
///
/// Both layers keep the hidden unit as the fast index, padded to whole packs. So the input layer,
/// with a row for each feature, needs no horizontal sums, and the output layer, with a row for each
/// output, needs one for each output and none on the way back.
///
/// With g = eta s f' for a dot product and g = 2 eta s f' for a distance, the steps are
///
///     dot product:  w += g x          distance:  w += g (w - x)
namespace kmlp::detail {

/// The direction in which w.x or |w - x|^2 grows with w.
template <Form form, class P>
[[nodiscard]] P direction(const P& w, const P& x) {
  if constexpr (form == Form::dot_product) {
    return x;
  } else {
    return w - x;
  }
}

/// Columns are split into panels of four packs, which fit in registers. The last has up to five.
template <class Scalar>
[[nodiscard]] Index panel_count(Index width) {
  return std::max<Index>(1, (width / pack_size<Scalar> + 2) / 4);
}

/// Column `unit` of the input layer's weights. Their memory holds one panel after another, each row
/// by row, so that a sweep reads it in order.
template <class Weights, class Scalar = typename Weights::Scalar>
[[nodiscard]] auto unit_weights(Weights& weights, Index unit) {
  constexpr Index usual = 4 * pack_size<Scalar>;
  const Index last = usual * (panel_count<Scalar>(weights.cols()) - 1);
  const Index first = std::min(last, unit / usual * usual);
  using Column = std::conditional_t<std::is_const_v<Weights>, const ColumnVector<Scalar>,
                                    ColumnVector<Scalar>>;
  return Eigen::Map<Column, 0, Eigen::InnerStride<>>(
      weights.data() + first * weights.rows() + unit - first, weights.rows(),
      Eigen::InnerStride<>(first == last ? weights.cols() - last : usual));
}

/// Calls `panel.template operator()<packs>(first column)` for each panel.
template <class Scalar>
void for_each_panel(Index width, const auto& panel, bool backwards = false) {
  constexpr Index lanes = pack_size<Scalar>;
  const Index packs = width / lanes;
  const Index count = panel_count<Scalar>(width);
  for (Index i = 0; i < count; ++i) {
    const Index number = backwards ? count - 1 - i : i;
    const Index first = 4 * lanes * number;
    const Index size = number < count - 1 ? 4 : packs - 4 * number;
    if (size == 4) {
      panel.template operator()<4>(first);
    } else if (size == 3) {
      panel.template operator()<3>(first);
    } else if (size == 5) {
      panel.template operator()<5>(first);
    } else if (size == 2) {
      panel.template operator()<2>(first);
    } else {
      panel.template operator()<1>(first);
    }
  }
}

/// The input layer's sums for the sample (1, x).
template <Form form, class Scalar>
KMLP_TUNED void input_sums(const RowMatrix<Scalar>& weights, const Scalar* x, Scalar* sums) {
  const Index width = weights.cols();
  const Index features = weights.rows() - 1;
  for_each_panel<Scalar>(width, [&]<int packs>(Index first) {
    std::array<Pack<Scalar>, packs> sum;
    const Scalar* w = weights.data() + first * (features + 1);
    for_each_pack<Scalar, packs>(
        [&](int i, Index at) { sum[i] = term<form>(load(w + at), broadcast<Scalar>(1)); });
    for (Index feature = 0; feature < features; ++feature) {
      w += packs * pack_size<Scalar>;
      const Pack<Scalar> input = broadcast(x[feature]);
      for_each_pack<Scalar, packs>(
          [&](int i, Index at) { sum[i] += term<form>(load(w + at), input); });
    }
    for_each_pack<Scalar, packs>([&](int i, Index at) { store(sums + first + at, sum[i]); });
  });
}

/// The input layer's step for the sample (1, x) and, in the same pass over the weights, its sums
/// for the sample (1, next). Going `backwards` every other time starts on weights that are still in
/// cache.
template <Form form, class Scalar>
KMLP_TUNED void input_step(RowMatrix<Scalar>& weights, const Scalar* steps, const Scalar* x,
                           const Scalar* next, Scalar* sums, bool backwards) {
  const Index width = weights.cols();
  const Index features = weights.rows() - 1;
  for_each_panel<Scalar>(
      width,
      [&]<int packs>(Index first) {
        std::array<Pack<Scalar>, packs> g;
        std::array<Pack<Scalar>, packs> sum;
        Scalar* w = weights.data() + first * (features + 1);
        const auto step = [&](int i, Index at, const Pack<Scalar>& input) {
          Pack<Scalar> weight = load(w + at);
          weight += g[i] * direction<form>(weight, input);
          store(w + at, weight);
          return weight;
        };
        for_each_pack<Scalar, packs>([&](int i, Index at) {
          const Pack<Scalar> one = broadcast<Scalar>(1);
          g[i] = load(steps + first + at);
          sum[i] = term<form>(step(i, at, one), one);
        });
        for (Index feature = 0; feature < features; ++feature) {
          w += packs * pack_size<Scalar>;
          const Pack<Scalar> input = broadcast(x[feature]);
          const Pack<Scalar> next_input = broadcast(next[feature]);
          for_each_pack<Scalar, packs>(
              [&](int i, Index at) { sum[i] += term<form>(step(i, at, input), next_input); });
        }
        for_each_pack<Scalar, packs>([&](int i, Index at) { store(sums + first + at, sum[i]); });
      },
      backwards);
}

/// totals[j] += the sum over the units of g (w_j - x_j)^2.
template <class Scalar>
KMLP_TUNED void input_spreads(const RowMatrix<Scalar>& weights, const Scalar* steps,
                              const Scalar* x, Scalar* totals) {
  const Index features = weights.rows() - 1;
  for_each_panel<Scalar>(weights.cols(), [&]<int packs>(Index first) {
    const Scalar* w = weights.data() + first * (features + 1);
    for (Index feature = 0; feature < features; ++feature) {
      w += packs * pack_size<Scalar>;
      const Pack<Scalar> input = broadcast(x[feature]);
      Pack<Scalar> sum = broadcast<Scalar>(0);
      for_each_pack<Scalar, packs>([&](int, Index at) {
        sum += load(steps + first + at) * term<Form::distance>(load(w + at), input);
      });
      totals[feature] += sum.sum();
    }
  });
}

/// The output layer's sums for the hidden values `theta`.
template <Form form, class Scalar>
KMLP_TUNED void output_sums(const RowMatrix<Scalar>& weights, const Scalar* theta, Scalar* sums) {
  constexpr Index lanes = pack_size<Scalar>;
  const Index width = weights.cols();
  const Index outputs = weights.rows();
  for (Index output = 0; output < outputs; ++output) {
    const Scalar* w = weights.data() + output * width;
    Pack<Scalar> even = term<form>(load(w), load(theta));
    Pack<Scalar> odd = broadcast<Scalar>(0);
    Index at = lanes;
    for (; at + lanes < width; at += 2 * lanes) {
      odd += term<form>(load(w + at), load(theta + at));
      even += term<form>(load(w + at + lanes), load(theta + at + lanes));
    }
    if (at < width) odd += term<form>(load(w + at), load(theta + at));
    sums[output] = Pack<Scalar>(even + odd).sum();
  }
}

/// The output layer's step and, from the weights before it, `errors` = -eta dE/dtheta.
template <Form form, class Scalar>
KMLP_TUNED void output_step(RowMatrix<Scalar>& weights, const Scalar* steps, const Scalar* theta,
                            Scalar* errors) {
  const Index width = weights.cols();
  const Index outputs = weights.rows();
  for_each_panel<Scalar>(width, [&]<int packs>(Index first) {
    std::array<Pack<Scalar>, packs> input;
    std::array<Pack<Scalar>, packs> error;
    for_each_pack<Scalar, packs>([&](int i, Index at) {
      input[i] = load(theta + first + at);
      error[i] = broadcast<Scalar>(0);
    });
    Scalar* w = weights.data() + first;
    for (Index output = 0; output < outputs; ++output) {
      const Pack<Scalar> g = broadcast(steps[output]);
      for_each_pack<Scalar, packs>([&](int i, Index at) {
        Pack<Scalar> weight = load(w + output * width + at);
        error[i] += g * direction<form>(input[i], weight);
        weight += g * direction<form>(weight, input[i]);
        store(w + output * width + at, weight);
      });
    }
    for_each_pack<Scalar, packs>([&](int i, Index at) { store(errors + first + at, error[i]); });
  });
}

}  // namespace kmlp::detail
