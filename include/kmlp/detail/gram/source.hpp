#pragma once
#include <algorithm>
#include <array>
#include <kmlp/detail/gram/factor.hpp>
#include <kmlp/detail/gram/queries.hpp>
#include <kmlp/detail/simd/layout.hpp>
#include <kmlp/detail/simd/panels.hpp>
#include <kmlp/detail/util/checks.hpp>
#include <kmlp/detail/util/threads.hpp>
#include <memory>
#include <span>
#include <vector>

/// All that a solver sees of kernels and samples. The calls are virtual but each does a whole
/// block, so a solver is compiled once for all kernels at no cost in speed.
namespace kmlp::detail {

using Rows = std::span<const Index>;

inline constexpr Index max_stretch = 256;

/// The `cost_per_value` of columns that are read from memory.
inline constexpr Index cost_of_lookup = 32;

/// Some columns of the kernel matrix.
template <class Scalar>
class GramColumns {
 public:
  /// `values` is fastest on `stretch` columns at a time: whole panels, and at most `max_stretch`.
  GramColumns(Index size, Index cost_per_value, Index stretch = panel_width<Scalar>)
      : size_(size), cost_per_value_(cost_per_value), stretch_(stretch) {}
  GramColumns(const GramColumns&) = delete;
  GramColumns& operator=(const GramColumns&) = delete;
  virtual ~GramColumns() = default;

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index padded_size() const { return whole_panels<Scalar>(size_); }
  /// Roughly the operations for one value: the number of features, plus 16 for an exponential.
  [[nodiscard]] Index cost_per_value() const { return cost_per_value_; }

  /// How many columns make a task for one thread, when each meets `rows` rows.
  [[nodiscard]] Index columns_per_task(Index rows) const {
    return round_up(rows_per_task(2 * rows * cost_per_value_), stretch_);
  }

  /// Writes K(rows[r], column c) to `out[r * stride + c - first]`, for at most `tile_rows` rows and
  /// for whole panels of columns.
  virtual void values(Rows rows, Index first, Index last, Scalar* out, Index stride) const = 0;

  /// Whether `add_rows` is far cheaper than the values that it sums.
  [[nodiscard]] virtual bool is_factored() const { return false; }

  /// So many rows take little longer than one, because reading the samples is the cost.
  [[nodiscard]] virtual Index rows_at_once() const { return 1; }

  /// Whether this row is in a cache, and so costs almost nothing.
  [[nodiscard]] virtual bool is_at_hand(Index /*row*/) const { return false; }

  /// At most `tile_rows` whole rows, each of `padded_size()` values.
  virtual void whole_rows(Rows rows, Scalar* out, ThreadTeam& team) const;

  /// sums[c] += the sum over r of weights[r] K(rows[r], column c), for `padded_size()` sums. The
  /// order of the additions does not depend on the threads.
  virtual void add_rows(Rows rows, std::span<const Scalar> weights, double* sums,
                        ThreadTeam& team) const;

  /// Calls `take(first row, rows, first column, values, stride)` for tiles of one panel's width
  /// that cover the columns [first, last). Each column meets the rows in their order.
  void for_each_tile(Rows rows, Index first, Index last,
                     FunctionRef<void(Index, Index, Index, const Scalar*, Index)> take) const;

 private:
  Index size_;
  Index cost_per_value_;
  Index stretch_;
};

template <class Scalar>
class GramSource;

/// A copy in float of a kernel matrix in double, which takes half the time to compute.
struct RoughGram {
  std::shared_ptr<const GramSource<float>> gram{};  ///< Null if there is none.
  double roundings = 0;  ///< The error of a value, in rounding errors of float.
};

/// The kernel matrix of a training set, never held whole.
template <class Scalar>
class GramSource {
 public:
  GramSource() = default;
  GramSource(const GramSource&) = delete;
  GramSource& operator=(const GramSource&) = delete;
  virtual ~GramSource() = default;

  [[nodiscard]] virtual Index size() const = 0;
  [[nodiscard]] virtual Scalar diagonal(Index row) const = 0;
  [[nodiscard]] virtual std::unique_ptr<GramColumns<Scalar>> columns(Rows chosen) const = 0;
  /// Whether computing a value again is faster than fetching it from a cache.
  [[nodiscard]] virtual bool is_cheap() const = 0;
  /// Whether it is slower than reading a value from a whole matrix that many fits share.
  [[nodiscard]] virtual bool is_worth_storing() const { return false; }

  /// Null unless the kernel is linear.
  [[nodiscard]] virtual const GramFactor<Scalar>* factor() const { return nullptr; }

  /// Any thread may call this. The result must not outlive this matrix.
  [[nodiscard]] virtual RoughGram rough() const { return {}; }
};

[[noreturn]] void throw_kernel_overflow();

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/detail/gram/source.ipp>
#endif
