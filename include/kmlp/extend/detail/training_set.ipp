#pragma once
#include <kmlp/core/dataset.hpp>
#include <kmlp/detail/gram/matrix.hpp>
#include <kmlp/detail/util/memory.hpp>
#include <kmlp/extend/detail/training_set.hpp>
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
PublicTask<Scalar>::PublicTask(const DualTask<Scalar>& task)
    : task_(task), rows_(task.weights.positive_rows(task.gram.size())) {}

template <class Scalar>
PublicTask<Scalar>::~PublicTask() = default;

template <class Scalar>
void PublicTask<Scalar>::report_progress(double fraction) const {
  task_.monitor.throw_if_interrupted("the fit");
  task_.monitor.report(0, 0, fraction);
}

template <class Scalar>
void PublicTask<Scalar>::for_each(Index count, const std::function<void(Index)>& task) const {
  task_.team.for_each(count, task);
}

template <class Scalar>
double PublicTask<Scalar>::diagonal(Index row) const {
  check_row(row, size());
  return task_.gram.diagonal(row);
}

template <class Scalar>
RowMatrix<double> PublicTask<Scalar>::block(Rows rows, Rows columns) const {
  for (const Index row : rows) check_row(row, size());
  for (const Index column : columns) check_row(column, size());
  require_memory(
      sizeof(double) * static_cast<double>(rows.size()) * static_cast<double>(columns.size()),
      concat("a kernel matrix of ", rows.size(), " x ", columns.size()), "use fewer rows");
  if (rows.empty() || columns.empty())
    return RowMatrix<double>(std::ssize(rows), std::ssize(columns));  // NOLINT(*-braced-init-list)
  return kernel_block(*task_.gram.columns(columns), rows, task_.team);
}

template <class Scalar>
RowMatrix<double> PublicTask<Scalar>::evaluate(const extend::Expansion& f, Rows rows) const {
  for (const Index row : rows) check_row(row, size());
  const DualSolution solution = to_solution(f, size());
  const Index outputs = f.coefficients.cols();
  RowMatrix<double> values(std::ssize(rows), outputs);
  constexpr Index rows_at_once = 256;
  task_.team.for_each_range(values.rows(), rows_at_once, [&](Index first, Index last) {
    const RowMatrix<double> part =
        values_at(solution, *task_.gram.columns(rows.subspan(first, last - first)));
    std::copy_n(part.data(), part.size(), values.data() + first * outputs);
  });
  return values;
}

}  // namespace kmlp::detail
