#pragma once
#include <kmlp/detail/gram/kernel_gram.hpp>
#include <kmlp/detail/gram/parameter_gradient.hpp>
#include <kmlp/extend/detail/training_set.hpp>
#include <kmlp/extend/learned_kernel.hpp>
#include <memory>

namespace kmlp::detail {

/// An `AdjustableKernel` behind the public interface. `T` is always `double`.
template <class T>
class KernelLearner final : public extend::LearnedKernel {
 public:
  /// It borrows all three, and points `data` to the matrix of the present parameters.
  KernelLearner(AdjustableKernel& kernel, const AnySamples<T>& samples, PublicTask<T>& data,
                FunctionRef<bool(const std::string&)> leaves_open);
  ~KernelLearner() override;

  [[nodiscard]] std::vector<std::string> paths() const override;
  [[nodiscard]] ColumnVector<double> theta() const override;
  void set_theta(const ColumnVector<double>& theta) override;
  [[nodiscard]] ColumnVector<double> gradient(Rows rows, Rows columns,
                                              const RowMatrix<double>& w) override;
  [[nodiscard]] ColumnVector<double> diagonal_gradient(Rows rows,
                                                       const ColumnVector<double>& w) override;

 private:
  struct Learned {
    const ParameterRef* parameter;
    Index position;  ///< Among all real parameters.
    double start;    ///< Its first theta.
  };

  /// Central differences of `sum(matrix)`, for a kernel or for samples that give no derivatives.
  [[nodiscard]] ColumnVector<double> by_differences(FunctionRef<double(const KernelGram<T>&)> sum);

  AdjustableKernel& kernel_;
  const AnySamples<T>& samples_;
  PublicTask<T>& data_;
  std::vector<Learned> learned_;
  Index reals_ = 0;
  std::unique_ptr<KernelGram<T>> gram_;
};

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/extend/detail/kernel_learner.ipp>
#endif
