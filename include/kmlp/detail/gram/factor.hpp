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

  [[nodiscard]] const Query<Scalar>& operator[](Index row) const { return (*rows_)[row]; }

  /// x . w, for a row x of F.
  [[nodiscard]] double dot(const Query<Scalar>& x, const std::vector<double>& w) const {
    return x.dot(w.data(), width_);
  }

  /// w += factor x
  void add(const Query<Scalar>& x, double factor, std::vector<double>& w) const {
    if (x.is_sparse()) {
      for (const auto [column, value] : x.nonzeros()) w[column] += factor * value;
    } else {
      for (Index k = 0; k < width_; ++k) w[k] += factor * x.numbers()[k];
    }
  }

  void prefetch_row(const Query<Scalar>& x) const {
    const auto bytes =
        x.is_sparse() ? as_bytes(x.nonzeros()) : as_bytes(std::span(x.numbers(), width_));
    if (bytes.empty()) return;
    constexpr std::size_t most_bytes = 1024;  // The processor sees the pattern by then.
    for (std::size_t at = 0; at < std::min(bytes.size(), most_bytes); at += widest_pack_bytes)
      prefetch(&bytes[at]);
    prefetch(&bytes.back());
  }

 private:
  const Queries<Scalar>* rows_;
  Index width_;
};

}  // namespace kmlp::detail
