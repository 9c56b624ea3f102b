#pragma once
#include <kmlp/gram/feature_set.hpp>
#include <kmlp/kernels/lanes.hpp>
#include <span>

namespace kmlp::detail {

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

/// One sparse row after another as a dense vector, for a kernel that has no fast form.
template <class Scalar>
class Unpacker {
 public:
  explicit Unpacker(Index features) : dense_(static_cast<std::size_t>(features)) {}

  [[nodiscard]] const Scalar* operator()(Entries<Scalar> row) {
    for (const auto [column, value] : std::exchange(last_, row)) dense_[column] = 0;
    for (const auto [column, value] : row) dense_[column] = value;
    return dense_.data();
  }

 private:
  std::vector<Scalar> dense_;
  Entries<Scalar> last_;
};

/// Rows of numbers. Dense ones lie in panels if the kernel has a vectorised path.
template <class Kernel, class Scalar>
class FeatureLandmarks : public FeatureSet<Scalar> {
  using Base = FeatureSet<Scalar>;

 public:
  using typename Base::Query;
  using typename Base::Samples;

  FeatureLandmarks(const Kernel& /*kernel*/, const Samples& samples, std::span<const Index> rows)
      : Base(samples, rows, in_panels ? panel_width<Scalar> : 1) {}

  [[nodiscard]] static FeatureLandmarks load(const StateReader& in, const Kernel& kernel,
                                             std::span<const Index> rows) {
    return {kernel, Base::load_samples(in, std::ssize(rows)), first_indices(std::ssize(rows))};
  }

  /// Whether computing a value again is faster than fetching it from memory.
  [[nodiscard]] static bool is_cheap(const Kernel& kernel, const Samples& samples) {
    return has_fast_form(kernel) && Base::depth_of(samples) <= 16 * pack_size<Scalar>;
  }
  /// The same for a matrix that many fits read. Measured, like `is_cheap`.
  [[nodiscard]] static bool is_worth_storing(const Kernel& kernel, const Samples& samples) {
    return !has_fast_form(kernel) || Base::depth_of(samples) > 8 * pack_size<Scalar>;
  }

  [[nodiscard]] static Scalar diagonal(const Kernel& any, const Samples& samples, Index row) {
    if (!samples.is_sparse()) {
      const Scalar* x = samples.dense().row_data(row);
      return one_value(any, x, x, samples.cols());
    }
    // A function of the dot product or the distance sees no more of x than its length.
    if (has_fast_form(any)) {
      const Scalar length = std::sqrt(squared_norm(samples.sparse()[row]));
      return one_value(any, &length, &length, 1);
    }
    Unpacker<Scalar> unpack(samples.cols());
    const Scalar* x = unpack(samples.sparse()[row]);
    return one_value(any, x, x, samples.cols());
  }

  /// Whether a value costs so much reading that many queries should share it.
  [[nodiscard]] bool is_wide() const {
    return in_panels && !this->is_sparse() && this->features() * sizeof(Scalar) >= 1024;
  }

  [[nodiscard]] Index cost_per_value() const {
    return !in_panels ? 400 : this->is_sparse() ? 128 : this->features() + 16;
  }

  void values(const Kernel& any, std::span<const Query> queries, Index first, Index last,
              Scalar* out, Index stride) const {
    with_concrete(any, [&]<class K>(const K& kernel) {
      constexpr Form form = value_form<K, Scalar>;
      if constexpr (form != Form::general) {
        this->template sums<form>(queries, first, last, out, stride);
        sums_to_values(kernel, out, std::ssize(queries), last - first, stride);
      } else if (this->is_sparse()) {
        Unpacker<Scalar> w(this->features());
        Unpacker<Scalar> x(this->features());
        fill_block(queries, first, last, this->size(), out, stride, [&](Query query, Index col) {
          return one_value(any, w(this->sparse_rows()[col]), x(query.nonzeros()), this->features());
        });
      } else if constexpr (Lanes::serve<K>()) {
        for (Index col = first; col < last; col += panel_width<Scalar>) {
          for (Index row = 0; row < std::ssize(queries); ++row) {
            panel_values(kernel, queries[row].dense, this->panel_at(col), this->features(),
                         out + row * stride + col - first);
          }
        }
      } else {
        fill_block(queries, first, last, this->size(), out, stride, [&](Query query, Index col) {
          return one_value(any, this->panel_at(col), query.dense, this->features());
        });
      }
    });
  }

 private:
  static constexpr bool in_panels =
      value_form<Kernel, Scalar> != Form::general || Lanes::serve<Kernel>();

  [[nodiscard]] static bool has_fast_form(const Kernel& kernel) {
    return with_concrete(kernel,
                         []<class K>(const K&) { return value_form<K, Scalar> != Form::general; });
  }

  [[nodiscard]] static Scalar one_value(const Kernel& kernel, const Scalar* w, const Scalar* x,
                                        Index features) {
    using Borrowed = Eigen::Map<const ColumnVector<Scalar>>;
    using Vector =
        std::conditional_t<KernelPolicy<Kernel, Borrowed>, Borrowed, ColumnVector<Scalar>>;
    const Vector first = Borrowed(w, features);
    const Vector second = Borrowed(x, features);
    return static_cast<Scalar>(kernel.value(first, second));
  }
};

}  // namespace kmlp::detail
