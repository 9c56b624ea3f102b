#pragma once
#include <functional>
#include <kmlp/detail/stream/stream.hpp>
#include <kmlp/io/detail/archive/archive.hpp>
#include <kmlp/mpi/detail/communicator.hpp>
#include <kmlp/selection/tune.hpp>

namespace kmlp::detail {

/// The first schema that names anything. All that do must code columns and labels alike.
[[nodiscard]] inline Schema common_schema(const Ranks& ranks, const Schema& own) {
  const auto coding = [](Schema schema) {
    for (Column& column : schema.columns) column.filler = 0;
    return Schema{.columns = schema.columns, .labels = schema.labels};
  };
  std::optional<Schema> common;
  for (const std::string& bytes : ranks.gather(encode_archive(state_of(own)))) {
    const auto schema = from_state<Schema>(decode_archive(bytes));
    if (schema == Schema{}) continue;
    if (!common) common = schema;
    if (coding(schema) != coding(*common))
      throw InvalidData(
          "the shards differ in their columns, categories or labels; read all with one schema");
  }
  return common.value_or(Schema{});
}

}  // namespace kmlp::detail

/// Work spread over the ranks of a communicator, each of which makes the same call and gets the
/// same result. An exception on one rank is thrown on all. Link `kmlp::mpi`.
namespace kmlp::mpi {

/// Runs `job`, such as the reading of a shard, which must not itself wait for other ranks. If it
/// throws on one rank, it throws on all.
inline void together(MPI_Comm communicator, const std::function<void()>& job) {
  detail::Communicator::run(communicator, [&](const detail::Ranks&) {
    job();
    return true;
  });
}

/// `kmlp::cross_validate`, with the folds dealt out to the ranks. All need the same data.
template <Model M>
[[nodiscard]] CrossValidation cross_validate(MPI_Comm communicator, const M& model,
                                             const typename M::Samples& samples,
                                             const MatrixView<double>& targets,
                                             const CrossValidationOptions& options = {},
                                             const FitControl& control = {}) {
  return detail::Communicator::run(communicator, [&](const detail::Ranks& ranks) {
    detail::Fingerprint print;
    print.add(detail::fingerprint_of(model, samples, targets, control.sample_weights));
    for (const Fold& fold : options.splits) print.add(fold.train).add(fold.test);
    print.add(options.folds)
        .add(options.seed)
        .add(options.repeats)
        .add(options.class_scores)
        .add(control.groups)
        .add(control.in_time_order)
        .add(detail::metric_for(M::task, options.metric).name);
    ranks.require_same(print.value(), "their model, data or options");
    return detail::cross_validate_on(ranks, model, samples, targets, options, control);
  });
}

/// The same on a `Dataset`.
template <Model M, class Features>
[[nodiscard]] CrossValidation cross_validate(MPI_Comm communicator, const M& model,
                                             const BasicDataset<Features>& data,
                                             const CrossValidationOptions& options = {},
                                             const FitControl& control = {}) {
  const FitControl weighted = detail::Communicator::run(
      communicator, [&](const auto&) { return detail::control_for(data, M::task, control); });
  try {
    return cross_validate(communicator, detail::with_schema(model, data.schema), data.features,
                          data.all_targets(), options, weighted);
  } catch (const Error& error) {
    detail::rethrow_with_labels(error, data.schema);
  }
}

/// `kmlp::tune`, with the regularisation paths dealt out to the ranks. All need the same data, and
/// each refits the winner.
template <Model M>
[[nodiscard]] SearchResult<M> tune(MPI_Comm communicator, const M& model,
                                   const typename M::Samples& samples,
                                   const MatrixView<double>& targets,
                                   const SearchOptions& options = {},
                                   const FitControl& control = {}) {
  return detail::Communicator::run(communicator, [&](const detail::Ranks& ranks) {
    return detail::tune_on(ranks, model, samples, targets, options, control);
  });
}

/// The same on a `Dataset`.
template <Model M, class Features>
[[nodiscard]] SearchResult<M> tune(MPI_Comm communicator, const M& model,
                                   const BasicDataset<Features>& data,
                                   const SearchOptions& options = {},
                                   const FitControl& control = {}) {
  return detail::Communicator::run(communicator, [&](const detail::Ranks& ranks) {
    return detail::tune_on(ranks, model, data, options, control);
  });
}

/// Fits a Nyström model, alone or behind scalers, on the rows of all ranks together. `shard` holds
/// this rank's rows, and may be empty.
template <Model M>
FitReport fit(MPI_Comm communicator, M& model, const BatchSource& shard,
              const FitControl& control = {}) {
  model = detail::Communicator::run(communicator, [&](const detail::Ranks& ranks) {
    ranks.require_same(detail::Fingerprint().add(model).value(), "their model");
    M fitted = model;
    fitted.fit(detail::Stream::sharded(shard, ranks, detail::common_schema(ranks, shard.schema())),
               control);
    return fitted;
  });
  return model.report();
}

/// The same for a shard that is in memory.
template <Model M>
FitReport fit(MPI_Comm communicator, M& model, const Dataset& shard,
              const FitControl& control = {}) {
  const auto pass = [&](const BatchSource::Visit& visit) { visit(shard); };
  return fit(communicator, model, BatchSource(pass, shard.schema), control);
}

}  // namespace kmlp::mpi
