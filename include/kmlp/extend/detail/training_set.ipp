#pragma once
#include <kmlp/core/dataset.hpp>
#include <kmlp/detail/gram/kernel_adapter.hpp>
#include <kmlp/detail/gram/kernel_gram.hpp>
#include <kmlp/detail/gram/matrix.hpp>
#include <kmlp/detail/gram/stored.hpp>
#include <kmlp/detail/util/memory.hpp>
#include <kmlp/extend/detail/training_set.hpp>
#include <limits>
#include <utility>

namespace kmlp::detail {

KMLP_INLINE DualSolution to_solution(extend::Expansion expansion, Index size) {
  const RowMatrix<double>& c = expansion.coefficients;
  if (expansion.intercepts.empty()) expansion.intercepts.resize(static_cast<std::size_t>(c.cols()));
  if (c.rows() != std::ssize(expansion.rows) || c.cols() != std::ssize(expansion.intercepts) ||
      c.cols() == 0) {
    throw InvalidData("an Expansion of ", expansion.rows.size(), " rows and ",
                      expansion.intercepts.size(), " intercepts cannot have ", c.rows(), " x ",
                      c.cols(), " coefficients");
  }
  for (const Index row : expansion.rows) check_row(row, size);
  if (!all_finite(c) || !all_finite(expansion.intercepts))
    throw NumericalError("training gave a coefficient or an intercept that is not finite");
  DualSolution solution{std::move(expansion.rows), std::move(expansion.coefficients),
                        std::move(expansion.intercepts)};
  solution.make_one_group();
  return solution;
}

template <class Scalar>
class PublicColumns final : public extend::KernelColumns {
 public:
  PublicColumns(const GramSource<Scalar>& gram, Rows chosen, const extend::Workers& workers)
      : size_(gram.size()), columns_(gram.columns(chosen)), workers_(workers) {}

  void add_rows(Rows rows, std::span<const double> weights, std::span<double> sums) const override {
    constexpr std::size_t rows_between_checks = 256;
    check_room(std::ssize(weights), std::ssize(rows));
    check_room(std::ssize(sums), columns_->size());
    for (const Index row : rows) check_row(row, size_);
    if (rows.empty() || sums.empty()) return;
    const Crew crew(workers_);
    const std::vector<Scalar> own(weights.begin(), weights.end());
    std::vector<double> padded(static_cast<std::size_t>(columns_->padded_size()));
    for (std::size_t first = 0; first < rows.size(); first += rows_between_checks) {
      crew();
      const std::size_t count = std::min(rows_between_checks, rows.size() - first);
      columns_->add_rows(rows.subspan(first, count), {&own[first], count}, padded.data(),
                         crew.team());
    }
    if (!all_finite(padded.data(), std::ssize(sums))) throw_kernel_overflow();
    for (std::size_t c = 0; c < sums.size(); ++c) sums[c] += padded[c];
  }

 private:
  Index size_;
  std::unique_ptr<GramColumns<Scalar>> columns_;
  const extend::Workers& workers_;
};

template <class Scalar>
class PublicMatrix final : public extend::KernelMatrix {
 public:
  PublicMatrix(const GramSource<Scalar>& gram, const extend::Workers& workers)
      : gram_(&gram), workers_(workers) {}

  [[nodiscard]] const GramSource<Scalar>& gram() const { return *gram_; }
  void use(const GramSource<Scalar>& gram) { gram_ = &gram; }

  [[nodiscard]] Index size() const override { return gram_->size(); }
  [[nodiscard]] double rounding() const override { return std::numeric_limits<Scalar>::epsilon(); }

  [[nodiscard]] double diagonal(Index row) const override {
    check_row(row, size());
    return gram_->diagonal(row);
  }

  [[nodiscard]] std::unique_ptr<const extend::KernelColumns> columns(Rows chosen) const override {
    check_rows(chosen);
    return std::make_unique<PublicColumns<Scalar>>(*gram_, chosen, workers_);
  }

  [[nodiscard]] RowMatrix<double> block(Rows rows, Rows columns) const override {
    check_rows(rows);
    check_rows(columns);
    require_memory(
        sizeof(double) * static_cast<double>(rows.size()) * static_cast<double>(columns.size()),
        concat("a kernel matrix of ", rows.size(), " x ", columns.size()), "use fewer rows");
    if (rows.empty() || columns.empty())
      return filled_matrix(std::ssize(rows), std::ssize(columns), 0);
    const Crew crew(workers_);
    return kernel_block(*gram_->columns(columns), rows, crew.team(), crew);
  }

