#pragma once
#include <algorithm>
#include <array>
#include <kmlp/ensemble/detail/auto/auto_engine.hpp>
#include <kmlp/ensemble/detail/auto/machine_stack.hpp>
#include <kmlp/ensemble/detail/auto/network_bag.hpp>
#include <kmlp/ensemble/detail/auto/network_share.hpp>
#include <kmlp/ensemble/detail/auto/table_encoder.hpp>
#include <kmlp/ensemble/detail/auto/total_effects.hpp>
#include <kmlp/neural/detail/wild_rows.hpp>
#include <kmlp/preprocessing/detail/target_units.hpp>
#include <kmlp/regression/detail/rfm/calibration.hpp>
#include <utility>

namespace kmlp::detail {

/// The outputs are a weighted mean of two parts, the machines and the networks. A mean of
/// probabilities is too timid, so a classifier calibrates it once more.
template <Task task>
struct AutoEngine<task>::Parts {
  static constexpr bool is_classifier = task == Task::classification;
  enum Part : std::uint8_t { of_machines, of_networks };

  TableEncoder encoder;
  MachineStack<task> machines;
  NetworkBag<task> networks;
  Blend blend;
  TargetUnits units;        ///< Of a regressor.
  Calibration calibration;  ///< Of a classifier.
  std::vector<double> importances;

  /// Returns the mean squared error of the held-out outputs.
  double fit(const AutoOptions& options, const CountedRows& data, const Monitor& monitor) {
    encoder = TableEncoder(data.features, data.weights);
    if constexpr (is_classifier) {
      blend.classes = find_classes(to_labels(data.targets));
    } else {
      units.fit(data.targets, {.sample_weights = data.weights});
    }
    const RowMatrix<double> targets = units.to_model(data.targets);
    const CountedRows for_machines{
        encoder.with_ranks(data.features),
        is_classifier ? one_against_rest<double>(targets, blend.classes) : targets, data.weights};

    SharedProgress progress(monitor, machines.fit_count + options.networks);
    const HeldOut by_machines =
        machines.fit(for_machines, {.seed = options.seed, .threads = options.threads}, progress);
    const HeldOut by_networks = networks.fit({encoder.scaled(data.features), targets, data.weights},
                                             options, progress, machines.fit_count);

    // The two parts are compared on the rows that a network has held out, if there are any.
    const std::vector<Index>& rows = by_networks.rows.empty() ? by_machines.rows : by_networks.rows;
    const SampleWeights weights = data.weights.subset(rows);
    const std::array held_out{by_machines.for_rows(rows), by_networks.predictions};
    const auto truth = [&](const MatrixView<double>& all) {
      return blend.truth(take_rows(all, rows));
    };
    const double share =
        by_networks.rows.empty()
            ? 0
            : network_share(held_out[of_machines], held_out[of_networks], truth(targets), weights);
    blend.weights = {1 - share, share};
    if (share == 0) networks = {};
    importances = find_importances(options, data, monitor);

    RowMatrix<double> mean = blend.mean([&](Index part) { return held_out.at(part); });
    if (is_classifier && share > 0) {
      // With few rows the correction is mostly noise, so only a part of it is made.
      constexpr double rows_for_half = 200;
      const auto count = static_cast<double>(rows.size());
      calibration = Calibration::fit({rows, as_signed(mean)}, for_machines);
      calibration.softmax_share *= count / (count + rows_for_half);
    }
    return mean_squared_distance(finished(std::move(mean)), truth(data.targets), weights);
  }

  [[nodiscard]] RowMatrix<double> mean_of_parts(const MatrixView<double>& samples,
                                                int threads) const {
    return blend.mean([&](Index part) {
      return part == of_machines ? machines.outputs(encoder.with_ranks(samples), threads)
                                 : networks.outputs(encoder.scaled(samples), threads);
    });
  }

