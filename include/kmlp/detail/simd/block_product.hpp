#pragma once
#include <algorithm>
#include <array>
#include <kmlp/detail/simd/forms.hpp>
#include <kmlp/detail/simd/pack.hpp>

/// The tuned product of matrices in any layout, one pack of columns at a time.
namespace kmlp::detail::inline KMLP_ISA {

/// One pack's width of a matrix: row k starts at `data + k * stride`.
template <class Scalar>
struct PackColumn {
  Scalar* data = nullptr;
  Index stride = 0;
};

/// A matrix of any layout: element (i, k) is `data[i * row_step + k * step]`.
template <class Scalar>
struct Numbers {
  const Scalar* data;
  Index row_step;
  Index step;
  Index rows;
  Index depth;
  const Scalar* next = data;  ///< As many numbers, which `added_product` fetches meanwhile.
};

/// What `block_product` sums, for a number a and packs b and c.
enum class Term {
  product,              ///< a b
  added_product,        ///< a b, added to what `out` holds
  squared_difference,   ///< (a - b)^2
  number_times_offset,  ///< a (c - b)
  pack_times_offset,    ///< b (c - a)
};

/// out(i) = the sum over k of the term of a(i, k), b(k) and c(i).
template <Term kind, class Scalar>
KMLP_TUNED void block_product(const Numbers<Scalar>& a, PackColumn<const Scalar> b,
                              PackColumn<const Scalar> c, PackColumn<Scalar> out) {
  using P = Pack<Scalar>;
  constexpr int height = 8;  // The sums of so many rows stay in registers.
  for (Index first = 0; first < a.rows; first += height) {
    // Rows past the end repeat the last one.
    const auto row = [&](int i) { return std::min(first + i, a.rows - 1); };
    std::array<P, height> sums;
    std::array<P, height> own;
    std::array<const Scalar*, height> numbers{};
    for_each_pack<Scalar, height>([&](int i, Index) {
      sums[i] =
          kind == Term::added_product ? load(out.data + row(i) * out.stride) : broadcast<Scalar>(0);
      numbers[i] = a.data + row(i) * a.row_step;
      if constexpr (kind > Term::squared_difference) own[i] = load(c.data + row(i) * c.stride);
    });
    for (Index k = 0; k < a.depth; ++k) {
      if constexpr (kind == Term::added_product) prefetch(a.next + first * a.depth + k * height);
      const P pack = load(b.data + k * b.stride);
      for_each_pack<Scalar, height>([&](int i, Index) {
        const P number = broadcast(numbers[i][k * a.step]);
        if constexpr (kind <= Term::added_product) sums[i] += number * pack;
        if constexpr (kind == Term::squared_difference)
          sums[i] += term<Form::distance>(pack, number);
        if constexpr (kind == Term::number_times_offset) sums[i] += number * (own[i] - pack);
        if constexpr (kind == Term::pack_times_offset) sums[i] += pack * (own[i] - number);
      });
    }
    for_each_pack<Scalar, height>(
        [&](int i, Index) { store(out.data + row(i) * out.stride, sums[i]); });
  }
}

/// Out += A B, for `columns` columns of B and Out. The rows of both lie `stride` apart, and are
/// padded to a multiple of `widest_pack`.
template <class Scalar>
void add_matrix_product(const Numbers<Scalar>& a, const Scalar* b, Scalar* out, Index columns,
                        Index stride) {
  for (Index at = 0; at < columns; at += pack_size<Scalar>)
    block_product<Term::added_product, Scalar>(a, {b + at, stride}, {}, {out + at, stride});
}

}  // namespace kmlp::detail::inline KMLP_ISA
