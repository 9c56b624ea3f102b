#pragma once
#include <kmlp/gram/dual_model.hpp>
#include <kmlp/regression/nystroem_solver.hpp>
#include <variant>
#include <vector>

namespace kmlp::detail {

/// Poses the `NystroemTask` of rows in memory, and that of a stream. See `DualModel`.
template <class Scalar, Task kind>
class NystroemRidgeMethod {
 public:
  using Options = NystroemRidgeOptions;
  using Memory = std::monostate;

  struct Findings {
    double lambda = 0;
    std::vector<int> classes{};  ///< Empty in regression.

    static void fields(auto& self, auto&& visit) {
      visit("lambda", self.lambda);
      visit("classes", self.classes);
    }
  };

  static DualFit<Findings> solve(const Options& options, const DualTask<Scalar>& task,
                                 Memory& /*memory*/) {
    std::vector<int> classes;
    if (kind == Task::classification) classes = find_classes(to_labels(task.targets), task.weights);
    const RowMatrix<double> coded = code(task.targets, classes);
    const MatrixView<double> targets(coded);
    const std::vector<Index> rows = task.weights.positive_rows(task.gram.size());
    std::vector<double> tickets(rows.size());
    for (Index i = 0; i < std::ssize(rows); ++i) tickets[i] = Lottery{options.seed}.ticket(i);
    const auto drawn = [&](Index count) {
      return take_rows(SampleView<Index>(rows), Lottery::winners(tickets, count));
    };
    const SampleWeights weights = task.weights.only(drawn(pilot_size(options)), task.gram.size());
    const std::vector<Index> centres = drawn(options.centres);
    const auto columns = task.gram.columns(centres);
    const DualTask<Scalar> pilot{task.gram, targets, weights, task.team, task.monitor};
    const auto pass = [&](const Visit& visit) {
      visit({*columns, rows, targets, task.weights, 0});
    };
    return finish(options, {pilot, centres, pass, std::ssize(rows)}, classes);
  }

  template <class Kernel>
  static FittedDual<Kernel, Scalar, Findings> solve(const Options& options,
                                                    const KernelSetting<Kernel>& setting,
                                                    Stream& stream) {
    const StreamSample sample = sample_of(stream, {options.seed}, pilot_size(options));
    const Index start = stream.start().counted;
    const std::vector<int>& classes = sample.summary.classes;
    const Kernel kernel = setting.resolve([&] { return scale_of(sample.summary.features); });
    const FeatureView<Scalar> samples(sample.data.features);
    const std::vector<Index> centres = Lottery::winners(sample.tickets, options.centres);
    const FeatureLandmarks<Kernel, Scalar> landmarks(kernel, samples, centres);
    const auto pass = [&](const Visit& visit) {
      stream.for_each([&](const Dataset& batch, Rows rows, Stream::Position at) {
        const KernelGram<Kernel, Scalar> gram(kernel, batch.features);
        visit({*gram.columns(landmarks), rows, code(batch.targets, classes), batch.weights,
               start + at.counted});
      });
    };
    ThreadTeam team(options.threads);
    const KernelGram<Kernel, Scalar> gram(kernel, samples);
    const RowMatrix<double> coded = code(sample.data.targets, classes);
    const MatrixView<double> targets(coded);
    const DualTask<Scalar> pilot{gram, targets, sample.data.weights, team, stream.monitor()};
    auto fit =
        finish(options, {pilot, centres, pass, sample.summary.rows, stream.ranks()}, classes);
    for (Index& row : fit.solution.rows) row = sample.rows[row];
    return {kernel, landmarks, std::move(fit)};
  }

  static bool accepts(const Findings& findings, const DualSolution& solution) {
    const std::vector<int>& classes = findings.classes;
    return solution.is_one_group() &&
           (kind == Task::regression
                ? classes.empty()
                : outputs_fit_classes(std::ssize(solution.intercepts), classes));
  }

 private:
  using Visit = typename NystroemTask<Scalar>::Visit;

  static Index pilot_size(const Options& options) {
    return std::max<Index>(options.centres, NystroemSolver<Scalar>::pilot_rows);
  }

  static RowMatrix<double> code(const MatrixView<double>& targets,
                                const std::vector<int>& classes) {
    if (kind == Task::regression) return targets.matrix();
    return one_against_rest<double>(targets, classes);
  }

  static DualFit<Findings> finish(const Options& options, const NystroemTask<Scalar>& task,
                                  const std::vector<int>& classes) {
    const NystroemSolver<Scalar> solver(options, task);
    auto [solution, report] = solver.solve();
    return {std::move(solution), report, {solver.lambda(), classes}};
  }
};

}  // namespace kmlp::detail
