#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/core/feature_view.hpp>
#include <kmlp/core/random.hpp>
#include <kmlp/core/state.hpp>
#include <kmlp/gram/dense_columns.hpp>
#include <kmlp/gram/inverted_index.hpp>
#include <optional>
#include <span>

namespace kmlp::detail {

/// The part of `FeatureLandmarks` that knows no kernel: rows of numbers, dense or sparse as they
/// were given. Queries must have the same form.
template <class Scalar>
class FeatureSet {
 public:
  using Samples = FeatureView<Scalar>;
  using OneSample = VectorView<Scalar>;
  using Queries = FeatureQueries<Scalar>;
  using Query = FeatureQuery<Scalar>;

  /// For `lanes`, see `DenseColumns`.
  FeatureSet(const Samples& samples, std::span<const Index> rows, Index lanes)
      : size_(std::ssize(rows)), features_(samples.cols()) {
    if (samples.is_sparse()) {
      sparse_.emplace(samples.sparse().take(rows));
    } else {
      dense_ = {samples.dense(), rows, lanes};
    }
  }

  static void check_training(const Samples& samples) { check_training_samples(samples); }
  void check(const Samples& queries) const { check_queries(queries, features_); }

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index features() const { return features_; }
  [[nodiscard]] bool is_sparse() const { return sparse_.has_value(); }

  /// How many columns `values` should be asked for at a time.
  [[nodiscard]] Index stretch() const {
    return sparse_ ? SparseColumns<Scalar>::block : panel_width<Scalar>;
  }

  void with_query(const OneSample& x, const auto& action) const {
    check_vector("x", x, features_);
    const Index most = sparse_ ? features_ - std::count(x.data(), x.data() + features_, Scalar{0})
                               : Query::room_for(features_);
    SmallBuffer<Entry<Scalar>, 1024> room;
    action(Query::of(x.data(), features_, room.reserve(most), most));
  }

  /// Of dense samples: the panel that starts with landmark `col`.
  [[nodiscard]] const Scalar* panel_at(Index col) const { return dense_.panel_at(col); }

  [[nodiscard]] RowMatrix<Scalar> samples() const {
    return sparse_ ? sparse_->rows().dense("call sparse_support_vectors") : dense_.samples();
  }
  [[nodiscard]] SparseRows<Scalar> sparse_samples() const {
    return sparse_ ? sparse_->rows() : SparseRows<Scalar>::of(samples());
  }

  /// For a LIBSVM model, whose samples end in a feature that is always 0. Missing features are 0,
  /// and surplus ones become that one, by their length: no dot product or distance changes.
  void to_own_width(const Scalar* x, Index size, Scalar* out) const {
    const Index shared = std::min(size, features_ - 1);
    std::fill(std::copy_n(x, shared, out), out + features_, Scalar{0});
    out[features_ - 1] = Eigen::Map<const ColumnVector<Scalar>>(x + shared, size - shared).norm();
  }

  [[nodiscard]] bool has_form_of(const Samples& queries) const {
    return queries.is_sparse() == is_sparse() && queries.cols() == features_;
  }

  /// The rows [first, last) in the landmarks' form, and in their width as `to_own_width` gives it.
  [[nodiscard]] Samples in_own_form(const Samples& queries, Index first, Index last) const {
    SparseRows<Scalar> rows{features_};
    const Index kept = queries.cols() == features_ ? features_ : features_ - 1;
    for (Index row = first; row < last; ++row, rows.end_row()) {
      Scalar surplus = 0;
      const auto add = [&](Index column, Scalar value) {
        column < kept ? rows.add(column, value) : void(surplus += value * value);
      };
      if (queries.is_sparse()) {
        for (const auto [column, value] : queries.sparse()[row]) add(column, value);
      } else {
        for (Index k = 0; k < queries.cols(); ++k) add(k, queries.dense()(row, k));
      }
      rows.add(features_ - 1, std::sqrt(surplus));
    }
    return sparse_ ? Samples(std::move(rows), false) : Samples::owning(rows.dense());
  }

  void save(const StateWriter& out) const {
    sparse_ ? out("sparse_samples", sparse_->rows()) : out("samples", samples());
  }

 protected:
  [[nodiscard]] static Samples load_samples(const StateReader& in, Index count) {
    Samples samples = in.has("sparse_samples")
                          ? Samples(in.get<SparseRows<Scalar>>("sparse_samples"), false)
                          : Samples::owning(in.get<RowMatrix<Scalar>>("samples"));
    in.require(samples.rows() == count && samples.cols() > 0, "has samples of the wrong shape");
    return samples;
  }

  /// What a dot product costs, counted in dense features. Measured.
  [[nodiscard]] static Index depth_of(const Samples& samples) {
    if (!samples.is_sparse()) return samples.cols();
    return pack_size<Scalar> * std::ssize(samples.sparse().entries) / (6 * samples.rows() + 1);
  }

  [[nodiscard]] const SparseRows<Scalar>& sparse_rows() const { return sparse_->rows(); }

  template <Form form>
  void sums(std::span<const Query> queries, Index first, Index last, Scalar* out,
            Index stride) const {
    if (sparse_) return sparse_->sums(form, queries, first, last, out, stride);
    dense_.template sums<form>(queries, first, last, out, stride);
  }

 private:
  Index size_;
  Index features_;
  DenseColumns<Scalar> dense_;
  std::optional<SparseColumns<Scalar>> sparse_;
};

}  // namespace kmlp::detail
