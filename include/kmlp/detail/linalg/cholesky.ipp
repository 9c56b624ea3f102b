#pragma once
#include <algorithm>
#include <array>
#include <cmath>
#include <kmlp/detail/linalg/cholesky.hpp>
#include <kmlp/detail/simd/dispatch.hpp>
#include <kmlp/detail/simd/panels.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <limits>

namespace kmlp::detail {

template <class Scalar>
std::optional<CholeskyFactor<Scalar>> CholeskyFactor<Scalar>::of(
    SymmetricMatrix<Scalar> a, ThreadTeam& team, FunctionRef<void(double)> checkpoint,
    const CholeskyFactor* leading) {
  const Index known = leading ? leading->full_panels() : 0;
  if (leading) std::copy(leading->l_.panel(0), leading->l_.panel(known), a.panel(0));
  for (Index i = a.size(); i < a.padded_size(); ++i) {
    for (Index j = 0; j < a.padded_size(); ++j) a(i, j) = i == j ? 1 : 0;
  }
  CholeskyFactor result(std::move(a));
  if (!result.factor(team, checkpoint, known)) return std::nullopt;
  return result;
}

/// The left-looking block algorithm. With the columns split into those that are finished (1), the
/// present block (2) and the rest (3), A = L L' reads
///
///     A22 = L21 L21' + L22 L22'
///     A32 = L31 L21' + L32 L22'
///
/// and each step solves this for L22 and L32. The first `known` panels already hold rows of L.
template <class Scalar>
bool CholeskyFactor<Scalar>::factor(ThreadTeam& team, FunctionRef<void(double)> checkpoint,
                                    Index known) {
  // A pivot is A_jj minus a sum of squares. Below a few rounding errors of A_jj, it is noise.
  constexpr Scalar least_relative_pivot = 16 * std::numeric_limits<Scalar>::epsilon();
  const Index n = padded_size();
  std::vector<Scalar> least_pivots(static_cast<std::size_t>(n));
  for (Index j = 0; j < n; ++j) least_pivots[j] = least_relative_pivot * std::abs(l_(j, j));

  for (Index begin = 0; begin < n; begin += block) {
    // The first s n columns take the share 3 s^2 - 2 s^3 of all operations.
    const double s = static_cast<double>(begin) / static_cast<double>(n);
    checkpoint(s * s * (3 - 2 * s));
    const Index end = std::min(begin + block, n);
    const Index first_in_block = std::max(known, begin / width);
    const Index first_below = std::max(known, end / width);

    // S = A22 - L21 L21'
    team.for_each(first_below - first_in_block, [&](Index i) {
      const Index p = first_in_block + i;
      subtract_earlier(std::array{l_.panel(p)}, 0, begin, (p + 1) * width);
    });
    // L22 L22' = S, one panel of rows after another
    for (Index p = first_in_block; p < first_below; ++p) {
      substitute(l_.panel(p), begin, p * width);
      if (!factor_diagonal_square(p, begin, least_pivots.data())) return false;
    }
    // L32 = (A32 - L31 L21') L22^-T
    team.for_each_range(l_.panels() - first_below, group, [&](Index first, Index last) {
      std::array<Scalar*, group> below{};
      for (Index i = first; i < last; ++i) below[i - first] = l_.panel(first_below + i);
      solve_block(std::span(below).first(last - first), 0, begin, end);
    });
  }
  return true;
}

/// The unblocked algorithm on the square at the end of panel `p`, from which the columns before
/// `begin` have been subtracted. It zeroes what lies above the diagonal.
template <class Scalar>
bool CholeskyFactor<Scalar>::factor_diagonal_square(Index p, Index begin,
                                                    const Scalar* least_pivots) {
  for (Index lane = 0; lane < width; ++lane) {
    const Index j = p * width + lane;
    // v_i = A_ij - sum_{k < j} L_ik L_jk
    subtract(l_.panel(p), j, 1, begin, j);
    Scalar* v = l_.panel(p) + j * width;
    const Scalar pivot = v[lane];
    if (!is_greater(pivot, least_pivots[j])) return false;
    // L_ij = v_i / sqrt(v_j), for i >= j
    std::fill_n(v, lane, Scalar{0});
    scale(v, 1 / std::sqrt(pivot));
  }
  return true;
}

template <class Scalar>
std::vector<double> CholeskyFactor<Scalar>::solve(std::vector<double> b) const {
  b.resize(static_cast<std::size_t>(padded_size()));
  solve_lower_one(b.data());
  solve_upper_one(b.data());
  b.resize(static_cast<std::size_t>(size()));
  return b;
}

/// Forward substitution for L y = v:  y_i = (v_i - sum_{j < i} L_ij y_j) / L_ii
template <class Scalar>
void CholeskyFactor<Scalar>::solve_lower_one(double* v) const {
  std::array<double, width> part{};  // The elements that belong to the rows of one panel.
  for (Index top = 0; top < padded_size(); top += width) {
    std::copy_n(&v[top], width, part.begin());
    for (Index j = 0; j < top + width; ++j) {
      const Scalar* column = &l_(top, j);
      if (j >= top) v[j] = part[j - top] / column[j - top];
      const double y_j = v[j];
      for (Index i = 0; i < width; ++i) part[i] -= column[i] * y_j;
    }
  }
}

/// Back substitution for L'x = v:  x_j = (v_j - sum_{i > j} L_ij x_i) / L_jj
template <class Scalar>
void CholeskyFactor<Scalar>::solve_upper_one(double* v) const {
  using Part = Eigen::Map<const Eigen::Matrix<double, width, 1>>;
  std::array<double, width> part{};
  for (Index top = padded_size() - width; top >= 0; top -= width) {
    part.fill(0);
    for (Index j = top + width - 1; j >= 0; --j) {
      std::array<double, width> column;  // NOLINT(*-member-init)
      std::copy_n(&l_(top, j), width, column.begin());
      v[j] -= Part(column.data()).dot(Part(part.data()));
      if (j < top) continue;
      v[j] /= column[j - top];
      part[j - top] = v[j];
    }
  }
}

/// With the new row, the factor is [l 0; v M], and the one wanted is that of M M' + v v'. Givens
/// rotations fold v into one column of M after another. They are orthogonal, so they do not magnify
/// rounding errors, and each error leaves again with its row.
template <class Scalar>
void CholeskyFactor<Scalar>::slide(const double* row, double pivot, double* scratch) {
  const Index n = size();
  // Calls `action(i, L_ij, count)` for the runs of column j that lie in one panel, from row
  // `first`.
  const auto for_each_run = [&](Index j, Index first, const auto& action) {
    for (Index i = first; i < n; i = round_up(i + 1, width))
      action(i, &l_(i, j), std::min(n, round_up(i + 1, width)) - i);
  };
  // Column j of the larger factor, without its first row.
  const auto read_column = [&](Index j, double* out) {
    for_each_run(j, std::max<Index>(1, j), [&](Index i, const Scalar* run, Index count) {
      std::copy_n(run, count, out + i - 1);
    });
    out[n - 1] = j < n ? row[j] : pivot;
  };
  double* v = scratch;
  double* m = scratch + n;
  read_column(0, v);
  for (Index j = 0; j < n; ++j) {
    read_column(j + 1, m);
    // (c, s) turns (m_j, v_j) into (r, 0).
    const double r = std::sqrt(m[j] * m[j] + v[j] * v[j]);
    const double c = m[j] / r;
    const double s = v[j] / r;
    for_each_run(j, j, [&](Index first, Scalar* run, Index count) {
      for (Index i = first; i < first + count; ++i) {
        run[i - first] = static_cast<Scalar>(c * m[i] + s * v[i]);
        v[i] = c * v[i] - s * m[i];
      }
    });
  }
}

template <class Scalar>
void CholeskyFactor<Scalar>::solve_lower(std::span<Scalar* const> panels, Index first) const {
  for (Index begin = first; begin < padded_size(); begin += block)
    solve_block(panels, first, begin, std::min(begin + block, padded_size()));
}

template <class Scalar>
SymmetricMatrix<Scalar> CholeskyFactor<Scalar>::inverse(ThreadTeam& team,
                                                        FunctionRef<void()> check) const {
  // M = L^-1. Row p of `m` is a panel of its columns.
  RowMatrix<Scalar> m(l_.panels(), padded_size() * width);
  team.for_each_range(l_.panels(), group, [&](Index first, Index last) {
    check();
    invert_lower(first, last, &m(first, 0));
  });

  // A^-1 = M'M, so (A^-1)_ij = sum_{k >= i} M_ki M_kj for j <= i.
  SymmetricMatrix<Scalar> result(size());
  team.for_each(l_.panels(), [&](Index p) {
    check();
    const std::span<Scalar> sums(result.panel(p), result.panel(p + 1));
    std::fill(sums.begin(), sums.end(), Scalar{0});
    std::vector<const Scalar*> columns(static_cast<std::size_t>((p + 1) * width));
    for (Index k = p * width; k < padded_size(); k += stretch) {
      for (Index j = 0; j < std::ssize(columns); ++j)
        columns[j] = &m(j / width, k * width + j % width);
      tuned<panel_sums<Form::dot_product, Write::subtract, width, Scalar>>(
          columns, &m(p, k * width), std::min(stretch, padded_size() - k), sums.data(), width);
    }
    // The tuned loop has subtracted the products.
    for (Scalar& sum : sums) sum = -sum;
  });
  return result;
}

template <class Scalar>
std::vector<double> CholeskyFactor<Scalar>::inverse_diagonal(ThreadTeam& team,
                                                             FunctionRef<void()> check) const {
  // With M = L^-1, (A^-1)_ii = sum_{k >= i} M_ki^2.
  std::vector<double> diagonal(static_cast<std::size_t>(padded_size()));
  team.for_each_range(l_.panels(), group, [&](Index first, Index last) {
    check();
    RowMatrix<Scalar> m(last - first, padded_size() * width);
    invert_lower(first, last, m.data());
    for (Index p = first; p < last; ++p) {
      for (Index k = p * width; k < padded_size(); ++k) {
        const Scalar* m_k = &m(p - first, k * width);
        for (Index i = 0; i < width; ++i) diagonal[p * width + i] += m_k[i] * m_k[i];
      }
    }
  });
  diagonal.resize(static_cast<std::size_t>(size()));
  return diagonal;
}

template <class Scalar>
double CholeskyFactor<Scalar>::log_determinant() const {
  // log det A = 2 sum_i log L_ii
  double sum = 0;
  for (Index i = 0; i < size(); ++i) sum += 2 * std::log(static_cast<double>(l_(i, i)));
  return sum;
}

/// Writes the panels [first, last) of the columns of L^-1, one after another.
template <class Scalar>
void CholeskyFactor<Scalar>::invert_lower(Index first, Index last, Scalar* out) const {
  // Column i of L^-1 solves L x = e_i.
  std::fill_n(out, (last - first) * padded_size() * width, Scalar{0});
  std::array<Scalar*, group> panels{};
  for (Index p = first; p < last; ++p) {
    Scalar* panel = out + (p - first) * padded_size() * width;
    for (Index i = 0; i < width; ++i) panel[(p * width + i) * width + i] = 1;
    panels[p - first] = panel;
  }
  solve_lower(std::span(panels).first(last - first), first * width);
}

/// One block of forward substitution, for each vector v of the panels:
///
///     v_j = (v_j - sum_{first <= k < j} L_jk v_k) / L_jj,   for j in [begin, end)
///
/// The factorisation uses it too, since a row of L solves such a system with the rows above it.
template <class Scalar>
void CholeskyFactor<Scalar>::solve_block(std::span<Scalar* const> panels, Index first, Index begin,
                                         Index end) const {
  subtract_earlier(panels, first, begin, end);
  for (Scalar* panel : panels) substitute(panel, begin, end);
}

/// The terms of `solve_block` with k < begin.
template <class Scalar>
void CholeskyFactor<Scalar>::subtract_earlier(std::span<Scalar* const> panels, Index first,
                                              Index begin, Index end) const {
  for (Index from = first; from < begin; from += stretch) {
    for (Scalar* panel : panels)
      subtract(panel, begin, end - begin, from, std::min(from + stretch, begin));
  }
}

/// The terms of `solve_block` with k >= begin, and its division.
template <class Scalar>
void CholeskyFactor<Scalar>::substitute(Scalar* panel, Index begin, Index end) const {
  constexpr Index height = 4;  // The tuned loop is fastest on so many rows of L at once.
  for (Index top = begin; top < end; top += height) {
    subtract(panel, top, height, begin, top);
    for (Index j = top; j < top + height; ++j) {
      subtract(panel, j, 1, top, j);
      scale(panel + j * width, 1 / l_(j, j));
    }
  }
}

/// v_j -= sum_{from <= k < to} L_jk v_k, for `count` elements j from `first`, in each vector v of
/// the panel. Nearly all of the time is spent here.
template <class Scalar>
void CholeskyFactor<Scalar>::subtract(Scalar* panel, Index first, Index count, Index from,
                                      Index to) const {
  std::array<const Scalar*, block> rows;  // NOLINT(*-member-init)
  for (Index i = 0; i < count; ++i) rows[i] = &l_(first + i, from);
  tuned<panel_sums<Form::dot_product, Write::subtract, width, Scalar>>(
      std::span(rows).first(count), panel + from * width, to - from, panel + first * width, width);
}

/// Multiplies one element of each vector of a panel. Results so small that their products would be
/// subnormal become 0, because subnormal arithmetic is slow.
template <class Scalar>
void CholeskyFactor<Scalar>::scale(Scalar* column, Scalar multiplier) {
  const Scalar tiny = std::sqrt(std::numeric_limits<Scalar>::min());
  for (Index i = 0; i < width; ++i) {
    const Scalar value = column[i] * multiplier;
    column[i] = std::abs(value) < tiny ? 0 : value;
  }
}

}  // namespace kmlp::detail
