#pragma once
#include <array>
#include <kmlp/detail/simd/block_product.hpp>
#include <kmlp/detail/simd/pack.hpp>
#include <kmlp/neural/detail/sweeps.hpp>

namespace kmlp::detail::inline KMLP_ISA {

/// The direction in which w.x or |w - x|^2 grows with w.
template <Form form, class P>
[[nodiscard]] P step_direction(const P& w, const P& x) {
  if constexpr (form == Form::dot_product) {
    return x;
  } else {
    return w - x;
  }
}

/// Calls `panel.template operator()<packs>(first column)` for each of the `WeightPanels`. With the
/// number of packs known to the compiler, a panel's sums stay in registers.
template <class Scalar>
void for_each_weight_panel(Index width, const auto& panel, bool is_reversed = false) {
  constexpr Index usual = WeightPanels::packs_per_panel;
  static_assert(usual == 4);
  const Index packs = width / pack_size<Scalar>;
  const Index count = WeightPanels::count_for(packs);
  for (Index i = 0; i < count; ++i) {
    const Index number = is_reversed ? count - 1 - i : i;
    const Index first = usual * pack_size<Scalar> * number;
    const Index size = number < count - 1 ? usual : packs - usual * number;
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

template <Form form, class Scalar>
KMLP_TUNED void hidden_net_inputs(const Scalar* weights, const WeightPanels& panels,
                                  const Scalar* x, Scalar* net_inputs) {
  const Index features = panels.rows - 1;
  for_each_weight_panel<Scalar>(panels.width, [&]<int packs>(Index first) {
    std::array<Pack<Scalar>, packs> sum;
    const Scalar* w = weights + first * (features + 1);
    // The first row holds the biases, which meet x_0 = 1.
    for_each_pack<Scalar, packs>(
        [&](int i, Index at) { sum[i] = term<form>(load(w + at), broadcast<Scalar>(1)); });
    for (Index j = 0; j < features; ++j) {
      w += packs * pack_size<Scalar>;
      const Pack<Scalar> input = broadcast(x[j]);
      for_each_pack<Scalar, packs>(
          [&](int i, Index at) { sum[i] += term<form>(load(w + at), input); });
    }
    for_each_pack<Scalar, packs>([&](int i, Index at) { store(net_inputs + first + at, sum[i]); });
  });
}

template <Form form, class Scalar>
KMLP_TUNED void update_hidden_weights(Scalar* weights, const WeightPanels& panels, const Scalar* x,
                                      const Scalar* next_x, UnitValues<Scalar> units,
                                      bool is_reversed) {
  const Index features = panels.rows - 1;
  const auto update_panel = [&]<int packs>(Index first) {
    std::array<Pack<Scalar>, packs> delta;
    std::array<Pack<Scalar>, packs> sum;
    Scalar* w = weights + first * (features + 1);
    // Updates one pack of weights, and returns it while it is still in a register.
    const auto update = [&](int i, Index at, const Pack<Scalar>& input) {
      Pack<Scalar> weight = load(w + at);
      weight += delta[i] * step_direction<form>(weight, input);
      store(w + at, weight);
      return weight;
    };
    // The first row holds the biases, which meet x_0 = 1.
    for_each_pack<Scalar, packs>([&](int i, Index at) {
      const Pack<Scalar> one = broadcast<Scalar>(1);
      delta[i] = load(units.deltas() + first + at);
      sum[i] = term<form>(update(i, at, one), one);
    });
    for (Index j = 0; j < features; ++j) {
      w += packs * pack_size<Scalar>;
      const Pack<Scalar> input = broadcast(x[j]);
      const Pack<Scalar> next_input = broadcast(next_x[j]);
      for_each_pack<Scalar, packs>(
          [&](int i, Index at) { sum[i] += term<form>(update(i, at, input), next_input); });
    }
    for_each_pack<Scalar, packs>(
        [&](int i, Index at) { store(units.net_inputs() + first + at, sum[i]); });
  };
  for_each_weight_panel<Scalar>(units.width, update_panel, is_reversed);
}

/// sums[j] += sum_h delta_h `of_pair(w_hj, x_j)`
template <class Scalar>
void add_sums_over_units(const Scalar* weights, const WeightPanels& panels, const Scalar* deltas,
                         const Scalar* x, Scalar* sums, const auto& of_pair) {
  // The lanes are added up only once for a feature, after all panels.
  constexpr Index group = 32;
  std::array<Pack<Scalar>, group> lanes;
  const Index features = panels.rows - 1;
  for (Index start = 0; start < features; start += group) {
    const Index count = std::min(group, features - start);
    for (Index j = 0; j < count; ++j) lanes[j] = broadcast<Scalar>(0);
    for_each_weight_panel<Scalar>(panels.width, [&]<int packs>(Index first) {
      std::array<Pack<Scalar>, packs> delta;
      for_each_pack<Scalar, packs>([&](int i, Index at) { delta[i] = load(deltas + first + at); });
      const Scalar* w = weights + first * panels.rows + start * packs * pack_size<Scalar>;
      for (Index j = 0; j < count; ++j) {
        w += packs * pack_size<Scalar>;
        const Pack<Scalar> input = broadcast(x[start + j]);
        Pack<Scalar> sum = lanes[j];
        for_each_pack<Scalar, packs>(
            [&](int i, Index at) { sum += delta[i] * of_pair(load(w + at), input); });
        lanes[j] = sum;
      }
    });
    for (Index j = 0; j < count; ++j) sums[start + j] += lanes[j].sum();
  }
}

template <class Scalar>
KMLP_TUNED void add_feature_gradient(const Scalar* weights, const WeightPanels& panels,
                                     const Scalar* deltas, const Scalar* x, Scalar* sums) {
  using P = Pack<Scalar>;
  add_sums_over_units(weights, panels, deltas, x, sums, [](const P& w, const P& input) -> P {
    return term<Form::distance>(w, input);
  });
}

template <Form form, class Scalar>
KMLP_TUNED void add_input_errors(const Scalar* weights, const WeightPanels& panels,
                                 const Scalar* deltas, const Scalar* x, Scalar* sums) {
  using P = Pack<Scalar>;
  add_sums_over_units(weights, panels, deltas, x, sums,
                      [](const P& w, const P& input) { return step_direction<form>(input, w); });
}

template <Form form, class Scalar>
KMLP_TUNED void output_net_inputs(const Scalar* weights, Index outputs, Index width,
                                  const Scalar* theta, Scalar* net_inputs) {
  constexpr Index lanes = pack_size<Scalar>;
  // Two outputs at a time hide each other's latency. A last one on its own is computed twice.
  for (Index i = 0; i < outputs; i += 2) {
    const Index j = std::min(i + 1, outputs - 1);
    const Scalar* w_i = weights + i * width;
    const Scalar* w_j = weights + j * width;
    Pack<Scalar> sum_i = term<form>(load(w_i), load(theta));
    Pack<Scalar> sum_j = term<form>(load(w_j), load(theta));
    for (Index at = lanes; at < width; at += lanes) {
      sum_i += term<form>(load(w_i + at), load(theta + at));
      sum_j += term<form>(load(w_j + at), load(theta + at));
    }
    net_inputs[i] = sum_i.sum();
    net_inputs[j] = sum_j.sum();
  }
}

template <Form form, class Scalar>
KMLP_TUNED void update_output_weights(Scalar* weights, Index outputs, const Scalar* deltas,
                                      UnitValues<Scalar> hidden) {
  const Index width = hidden.width;
  for_each_weight_panel<Scalar>(width, [&]<int packs>(Index first) {
    std::array<Pack<Scalar>, packs> theta;
    std::array<Pack<Scalar>, packs> error;
    for_each_pack<Scalar, packs>([&](int i, Index at) {
      theta[i] = load(hidden.activations() + first + at);
      error[i] = broadcast<Scalar>(0);
    });
    Scalar* w = weights + first;
    for (Index output = 0; output < outputs; ++output) {
      const Pack<Scalar> delta = broadcast(deltas[output]);
      for_each_pack<Scalar, packs>([&](int i, Index at) {
        Pack<Scalar> weight = load(w + output * width + at);
        error[i] += delta * step_direction<form>(theta[i], weight);
        weight += delta * step_direction<form>(weight, theta[i]);
        store(w + output * width + at, weight);
      });
    }
    for_each_pack<Scalar, packs>(
        [&](int i, Index at) { store(hidden.deltas() + first + at, error[i]); });
  });
}

/// Calls `action.template operator()<packs>(first column)` for pairs of packs, and for an odd one
/// at the end. No pair lies in two panels.
template <class Scalar>
void for_each_pair_of_packs(Index width, const auto& action) {
  constexpr Index pair = 2 * pack_size<Scalar>;
  Index at = 0;
  for (; at + pair <= width; at += pair) action.template operator()<2>(at);
  if (at < width) action.template operator()<1>(at);
}

template <Form form, class Scalar>
void batch_hidden_net_inputs(const Scalar* weights, const WeightPanels& panels,
                             const Scalar* inputs, Index count, UnitValues<Scalar> block) {
  // a_ph = sum_j x_pj w_hj, or sum_j (w_hj - x_pj)^2, for pattern p
  constexpr Term kind = form == Form::distance ? Term::squared_difference : Term::product;
  const Numbers<Scalar> x{inputs, panels.input_stride(), 1, count, panels.rows};
  for_each_pair_of_packs<Scalar>(panels.width, [&]<int packs>(Index at) {
    const auto [first, stride] = panels.column(at);
    block_product<kind, Scalar, packs>(x, {weights + first, stride}, {},
                                       {block.net_inputs() + at, block.stride()});
  });
}

template <Form form, class Scalar>
KMLP_TUNED void between_patterns(const Scalar* inputs, Index count, Index stride, Scalar* between) {
  // A tile of sums stays in registers.
  constexpr int height = pack_bytes == widest_pack_bytes ? 4 : 2;
  constexpr int width = 4;
  static_assert(patterns_per_block % width == 0);
  for (Index s = 0; s < count; s += height) {
    for (Index t = s / width * width; t < count; t += width) {
      std::array<Pack<Scalar>, height * width> sums;
      for_each_pack<Scalar, height * width>([&](int i, Index) { sums[i] = broadcast<Scalar>(0); });
      for (Index at = 0; at < stride; at += pack_size<Scalar>) {
        std::array<Pack<Scalar>, height> x_s;
        for_each_pack<Scalar, height>(
            [&](int i, Index) { x_s[i] = load_once(inputs + (s + i) * stride + at); });
        for_each_pack<Scalar, width>([&](int j, Index) {
          const Pack<Scalar> x_t = load_once(inputs + (t + j) * stride + at);
          for_each_pack<Scalar, height>(
              [&](int i, Index) { sums[i * width + j] += term<form>(x_s[i], x_t); });
        });
      }
      for_each_pack<Scalar, height * width>([&](int i, Index) {
        between[(s + i / width) * patterns_per_block + t + i % width] = sums[i].sum();
      });
    }
  }
}

template <Form form, class Scalar>
KMLP_TUNED void correct_net_inputs(UnitValues<Scalar> stepped, Index later, const Scalar* between) {
  for (Index at = 0; at < stepped.width; at += pack_size<Scalar>) {
    const Pack<Scalar> delta = load(stepped.deltas() + at);
    const Pack<Scalar> own = load(stepped.net_inputs() + at) * (delta + Scalar(1));
    for (Index t = 0; t < later; ++t) {
      Scalar* place = stepped.net_inputs() + (t + 1) * stepped.stride() + at;
      const Pack<Scalar> a = load(place);
      // For the stepped sample x, a later sample z, and w' the weights after the step:
      if constexpr (form == Form::dot_product) {
        // w'.z = w.z + delta x.z
        store<Scalar>(place, a + delta * between[t]);
      } else {
        // |w' - z|^2 = |w - z|^2 + delta (|w - z|^2 - |x - z|^2 + (1 + delta) |w - x|^2)
        // This is Stewart's theorem. It has only distances, so the origin does not matter.
        store<Scalar>(place, (a + delta * (a - between[t] + own)).max(Scalar(0)));
      }
    }
  }
}

/// A step from a centre multiplies what all earlier ones have moved it by 1 + delta. So together
/// they are sum_s c_s (w - x_s), where c_s is delta_s times the product of those later factors.
/// This replaces each delta_s by c_s, and writes their sum.
template <class Scalar>
void compound_deltas(UnitValues<Scalar> block, Index count, Scalar* sum_of_c) {
  for (Index at = 0; at < block.width; at += pack_size<Scalar>) {
    Pack<Scalar> sum = broadcast<Scalar>(0);  // The product so far, less 1.
    for (Index s = count - 1; s >= 0; --s) {
      Scalar* delta = block.deltas() + s * block.stride() + at;
      const Pack<Scalar> c = load(delta) * (sum + Scalar(1));
      store(delta, c);
      sum += c;
    }
    store(sum_of_c + at, sum);
  }
}

template <Form form, class Scalar>
KMLP_TUNED void take_steps_in_turn(Scalar* weights, const WeightPanels& panels,
                                   const Scalar* inputs, Index count, UnitValues<Scalar> block) {
  using P = Pack<Scalar>;
  Scalar* sum_of_c = block.derivatives();
  if constexpr (form == Form::distance) compound_deltas(block, count, sum_of_c);
  // So many inputs of each pattern stay in the first-level cache while all units meet them.
  constexpr Index stretch = 512 / sizeof(Scalar);
  for (Index top = 0; top < panels.rows; top += stretch) {
    const Numbers<Scalar> x_transposed{inputs + top, 1, panels.input_stride(),
                                       std::min(stretch, panels.rows - top), count};
    for_each_pair_of_packs<Scalar>(panels.width, [&]<int packs>(Index at) {
      const WeightPanels::Column column = panels.column(at);
      // w += sum_s delta_s x_s, or (sum_s c_s) w - sum_s c_s x_s
      const auto add_step = [&](Index j, int p, const P& sum) {
        const Index offset = p * pack_size<Scalar>;
        Scalar* place = weights + column.first + (top + j) * column.stride + offset;
        const P w = load(place);
        store<Scalar>(
            place, w + (form == Form::distance ? P(load(sum_of_c + at + offset) * w - sum) : sum));
      };
      block_sums<Term::product, packs, Scalar>(x_transposed, {block.deltas() + at, block.stride()},
                                               {}, add_step);
    });
  }
}

template <Form form, class Scalar>
void batch_hidden_gradient(const Scalar* weights, const WeightPanels& panels, const Scalar* inputs,
                           Index count, UnitValues<Scalar> block, Scalar* sum) {
  // sum_hj = sum_p delta_ph x_pj, or sum_p delta_ph (w_hj - x_pj)
  constexpr Term kind = form == Form::distance ? Term::pack_times_offset : Term::product;
  const Numbers<Scalar> x_transposed{inputs, 1, panels.input_stride(), panels.rows, count};
  for (Index at = 0; at < panels.width; at += pack_size<Scalar>) {
    const auto [first, stride] = panels.column(at);
    block_product<kind, Scalar>(x_transposed, {block.deltas() + at, block.stride()},
                                {weights + first, stride}, {sum + first, stride});
  }
}

template <Form form, class Scalar>
void batch_output_gradient(const Scalar* weights, Index outputs, Index count,
                           UnitValues<Scalar> block, UnitValues<Scalar> hidden, Scalar* sum) {
  constexpr Term kind = form == Form::distance ? Term::number_times_offset : Term::product;
  const Numbers<Scalar> deltas{block.deltas(), block.stride(), 1, count, outputs};
  const Numbers<Scalar> deltas_transposed{block.deltas(), 1, block.stride(), outputs, count};
  for (Index at = 0; at < hidden.width; at += pack_size<Scalar>) {
    const PackColumn<const Scalar> w{weights + at, hidden.width};
    const PackColumn<const Scalar> theta{hidden.activations() + at, hidden.stride()};
    // sum_ih = sum_p delta_pi theta_ph, or sum_p delta_pi (w_ih - theta_ph)
    block_product<kind, Scalar>(deltas_transposed, theta, w, {sum + at, hidden.width});
    // error_ph = sum_i delta_pi w_ih, or sum_i delta_pi (theta_ph - w_ih)
    block_product<kind, Scalar>(deltas, w, theta, {hidden.deltas() + at, hidden.stride()});
  }
}

}  // namespace kmlp::detail::inline KMLP_ISA
