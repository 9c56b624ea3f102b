#pragma once
#include <kmlp/core/views.hpp>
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
  const Scalar* dense;
  const Entry<Scalar>* entries;
  int count;  ///< Of `entries`; negative if they are not listed.
  Scalar squared_norm;

  [[nodiscard]] bool is_sparse() const { return count >= 0; }

  /// The most entries for which the sparse product is the faster one.
  [[nodiscard]] static Index room_for(Index features) { return features < 24 ? -1 : features / 3; }

  /// `room` holds `room_for(features)` entries.
  [[nodiscard]] static FeatureQuery of(const Scalar* x, Index features, Entry<Scalar>* room) {
    FeatureQuery query{x, room, -1, 0};
    if (room_for(features) < 0 ||
        features - std::count(x, x + features, Scalar{0}) > room_for(features)) {
      return query;
    }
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
  FeatureQueries(const MatrixView<Scalar>& samples, Index first, Index last) : first_(first) {
    const Index room = std::max<Index>(0, Query::room_for(samples.cols()));
    Entry<Scalar>* next = entries_.reserve(room * (last - first));
    queries_.reserve(static_cast<std::size_t>(last - first));
    for (Index row = first; row < last; ++row) {
      queries_.push_back(Query::of(samples.row_data(row), samples.cols(), next));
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
