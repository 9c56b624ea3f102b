#pragma once
#include <kmlp/core/types.hpp>
#include <span>
#include <string>
#include <vector>

namespace kmlp::extend {

/// The parameters of a kernel that a fit may learn: the positive ones of type `double` that were
/// left to the data. A trainer gets it by having `train(options, data, kernel)`. Its model must
/// compute in `double`, and keeps the kernel as the trainer leaves it.
///
/// It works on their logarithms theta. Call it from the thread that runs `train`.
class LearnedKernel {
 public:
  LearnedKernel() = default;
  LearnedKernel(const LearnedKernel&) = delete;
  LearnedKernel& operator=(const LearnedKernel&) = delete;
  virtual ~LearnedKernel() = default;

  /// Their paths within the kernel, such as "gamma". There are none if the kernel was given.
  [[nodiscard]] virtual std::vector<std::string> paths() const = 0;
  /// The logarithms of the parameters that are learned.
  [[nodiscard]] virtual ColumnVector<double> theta() const = 0;

  /// Changes the kernel, and with it the training set's `kernel_matrix()`. Throws `NumericalError`
  /// if a parameter would move by more than a factor of 1e20 from its start.
  virtual void set_theta(const ColumnVector<double>& theta) = 0;

  /// The gradient by theta of sum_ij W_ij K(rows[i], columns[j]).
  [[nodiscard]] virtual ColumnVector<double> gradient(std::span<const Index> rows,
                                                      std::span<const Index> columns,
                                                      const RowMatrix<double>& w) = 0;

  /// The same for sum_i w_i K(rows[i], rows[i]).
  [[nodiscard]] virtual ColumnVector<double> diagonal_gradient(std::span<const Index> rows,
                                                               const ColumnVector<double>& w) = 0;
};

}  // namespace kmlp::extend