  [[nodiscard]] RowMatrix<double> finished(RowMatrix<double> mean) const {
    if constexpr (is_classifier) return calibration.probabilities(as_signed(std::move(mean)));
    return units.to_user(std::move(mean));
  }

  [[nodiscard]] Index output_count() const {
    return is_classifier ? std::ssize(blend.classes) : units.scaler.feature_count();
  }
  [[nodiscard]] Index gradient_rows() const {
    return blend.classes.size() == 2 ? 1 : output_count();
  }

  /// `mean_of_parts` for one sample. A classifier's is then made signed, and so may be shorter.
  std::span<double> mean_of_one(std::span<const double> encoded, std::span<double> mean) const {
    blend.mean_of_one(mean, [&](Index part, std::span<double> own) {
      part == of_machines ? machines.outputs_of_one(encoded, own)
                          : networks.outputs_of_one(encoded.first(encoder.features()), own);
    });
    if constexpr (!is_classifier) return mean;
    if (mean.size() == 2) {
      mean[0] = mean[1] - mean[0];
      return mean.first(1);
    }
    for (double& value : mean) value = 2 * value - 1;
    return mean;
  }

  void outputs_of_one(const VectorView<double>& x, std::span<double> out) const {
    SmallBuffer<double> features;
    const std::span<const double> encoded = encoder.with_ranks_of_one(x, features);
    if constexpr (is_classifier) {
      SmallBuffer<double> buffer;
      calibration.probabilities(mean_of_one(encoded, buffer.span(output_count())), out);
    } else {
      units.to_user(mean_of_one(encoded, out));
    }
  }

  void gradient(const VectorView<double>& x, std::span<double> out) const {
    SmallBuffer<double> features;
    const std::span<const double> with_ranks = encoder.with_ranks_of_one(x, features);
    SmallBuffer<double> buffer;
    blend.mean_of_one(out, [&](Index part, std::span<double> by_x) {
      const auto encoded = part == of_machines ? with_ranks : with_ranks.first(encoder.features());
      const std::span<double> by_encoded = buffer.span(gradient_rows() * std::ssize(encoded));
      part == of_machines ? machines.gradient(encoded, by_encoded)
                          : networks.gradient(encoded, by_encoded);
      encoder.chain(by_encoded, x, by_x);
    });
    if constexpr (!is_classifier) return units.gradient_to_user(out);
    // With two classes, the parts have already given the gradient of p_1 - p_0 = 2 p_1 - 1.
    for (double& value : out) value *= blend.classes.size() > 2 ? 2 : 1;
    calibration.chain(mean_of_one(with_ranks, buffer.span(output_count())), out);
  }

  [[nodiscard]] bool is_consistent() const {
    return encoder.is_consistent() && calibration.is_valid() &&
           std::ssize(importances) == encoder.features() &&
           machines.maps(encoder.features_with_ranks(), gradient_rows()) &&
           networks.maps(encoder.features(), output_count()) &&
           (networks.size() > 0 || blend.weights[of_networks] == 0);
  }

  static void fields(auto& self, auto&& visit) {
    visit("encoder", self.encoder);
    if constexpr (is_classifier) {
      visit("calibration", self.calibration);
    } else {
      visit("target_scaler", self.units.scaler);
    }
    visit("machines", self.machines);
    visit("networks", self.networks);
    visit("blend", self.blend);
    visit("importances", self.importances);
  }

 private:
  /// A fit that must stop has no time for the total effects, and reads a machine's metric instead.
  [[nodiscard]] std::vector<double> find_importances(const AutoOptions& options,
                                                     const CountedRows& data,
                                                     const Monitor& monitor) const try {
    const auto outputs = [&](const RowMatrix<double>& x) {
      monitor.throw_if_interrupted("the importances");
      return mean_of_parts(x, options.threads);
    };
    return total_effects(data, outputs, options.seed);
  } catch (const Interrupted&) {
    return encoder.sums_by_feature(machines.members()[0].machine.importances);
  }

