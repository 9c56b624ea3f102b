#pragma once
#include <kmlp/detail/gram/block_kernel.hpp>
#include <kmlp/detail/gram/solution.hpp>
#include <kmlp/detail/model/regularization_path.hpp>
#include <memory>

namespace kmlp::detail {

template <class Scalar>
class SharedGram;

/// One fold of a search, for all the fits that use one kernel. The fold's test rows have the weight
/// 0, so that one kernel matrix of all rows serves both training and validation.
template <class Scalar>
class FoldTask {
 public:
  /// It borrows all but the kernel. `weights` are those of the fold's training rows, and 0
  /// elsewhere. Unless the kernel `varies` with those rows, all folds share its matrix.
  FoldTask(const BlockKernelPtr<Scalar>& kernel, bool varies, const AnySamples<Scalar>& samples,
           const MatrixView<double>& targets, const SampleWeights& weights,
           const RegularizationPath& path, Index fits, int threads);
  FoldTask(const FoldTask&) = delete;
  FoldTask& operator=(const FoldTask&) = delete;
  ~FoldTask();

  [[nodiscard]] const DualTask<Scalar>& task() const { return task_; }

  /// The predictions for the test rows. `decide(outputs, prediction)` makes that of one row.
  [[nodiscard]] RowMatrix<double> predict(
      const DualSolution& solution, FunctionRef<void(std::span<double>, double*)> decide) const;

  /// Adds the class scores of the test rows to `outputs`.
  void score_classes(const DualSolution& solution, const ClassScorer& scorer,
                     ModelOutputs& outputs) const;

 private:
  std::shared_ptr<const SharedGram<Scalar>> gram_;
  Rows test_rows_;
  FitControl quiet_;
  Monitor monitor_;
  ThreadTeam team_;
  DualTask<Scalar> task_;
};

/// The mean of |k(x, x)| over the samples, or 1 if that is 0.
template <class Scalar>
[[nodiscard]] double mean_diagonal(const BlockKernel<Scalar>& kernel,
                                   const AnySamples<Scalar>& samples);

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/detail/gram/fold_task.ipp>
#endif
