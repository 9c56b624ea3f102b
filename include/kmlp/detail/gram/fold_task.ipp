#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/gram/fold_task.hpp>
#include <kmlp/detail/gram/kernel_gram.hpp>
#include <kmlp/detail/gram/stored.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <mutex>
#include <optional>
#include <vector>

namespace kmlp::detail {

/// The kernel matrix of all rows. Its values are stored if they fit in memory and are slower to
/// compute than to fetch.
template <class Scalar>
class SharedGram {
 public:
  SharedGram(const BlockKernelPtr<Scalar>& kernel, const AnySamples<Scalar>& samples,
             const MatrixView<double>& targets, double cache_mb)
      : computed_(kernel, samples) {
    if (!computed_.is_worth_storing() ||
        StoredGram<Scalar>::megabytes_for(samples.rows()) > cache_mb)
      return;
    // In the order of the targets, a pair of classes reads two stretches of each row.
    std::vector<Index> order = first_indices(samples.rows());
    if (targets.rows() == samples.rows() && targets.cols() > 0) {
      std::sort(order.begin(), order.end(), [&](Index a, Index b) {
        return std::pair(targets(a, 0), a) < std::pair(targets(b, 0), b);
      });
    }
    stored_.emplace(computed_, order, cache_mb);
  }

  /// The one that another fold has left in the shared cache, or a new one.
  [[nodiscard]] static std::shared_ptr<const SharedGram> of(const RegularizationPath& path,
                                                            const BlockKernelPtr<Scalar>& kernel,
                                                            bool varies,
                                                            const AnySamples<Scalar>& samples,
                                                            const MatrixView<double>& targets) {
    const auto make = [&] {
      return std::make_shared<SharedGram>(kernel, samples, targets, path.cache_mb);
    };
    if (path.shared_cache == nullptr || varies) return make();
    const std::scoped_lock lock(path.shared_cache->mutex);
    if (!path.shared_cache->item) path.shared_cache->item = make();
    return std::static_pointer_cast<SharedGram>(path.shared_cache->item);
  }

  [[nodiscard]] const GramSource<Scalar>& source() const {
    if (stored_) return *stored_;
    return computed_;
  }

  [[nodiscard]] const FeatureView<Scalar>* features() const { return computed_.features(); }

 private:
  KernelGram<Scalar> computed_;
  std::optional<StoredGram<Scalar>> stored_;
};

template <class Scalar>
FoldTask<Scalar>::FoldTask(const BlockKernelPtr<Scalar>& kernel, bool varies,
                           const AnySamples<Scalar>& samples, const MatrixView<double>& targets,
                           const SampleWeights& weights, const RegularizationPath& path, Index fits,
                           int threads)
    : gram_(SharedGram<Scalar>::of(path, kernel, varies, samples, targets)),
      test_rows_(path.fold.test),
      quiet_(path.monitor.inner_control({})),
      monitor_(quiet_),
      team_(threads),
      task_{gram_->source(),   targets,          weights, team_, monitor_, nullptr, fits,
            gram_->features(), /*is_trial*/ true} {}

template <class Scalar>
FoldTask<Scalar>::~FoldTask() = default;

template <class Scalar>
RowMatrix<double> FoldTask<Scalar>::predict(
    const DualSolution& solution, FunctionRef<void(std::span<double>, double*)> decide) const {
  // The rows are taken in pieces, since many classes have very many outputs.
  constexpr Index most_values = 1'000'000;
  const Index rows = std::ssize(test_rows_);
  const Index piece = whole_panels<Scalar>(1 + most_values / std::ssize(solution.intercepts));
  // `decide` may give fewer or more values than there are targets. Those that it leaves stay NaN.
  std::vector<double> decided(
      std::max<std::size_t>(solution.intercepts.size(), task_.targets.cols()), std::nan(""));
  RowMatrix<double> predicted;
  for (Index first = 0; first < rows; first += piece) {
    const Rows part = test_rows_.subspan(first, std::min(piece, rows - first));
    RowMatrix<double> outputs = values_at(solution, *gram_->source().columns(part));
    for (Index row = 0; row < outputs.rows(); ++row) {
      decide({&outputs(row, 0), static_cast<std::size_t>(outputs.cols())}, decided.data());
      if (first + row == 0) {
        Index width = std::ssize(decided);
        while (width > 1 && is_nan(decided[width - 1])) --width;
        predicted = RowMatrix<double>(rows, width);
      }
      std::copy_n(decided.data(), predicted.cols(), &predicted(first + row, 0));
    }
  }
  return predicted;
}

template <class Scalar>
void FoldTask<Scalar>::score_classes(const DualSolution& solution, const ClassScorer& scorer,
                                     ModelOutputs& outputs) const {
  outputs.classes = scorer.classes();
  outputs.class_scores = scorer.score_all(std::ssize(test_rows_), [&](Rows part) {
    return values_at(solution, *gram_->source().columns(test_rows_.subspan(part[0], part.size())));
  });
}

template <class Scalar>
double mean_diagonal(const BlockKernel<Scalar>& kernel, const AnySamples<Scalar>& samples) {
  std::vector<Scalar> diagonal(static_cast<std::size_t>(samples.rows()));
  kernel.diagonal(samples, 0, samples.rows(), diagonal.data());
  double sum = 0;
  for (const Scalar value : diagonal) sum += std::abs(value);
  return sum > 0 ? sum / static_cast<double>(samples.rows()) : 1;
}

}  // namespace kmlp::detail
