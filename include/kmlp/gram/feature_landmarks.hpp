#pragma once
#include <algorithm>
#include <kmlp/core/checks.hpp>
#include <kmlp/core/random.hpp>
#include <kmlp/core/state.hpp>
#include <kmlp/gram/queries.hpp>
#include <kmlp/kernels/lanes.hpp>
#include <span>

namespace kmlp::detail {

/// One panel's sums for a sparse query. A squared distance is |x|^2 + |z|^2 - 2 x.z here, with
/// `norms` the |z|^2; wherever that loses more than four bits it is subtracted directly instead.
template <Form form, class Scalar>
KMLP_TUNED void sparse_panel_sums(const FeatureQuery<Scalar>& query, const Scalar* panel,
                                  const Scalar* norms, Index features, Scalar* out) {
  constexpr Scalar least_share = 0x1p-4;
  auto sums = sparse_panel_dots<Scalar>({query.entries, query.entries + query.count}, panel);
  Pack<Scalar> shortfall = broadcast<Scalar>(0);
  for_each_pack<Scalar, packs_per_panel>([&](int i, Index at) {
    if constexpr (form == Form::distance) {
      const Pack<Scalar> both = load(norms + at) + query.squared_norm;
      sums[i] = both - sums[i] * Scalar{2};
      shortfall = shortfall.max(both * least_share - sums[i]);
    }
    store(out + at, sums[i]);
  });
  if (form != Form::distance || largest_lane(shortfall) == 0) return;
  std::array<Scalar, panel_width<Scalar>> direct;  // NOLINT(*-member-init)
  panel_sums<form, Write::assign, 1, Scalar>({&query.dense, 1}, panel, features, direct.data(), 0);
  for (Index v = 0; v < panel_width<Scalar>; ++v) {
    if (!(out[v] >= (norms[v] + query.squared_norm) * least_share)) out[v] = direct[v];
  }
}

/// Turns dot products or squared distances into kernel values.
template <class Kernel, class Scalar>
KMLP_TUNED void sums_to_values(const Kernel& given, Scalar* block, Index rows, Index cols,
                               Index stride) {
  const Kernel kernel = given;  // a copy that the stores cannot alias
  for (Index row = 0; row < rows; ++row, block += stride) {
    for (Index col = 0; col < cols; col += panel_width<Scalar>) {
      for_each_pack<Scalar, packs_per_panel>([&](int, Index at) {
        store(block + col + at, value_from_sums(kernel, load(block + col + at)));
      });
    }
  }
}

/// One panel's values for a kernel that has `on_lanes`.
template <class Kernel, class Scalar>
KMLP_TUNED void panel_values(const Kernel& kernel, const Scalar* x, const Scalar* panel,
                             Index features, Scalar* out) {
  for (Index at = 0; at < panel_width<Scalar>; at += pack_size<Scalar>) {
    store(out + at,
          Lanes::values(kernel, Pairs<Scalar>{{panel + at, panel_width<Scalar>}, {x}, features},
                        nullptr));
  }
}

/// Rows of numbers: in panels for a kernel with a vectorised path, else one after another.
template <class Kernel, class Scalar>
class FeatureLandmarks {
 public:
  using Samples = MatrixView<Scalar>;
  using OneSample = VectorView<Scalar>;
  using Queries = FeatureQueries<Scalar>;
  using Query = FeatureQuery<Scalar>;

  FeatureLandmarks(const Kernel& /*kernel*/, const Samples& samples, std::span<const Index> rows)
      : size_(std::ssize(rows)), features_(samples.cols()) {
    const Index padded_size = round_up(size_, lanes);
    data_.resize(padded_size * features_);
    for (Index col = 0; col < padded_size; ++col) {
      const Scalar* from = samples.row_data(rows[std::min(col, size_ - 1)]);
      Scalar* to = data_.data() + start_of(col);
      for (Index k = 0; k < features_; ++k) to[k * lanes] = from[k];
    }
    if (lanes == 1 || Query::room_for(features_) < 0) return;
    norms_.setZero(padded_size);
    for (Index col = 0; col < padded_size; col += pack_size<Scalar>) {
      Pack<Scalar> norm = broadcast<Scalar>(0);
      for (Index k = 0; k < features_; ++k)
        norm += detail::load(&data_[start_of(col) + k * lanes]).square();
      store(&norms_[col], norm);
    }
  }

  /// Whether computing a value again is faster than fetching it from memory.
  [[nodiscard]] static bool is_cheap(const Kernel& kernel, const Samples& samples) {
    return has_fast_form(kernel) && samples.cols() <= 16 * pack_size<Scalar>;
  }
  /// The same for a matrix that many fits read. Measured, like `is_cheap`.
  [[nodiscard]] static bool is_worth_storing(const Kernel& kernel, const Samples& samples) {
    return !has_fast_form(kernel) || samples.cols() > 8 * pack_size<Scalar>;
  }
  [[nodiscard]] static Scalar diagonal(const Kernel& kernel, const Samples& samples, Index row) {
    return one_value(kernel, samples.row_data(row), samples.row_data(row), samples.cols());
  }
  static void check_training(const Samples& samples) { check_training_samples(samples); }

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index features() const { return features_; }
  [[nodiscard]] Index cost_per_value() const { return lanes > 1 ? features_ + 16 : 400; }
  void check(const Samples& queries) const { check_queries(queries, features_); }
  void with_query(const OneSample& x, const auto& action) const {
    check_vector("x", x, features_);
    SmallBuffer<Entry<Scalar>, 1024> room;
    action(Query::of(x.data(), features_, room.reserve(Query::room_for(features_))));
  }

