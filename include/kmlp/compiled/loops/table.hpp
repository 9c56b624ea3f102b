#pragma once
#include <array>
#include <cstddef>
#include <kmlp/detail/gram/kernel_gradient.hpp>
#include <kmlp/detail/simd/binary_products.hpp>
#include <kmlp/detail/simd/block_product.hpp>
#include <kmlp/detail/simd/dispatch.hpp>
#include <kmlp/detail/simd/householder.hpp>
#include <kmlp/detail/simd/panels.ipp>
#include <kmlp/detail/simd/sparse_products.ipp>
#include <kmlp/detail/simd/tile_products.hpp>
#include <kmlp/kernels/any_kernel.hpp>
#include <kmlp/kernels/detail/kernel_loops.hpp>
#include <kmlp/neural/detail/activations.ipp>
#include <kmlp/neural/detail/adam.hpp>
#include <kmlp/neural/detail/layer_kernel.hpp>
#include <kmlp/neural/detail/sweeps.ipp>
#include <kmlp/svm/detail/scans.hpp>
#include <variant>

/// The list of the library's tuned loops. It is compiled once for each instruction set, so a loop
/// has the same position in every table. A listed loop takes plain pointers and numbers, and
/// neither allocates nor throws.
namespace kmlp::detail {

struct LoopTable {
  static constexpr std::size_t capacity = 256;

  int pack_bytes = 0;
  std::size_t size = 0;
  std::array<AnyLoop, capacity> loops{};
};

// These may be called only on a processor that has those instructions.
[[nodiscard]] LoopTable avx2_loops();
[[nodiscard]] LoopTable avx512_loops();

/// `Entry<loop>::call` is the function that stands for a loop in the table.
template <template <auto> class Entry>
class LoopLister {
 public:
  [[nodiscard]] LoopTable list() {
    add_all<float>();
    add_all<double>();
    return table_;
  }

 private:
  template <auto... loops>
  void add() {
    ((table_.loops.at(table_.size++) = reinterpret_cast<AnyLoop>(Entry<loops>::call)), ...);
  }

  template <class T>
  void add_all() {
    // Matrix products and linear algebra
    add<&panel_sums<Form::distance, Write::assign, 1, T>,
        &panel_sums<Form::dot_product, Write::assign, panel_width<T>, T>,
        &panel_sums<Form::dot_product, Write::subtract, panel_width<T>, T>, &add_combination<T>,
        &add_scattered_rows<T>, &add_dot_products<T>, &add_matrix_product<T>, &tile_times<T>,
        &add_tile_rows<T>, &update_and_multiply<T>, &sparse_dots<T>, &sparse_distances<T>,
        &dots_to_distances<T>, &byte_sums<T>>();
    // Support vector machines
    add<&update_and_select_i<T>, &select_j<T>>();
    // Networks
    add<&add_feature_gradient<T>, &apply_activation<T>, &apply_softmax<T>, &errors_to_deltas<T>,
        &add_products<T>, &padded_squared_norm<T>, &adam_step<T>>();
    add_form<Form::dot_product, T>();
    add_form<Form::distance, T>();
    [this]<class... Kernels>(const std::variant<Kernels...>* /*types*/) {
      (this->template add_kernel<Kernels, T>(), ...);
    }(static_cast<const AnyKernel::Alternatives*>(nullptr));
  }

  template <Form form, class T>
  void add_form() {
    add<&deep_panel_sums<form, T>, &hidden_net_inputs<form, T>, &update_hidden_weights<form, T>,
        &add_input_errors<form, T>, &output_net_inputs<form, T>, &update_output_weights<form, T>,
        &batch_hidden_net_inputs<form, T>, &batch_hidden_gradient<form, T>,
        &batch_output_gradient<form, T>, &between_patterns<form, T>, &correct_net_inputs<form, T>,
        &take_steps_in_turn<form, T>>();
  }

  template <class Kernel, class T>
  void add_kernel() {
    if constexpr (value_form<Kernel, T> == Form::general) {
      add<&panel_values<Kernel, T>>();
    } else {
      add<&sums_to_values<Kernel, T>, &apply_kernel<Kernel, T>>();
    }
    if constexpr (HasSlopeOfSum<Kernel, T>) add<&sums_to_slopes<Kernel, T>>();
  }

  LoopTable table_{.pack_bytes = pack_bytes};
};

}  // namespace kmlp::detail
