#pragma once
#include <algorithm>
#include <array>
#include <kmlp/detail/simd/forms.hpp>
#include <kmlp/detail/simd/pack.hpp>

/// The tuned product of matrices in any layout, one or two packs of columns at a time.
namespace kmlp::detail::inline KMLP_ISA {

/// One or two packs' width of a matrix: row k starts at `data + k * stride`.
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
  added_product,        ///< a b, with the sum starting at c
  squared_difference,   ///< (a - b)^2
  number_times_offset,  ///< a (c - b)
  pack_times_offset,    ///< b (c - a)
};

/// Calls `take(i, pack, sum)` with the sum over k of the term of a(i, k), b(k) and c(i), once for
/// each row i and each of the `packs`.
template <Term kind, int packs, class Scalar>
void block_sums(const Numbers<Scalar>& a, PackColumn<const Scalar> b, PackColumn<const Scalar> c,
                const auto& take) {
  using P = Pack<Scalar>;
  // The sums of so many rows stay in registers. AVX-512 has twice as many as the others.
  constexpr int height = pack_bytes == widest_pack_bytes ? 8 : 8 / packs;
  for (Index first = 0; first < a.rows; first += height) {
    std::array<std::array<P, packs>, height> sums;
    std::array<std::array<P, packs>, height> own;
    std::array<const Scalar*, height> numbers{};
    for_each_pack<Scalar, height>([&](int i, Index) {
      const Index row = std::min(first + i, a.rows - 1);  // Rows past the end repeat the last one.
      numbers[i] = a.data + row * a.row_step;
      for_each_pack<Scalar, packs>([&](int p, Index at) {
        if constexpr (kind == Term::added_product || kind > Term::squared_difference)
          own[i][p] = load(c.data + row * c.stride + at);
        sums[i][p] = kind == Term::added_product ? own[i][p] : broadcast<Scalar>(0);
      });
    });
    for (Index k = 0; k < a.depth; ++k) {
      if constexpr (kind == Term::added_product) prefetch(a.next + first * a.depth + k * height);
      std::array<P, packs> b_k;
      for_each_pack<Scalar, packs>(
          [&](int p, Index at) { b_k[p] = load_once(b.data + k * b.stride + at); });
      for_each_pack<Scalar, height>([&](int i, Index) {
        const P number = broadcast(numbers[i][k * a.step]);
        for_each_pack<Scalar, packs>([&](int p, Index) {
          P& sum = sums[i][p];
          if constexpr (kind <= Term::added_product) sum += number * b_k[p];
          if constexpr (kind == Term::squared_difference)
            sum += term<Form::distance>(b_k[p], number);
          if constexpr (kind == Term::number_times_offset) sum += number * (own[i][p] - b_k[p]);
          if constexpr (kind == Term::pack_times_offset) sum += b_k[p] * (own[i][p] - number);
        });
      });
    }
    for_each_pack<Scalar, height>([&](int i, Index) {
      if (first + i >= a.rows) return;
      for_each_pack<Scalar, packs>([&](int p, Index) { take(first + i, p, sums[i][p]); });
    });
  }
}

/// Writes the `block_sums` to out(i).
template <Term kind, class Scalar, int packs = 1>
KMLP_TUNED void block_product(const Numbers<Scalar>& a, PackColumn<const Scalar> b,
                              PackColumn<const Scalar> c, PackColumn<Scalar> out) {
  block_sums<kind, packs>(a, b, c, [out](Index i, int p, const Pack<Scalar>& sum) {
    store(out.data + i * out.stride + p * pack_size<Scalar>, sum);
  });
}

/// Out += A B, for `columns` columns of B and Out. The rows of both lie `stride` apart, and are
/// padded to a multiple of `widest_pack`.
template <class Scalar>
void add_matrix_product(const Numbers<Scalar>& a, const Scalar* b, Scalar* out, Index columns,
                        Index stride) {
  for (Index at = 0; at < columns; at += pack_size<Scalar>) {
    block_product<Term::added_product, Scalar>(a, {b + at, stride}, {out + at, stride},
                                               {out + at, stride});
  }
}

}  // namespace kmlp::detail::inline KMLP_ISA