  /// The panel that starts with landmark `col`.
  [[nodiscard]] const Scalar* panel_at(Index col) const { return data_.data() + col * features_; }

  [[nodiscard]] RowMatrix<Scalar> samples() const {
    RowMatrix<Scalar> rows(size_, features_);
    for (Index col = 0; col < size_; ++col) {
      for (Index k = 0; k < features_; ++k) rows(col, k) = data_[start_of(col) + k * lanes];
    }
    return rows;
  }

  /// For a LIBSVM model, whose samples end in a feature that is always 0. Missing features are 0,
  /// and surplus ones become that one, by their length: no dot product or distance changes.
  void to_own_width(const Scalar* x, Index size, Scalar* out) const {
    const Index shared = std::min(size, features_ - 1);
    std::fill(std::copy_n(x, shared, out), out + features_, Scalar{0});
    out[features_ - 1] = Eigen::Map<const ColumnVector<Scalar>>(x + shared, size - shared).norm();
  }

  void save(const StateWriter& out) const { out("samples", samples()); }
  [[nodiscard]] static FeatureLandmarks load(const StateReader& in, const Kernel& kernel,
                                             std::span<const Index> rows) {
    const auto samples = in.get<RowMatrix<Scalar>>("samples");
    in.require(samples.rows() == std::ssize(rows) && samples.cols() > 0,
               "has samples of the wrong shape");
    return {kernel, samples, first_indices(samples.rows())};
  }

  void values(const Kernel& any, std::span<const Query> queries, Index first, Index last,
              Scalar* out, Index stride) const {
    with_concrete(any, [&]<class K>(const K& kernel) {
      constexpr Form form = value_form<K, Scalar>;
      if constexpr (form == Form::general && Lanes::serve<K>()) {
        for (Index col = first; col < last; col += panel_width<Scalar>) {
          for (Index row = 0; row < std::ssize(queries); ++row)
            panel_values(kernel, queries[row].dense, panel_at(col), features_,
                         out + row * stride + col - first);
        }
      } else if constexpr (form == Form::general) {
        fill_block(queries, first, last, size_, out, stride, [&](Query query, Index col) {
          return one_value(kernel, data_.data() + col * features_, query.dense, features_);
        });
      } else {
        sums<form>(queries, first, last, out, stride);
        sums_to_values(kernel, out, std::ssize(queries), last - first, stride);
      }
    });
  }

 private:
  /// Samples side by side: a power of two.
  static constexpr Index lanes =
      value_form<Kernel, Scalar> != Form::general || Lanes::serve<Kernel>() ? panel_width<Scalar>
                                                                            : 1;

  template <Form form>
  void sums(std::span<const Query> queries, Index first, Index last, Scalar* out,
            Index stride) const {
    const Index count = std::ssize(queries);
    std::array<const Scalar*, tile_rows> dense;  // NOLINT(*-member-init)
    for (Index row = 0; row < count; ++row) dense[row] = queries[row].dense;
    for (Index col = first; col < last; col += panel_width<Scalar>) {
      const Scalar* panel = panel_at(col);
      for (Index row = 0, end = 1; row < count; row = end++) {
        Scalar* to = out + row * stride + col - first;
        if (queries[row].is_sparse()) {
          sparse_panel_sums<form>(queries[row], panel, &norms_[col], features_, to);
          continue;
        }
        while (end < count && !queries[end].is_sparse()) ++end;
        panel_sums<form, Write::assign, 1, Scalar>(std::span(dense).subspan(row, end - row), panel,
                                                   features_, to, stride);
      }
    }
  }

  [[nodiscard]] static bool has_fast_form(const Kernel& kernel) {
    return with_concrete(kernel,
                         []<class K>(const K&) { return value_form<K, Scalar> != Form::general; });
  }

  [[nodiscard]] Index start_of(Index col) const {
    const Index lane = col & (lanes - 1);
    return (col - lane) * features_ + lane;
  }

  template <class K>
  [[nodiscard]] static Scalar one_value(const K& kernel, const Scalar* w, const Scalar* x,
                                        Index features) {
    using Borrowed = Eigen::Map<const ColumnVector<Scalar>>;
    using Vector = std::conditional_t<KernelPolicy<K, Borrowed>, Borrowed, ColumnVector<Scalar>>;
    const Vector first = Borrowed(w, features);
    const Vector second = Borrowed(x, features);
    return static_cast<Scalar>(kernel.value(first, second));
  }

  Index size_;
  Index features_;

  ColumnVector<Scalar> data_;
  ColumnVector<Scalar> norms_;  ///< Squared, for sparse queries.
};

}  // namespace kmlp::detail
