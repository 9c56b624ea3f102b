#pragma once
#include <algorithm>
#include <bit>
#include <kmlp/regression/detail/rfm/feature_machine.hpp>
#include <kmlp/regression/detail/rfm/metric_learning.hpp>
#include <utility>

namespace kmlp::detail {

template <class Scalar>
auto FeatureMachine<Scalar>::learn(const RecursiveFeatureMachineOptions& options,
                                   const MachineKernel<Scalar>& kernel, double start_scale,
                                   const CountedRows& data, const Monitor& monitor) -> Fit {
  return MetricLearning<Scalar>(options, kernel, data, monitor).run(start_scale);
}

template <class Scalar>
void FeatureMachine<Scalar>::fit_all_rows(Fit& fit, const RecursiveFeatureMachineOptions& options,
                                          const CountedRows& data, const Monitor& monitor) try {
  FeatureMachine& machine = fit.machine;
  MappedRidge<Scalar> ridge{machine.kernel, data, monitor, ThreadTeam(options.threads)};
  ridge.check();
  HeldOut left_out{first_indices(data.size()), RowMatrix<double>(data.size(), data.targets.cols())};
  // Rows that lie on a cut are shared out in their order, which must therefore be random.
  if (data.size() > options.local_rows) Random{options.seed}.shuffle(left_out.rows);
  const RowMatrix<Scalar> z = ridge.mapped(machine.metric, left_out.rows);

  // One exact fit for each cell.
  CellTree<Scalar> cuts;
  const std::vector<Cell> parts = cuts.divide(z, options.local_rows, ridge.check);
  std::vector<Predictor<Scalar>> predictors;
  for (const Cell& cell : parts) {
    const double done = static_cast<double>(predictors.size()) / static_cast<double>(parts.size());
    ridge.check.report(fit.report.iterations, fit.report.objective,
                       std::lerp(share_of_rounds(options, data.size()), 1.0, done));
    std::vector<Index> rows = cell.rows;
    for (Index& row : rows) row = left_out.rows[row];
    auto local = ridge.fit(take_rows(MatrixView<Scalar>(z), cell.rows), rows, machine.lambda,
                           /*leave_one_out*/ true);
    for (Index i = 0; i < cell.own; ++i)
      std::copy_n(&local.left_out(i, 0), data.targets.cols(),
                  &left_out.predictions(cell.rows[i], 0));
    predictors.push_back(std::move(local.predictor));
  }
  machine.tree = std::move(cuts);
  machine.cells = std::move(predictors);
  fit.report.objective = ridge.mean_squared_error(left_out.rows, left_out.predictions);
  fit.report.seconds = monitor.seconds();
  fit.held_out = std::move(left_out);
} catch (const Interrupted&) {
  const std::optional<FitStatus> stop = monitor.interruption();
  if (!stop) throw;
  fit.report.status = *stop;
}

template <class Scalar>
RowMatrix<double> FeatureMachine<Scalar>::outputs(const MatrixView<double>& samples,
                                                  int threads) const {
  check_queries(samples, metric.features());
  const RowMatrix<Scalar> z = converted<Scalar>(metric.times_root(samples));
  std::vector<std::vector<Index>> members(cells.size());
  for (Index row = 0; row < z.rows(); ++row) members[tree.cell_of(&z(row, 0))].push_back(row);

  RowMatrix<double> result(z.rows(), output_count());
  for (std::size_t cell = 0; cell < cells.size(); ++cell) {
    const RowMatrix<Scalar> queries = take_rows(MatrixView<Scalar>(z), members[cell]);
    cells[cell].evaluate(MatrixView<Scalar>(queries), threads, [&](Index i, const double* values) {
      std::copy_n(values, result.cols(), &result(members[cell][i], 0));
    });
  }
  return result;
}

template <class Scalar>
std::span<const Scalar> FeatureMachine<Scalar>::mapped(const VectorView<double>& x,
                                                       SmallBuffer<Scalar>& buffer) const {
  check_vector("x", x, metric.features());
  const std::span<Scalar> z = buffer.span(x.size());
  metric.times_root_one(x.data(), z.data());
  check_predictions(z.data(), x.size());
  return z;
}

template <class Scalar>
void FeatureMachine<Scalar>::outputs_of_one(const VectorView<double>& x,
                                            std::span<double> out) const {
  SmallBuffer<Scalar> buffer;
  const std::span<const Scalar> z = mapped(x, buffer);
  check_room(std::ssize(out), output_count());
  cells[tree.cell_of(z.data())].evaluate_numbers(z, out.data());
}

template <class Scalar>
void FeatureMachine<Scalar>::gradient(const VectorView<double>& x, std::span<double> out) const {
  SmallBuffer<Scalar> buffer;
  const std::span<const Scalar> z = mapped(x, buffer);
  SmallBuffer<double> of_cell;
  const std::span<double> by_z = of_cell.span(std::ssize(out));
  cells[tree.cell_of(z.data())].gradient(z, kernel.gradient.of_pair, by_z);
  // df/dx = R df/dz
  for (Index at = 0; at < std::ssize(out); at += x.size())
    metric.times_root_one(&by_z[at], &out[at]);
}

template <class Scalar>
void FeatureMachine<Scalar>::save(const StateWriter& out) const {
  out("metric", metric);
  out("tree", tree);
  out("lambda", lambda);
  out("importances", importances);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const StateWriter cell = out.at(concat("cells.", i));
    cell("solution", cells[i].solution());
    cells[i].landmarks().save(cell);
  }
}

template <class Scalar>
auto FeatureMachine<Scalar>::read(const StateReader& in, MachineKernel<Scalar> kernel)
    -> FeatureMachine {
  FeatureMachine m{std::move(kernel), {}, {}, {}, 0, {}};
  in("metric", m.metric);
  in("tree", m.tree);
  in("lambda", m.lambda);
  in("importances", m.importances);
  const Index features = m.metric.features();
  bool fits = m.metric.is_consistent() && std::ssize(m.importances) == features &&
              std::has_single_bit(m.tree.cuts.size() + 1);
  for (const Cut& cut : m.tree.cuts) fits = fits && std::ssize(cut.normal) == features;
  for (Index i = 0; fits && i < m.tree.cell_count(); ++i) {
    const StateReader cell = in.at(concat("cells.", i));
    DualSolution solution = DualSolution::read(cell.at("solution"));
    LandmarksPtr<Scalar> landmarks = Landmarks<Scalar>::load(cell, m.kernel.values, solution.rows);
    m.cells.emplace_back(std::move(landmarks), std::move(solution));
    fits =
        m.cells[i].landmarks().features() == features && m.cells[i].outputs() == m.output_count();
  }
  in.require(fits, "has parts that do not fit together");
  return m;
}

}  // namespace kmlp::detail
