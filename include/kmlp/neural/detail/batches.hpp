#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/simd/dispatch.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <kmlp/detail/util/memory.hpp>
#include <kmlp/detail/util/threads.hpp>
#include <kmlp/neural/detail/adam.hpp>
#include <kmlp/neural/detail/learner.hpp>
#include <span>
#include <vector>

namespace kmlp::detail {

/// Mini-batch training with Adam. A batch is cut into shards that depend on its size alone, and
/// their gradients are added in order, so the result does not depend on the number of threads.
template <class Scalar>
class MiniBatches {
 public:
  MiniBatches(Learner<Scalar>& learner, Index batch_size, int threads)
      : learner_(learner),
        shard_rows_(std::max(fewest_shard_rows, batch_size / usual_shards)),
        team_(batch_size * learner.network.hidden.panels.size() < least_shared_work ? 1 : threads) {
    const Index values = UnitValues<Scalar>::arrays * batch_size * learner.network.hidden.width();
    require_memory(sizeof(Scalar) * static_cast<double>(values), "a batch", "lower batch_size");
    for (Index first = 0; first < batch_size; first += shard_rows_) {
      shards_.push_back({Workspace<Scalar>(learner.network, shard_rows_),
                         NegativeGradient<Scalar>(learner.network)});
    }
  }

  /// Takes one step. Returns the weighted sum of the batch's losses before it.
  double train(const Patterns<Scalar>& patterns, std::span<const Visit> batch,
               double schedule_factor) {
    const Index rows = std::ssize(batch);
    team_.for_each_range(rows, shard_rows_, [&](Index first, Index last) {
      Shard& shard = shards_[first / shard_rows_];
      shard.bounds = learner_.bounds;
      shard.loss = learner_.passes->batch_gradient(
          learner_.network, patterns, batch.subspan(first, last - first), learner_.rates.widths,
          shard.bounds, shard.work, shard.gradient);
    });
    const std::span<Shard> used(shards_.data(), (rows + shard_rows_ - 1) / shard_rows_);
    double loss = 0;
    for (const Shard& shard : used) loss += shard.loss;
    if (!is_finite(loss)) learner_.throw_diverged();

    average_bounds(used);
    take_step(used, schedule_factor);
    learner_.deferred.patterns += schedule_factor * static_cast<double>(rows);
    for (Shard& shard : used) learner_.deferred.map.absorb(shard.gradient.map);
    learner_.update_map(schedule_factor);
    learner_.apply_weight_decay();
    learner_.patterns_seen += rows;
    return loss;
  }

 private:
  /// A large batch has about `usual_shards`. With fewer rows in a shard, adding the shards'
  /// gradients would cost as much as computing them.
  static constexpr Index usual_shards = 16;
  static constexpr Index fewest_shard_rows = 32;
  /// A batch with fewer products in its hidden layer is not worth waking threads for.
  static constexpr Index least_shared_work = 50'000;
  static constexpr Index parameters_per_task = 4096;

  using Gradient = NegativeGradient<Scalar>;

  struct Shard {
    Workspace<Scalar> work;
    Gradient gradient;
    double loss = 0;
    StepBounds bounds{};
  };

  /// Each shard has moved its own copy of the limits.
  void average_bounds(std::span<const Shard> shards) {
    double error = 0;
    double sample = 0;
    for (const Shard& shard : shards) {
      error += shard.bounds.error.limit;
      sample += shard.bounds.sample.limit;
    }
    learner_.bounds.error.limit = error / static_cast<double>(shards.size());
    learner_.bounds.sample.limit = sample / static_cast<double>(shards.size());
  }

  void take_step(std::span<const Shard> shards, double schedule_factor) {
    auto& state = learner_.adam;
    const double correction = adam::bias_correction(++state.steps);
    // `part` picks the array of a shard's gradient that belongs to these parameters.
    const auto update = [&](AlignedVector<Scalar>& parameters, AdamMoments<Scalar>& moments,
                            double alpha, const Scalar* (*part)(const Gradient&)) {
      if (moments.m.empty()) {
        moments.m = AlignedVector<Scalar>(parameters.size());
        moments.v = AlignedVector<Scalar>(parameters.size());
      }
      parts_.clear();
      for (const Shard& shard : shards) parts_.push_back(part(shard.gradient));
      const auto alpha_t = static_cast<Scalar>(schedule_factor * alpha * correction);
      team_.for_each_range(std::ssize(parameters), parameters_per_task, [&](Index from, Index to) {
        tuned<adam_step<Scalar>>(parameters.data(), moments.m.data(), moments.v.data(), parts_,
                                 from, to, alpha_t);
      });
    };

    const Rates& alpha = learner_.rates.batch;
    update(learner_.network.hidden.weights, state.hidden, alpha.hidden,
           [](const Gradient& g) { return g.hidden.data(); });
    update(learner_.network.output.weights, state.output, alpha.output,
           [](const Gradient& g) { return g.output.data(); });
    if (!learner_.learns_widths()) return;

    // The scales move in their logarithms, so Adam's steps are first collected and then applied.
    update(learner_.deferred.scales.units, state.distance_scales, alpha.widths,
           [](const Gradient& g) { return g.scales.units.data(); });
    update(learner_.deferred.scales.features, state.feature_scales, alpha.features,
           [](const Gradient& g) { return g.scales.features.data(); });
    learner_.update_scales(schedule_factor);
  }

  Learner<Scalar>& learner_;
  Index shard_rows_;
  ThreadTeam team_;
  std::vector<Shard> shards_;
  std::vector<const Scalar*> parts_;
};

}  // namespace kmlp::detail
