#pragma once
#include <algorithm>
#include <kmlp/core/views.hpp>

namespace kmlp::detail {

inline constexpr double least_pair_probability = 1e-7;  ///< As in LIBSVM.

/// Pairwise coupling by the second method of Wu, Lin and Weng (2004). From r_ab = P(a | a or b) it
/// finds the probabilities p of `count` classes that
///
///     minimise  the sum over a < b of (r_ba p_a - r_ab p_b)^2 = p'Qp,  subject to  sum p = 1.
///
/// `pairs` holds r_ab for a < b, in the order of `class_pairs`. LIBSVM iterates towards p, and this
/// solves for it directly.
inline void couple_pairs(const double* pairs, Index count, double* p) {
  constexpr std::size_t entries_on_stack = 64UL * 64;  // No allocation up to 64 classes.
  if (count == 2) {
    p[0] = pairs[0];
    p[1] = 1 - pairs[0];
    return;
  }
  SmallBuffer<double, entries_on_stack> buffer;
  double* entries = buffer.reserve(count * count);
  const auto q = [&](Index a, Index b) -> double& { return entries[a * count + b]; };

  // 1. The upper triangle of Q + 11', where Q_aa = sum_b r_ba^2 and Q_ab = -r_ab r_ba. Under the
  //    constraint it has the same minimiser as Q, and it is positive definite.
  std::fill_n(entries, count * count, 1.0);
  for (Index a = 0; a < count; ++a) {
    for (Index b = a + 1; b < count; ++b) {
      const double r_ab = std::clamp(*pairs++, least_pair_probability, 1 - least_pair_probability);
      const double r_ba = 1 - r_ab;
      q(a, a) += r_ba * r_ba;
      q(b, b) += r_ab * r_ab;
      q(a, b) -= r_ab * r_ba;
    }
  }

  // 2. p is proportional to the solution of (Q + 11') p = 1. Gaussian elimination needs no
  // pivoting.
  std::fill_n(p, count, 1.0);
  for (Index a = 0; a < count; ++a) {
    for (Index b = a + 1; b < count; ++b) {
      const double factor = q(a, b) / q(a, a);
      for (Index k = b; k < count; ++k) q(b, k) -= factor * q(a, k);
      p[b] -= factor * p[a];
    }
  }

  // 3. Back substitution. Only rounding can make a p_a negative.
  double sum = 0;
  for (Index a = count - 1; a >= 0; --a) {
    for (Index b = a + 1; b < count; ++b) p[a] -= q(a, b) * p[b];
    p[a] = std::max(0.0, p[a] / q(a, a));
    sum += p[a];
  }

  // 4. p /= sum p
  for (Index a = 0; a < count; ++a) p[a] /= sum;
}

}  // namespace kmlp::detail
