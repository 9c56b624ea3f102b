#pragma once
#include <kmlp/detail/gram/solution.hpp>
#include <kmlp/extend/trainer.hpp>

namespace kmlp::detail {

/// Checks what a user's trainer has returned for a matrix of `size` rows.
[[nodiscard]] DualSolution to_solution(extend::Expansion expansion, Index size);

/// A `DualTask` behind the public interface.
template <class Scalar>
class PublicTask final : public extend::TrainingSet, private extend::KernelMatrix {
 public:
  explicit PublicTask(const DualTask<Scalar>& task);
  ~PublicTask() override;

  [[nodiscard]] const extend::KernelMatrix& kernel_matrix() const override { return *this; }
  [[nodiscard]] const MatrixView<double>& targets() const override { return task_.targets; }
  [[nodiscard]] const SampleWeights& weights() const override { return task_.weights; }
  [[nodiscard]] const std::vector<Index>& rows() const override { return rows_; }
  void report_progress(double fraction) const override;
  void for_each(Index count, const std::function<void(Index)>& task) const override;

 private:
  [[nodiscard]] Index size() const override { return task_.gram.size(); }
  [[nodiscard]] double diagonal(Index row) const override;
  [[nodiscard]] RowMatrix<double> block(Rows rows, Rows columns) const override;
  [[nodiscard]] RowMatrix<double> evaluate(const extend::Expansion& f, Rows rows) const override;

  const DualTask<Scalar>& task_;
  std::vector<Index> rows_;
};

/// Gives an `extend::Trainer` the form of the library's own trainers. Those take a `DualTask`,
/// whose matrix comes in tiles of the model's scalar type, and a `WarmStart`: what one fit of a
/// search leaves for the next.
template <class T, class Scalar>
struct PublicTrainer : T {
  static_assert(extend::Trainer<T>,
                "kmlp: a trainer needs a type Options, with threads and validate(), and a static "
                "train(options, training_set) that returns an extend::TrainingResult");
  using Options = typename T::Options;
  using FittedValues =
      decltype(T::train(std::declval<const Options&>(), std::declval<const extend::TrainingSet&>())
                   .fitted_values);
  struct WarmStart {};

  static DualFit<FittedValues> train(const Options& options, const DualTask<Scalar>& task,
                                     WarmStart& /*unused*/) {
    const PublicTask<Scalar> data(task);
    data.report_progress(0);
    auto result = T::train(options, data);
    return {to_solution(std::move(result.expansion), task.gram.size()), result.report,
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
