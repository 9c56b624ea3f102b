#pragma once
#include <kmlp/detail/simd/pack.hpp>

namespace kmlp::detail::inline KMLP_ISA {

/// The tuned loop of `Tridiagonal`, on row i of the lower triangle of a symmetric matrix A. It does
/// that row's part of A -= v w' + w v', and then adds that row's and column's part of A u to p.
template <class Scalar>
KMLP_TUNED void update_and_multiply(Scalar* row, Index i, const Scalar* v, const Scalar* w,
                                    const Scalar* u, Scalar* p) {
  const Scalar v_i = v[i];
  const Scalar w_i = w[i];
  const Scalar u_i = u[i];
  Pack<Scalar> dot = broadcast<Scalar>(0);
  Index j = 0;
  for (; j + pack_size<Scalar> <= i; j += pack_size<Scalar>) {
    const Pack<Scalar> a = load(row + j) - load(w + j) * v_i - load(v + j) * w_i;
    store(row + j, a);
    store<Scalar>(p + j, load(p + j) + a * u_i);
    dot += a * load(u + j);
  }
  Scalar sum = dot.sum();
  for (; j < i; ++j) {
    row[j] -= w[j] * v_i + v[j] * w_i;
    p[j] += row[j] * u_i;
    sum += row[j] * u[j];
  }
  row[i] -= 2 * v_i * w_i;
  p[i] += sum + row[i] * u_i;
}

}  // namespace kmlp::detail::inline KMLP_ISA
