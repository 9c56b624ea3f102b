#include "wrappers.hpp"

#include <kmlp/selection/calibrated.hpp>
#include <kmlp/selection/conformal.hpp>
#include <map>
#include <set>

#include "trainable.hpp"

namespace cli {
namespace {

using namespace kmlp;

class BalancedLearner final : public TunableLearner {
 public:
  explicit BalancedLearner(TunablePtr learner) : learner_(std::move(learner)) {}

  [[nodiscard]] std::string fit(const Rows& rows, const FitControl& control) const override {
    return learner_->fit(weighted(rows), control);
  }

  /// A search counts sample weights in its scores too, so the metric takes the classes' out again.
  [[nodiscard]] SearchReport search(const Rows& rows, const SearchOptions& options,
                                    const FitControl& control) const override {
    const Rows heavy = weighted(rows);
    std::map<double, double> factors;
    for (const Index row : rows.table.weights.positive_rows(rows.count))
      factors[rows.table.targets[row]] = heavy.table.weights[row] / rows.table.weights[row];
    const Metric metric = options.metric.value_or(Metric::accuracy());
    SearchOptions plain = options;
    plain.metric = metric;
    plain.metric->score_outputs = [&](const MatrixView<double>& truth, const ModelOutputs& outputs,
                                      const SampleWeights& weights) {
      std::vector<double> own(static_cast<std::size_t>(truth.rows()));
      for (const Index row : weights.positive_rows(truth.rows()))
        own[row] = weights[row] / factors.at(truth(row, 0));
      return metric(truth, outputs, own);
    };
    return learner_->search(heavy, plain, control);
  }

  [[nodiscard]] std::vector<Parameter> parameters() const override {
    return learner_->parameters();
  }
  [[nodiscard]] TunablePtr with(const Parameters& values) const override {
    return balanced(learner_->with(values));
  }

 private:
  [[nodiscard]] static Rows weighted(Rows rows) {
    if (rows.batches)
      throw InvalidParameter("--class-weighting needs all rows in memory, but they are streamed");
    rows.table.weights = balanced_weights(rows.table.targets, rows.table.weights);
    return rows;
  }

  TunablePtr learner_;
};

class TunedLearner final : public Learner {
 public:
  TunedLearner(TunablePtr learner, SearchOptions options)
      : learner_(std::move(learner)), options_(std::move(options)) {}

  [[nodiscard]] std::string fit(const Rows& rows, const FitControl& control) const override {
    SearchOptions options = options_;
    const std::set<double> groups(rows.table.groups.begin(), rows.table.groups.end());
    if (groups.size() > 1) options.folds = std::min(options.folds, static_cast<int>(groups.size()));
    const SearchReport report = learner_->search(rows, options, control);
    return learner_->with(report.best_parameters())->fit(rows, control);
  }

 private:
  TunablePtr learner_;
  SearchOptions options_;
};

/// `Wrapper` is `Calibrated` or `Conformal` of a `Trainable`.
template <class Wrapper>
class WrappedLearner final : public Learner {
 public:
  WrappedLearner(LearnerPtr learner, const typename Wrapper::Options& options)
      : learner_(std::move(learner)), options_(options) {}

  [[nodiscard]] std::string fit(const Rows& rows, const FitControl& control) const override {
    if (rows.batches) {
      throw InvalidParameter(
          "intervals, calibration and thresholds need all rows in memory, but they are streamed");
    }
    Wrapper model({learner_, rows.table.schema}, options_);
    rows.with_dataset([&](const auto& data) { model.fit(data, control); });
    return to_bytes(model);
  }

 private:
  LearnerPtr learner_;
  typename Wrapper::Options options_;
};

}  // namespace

TunablePtr balanced(TunablePtr learner) {
  return std::make_shared<BalancedLearner>(std::move(learner));
}

LearnerPtr tuned(TunablePtr learner, SearchOptions options) {
  return std::make_shared<TunedLearner>(std::move(learner), std::move(options));
}

LearnerPtr calibrated(LearnerPtr learner, const CalibrationOptions& options) {
  options.validate();
  using Model = Calibrated<Trainable<Task::classification>>;
  return std::make_shared<WrappedLearner<Model>>(std::move(learner), options);
}

LearnerPtr with_intervals(LearnerPtr learner, double level, std::uint64_t seed, int threads) {
  using Model = Conformal<Trainable<Task::regression>>;
  return std::make_shared<WrappedLearner<Model>>(
      std::move(learner), ConformalOptions{.level = level, .seed = seed, .threads = threads});
}

CrossValidation cross_validate(const LearnerPtr& learner, Task task, const Rows& rows,
                               const CrossValidationOptions& options, const FitControl& control) {
  const auto run = [&]<Task kind>(const Trainable<kind>& model) {
    return rows.with_dataset(
        [&](const auto& data) { return kmlp::cross_validate(model, data, options, control); });
  };
  const Schema& schema = rows.table.schema;
  if (task == Task::regression) return run(Trainable<Task::regression>(learner, schema));
  if (task == Task::classification) return run(Trainable<Task::classification>(learner, schema));
  return run(Trainable<Task::novelty_detection>(learner, schema));
}

}  // namespace cli
