#pragma once
#include <array>
#include <kmlp/core/feature_view.hpp>
#include <kmlp/linalg/panels.hpp>
#include <span>
#include <vector>

/// Samples prepared to be the rows of a kernel matrix.
namespace kmlp::detail {

/// Rows of the kernel matrix that are computed together.
inline constexpr Index tile_rows = 32;

/// Samples that need no preparation: a query is a pointer.
template <class Samples>
class PlainQueries {
 public:
  PlainQueries(const Samples& samples, Index /*first*/, Index /*last*/) : samples_(samples) {}
  [[nodiscard]] auto operator[](Index row) const { return samples_.row_data(row); }

 private:
  const Samples& samples_;
};

/// A row of numbers. One that is mostly zeros, as after one-hot coding, also lists the rest.
template <class Scalar>
struct FeatureQuery {
  const Scalar* dense;  ///< Null in a wide sparse matrix.

  const Entry<Scalar>* entries;
  int count;  ///< Of `entries`; negative if they are not listed.
  Scalar squared_norm;

  [[nodiscard]] bool is_sparse() const { return count >= 0; }
  [[nodiscard]] Entries<Scalar> nonzeros() const { return {entries, entries + count}; }

  /// The dot product with `features` doubles.
  [[nodiscard]] double dot(const double* w, Index features) const {
    std::array<double, 8> sums{};  // side by side, which hides their latency
    if (is_sparse()) {
      for (const auto [column, value] : nonzeros()) sums[0] += w[column] * value;
      return sums[0];
    }
    Index k = 0;
    for (; k + 8 <= features; k += 8) {
      for (Index i = 0; i < 8; ++i) sums[i] += w[k + i] * dense[k + i];
    }
    double sum =
        ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
    for (; k < features; ++k) sum += w[k] * dense[k];
    return sum;
  }

  /// The most entries for which the sparse product is the faster one.
  [[nodiscard]] static Index room_for(Index features) { return features < 24 ? -1 : features / 3; }

  /// Lists the nonzeros in `room`, if they are at most `most`.
  [[nodiscard]] static FeatureQuery of(const Scalar* x, Index features, Entry<Scalar>* room,
                                       Index most) {
    FeatureQuery query{x, room, -1, 0};
    if (most < 0 || features - std::count(x, x + features, Scalar{0}) > most) return query;
    query.count = 0;
    for (int k = 0; k < features; ++k) {
      if (x[k] == 0) continue;
      room[query.count++] = {k, x[k]};
      query.squared_norm += x[k] * x[k];
    }
    return query;
  }
};

/// The rows [first, last) of a matrix.
template <class Scalar>
class FeatureQueries {
  using Query = FeatureQuery<Scalar>;

 public:
  FeatureQueries(const FeatureView<Scalar>& samples, Index first, Index last) : first_(first) {
    queries_.reserve(static_cast<std::size_t>(last - first));
    if (samples.is_sparse()) {
      for (Index row = first; row < last; ++row) {
        const Entries<Scalar> x = samples.sparse()[row];
        queries_.push_back({nullptr, x.data(), static_cast<int>(x.size()), squared_norm(x)});
      }
      return;
    }
    const Index most = Query::room_for(samples.cols());
    Entry<Scalar>* next = entries_.reserve(most * (last - first));
    for (Index row = first; row < last; ++row) {
      queries_.push_back(Query::of(samples.dense().row_data(row), samples.cols(), next, most));
      next += std::max(0, queries_.back().count);
    }
  }
  FeatureQueries(const FeatureQueries&) = delete;
  FeatureQueries& operator=(const FeatureQueries&) = delete;
  ~FeatureQueries() = default;

  [[nodiscard]] Query operator[](Index row) const { return queries_[row - first_]; }

 private:
  Index first_;
  SmallBuffer<Entry<Scalar>> entries_;
  std::vector<Query> queries_;
};

/// With listed nonzeros a squared distance is `norms` - 2 x.z, where `norms` = |x|^2 + |z|^2.
/// Wherever that has lost more than four bits, it must be subtracted directly instead.
template <class Scalar>
[[nodiscard]] bool is_cancelled(Scalar distance, Scalar norms) {
  return !(distance >= norms / 16);
}

/// Turns x.z into that distance. `shortfall` becomes positive in a lane that `is_cancelled`.
template <class Scalar>
void dot_to_distance(Pack<Scalar>& sum, const Pack<Scalar>& norms, Pack<Scalar>& shortfall) {
  sum = norms - sum * Scalar{2};
  shortfall = shortfall.max(norms * Scalar(1.0 / 16) - sum);
}

/// Fills a block one value at a time, with `value(query, column)`.
template <class Scalar, class Query>
void fill_block(std::span<const Query> queries, Index first, Index last, Index size, Scalar* out,
                Index stride, const auto& value) {
  for (const Query& query : queries) {
    for (Index col = first; col < last; ++col) {
      out[col - first] = col < size ? static_cast<Scalar>(value(query, col)) : Scalar{0};
    }
    out += stride;
  }
}

}  // namespace kmlp::detail
