#pragma once
#include <kmlp/detail/gram/queries.hpp>
#include <kmlp/detail/simd/layout.hpp>
#include <vector>

namespace kmlp::detail {

/// Whether dense weight vectors of so many `numbers` in all are in proportion to these rows.
template <class Scalar>
[[nodiscard]] bool is_worth_unpacking(Index numbers, const SparseRows<Scalar>& rows) {
  constexpr Index always_affordable = 4'000'000;
  constexpr Index per_nonzero = 8;
  return numbers <= always_affordable + per_nonzero * std::ssize(rows.entries);
}

/// F in K = F F', which for the linear kernel is the samples themselves. With it, a product with K
/// costs as many operations as F has nonzeros. It computes in double.
template <class Scalar>
class GramFactor {
 public:
  GramFactor(const Queries<Scalar>& rows, Index width) : rows_(&rows), width_(width) {}

  /// A zero vector for `add` and `dot`.
  [[nodiscard]] std::vector<double> origin() const {
    require_memory(8.0 * static_cast<double>(width_), "a linear model", "use fewer features");
    return std::vector<double>(static_cast<std::size_t>(width_));
  }

  /// F_row . w
  [[nodiscard]] double dot(Index row, const std::vector<double>& w) const {
    return (*rows_)[row].dot(w.data(), width_);
  }

  void prefetch_row(Index row) const {
    const Query<Scalar>& x = (*rows_)[row];
    const auto bytes =
        x.is_sparse() ? as_bytes(x.nonzeros()) : as_bytes(std::span(x.numbers(), width_));
    constexpr std::size_t most_bytes = 1024;  // The processor sees the pattern by then.
    for (std::size_t at = 0; at < std::min(bytes.size(), most_bytes); at += widest_pack_bytes)
      prefetch(&bytes[at]);
  }

  /// w += factor F_row
  void add(Index row, double factor, std::vector<double>& w) const {
    const Query<Scalar>& x = (*rows_)[row];
    if (x.is_sparse()) {
      for (const auto [column, value] : x.nonzeros()) w[column] += factor * value;
    } else {
      for (Index k = 0; k < width_; ++k) w[k] += factor * x.numbers()[k];
    }
  }

 private:
  const Queries<Scalar>* rows_;
  Index width_;
};

}  // namespace kmlp::detail