  /// 2 p - 1, which is what a `Calibration` takes.
  [[nodiscard]] static RowMatrix<double> as_signed(RowMatrix<double> p) {
    if (p.cols() == 2) return as_decision_values(std::move(p));
    for (double& value : std::span(p.data(), p.size())) value = 2 * value - 1;
    return p;
  }
};

template <Task task>
FitReport AutoEngine<task>::fit(const AutoOptions& options, const MatrixView<double>& samples,
                                const MatrixView<double>& targets, const FitControl& control) {
  const Monitor monitor(control);
  const SampleWeights& weights = control.sample_weights;
  options.validate();
  check_training_samples(samples);
  weights.validate(samples.rows());
  check_targets(targets, samples.rows());
  if constexpr (Parts::is_classifier) static_cast<void>(find_classes(to_labels(targets), weights));

  // One wild target would decide every choice that is made by the squared error.
  std::vector<Index> rows = weights.positive_rows(samples.rows());
  if constexpr (!Parts::is_classifier) drop_wild_rows(targets, rows);

  auto parts = std::make_shared<Parts>();
  const double error = parts->fit(
      options, CountedRows::of(samples, targets, weights.only(rows, samples.rows())), monitor);
  const FitReport report{monitor.interruption().value_or(FitStatus::converged),
                         std::ssize(parts->machines.members()) + parts->networks.size(), error,
                         monitor.seconds()};
  parts_ = std::move(parts);
  return report;
}

template <Task task>
RowMatrix<double> AutoEngine<task>::outputs(const MatrixView<double>& samples, int threads) const {
  check_queries(samples, parts_->encoder.features());
  return parts_->finished(parts_->mean_of_parts(samples, threads));
}

template <Task task>
void AutoEngine<task>::outputs_of_one(const VectorView<double>& x, std::span<double> out) const {
  check_vector("x", x, parts_->encoder.features());
  check_room(std::ssize(out), parts_->output_count());
  parts_->outputs_of_one(x, out);
}

template <Task task>
void AutoEngine<task>::gradient(const VectorView<double>& x, std::span<double> out) const {
  check_vector("x", x, parts_->encoder.features());
  check_gradient_room(std::ssize(out), gradient_rows(), x.size());
  parts_->gradient(x, out);
}

template <Task task>
Index AutoEngine<task>::gradient_rows() const {
  return parts_->gradient_rows();
}

template <Task task>
const std::vector<int>& AutoEngine<task>::classes() const {
  return parts_->blend.classes;
}

template <Task task>
std::vector<EnsembleMember> AutoEngine<task>::members() const {
  const std::vector<double>& shares = parts_->blend.weights;
  const MachineStack<task>& machines = parts_->machines;
  std::vector<EnsembleMember> list;
  for (std::size_t i = 0; i < machines.members().size(); ++i) {
    list.push_back({std::string(machine_forms.at(machines.members()[i].form).name),
                    shares[Parts::of_machines] * machines.weights()[i]});
  }
  const Index count = parts_->networks.size();
  list.push_back({count == 1 ? "Kernel MLP" : concat("mean of ", count, " Kernel MLPs"),
                  shares[Parts::of_networks]});
  std::erase_if(list, [](const EnsembleMember& member) { return member.weight == 0; });
  return list;
}

template <Task task>
const std::vector<double>& AutoEngine<task>::importances() const {
  return parts_->importances;
}

template <Task task>
void AutoEngine<task>::save(const StateWriter& out) const {
  Parts::fields(*parts_, out);
}

template <Task task>
void AutoEngine<task>::load(const StateReader& in) {
  auto parts = std::make_shared<Parts>();
  Parts::fields(*parts, in);
  parts->blend.check(in, 2, task);
  in.require(parts->is_consistent(), "has parts that do not fit together");
  parts_ = std::move(parts);
}

}  // namespace kmlp::detail
