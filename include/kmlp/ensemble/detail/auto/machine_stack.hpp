#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/ensemble/detail/auto/machine_forms.hpp>
#include <kmlp/ensemble/detail/blend.hpp>
#include <kmlp/ensemble/detail/shared_progress.hpp>
#include <kmlp/regression/detail/rfm/calibration.hpp>
#include <utility>
#include <vector>

namespace kmlp::detail {

/// The weighted mean of one machine of each form, stacked by their held-out predictions. In a
/// classifier, it is the mean of their calibrated probabilities.
template <Task task>
class MachineStack {
  static constexpr bool is_classifier = task == Task::classification;
  using Scalar = float;
  using Machine = FeatureMachine<Scalar>;

 public:
  /// Each machine first learns its metric, and is then fitted on all rows.
  static constexpr Index fit_count = 2 * std::ssize(machine_forms);

  struct Member {
    Index form;
    double gamma;
    Machine machine;
    Calibration calibration{};

    [[nodiscard]] RowMatrix<double> calibrated(RowMatrix<double> outputs) const {
      if constexpr (is_classifier) return calibration.probabilities(outputs);
      return outputs;
    }
  };

  /// A classifier's targets are +1 and -1. Returns the held-out outputs. If it is stopped, it keeps
  /// what is ready, or throws `Interrupted` if nothing is. The first `fit_count` fits of `progress`
  /// are its own.
  HeldOut fit(const CountedRows& data, const RecursiveFeatureMachineOptions& options,
              SharedProgress& progress) {
    std::vector<HeldOut> held_out = learn_metrics(data, options, progress);

    // The fit on all rows takes longest, so a machine that adds next to nothing is spared it.
    constexpr double least_weight = 0.05;
    stack(held_out, data);
    for (auto i = std::ssize(members_) - 1; i >= 0; --i) {
      if (blend_.weights[i] >= least_weight) continue;
      members_.erase(members_.begin() + i);
      held_out.erase(held_out.begin() + i);
    }
    for (Index i = 0; i < std::ssize(members_); ++i) {
      const FitControl control = progress.control_for(std::ssize(machine_forms) + i, {});
      typename Machine::Fit whole{std::move(members_[i].machine), std::move(held_out[i]), {}};
      Machine::fit_all_rows(whole, options, data, Monitor(control));
      members_[i].machine = std::move(whole.machine);
      held_out[i] = std::move(whole.held_out);
    }
    for (Index fit = 0; fit < fit_count; ++fit) progress.report(fit, 1);
    return stack(held_out, data);
  }

  [[nodiscard]] RowMatrix<double> outputs(const RowMatrix<double>& samples, int threads) const {
    return blend_.mean([&](Index i) {
      return members_[i].calibrated(members_[i].machine.outputs(samples, threads));
    });
  }

  void outputs_of_one(const VectorView<double>& x, std::span<double> out) const {
    blend_.mean_of_one(out, [&](Index i, std::span<double> own) {
      const Machine& machine = members_[i].machine;
      if constexpr (!is_classifier) return machine.outputs_of_one(x, own);
      SmallBuffer<double> buffer;
      const std::span<double> f = buffer.span(machine.output_count());
      machine.outputs_of_one(x, f);
      members_[i].calibration.probabilities(f, own);
    });
  }

  void gradient(const VectorView<double>& x, std::span<double> out) const {
    blend_.mean_of_one(out, [&](Index i, std::span<double> own) {
      const Machine& machine = members_[i].machine;
      machine.gradient(x, own);
      if constexpr (is_classifier) {
        SmallBuffer<double> buffer;
        const std::span<double> f = buffer.span(machine.output_count());
        machine.outputs_of_one(x, f);
        members_[i].calibration.chain(f, own);
      }
    });
  }

  [[nodiscard]] const std::vector<Member>& members() const { return members_; }
  [[nodiscard]] const std::vector<double>& weights() const { return blend_.weights; }

  /// Whether every machine has this shape.
  [[nodiscard]] bool maps(Index features, Index outputs) const {
    return std::all_of(members_.begin(), members_.end(), [&](const Member& member) {
      return member.machine.metric.features() == features &&
             member.machine.output_count() == outputs;
    });
  }

