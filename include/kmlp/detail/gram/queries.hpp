#pragma once
#include <algorithm>
#include <array>
#include <kmlp/detail/gram/samples.hpp>
#include <vector>

/// Samples prepared to be the rows of a kernel matrix.
namespace kmlp::detail {

/// Rows of the kernel matrix that are computed together.
inline constexpr Index tile_rows = 32;

/// One sample. A row of features that is mostly zeros, as after one-hot coding, also lists the
/// rest.
template <class Scalar>
struct Query {
  const void* sample;  ///< The object, or the first number. Null in a wide sparse matrix.
  const Entry<Scalar>* entries;
  int count;            ///< Of `entries`; negative if they are not listed.
  Scalar squared_norm;  ///< Known only if they are.

  [[nodiscard]] const Scalar* numbers() const { return static_cast<const Scalar*>(sample); }
  [[nodiscard]] bool is_sparse() const { return count >= 0; }
  [[nodiscard]] Entries<Scalar> nonzeros() const { return {entries, entries + count}; }

  /// The dot product with `features` doubles.
  [[nodiscard]] double dot(const double* w, Index features) const {
    std::array<double, 8> sums{};  // side by side, which hides their latency
    if (is_sparse()) {
      const auto product = [&](int i) { return w[entries[i].column] * entries[i].value; };
      int i = 0;
      for (; i + 2 <= count; i += 2) {
        sums[0] += product(i);
        sums[1] += product(i + 1);
      }
      return sums[0] + sums[1] + (i < count ? product(i) : 0);
    }
    Index k = 0;
    for (; k + 8 <= features; k += 8) {
      for (Index i = 0; i < 8; ++i) sums[i] += w[k + i] * numbers()[k + i];
    }
    double sum =
        ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
    for (; k < features; ++k) sum += w[k] * numbers()[k];
    return sum;
  }

  /// The most nonzeros for which the sparse product is the faster one, as measured; -1 for never.
  [[nodiscard]] static Index most_listed(Index features) {
    // A panel of wide rows does not stay in the first-level cache from one query to the next.
    constexpr Index narrowest = 24;
    constexpr Index wide = 256;
    return features < narrowest ? -1 : std::max(std::min(features, wide) / 3, features / 6);
  }

  /// A sample that needs no preparation.
  [[nodiscard]] static Query plain(const void* sample) { return {sample, nullptr, -1, 0}; }

  /// A dense row, whose nonzeros are listed in `scratch` if they are at most `most`.
  [[nodiscard]] static Query of(const Scalar* x, Index features, Entry<Scalar>* scratch,
                                Index most) {
    Query query{x, scratch, -1, 0};
    if (most < 0) return query;
    int nonzeros = 0;
    for (int k = 0; k < features; ++k) nonzeros += x[k] != 0 ? 1 : 0;
    if (nonzeros > most) return query;
    // A zero is overwritten by the next number. A branch would be mispredicted at each nonzero.
    query.count = 0;
    for (int k = 0; query.count < nonzeros; ++k) {
      scratch[query.count] = {k, x[k]};
      query.count += x[k] != 0 ? 1 : 0;
    }
    for (const Entry<Scalar>& entry : query.nonzeros())
      query.squared_norm += entry.value * entry.value;
    return query;
  }
};

/// The rows [first, last) of some samples, which it borrows.
template <class Scalar>
class Queries {
 public:
  Queries(SampleKind kind, const AnySamples<Scalar>& samples, Index first, Index last);
  Queries(const Queries&) = delete;
  Queries& operator=(const Queries&) = delete;
  ~Queries() = default;

  [[nodiscard]] const Query<Scalar>& operator[](Index row) const { return queries_[row - first_]; }
  [[nodiscard]] std::span<const Query<Scalar>> all() const { return queries_; }

 private:
  Index first_;
  SmallBuffer<Entry<Scalar>> entries_;
  std::vector<Query<Scalar>> queries_;
};

/// A block of a kernel matrix to compute: k(queries[r], landmark c) goes to
/// `out[r * stride + c - first]`, for c in [first, last). There are at most `tile_rows` queries.
/// `first` and `last` are multiples of `panel_width`, and columns past the last landmark get values
/// of no meaning.
template <class Scalar>
struct Tile {
  std::span<const Query<Scalar>> queries;
  Index first;
  Index last;
  Scalar* out;
  Index stride;

  [[nodiscard]] Index rows() const { return std::ssize(queries); }
  [[nodiscard]] Scalar* at(Index row, Index col) const { return out + row * stride + col - first; }

  /// Fills it one value at a time, with `value(query, column)` for the first `landmarks` columns.
  void fill(Index landmarks, const auto& value) const {
    for (Index row = 0; row < rows(); ++row) {
      for (Index col = first; col < last; ++col)
        *at(row, col) = col < landmarks ? static_cast<Scalar>(value(queries[row], col)) : Scalar{0};
    }
  }
};

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/detail/gram/queries.ipp>
#endif
