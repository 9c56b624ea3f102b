#pragma once
#include <kmlp/detail/gram/block_kernel.hpp>
#include <kmlp/detail/gram/dense_columns.hpp>
#include <kmlp/detail/gram/inverted_index.hpp>
#include <kmlp/detail/model/state.hpp>
#include <memory>
#include <optional>
#include <vector>

namespace kmlp::detail {

/// A kernel, and a copy of some samples that is laid out to be the columns of its matrix: dense
/// features in panels, sparse ones in an inverted index, objects in a vector, and for a precomputed
/// matrix only the columns' numbers. Queries must be dense or sparse as the landmarks are.
template <class Scalar>
class Landmarks {
 public:
  Landmarks(BlockKernelPtr<Scalar> kernel, const AnySamples<Scalar>& samples,
            std::span<const Index> rows);
  Landmarks(const Landmarks& other);
  Landmarks& operator=(const Landmarks&) = delete;
  ~Landmarks();

  [[nodiscard]] static std::shared_ptr<const Landmarks> make(BlockKernelPtr<Scalar> kernel,
                                                             const AnySamples<Scalar>& samples,
                                                             std::span<const Index> rows);

  [[nodiscard]] const BlockKernelPtr<Scalar>& kernel() const { return kernel_; }
  [[nodiscard]] SampleKind kind() const { return kernel_->traits().samples; }
  [[nodiscard]] Index size() const { return size_; }
  /// The number of columns of a query; 0 for objects.
  [[nodiscard]] Index features() const { return features_; }
  [[nodiscard]] bool is_sparse() const { return sparse_.has_value(); }

  /// Fills the tile with kernel values.
  void values(const Tile<Scalar>& tile) const { kernel_->fill(*this, tile); }

  /// Throws `InvalidData` for queries of the wrong width, or that are not finite.
  void check(const AnySamples<Scalar>& queries) const;

  /// A rough count of the operations for one value, by which work is shared among threads.
  [[nodiscard]] Index cost_per_value() const;
  /// How many columns `values` should be asked for at a time.
  [[nodiscard]] Index stretch() const;
  /// Whether a value costs so much reading that many queries should share it.
  [[nodiscard]] bool is_wide() const;

  /// The samples, if they are features.
  [[nodiscard]] RowMatrix<Scalar> dense_samples() const;
  [[nodiscard]] SparseRows<Scalar> sparse_samples() const;

  /// Writes the features of one.
  void copy_sample(Index col, Scalar* out) const;

  /// Of dense features: drops the first sample, and puts x after the last.
  void slide(const Scalar* x) { dense_.slide(x); }

  /// The samples, if they are objects of this type.
  template <class Sample>
  [[nodiscard]] const std::vector<Sample>& objects() const {
    return *static_cast<const std::vector<Sample>*>(objects_.get());
  }

  /// These two are not for objects, whose type they cannot know. `rows` are the training rows.
  void save(const StateWriter& out) const;
  [[nodiscard]] static std::shared_ptr<const Landmarks> load(const StateReader& in,
                                                             BlockKernelPtr<Scalar> kernel,
                                                             std::span<const Index> rows);

  // The rest is what a `BlockKernel` reads.

  /// Fills the tile with dot products or squared distances.
  template <Form form>
  void sums(const Tile<Scalar>& tile) const;
  /// Of dense features: the panel, or the single sample, that starts with landmark `col`.
  [[nodiscard]] const Scalar* panel_at(Index col) const { return dense_.panel_at(col); }
  [[nodiscard]] Entries<Scalar> sparse_row(Index col) const { return sparse_->rows()[col]; }
  /// Of a precomputed matrix: the column of landmark `col`.
  [[nodiscard]] Index matrix_column(Index col) const { return matrix_columns_[col]; }

 private:
  BlockKernelPtr<Scalar> kernel_;
  Index size_;
  Index features_ = 0;
  DenseColumns<Scalar> dense_;
  std::optional<SparseColumns<Scalar>> sparse_;
  std::shared_ptr<const void> objects_;
  std::vector<Index> matrix_columns_;
};

template <class Scalar>
using LandmarksPtr = std::shared_ptr<const Landmarks<Scalar>>;

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/detail/gram/landmarks.ipp>
#endif