  void save(const StateWriter& out) const {
    out("blend", blend_);
    for (std::size_t i = 0; i < members_.size(); ++i) {
      const StateWriter member = out.at(concat(i));
      member("form", members_[i].form);
      member("gamma", members_[i].gamma);
      if constexpr (is_classifier) member("calibration", members_[i].calibration);
      members_[i].machine.save(member);
    }
  }

  void load(const StateReader& in) {
    in("blend", blend_);
    blend_.check(in, std::ssize(blend_.weights), Task::regression);
    for (std::size_t i = 0; i < blend_.weights.size(); ++i) {
      const StateReader member = in.at(concat(i));
      const auto form = member.get<Index>("form");
      const auto gamma = member.get<double>("gamma");
      const auto calibration =
          is_classifier ? member.get<Calibration>("calibration") : Calibration{};
      member.require(form >= 0 && form < std::ssize(machine_forms) && gamma > 0 &&
                         is_finite(gamma) && calibration.is_valid(),
                     "is no feature machine");
      members_.push_back({form, gamma, Machine::read(member, kernel_of(form, gamma)), calibration});
    }
  }

 private:
  [[nodiscard]] static MachineKernel<Scalar> kernel_of(Index form, double gamma) {
    return machine_forms.at(form).with_kernel(
        gamma, [](const auto& kernel) { return make_machine_kernel<Scalar>(kernel); });
  }

  [[nodiscard]] static double gamma_for(Index form, const CountedRows& data) {
    return machine_forms.at(form).with_kernel(1, [&]<class Kernel>(const Kernel& /*of_its_type*/) {
      return resolve_on(KernelSetting<Kernel>{}, MatrixView<double>(data.features), data.weights)
          .gamma;
    });
  }

  std::vector<HeldOut> learn_metrics(const CountedRows& data,
                                     const RecursiveFeatureMachineOptions& common,
                                     SharedProgress& progress) {
    std::vector<HeldOut> held_out;
    for (Index form = 0; form < std::ssize(machine_forms); ++form) {
      if (!machine_forms.at(form).suits(data)) continue;
      RecursiveFeatureMachineOptions options = common;
      options.metric_shape = machine_forms.at(form).shape;
      if (!options.metric_shape) options.rounds = 0;
      const double gamma = gamma_for(form, data);
      const FitControl control = progress.control_for(form, {});
      const MachineKernel<Scalar> kernel = kernel_of(form, gamma);
      try {
        auto learned = Machine::learn(options, kernel, start_of_adapted_metric(kernel, options),
                                      data, Monitor(control));
        members_.push_back({form, gamma, std::move(learned.machine)});
        held_out.push_back(std::move(learned.held_out));
      } catch (const Interrupted&) {
        if (members_.empty() || !progress.is_stopped()) throw;
      }
      if (progress.is_stopped()) break;
    }
    return held_out;
  }

  /// Sets the calibrations and the weights, from the rows that all machines have predicted, and
  /// returns the mean there.
  HeldOut stack(const std::vector<HeldOut>& held_out, const CountedRows& data) {
    // A machine has predicted all rows, or else the same sample of them as the others.
    std::vector<Index> rows = held_out[0].rows;
    for (const HeldOut& other : held_out) {
      if (other.rows.size() < rows.size()) rows = other.rows;
    }
    std::vector<RowMatrix<double>> predictions;
    predictions.reserve(held_out.size());
    for (std::size_t i = 0; i < held_out.size(); ++i) {
      if constexpr (is_classifier) members_[i].calibration = Calibration::fit(held_out[i], data);
      predictions.push_back(members_[i].calibrated(held_out[i].for_rows(rows)));
    }
    RowMatrix<double> truth = take_rows(MatrixView<double>(data.targets), rows);
    if constexpr (is_classifier) truth = Calibration{}.probabilities(truth);
    blend_.weights = stacking_weights(predictions, truth, data.weights.subset(rows));

    // Held-out predictions of few rows are noisy, and flatter the machine that has fitted its
    // metric most closely to them. So the weights are then drawn toward equal ones.
    constexpr double rows_for_half = 700;
    const double pull = 1 / (1 + std::pow(static_cast<double>(data.size()) / rows_for_half, 2));
    for (double& weight : blend_.weights)
      weight = std::lerp(weight, 1 / static_cast<double>(members_.size()), pull);
    return {rows, blend_.mean([&](Index i) { return predictions[i]; })};
  }

  std::vector<Member> members_;
  Blend blend_;
};

}  // namespace kmlp::detail
