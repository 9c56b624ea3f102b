#pragma once
#include <kmlp/core/views.hpp>
#include <kmlp/detail/util/function_ref.hpp>
#include <vector>

/// Cuts space into cells with few enough rows for an exact fit, as xRFM does (Beaglehole and
/// others, 2025). Each cut halves the rows along their principal axis.
namespace kmlp::detail {

struct Cut {
  std::vector<double> normal{};
  double threshold = 0;

  static void fields(auto& self, auto&& visit) {
    visit("normal", self.normal);
    visit("threshold", self.threshold);
  }
};

/// The training rows of one cell's fit: first its own, and then the nearest of other cells, without
/// which the fit would be poor at the cell's border.
struct Cell {
  std::vector<Index> rows{};
  Index own = 0;
};

/// A complete binary tree. The children of cut i are 2 i + 1 and 2 i + 2, and the cells follow the
/// cuts in this numbering.
template <class Scalar>
struct CellTree {
  std::vector<Cut> cuts{};

  /// Makes the cuts, and returns the cells, of at most `most_rows` rows each.
  [[nodiscard]] std::vector<Cell> divide(const MatrixView<Scalar>& z, Index most_rows,
                                         FunctionRef<void()> check);

  [[nodiscard]] Index cell_count() const { return std::ssize(cuts) + 1; }
  [[nodiscard]] Index cell_of(const Scalar* z) const;

  static void fields(auto& self, auto&& visit) { visit("cuts", self.cuts); }
};

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/regression/detail/rfm/cells.ipp>
#endif
