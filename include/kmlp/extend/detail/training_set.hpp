#pragma once
#include <kmlp/detail/gram/ridge_fit.hpp>
#include <kmlp/detail/gram/solution.hpp>
#include <kmlp/extend/trainer.hpp>

namespace kmlp::detail {

/// Checks what a user's trainer has returned for a matrix of `size` rows.
[[nodiscard]] DualSolution to_solution(extend::Expansion expansion, Index size);

/// A `GramSource` behind the public interface.
template <class Scalar>
class PublicMatrix;

/// A `DualTask` behind the public interface.
template <class Scalar>
class PublicTask final : public extend::TrainingSet {
 public:
  PublicTask(const DualTask<Scalar>& task, RidgeWarmStart<Scalar>& warm_start);
  ~PublicTask() override;

  [[nodiscard]] const extend::KernelMatrix& kernel_matrix() const override;
  [[nodiscard]] const extend::KernelMatrix& kernel_matrix_for_reuse() const override;
  [[nodiscard]] const MatrixView<double>& targets() const override { return task_.targets; }
  [[nodiscard]] const SampleWeights& weights() const override { return task_.weights; }
  [[nodiscard]] const std::vector<Index>& rows() const override { return rows_; }
  void report_progress(double fraction) const override;
  [[nodiscard]] extend::RidgeSolution solve_ridge(const RowMatrix<double>& targets,
                                                  std::optional<double> lambda,
                                                  bool intercept) const override;
  [[nodiscard]] extend::RidgeSolution solve_ridge(const RowMatrix<double>& targets,
                                                  std::optional<double> lambda, bool intercept,
                                                  const RowMatrix<double>& gram) const override;

  /// Borrows `gram` in the place of the task's.
  void use(const GramSource<Scalar>& gram);

 private:
  const DualTask<Scalar>& task_;
  RidgeWarmStart<Scalar>& warm_start_;
  std::vector<Index> rows_;
  std::unique_ptr<PublicMatrix<Scalar>> matrix_;
  mutable std::unique_ptr<GramSource<Scalar>> stored_;
  mutable std::unique_ptr<PublicMatrix<Scalar>> stored_matrix_;
};

template <class T>
concept LearnsKernel = requires(const typename T::Options& options, const extend::TrainingSet& data,
                                extend::LearnedKernel& kernel) { T::train(options, data, kernel); };

template <class T>
[[nodiscard]] auto call_trainer(const typename T::Options& options, const extend::TrainingSet& data,
                                [[maybe_unused]] extend::LearnedKernel* kernel) {
  if constexpr (LearnsKernel<T>) {
    return T::train(options, data, *kernel);
  } else {
    return T::train(options, data);
  }
}

/// Gives an `extend::Trainer` the form of the library's own trainers. Those take a `DualTask`,
/// whose matrix comes in tiles of the model's scalar type, and a `WarmStart`: what one fit of a
/// search leaves for the next.
template <class T, class Scalar>
struct PublicTrainer : T {
  static_assert(extend::Trainer<T>,
                "kmlp: a trainer needs a type Options, with threads and validate(), and a static "
                "train(options, training_set) that returns an extend::TrainingResult");
  using Options = typename T::Options;
  using FittedValues = decltype(call_trainer<T>(std::declval<const Options&>(),
                                                std::declval<const extend::TrainingSet&>(), nullptr)
                                    .fitted_values);
  using WarmStart = RidgeWarmStart<Scalar>;
  static constexpr bool learns_kernel = LearnsKernel<T>;

  static DualFit<FittedValues> train(const Options& options, const DualTask<Scalar>& task,
                                     WarmStart& warm_start) {
    return train_on(options, PublicTask<Scalar>(task, warm_start), nullptr);
  }

  static DualFit<FittedValues> train_on(const Options& options, const PublicTask<Scalar>& data,
                                        extend::LearnedKernel* kernel) {
    data.report_progress(0);
    auto result = call_trainer<T>(options, data, kernel);
    if constexpr (requires { requires T::keeps_samples_only; })
      result.expansion.coefficients = filled_matrix(std::ssize(result.expansion.rows), 1, 0);
    return {to_solution(std::move(result.expansion), data.kernel_matrix().size()), result.report,
            std::move(result.fitted_values)};
  }

  static bool accepts([[maybe_unused]] const FittedValues& fitted_values,
                      const DualSolution& solution) {
    if (!solution.is_one_group()) return false;
    if constexpr (requires(const extend::Expansion& f) { T::accepts(fitted_values, f); })
      return T::accepts(fitted_values, extend::Expansion{solution.rows, solution.coefficients,
                                                         solution.intercepts});
    return true;
  }
};

template <class T, class Scalar>
using DualTrainer =
    std::conditional_t<requires { typename T::WarmStart; }, T, PublicTrainer<T, Scalar>>;

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/extend/detail/training_set.ipp>
#endif