  [[nodiscard]] RowMatrix<double> evaluate(const extend::Expansion& f, Rows rows) const override {
    check_rows(rows);
    const DualSolution solution = to_solution(f, size());
    const Index outputs = f.coefficients.cols();
    RowMatrix<double> values(std::ssize(rows), outputs);
    constexpr Index rows_at_once = 256;
    Crew(workers_).team().for_each_range(values.rows(), rows_at_once, [&](Index first, Index last) {
      const RowMatrix<double> part =
          values_at(solution, *gram_->columns(rows.subspan(first, last - first)));
      std::copy_n(part.data(), part.size(), values.data() + first * outputs);
    });
    return values;
  }

 private:
  void check_rows(Rows rows) const {
    for (const Index row : rows) check_row(row, size());
  }

  const GramSource<Scalar>* gram_;
  const extend::Workers& workers_;
};

template <class Scalar>
PublicTask<Scalar>::PublicTask(const DualTask<Scalar>& task, RidgeWarmStart<Scalar>& warm_start)
    : TrainingSet(task.team, task.monitor),
      task_(task),
      warm_start_(warm_start),
      rows_(task.weights.positive_rows(task.gram.size())),
      matrix_(std::make_unique<PublicMatrix<Scalar>>(task.gram, *this)) {}

template <class Scalar>
PublicTask<Scalar>::~PublicTask() = default;

template <class Scalar>
const extend::KernelMatrix& PublicTask<Scalar>::kernel_matrix() const {
  return *matrix_;
}

template <class Scalar>
const extend::KernelMatrix& PublicTask<Scalar>::kernel_matrix_for_reuse() const {
  const GramSource<Scalar>& gram = matrix_->gram();
  const double megabytes = memory_limit() / 4 / 0x1p20;
  if (!gram.is_worth_storing() || StoredGram<Scalar>::megabytes_for(gram.size()) > megabytes)
    return *matrix_;
  if (!stored_matrix_) {
    stored_ = std::make_unique<StoredGram<Scalar>>(gram, first_indices(gram.size()), megabytes);
    stored_matrix_ = std::make_unique<PublicMatrix<Scalar>>(*stored_, *this);
  }
  return *stored_matrix_;
}

template <class Scalar>
void PublicTask<Scalar>::use(const GramSource<Scalar>& gram) {
  stored_matrix_.reset();
  stored_.reset();
  matrix_->use(gram);
}

template <class Scalar>
void PublicTask<Scalar>::report_progress(double fraction) const {
  task_.monitor.throw_if_interrupted("the fit");
  task_.monitor.report(0, 0, fraction);
}

inline extend::RidgeSolution to_public(DualFit<RidgeFittedValues> fit) {
  DualSolution& f = fit.solution;
  return {{std::move(f.rows), std::move(f.coefficients), std::move(f.intercepts)},
          fit.fitted_values.lambda,
          fit.report};
}

template <class Scalar>
extend::RidgeSolution PublicTask<Scalar>::solve_ridge(const RowMatrix<double>& targets,
                                                      std::optional<double> lambda,
                                                      bool intercept) const {
  const MatrixView<double> y(targets);
  check_targets(y, matrix_->size());
  return to_public(fit_ridge<Scalar>({matrix_->gram(), y, task_.weights, task_.team, task_.monitor,
                                      nullptr, task_.fits, task_.features},
                                     lambda, intercept, /*leave_one_out*/ false, warm_start_));
}

template <class Scalar>
extend::RidgeSolution PublicTask<Scalar>::solve_ridge(const RowMatrix<double>& targets,
                                                      std::optional<double> lambda, bool intercept,
                                                      const RowMatrix<double>& gram) const {
  using Real = Wide<Scalar>;
  check_targets(MatrixView<double>(targets), matrix_->size());
  const MatrixView<Real> values(gram);
  check_square(values);
  check_room(gram.rows(), std::ssize(rows_));
  const RowMatrix<double> own_targets = take_rows(MatrixView<double>(targets), rows_);
  const MatrixView<double> y(own_targets);
  const SampleWeights weights = task_.weights.subset(rows_);
  const KernelGram<Real> given(make_block_kernel<Real>(Precomputed{}), values);
  RidgeWarmStart<Real> unused;
  extend::RidgeSolution solution =
      to_public(fit_ridge<Real>({given, y, weights, task_.team, task_.monitor}, lambda, intercept,
                                /*leave_one_out*/ false, unused));
  solution.expansion.rows = rows_;
  return solution;
}

}  // namespace kmlp::detail
