#pragma once
#include <algorithm>
#include <kmlp/detail/util/random.hpp>
#include <kmlp/detail/util/threads.hpp>
#include <kmlp/ensemble/auto_options.hpp>
#include <kmlp/ensemble/detail/blend.hpp>
#include <kmlp/ensemble/detail/shared_progress.hpp>
#include <kmlp/kernels/rbf.hpp>
#include <kmlp/neural/kernel_mlp.hpp>
#include <kmlp/neural/kernel_mlp_classifier.hpp>
#include <kmlp/regression/detail/rfm/feature_machine.hpp>
#include <set>
#include <utility>
#include <vector>

namespace kmlp::detail {

/// The mean of some Kernel MLPs with learned input maps. Each has a seed of its own, and holds out
/// other rows.
template <Task task>
class NetworkBag {
  static constexpr bool is_classifier = task == Task::classification;
  using Network = std::conditional_t<is_classifier, KernelMLPClassifier<RBF, Linear, float>,
                                     KernelMLP<RBF, Linear, float>>;

 public:
  /// Returns the held-out outputs. If it is stopped, it keeps the networks that have run all their
  /// epochs, which may be none. The fits of `progress` from `first_fit` on are its own.
  HeldOut fit(const CountedRows& data, const AutoOptions& options, SharedProgress& progress,
              Index first_fit) {
    const std::vector<std::vector<Index>> held = rows_to_hold_out(data, options);
    std::vector<Network> trained(held.size());
    ThreadTeam(options.threads).for_each(std::ssize(held), [&](Index i) {
      if (progress.is_stopped()) return;
      KernelMLPOptions recipe = KernelMLPOptions::accurate();
      recipe.seed = options.seed + static_cast<std::uint64_t>(i);
      recipe.threads = 1;
      trained[i] = Network(recipe);
      try {
        trained[i].fit(data.features, data.targets,
                       progress.control_for(first_fit + i, without(held[i], data)));
      } catch (const Interrupted&) {
        if (!progress.is_stopped()) throw;
      }
    });

    HeldOut held_out;
    for (std::size_t i = 0; i < trained.size(); ++i) {
      if (!trained[i].is_fitted() || trained[i].report().status >= FitStatus::time_limit) continue;
      held_out.append(
          held[i], outputs_of(trained[i], take_rows(MatrixView<double>(data.features), held[i])));
      networks_.push_back(std::move(trained[i]));
    }
    return held_out;
  }

  [[nodiscard]] Index size() const { return std::ssize(networks_); }

  /// Outputs or probabilities, which the networks compute side by side.
  [[nodiscard]] RowMatrix<double> outputs(const RowMatrix<double>& samples, int threads) const {
    std::vector<RowMatrix<double>> each(networks_.size());
    const bool is_small = samples.rows() < rows_worth_threads;
    ThreadTeam(is_small ? 1 : threads).for_each(size(), [&](Index i) {
      each[i] = outputs_of(networks_[i], samples);
    });
    return Blend::equal(size()).mean([&](Index i) { return std::move(each[i]); });
  }

  void outputs_of_one(const VectorView<double>& x, std::span<double> out) const {
    mean_of_one(out, [&](const Network& network, std::span<double> own) {
      is_classifier ? probabilities_into(network, x, own) : predict_into(network, x, own);
    });
  }

  void gradient(const VectorView<double>& x, std::span<double> out) const {
    mean_of_one(out, [&](const Network& network, std::span<double> own) {
      gradient_into(network, x, own);
    });
  }

  /// Whether every network has this shape.
  [[nodiscard]] bool maps(Index features, Index outputs) const {
    return std::all_of(networks_.begin(), networks_.end(), [&](const Network& network) {
      return network.feature_count() == features && network.output_weights().rows() == outputs;
    });
  }

  static void fields(auto& self, auto&& visit) { visit("list", self.networks_); }

 private:
  static constexpr Index rows_worth_threads = 256;

  void mean_of_one(std::span<double> mean, const auto& write) const {
    SmallBuffer<double> buffer;
    const std::span<double> own = buffer.span(std::ssize(mean));
    std::fill(mean.begin(), mean.end(), 0.0);
    for (const Network& network : networks_) {
      write(network, own);
      for (std::size_t i = 0; i < mean.size(); ++i) mean[i] += own[i] / static_cast<double>(size());
    }
  }

  [[nodiscard]] static RowMatrix<double> outputs_of(const Network& network,
                                                    const RowMatrix<double>& samples) {
    if constexpr (is_classifier) {
      return copy_of(network.predict_proba(samples));
    } else {
      return copy_of(network.predict(samples));
    }
  }

  /// Disjoint random rows for each network, of which a handful of rows allow none. One row of each
  /// class stays in for all of them.
  [[nodiscard]] static std::vector<std::vector<Index>> rows_to_hold_out(
      const CountedRows& data, const AutoOptions& options) {
    constexpr Index least_divisor = 8;  // No network holds out more than one row in so many.
    constexpr Index enough_rows = 1000;
    std::vector<Index> order = first_indices(data.size());
    Random{~options.seed}.shuffle(order);
    std::set<double> seen;
    if constexpr (is_classifier)
      std::erase_if(order, [&](Index row) { return seen.insert(data.targets(row, 0)).second; });
    if (std::ssize(order) < least_divisor) return {};
    const Index count = std::min<Index>(options.networks, std::ssize(order));
    const Index each = std::min(enough_rows, std::ssize(order) / std::max(least_divisor, count));
    std::vector<std::vector<Index>> held;
    for (Index i = 0; i < count; ++i)
      held.emplace_back(order.begin() + i * each, order.begin() + (i + 1) * each);
    return held;
  }

  [[nodiscard]] static SampleWeights without(const std::vector<Index>& held,
                                             const CountedRows& data) {
    std::vector<double> weights(static_cast<std::size_t>(data.size()));
    for (Index row = 0; row < data.size(); ++row) weights[row] = data.weights[row];
    for (const Index row : held) weights[row] = 0;
    return weights;
  }

  std::vector<Network> networks_;
};

}  // namespace kmlp::detail
