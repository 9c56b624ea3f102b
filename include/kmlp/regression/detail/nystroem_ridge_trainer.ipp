#pragma once
#include <algorithm>
#include <kmlp/detail/gram/kernel_gram.hpp>
#include <kmlp/detail/stream/sampling.hpp>
#include <kmlp/detail/stream/stream.hpp>
#include <kmlp/regression/detail/falkon.hpp>
#include <kmlp/regression/detail/nystroem_ridge_trainer.hpp>
#include <kmlp/regression/nystroem_ridge.hpp>
#include <utility>
#include <vector>

/// Both ways to train pose a `FalkonTask`. They draw the centres and the pilot sample with the same
/// `RowSampler`, and so give the same model.
namespace kmlp::detail {

/// The pilot sample holds the centres, and enough rows to choose lambda.
template <class Scalar>
[[nodiscard]] Index pilot_size(const NystroemRidgeOptions& options) {
  return std::max<Index>(options.centres, RidgeSolver<Scalar>::rows_for_lambda);
}

/// The targets themselves, or if there are classes, +1 for a row's class and -1 for the others.
template <class T>
[[nodiscard]] RowMatrix<T> regression_targets(const MatrixView<T>& targets,
                                              const std::vector<int>& classes) {
  if (classes.empty()) return targets.matrix();
  return one_against_rest<T>(targets, classes);
}

template <class Scalar>
[[nodiscard]] DualFit<NystroemRidgeFittedValues> run_falkon(const NystroemRidgeOptions& options,
                                                            const FalkonTask<Scalar>& task,
                                                            const std::vector<int>& classes) {
  const FalkonOptions settings{options.lambda, options.intercept, options.tolerance,
                               options.max_iterations, options.seed};
  auto result = Falkon<Scalar>(settings, task).solve();
  return {std::move(result.solution), result.report, {result.lambda, classes}};
}

template <class Scalar, Task kind>
auto NystroemRidgeTrainer<Scalar, kind>::train(const Options& options, const DualTask<Scalar>& task,
                                               WarmStart& /*warm_start*/) -> DualFit<FittedValues> {
  std::vector<int> classes;
  if (kind == Task::classification) classes = find_classes(to_labels(task.targets), task.weights);
  const auto coded = regression_targets<Wide<Scalar>>(task.targets, classes);
  const MatrixView<double> targets(coded);

  const std::vector<Index> rows = task.weights.positive_rows(task.gram.size());
  std::vector<double> tickets(rows.size());
  for (Index i = 0; i < std::ssize(rows); ++i) tickets[i] = RowSampler{options.seed}.ticket(i);
  const auto draw = [&](Index count) {
    std::vector<Index> drawn = RowSampler::winners(tickets, count);
    for (Index& position : drawn) position = rows[position];
    return drawn;
  };
  const std::vector<Index> centres = draw(options.centres);
  const SampleWeights pilot_weights =
      task.weights.only(draw(pilot_size<Scalar>(options)), task.gram.size());
  const DualTask<Scalar> pilot{task.gram, targets, pilot_weights, task.team, task.monitor};

  const auto columns = task.gram.columns(centres);
  const auto pass = [&](typename FalkonTask<Scalar>::Visit visit) {
    visit({*columns, rows, targets, task.weights, 0});
  };
  return run_falkon<Scalar>(options, {pilot, centres, pass, std::ssize(rows)}, classes);
}

template <class Scalar, Task kind>
auto NystroemRidgeTrainer<Scalar, kind>::train_on_batches(
    const Options& options, const BatchSource& source, const FitControl& control,
    FunctionRef<BlockKernelPtr<Scalar>(const std::vector<ColumnSummary>&)> kernel_for)
    -> StreamedFit {
  Stream stream(source, kind, control);
  options.validate();
  const StreamSample sample = sample_of(stream, {options.seed}, pilot_size<Scalar>(options));
  const Index counted_before = stream.start().counted;
  const std::vector<int>& classes = sample.summary.classes;
  const BlockKernelPtr<Scalar> kernel = kernel_for(sample.summary.features);

  ThreadTeam team(options.threads);
  const FeatureView<Scalar> pilot_samples(sample.data.features);
  const KernelGram<Scalar> pilot_gram(kernel, pilot_samples);
  const auto coded = regression_targets<Wide<Scalar>>(sample.data.targets, classes);
  const MatrixView<double> targets(coded);
  const DualTask<Scalar> pilot{pilot_gram, targets, sample.data.weights, team, stream.monitor()};
  const std::vector<Index> centres = RowSampler::winners(sample.tickets, options.centres);
  const LandmarksPtr<Scalar> landmarks = pilot_gram.landmarks(centres);

  const auto pass = [&](typename FalkonTask<Scalar>::Visit visit) {
    stream.for_each([&](const Dataset& batch, Rows rows, Stream::Position at) {
      const FeatureView<Scalar> samples(batch.features);
      const KernelGram<Scalar> gram(kernel, samples);
      visit({*gram.columns(landmarks), rows,
             regression_targets<Wide<Scalar>>(batch.targets, classes), batch.weights,
             counted_before + at.counted});
    });
  };
  DualFit<FittedValues> fit = run_falkon<Scalar>(
      options, {pilot, centres, pass, sample.summary.rows, stream.ranks()}, classes);
  // The centres are numbered within the pilot sample so far.
  for (Index& row : fit.solution.rows) row = sample.rows[row];
  fit.report.seconds = stream.monitor().seconds();
  return {landmarks, std::move(fit)};
}

}  // namespace kmlp::detail
