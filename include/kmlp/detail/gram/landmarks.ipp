#pragma once
#include <algorithm>
#include <kmlp/detail/gram/landmarks.hpp>
#include <kmlp/detail/util/checks.hpp>
#include <kmlp/detail/util/random.hpp>
#include <utility>

namespace kmlp::detail {

template <class Scalar>
Landmarks<Scalar>::Landmarks(BlockKernelPtr<Scalar> kernel, const AnySamples<Scalar>& samples,
                             std::span<const Index> rows)
    : kernel_(std::move(kernel)), size_(std::ssize(rows)) {
  if (kind() == SampleKind::objects) {
    objects_ = kernel_->copy_objects(samples, rows);
    return;
  }
  const FeatureView<Scalar>& numbers = samples.numbers();
  features_ = numbers.cols();
  if (kind() == SampleKind::kernel_values) {
    matrix_columns_ = std::vector<Index>(rows.begin(), rows.end());
  } else if (numbers.is_sparse()) {
    sparse_.emplace(numbers.sparse().take(rows));
  } else {
    dense_ = {numbers.dense(), rows, kernel_->traits().takes_panels ? panel_width<Scalar> : 1};
  }
}

template <class Scalar>
Landmarks<Scalar>::Landmarks(const Landmarks& other) = default;
template <class Scalar>
Landmarks<Scalar>::~Landmarks() = default;

template <class Scalar>
LandmarksPtr<Scalar> Landmarks<Scalar>::make(BlockKernelPtr<Scalar> kernel,
                                             const AnySamples<Scalar>& samples,
                                             std::span<const Index> rows) {
  return std::make_shared<Landmarks>(std::move(kernel), samples, rows);
}

template <class Scalar>
void Landmarks<Scalar>::check(const AnySamples<Scalar>& queries) const {
  if (kind() != SampleKind::objects) check_queries(queries.numbers(), features_);
}

template <class Scalar>
Index Landmarks<Scalar>::cost_per_value() const {
  constexpr Index of_objects = 2000;
  constexpr Index of_lookup = 32;
  constexpr Index without_vectors = 400;
  constexpr Index of_sparse_rows = 128;
  constexpr Index of_exponential = 16;
  if (kind() == SampleKind::objects) return of_objects;
  if (kind() == SampleKind::kernel_values) return of_lookup;
  if (!kernel_->traits().takes_panels) return without_vectors;
  return is_sparse() ? of_sparse_rows : features_ + of_exponential;
}

template <class Scalar>
Index Landmarks<Scalar>::stretch() const {
  return is_sparse() ? SparseColumns<Scalar>::block : panel_width<Scalar>;
}

template <class Scalar>
bool Landmarks<Scalar>::is_wide() const {
  constexpr std::size_t wide_row_bytes = 1024;
  return kernel_->traits().takes_panels && !is_sparse() &&
         features_ * sizeof(Scalar) >= wide_row_bytes;
}

template <class Scalar>
RowMatrix<Scalar> Landmarks<Scalar>::dense_samples() const {
  return sparse_ ? sparse_->rows().dense("call sparse_support_vectors") : dense_.samples();
}

template <class Scalar>
SparseRows<Scalar> Landmarks<Scalar>::sparse_samples() const {
  return sparse_ ? sparse_->rows() : SparseRows<Scalar>::of(dense_.samples());
}

template <class Scalar>
void Landmarks<Scalar>::copy_sample(Index col, Scalar* out) const {
  if (!sparse_) return dense_.copy_sample(col, out);
  std::fill_n(out, features_, Scalar{0});
  for (const auto [k, value] : sparse_row(col)) out[k] = value;
}

template <class Scalar>
void Landmarks<Scalar>::save(const StateWriter& out) const {
  if (kind() == SampleKind::kernel_values) {
    out("training_rows", features_);
  } else if (is_sparse()) {
    out("sparse_samples", sparse_->rows());
  } else {
    out("samples", dense_.samples());
  }
}

template <class Scalar>
LandmarksPtr<Scalar> Landmarks<Scalar>::load(const StateReader& in, BlockKernelPtr<Scalar> kernel,
                                             std::span<const Index> rows) {
  if (kernel->traits().samples == SampleKind::kernel_values) {
    const auto size = in.get<int>("training_rows");
    const auto is_known = [size](Index row) { return row < size; };
    in.require(size > 0 && std::all_of(rows.begin(), rows.end(), is_known),
               "names a row that it was not trained on");
    return make(std::move(kernel), FeatureView<Scalar>::owning(RowMatrix<Scalar>(0, size)), rows);
  }
  const FeatureView<Scalar> samples =
      in.has("sparse_samples")
          ? FeatureView<Scalar>(in.get<SparseRows<Scalar>>("sparse_samples"), false)
          : FeatureView<Scalar>::owning(in.get<RowMatrix<Scalar>>("samples"));
  in.require(samples.rows() == std::ssize(rows) && samples.cols() > 0,
             "has samples of the wrong shape");
  return make(std::move(kernel), samples, first_indices(samples.rows()));
}

template <class Scalar>
template <Form form>
void Landmarks<Scalar>::sums(const Tile<Scalar>& tile) const {
  if (sparse_) return sparse_->sums(form, tile);
  dense_.template sums<form>(tile);
}

}  // namespace kmlp::detail
