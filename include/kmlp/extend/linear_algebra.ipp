#pragma once
#include <algorithm>
#include <array>
#include <kmlp/detail/gram/dense_columns.hpp>
#include <kmlp/detail/linalg/lanczos.hpp>
#include <kmlp/extend/linear_algebra.hpp>

namespace kmlp {
namespace detail {

/// A B'. If it `is_symmetric`, only the lower triangle is computed, and then mirrored.
template <class Real>
[[nodiscard]] RowMatrix<Real> tiled_products(const RowMatrix<Real>& a, const RowMatrix<Real>& b,
                                             bool is_symmetric, const extend::Workers& workers) {
  constexpr Index width = panel_width<Real>;
  constexpr Index panels_per_task = 8;
  if (a.cols() != b.cols())
    throw InvalidData("rows of ", a.cols(), " and of ", b.cols(), " numbers have no dot product");
  if (a.size() == 0 || b.size() == 0) return filled_matrix(a.rows(), b.rows(), 0);
  RowMatrix<Real> result(a.rows(), b.rows());
  const std::vector<Index> all = first_indices(b.rows());

  // A task lays out some rows of B as panels, which stay in the cache while A streams past them.
  const Index stretch = std::min(panels_per_task, 1 + b.rows() / (8 * width)) * width;
  const Index stretches = (b.rows() + stretch - 1) / stretch;
  const Index parts = std::clamp<Index>(a.rows() / (8 * tile_rows), 1, 1 + 8 / stretches);
  workers.for_each(stretches * parts, [&](Index task) {
    const Index left = task / parts * stretch;
    const Index count = std::min(stretch, b.rows() - left);
    const DenseColumns<Real> panels(b, std::span(all).subspan(left, count), width);
    std::array<const Real*, tile_rows> rows{};
    std::array<Real, tile_rows * width> tile{};
    for (Index top = (is_symmetric ? left : 0) + task % parts * tile_rows; top < a.rows();
         top += parts * tile_rows) {
      workers.check();
      const Index height = std::min(tile_rows, a.rows() - top);
      for (Index col = 0; col < count && (!is_symmetric || left + col < top + height);
           col += width) {
        for (Index i = 0; i < height; ++i) rows[i] = &a(top + i, 0);
        tuned<deep_panel_sums<Form::dot_product, Real>>(
            std::span(rows).first(height), panels.panel_at(col), a.cols(), tile.data(), width);
        for (Index i = 0; i < height; ++i)
          std::copy_n(&tile[i * width], std::min(width, count - col), &result(top + i, left + col));
      }
    }
  });
  return result;
}

/// Fills the upper triangle from the lower, square by square.
template <class Real>
void mirror_lower(RowMatrix<Real>& a, const extend::Workers& workers) {
  constexpr Index side = 32;
  workers.for_each((a.rows() + side - 1) / side, [&](Index block) {
    const Index top = block * side;
    for (Index j = top + 1; j < a.cols(); ++j) {
      for (Index i = top; i < std::min(j, top + side); ++i) a(i, j) = a(j, i);
    }
  });
}

}  // namespace detail

namespace extend {

KMLP_INLINE void require_memory_for(double numbers, std::string_view what,
                                    std::string_view advice) {
  detail::require_memory(numbers * sizeof(double), what, advice);
}

template <class Real>
RowMatrix<Real> row_products(const RowMatrix<Real>& a, const RowMatrix<Real>& b,
                             const Workers& workers) {
  return detail::tiled_products(a, b, /*is_symmetric*/ false, workers);
}

template <class Real>
RowMatrix<Real> own_products(const RowMatrix<Real>& a, const Workers& workers) {
  RowMatrix<Real> result = detail::tiled_products(a, a, /*is_symmetric*/ true, workers);
  detail::mirror_lower(result, workers);
  return result;
}

template <class Real>
auto Cholesky<Real>::factor(detail::SymmetricMatrix<Real> a, const Workers& workers)
    -> std::optional<Cholesky> {
  using Factor = detail::CholeskyFactor<Real>;
  const detail::Crew crew(workers);
  std::optional<Factor> l = Factor::of(std::move(a), crew.team(), [&](double) { crew(); });
  if (!l) return std::nullopt;
  Cholesky result;
  result.l_ = std::make_shared<const Factor>(std::move(*l));
  return result;
}

template <class Real>
Real Cholesky<Real>::log_determinant() const {
  return l_->log_determinant();
}

template <class Real>
ColumnVector<Real> Cholesky<Real>::solve(const ColumnVector<Real>& b) const {
  detail::check_room(b.size(), size());
  const std::vector<Real> x = l_->solve({b.data(), b.data() + b.size()});
  return Eigen::Map<const ColumnVector<Real>>(x.data(), size());
}

template <class Real>
RowMatrix<Real> Cholesky<Real>::whiten(RowMatrix<Real> rows, const Workers& workers) const {
  whiten_in_place({rows.data(), rows.rows(), rows.cols()}, workers);
  return rows;
}

template <class Real>
void Cholesky<Real>::whiten_in_place(MatrixSpan rows, const Workers& workers) const {
  constexpr Index width = detail::CholeskyFactor<Real>::width;
  constexpr Index group = 4;  // So many panels share one pass over L.
  detail::check_room(rows.cols(), size());
  if (rows.rows() == 1) {
    ScratchMatrix v(1, l_->padded_size());
    std::fill(std::copy_n(rows.data(), size(), v.data()), v.data() + v.size(), 0.0);
    l_->solve_lower_one(v.data());
    std::copy_n(v.data(), size(), rows.data());
    return;
  }
  workers.for_each((rows.rows() + group * width - 1) / (group * width), [&](Index task) {
    const Index first = task * group * width;
    const Index count = std::min(group * width, rows.rows() - first);
    RowMatrix<Real> panels =
        detail::filled_matrix((count + width - 1) / width, l_->padded_size() * width, 0);
    std::array<Real*, group> starts{};
    for (Index p = 0; p < panels.rows(); ++p) starts[p] = &panels(p, 0);
    for (Index i = 0; i < count; ++i) {
      for (Index j = 0; j < size(); ++j)
        starts[i / width][j * width + i % width] = rows(first + i, j);
    }
    l_->solve_lower(std::span(starts).first(panels.rows()));
    for (Index i = 0; i < count; ++i) {
      for (Index j = 0; j < size(); ++j)
        rows(first + i, j) = starts[i / width][j * width + i % width];
    }
  });
}

template <class Real>
RowMatrix<Real> Cholesky<Real>::inverse(const Workers& workers) const {
  const detail::Crew crew(workers);
  const detail::SymmetricMatrix<Real> lower = l_->inverse(crew.team(), crew);
  RowMatrix<Real> result(size(), size());
  workers.for_each(lower.panels(), [&](Index panel) {
    constexpr Index width = detail::CholeskyFactor<Real>::width;
    for (Index i = panel * width; i < std::min(size(), (panel + 1) * width); ++i) {
      for (Index j = 0; j <= i; ++j) result(i, j) = lower(i, j);
    }
  });
  detail::mirror_lower(result, workers);
  return result;
}

template <class Real>
Eigenpairs<Real> eigenpairs(const RowMatrix<Real>& a, const Workers& workers) {
  detail::check_square(MatrixView<Real>(a));
  auto [values, vectors] = detail::all_eigenpairs(a, detail::Crew(workers));
  return {std::move(values), std::move(vectors)};
}

template <class Real>
Eigenpairs<Real> largest_eigenpairs(
    Index size, Index count, const std::function<RowMatrix<Real>(const RowMatrix<Real>&)>& times,
    Real tolerance, const Workers& workers) {
  require_at_least("the number of eigenpairs", static_cast<double>(count), 1);
  auto [values, vectors] = detail::BlockLanczos<Real>::largest(
      times, size, std::min(count, size), {.relative = tolerance}, detail::Crew(workers));
  return {std::move(values), std::move(vectors)};
}

}  // namespace extend
}  // namespace kmlp
