#pragma once
#include <algorithm>
#include <kmlp/core/memory.hpp>
#include <kmlp/core/threads.hpp>
#include <kmlp/neural/learner.hpp>
#include <kmlp/neural/visits.hpp>
#include <span>
#include <vector>

namespace kmlp::detail {

/// Mini-batch training. A batch is cut into shards that depend on its size alone, and their
/// gradients are added in order, so the result does not depend on the threads.
template <class LearnerType, class Scalar>
class Batches {
 public:
  Batches(LearnerType& learner, const MatrixView<Scalar>& samples,
          const MatrixView<Scalar>& targets, Index batch_size, int threads)
      : learner_(learner),
        samples_(samples),
        targets_(targets),

        shard_rows_(std::max<Index>(32, batch_size / 16)),
        hidden_size_(learner.network.hidden.padded_weights().size()),
        output_size_(learner.network.output.padded_weights().size()),
        team_(batch_size * hidden_size_ < 50'000 ? 1 : threads) {
    const Index width = learner.network.hidden.width();
    require_memory(4.0 * sizeof(Scalar) * static_cast<double>(batch_size * width), "a batch",
                   "lower batch_size");
    for (Index first = 0; first < batch_size; first += shard_rows_) {
      shards_.push_back(
          {learner.network.make_state(shard_rows_),
           RowMatrix<Scalar>::Ones(shard_rows_, samples.cols() + 1),
           ColumnVector<Scalar>::Zero(hidden_size_ + output_size_ + learner.width_steps.size())});
    }
  }

  /// One step of Adam at `share` of the learning rate. Returns the weighted sum of the losses.
  double learn(std::span<const Visit> batch, double share) {
    const Index rows = std::ssize(batch);
    team_.for_each_range(rows, shard_rows_, [&](Index first, Index last) {
      backpropagate(batch.subspan(first, last - first), shards_[first / shard_rows_]);
    });
    double loss = 0;
    parts_.clear();
    for (Index i = 0; i * shard_rows_ < rows; ++i) {
      loss += shards_[i].loss;
      parts_.push_back(shards_[i].descent.data());
    }
    if (std::isfinite(loss)) step(rows, share);
    return loss;
  }

 private:
  struct Shard {
    NetworkState<Scalar> state;
    RowMatrix<Scalar> inputs;      ///< Rows (1, x), scaled.
    ColumnVector<Scalar> descent;  ///< For the hidden weights, the output weights and the widths.
    double loss = 0;
  };

  void backpropagate(std::span<const Visit> visits, Shard& shard) const {
    const auto& network = learner_.network;
    const Index rows = std::ssize(visits);
    NetworkState<Scalar>& state = shard.state;
    for (Index i = 0; i < rows; ++i) {
      network.hidden.scale_features(samples_.row_data(visits[i].row), &shard.inputs(i, 1));
    }
    network.hidden.gather_block(shard.inputs, rows, state.hidden);
    shard.loss = 0;
    for (Index i = 0; i < rows; ++i) {
      const auto [row, weight] = visits[i];
      state.hidden.select(i);
      state.output.select(i);
      network.respond(samples_.row_data(row), state);
      shard.loss += weight * network.output.compare(targets_.row_data(row),
                                                    static_cast<Scalar>(weight), state.output);
    }
    network.output.descend_block(rows, state.hidden, state.output, &shard.descent[hidden_size_]);
    Scalar* widths = &shard.descent[hidden_size_ + output_size_];
    std::fill_n(widths, learner_.width_steps.size(), Scalar{0});
    for (Index i = 0; i < rows; ++i) {
      state.hidden.select(i);
      errors_to_steps(Scalar{1}, state.hidden);
      learner_.collect_width_steps(samples_.row_data(visits[i].row), state.hidden, widths);
    }
    network.hidden.descend_block(shard.inputs, rows, state.hidden, shard.descent.data());
  }

  void step(Index rows, double share) {
    const Rates& rates = learner_.pace.batch;
    Adam<Scalar>& adam = learner_.adam;
    adam.begin_step(shards_[0].descent.size());
    const auto move = [&](std::span<Scalar> values, Index first, double rate) {
      team_.for_each_range(std::ssize(values), 4096, [&](Index from, Index to) {
        adam.move(values.subspan(from, to - from), first + from, parts_, share * rate);
      });
    };
    move(learner_.network.hidden.storage(), 0, rates.hidden);
    move(learner_.network.output.storage(), hidden_size_, rates.output);
    if (learner_.learns_widths()) {
      const std::span<Scalar> steps(learner_.width_steps.data(), learner_.width_steps.size());
      const Index width = learner_.network.hidden.width();
      move(steps.first(width), hidden_size_ + output_size_, rates.widths);
      move(steps.subspan(width), hidden_size_ + output_size_ + width, rates.features);
      learner_.move_widths(share);
    }
    learner_.unsettled += share * static_cast<double>(rows);
    if (learner_.pace.weight_decay > 0) learner_.decay();
    learner_.unsettled = 0;
    learner_.patterns_seen += rows;
  }

  LearnerType& learner_;
  const MatrixView<Scalar>& samples_;
  const MatrixView<Scalar>& targets_;

  Index shard_rows_;
  Index hidden_size_;
  Index output_size_;
  ThreadTeam team_;
  std::vector<Shard> shards_;
  std::vector<const Scalar*> parts_;
};

}  // namespace kmlp::detail
