#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/util/statistics.hpp>
#include <kmlp/regression/detail/rfm/mapped_ridge.hpp>
#include <kmlp/regression/detail/rfm/row_gradients.hpp>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace kmlp::detail {

/// The rounds of a recursive feature machine (Radhakrishnan, Beaglehole, Pandit and Belkin, 2024).
///
/// A round fits kernel ridge regression on a sample of the rows, and replaces the metric M by the
/// average gradient outer product (AGOP) of that fit. The result is the best round.
///
/// The other rows judge each fit. The sample's leave-one-out error would flatter a metric that was
/// learned from the same rows, so it counts only where the judges are few.
template <class Scalar>
class MetricLearning {
  using T = Wide<Scalar>;
  using Metric = FeatureMetric<T>;
  using Fit = typename FeatureMachine<Scalar>::Fit;
  using Ridge = typename MappedRidge<Scalar>::Result;

 public:
  MetricLearning(const RecursiveFeatureMachineOptions& options, const MachineKernel<Scalar>& kernel,
                 const CountedRows& data, const Monitor& monitor)
      : options_(options),
        kernel_(kernel),
        data_(data),
        ridge_{kernel, data, monitor, ThreadTeam(options.threads)},
        order_(first_indices(data.size())) {
    Random{options.seed}.shuffle(order_);
    sample_size_ = std::min(data.size() - data.size() / rows_per_judge, options.metric_rows);
    order_.resize(std::min(data.size(), sample_size_ + most_judging_rows));
  }

  [[nodiscard]] Fit run(double start_scale) {
    std::optional<FitStatus> stop;
    try {
      advance(0);
      find_first_penalty(start_scale);
      // A full metric starts from the best diagonal one, which has already dropped idle features.
      for (const MetricShape shape : shapes()) learn(shape, best_);
    } catch (const Interrupted&) {
      stop = ridge_.monitor.interruption();
      if (!stop || !best_) throw;
    }
    return {{kernel_, best_->metric, {}, {best_->ridge.predictor}, best_->lambda, importances()},
            best_->held_out,
            {stop.value_or(FitStatus::converged), best_->round, best_->error,
             ridge_.monitor.seconds()}};
  }

 private:
  /// At least one row in so many stays out of the sample.
  static constexpr Index rows_per_judge = 5;
  static constexpr Index most_judging_rows = 3500;
  /// With fewer judges, the leave-one-out error makes up the rest.
  static constexpr double enough_judging_rows = 250;
  /// The gradients are taken at so many rows of the sample.
  static constexpr Index most_gradient_rows = 1500;
  /// With many outputs and features they are taken at fewer, to save memory.
  static constexpr Index most_derivatives = 10'000'000;
  /// Below this penalty, rounding the kernel values matters more.
  static constexpr double least_penalty = std::same_as<Scalar, float> ? 1e-4 : 1e-8;

  /// One fit on the sample.
  struct Trial {
    Metric metric;
    int round;
    double penalty;  ///< Lambda over the mean of w_i K_ii.
    double lambda;
    RowMatrix<Scalar> z;  ///< The sample, as the kernel sees it.
    Ridge ridge;
    HeldOut held_out;
    double error;
  };
  using TrialPtr = std::shared_ptr<const Trial>;

  [[nodiscard]] std::vector<MetricShape> shapes() const {
    if (options_.metric_shape) return {*options_.metric_shape};
    if (!suits_full_metric(data_.features.cols())) return {MetricShape::diagonal};
    return {MetricShape::diagonal, MetricShape::full};
  }

  /// Tries the plain metric, until it has the penalty that suits it.
  void find_first_penalty(double scale) {
    constexpr double first_penalty = 0.03;
    constexpr int most_steps = 6;
    Metric plain = Metric::identity(data_.features.cols());
    plain.root *= scale;
    TrialPtr trial = attempt(plain, 0, first_penalty);
    for (double step : {0.2, 5.0}) {
      const TrialPtr before = trial;
      for (int i = 0; i < most_steps && try_step(trial, 1, step); ++i) {
      }
      if (trial != before) break;
    }
  }

  /// The rounds for one shape. Each also tries one other penalty and one other size of the metric,
  /// and keeps going that way for as long as it helps.
  void learn(MetricShape shape, TrialPtr trial) {
    constexpr int patience = 2;  // The rounds without a gain after which it stops.
    double penalty_step = 1.0 / 3;
    double scale_step = is_l1() ? 2 : 0.5;
    TrialPtr best = trial;
    const int last = trial->round + options_.rounds;
    for (int round = trial->round + 1; round <= last && round - best->round <= patience; ++round) {
      const std::optional<Metric> metric = next_metric(*trial, shape);
      if (!metric) return;
      trial = attempt(*metric, round, trial->penalty);
      if (!try_step(trial, 1, penalty_step)) penalty_step = 1 / penalty_step;
      if (!try_step(trial, scale_step, scale_step)) scale_step = 1 / scale_step;
      if (trial->error < best->error) best = trial;
      ++rounds_done_;
    }
  }

  /// The AGOP of the trial's fit. It is empty if that fit is constant.
  [[nodiscard]] std::optional<Metric> next_metric(const Trial& trial, MetricShape shape) {
    // g_io = df_o/dx at x_i = R df_o/dz, times sqrt(w_i)
    const RowGradients<Scalar> by_z(kernel_.gradient, trial.z,
                                    trial.ridge.predictor.solution().coefficients);
    const Index affordable = 1 + most_derivatives / (data_.targets.cols() * data_.features.cols());
    RowMatrix<T> g = trial.metric.times_root(
        by_z.of_first(std::min({sample_size_, most_gradient_rows, affordable}), ridge_.team,
                      ridge_.check),
        ridge_.check);
    for (Index row = 0; row < g.rows(); ++row)
      g.row(row) *= std::sqrt(data_.weights[order_[row / data_.targets.cols()]]);
    const double largest = g.cwiseAbs().maxCoeff();
    if (!all_finite(g) || largest == 0) return std::nullopt;

    // M = sum_io g_io g_io'
    Metric next = Metric::of_gradients(g / largest, shape, ridge_.check);
    // In an L1 distance a gradient grows in proportion to its feature's scale, so that the full
    // step would feed on itself. A geometric mean with the old metric has the same fixed points.
    constexpr double share_of_old = 0.25;
    for (Index k = 0; is_l1() && shape == MetricShape::diagonal && k < next.features(); ++k)
      next.root(0, k) *= std::pow(trial.metric.root(0, k) / next.root(0, k), share_of_old);
    // The AGOP says nothing of the kernel's width, so rows stay as far apart as they were.
    const double spread = mean_distance(ridge_.mapped(next, sample()));
    if (spread == 0) return std::nullopt;
    next.root *= mean_distance(trial.z) / spread;
    return next;
  }

  /// Replaces `trial` if it is better with its root and its penalty multiplied so.
  bool try_step(TrialPtr& trial, double scale_factor, double penalty_factor) {
    const double penalty =
        options_.lambda ? trial->penalty : std::max(least_penalty, trial->penalty * penalty_factor);
    if (scale_factor == 1 && penalty == trial->penalty) return false;
    Metric metric = trial->metric;
    metric.root *= scale_factor;
    const TrialPtr other = attempt(metric, trial->round, penalty);
    if (!(other->error < trial->error)) return false;
    trial = other;
    return true;
  }

  TrialPtr attempt(const Metric& metric, int round, double penalty) {
    RowMatrix<Scalar> z = ridge_.mapped(metric, sample());
    const double lambda = options_.lambda ? *options_.lambda : penalty * penalty_unit(z);
    const double trust = std::min(1.0, static_cast<double>(judges().size()) / enough_judging_rows);
    Ridge ridge = ridge_.fit(z, sample(), lambda, /*leave_one_out*/ trust < 1);

    // error = trust (the judges' error) + (1 - trust) (the leave-one-out error)
    HeldOut held_out;
    double error = 0;
    const auto count = [&](Rows rows, const RowMatrix<T>& predictions, double share) {
      held_out.append(rows, predictions);
      error += share * ridge_.mean_squared_error(rows, predictions);
    };
    if (trust > 0)
      count(judges(), predictions_of(ridge.predictor, ridge_.mapped(metric, judges())), trust);
    if (trust < 1) count(sample(), ridge.left_out, 1 - trust);
    const auto trial =
        std::make_shared<const Trial>(Trial{metric, round, penalty, lambda, std::move(z),
                                            std::move(ridge), std::move(held_out), error});
    if (!best_ || error < best_->error) best_ = trial;

    const double rounds = options_.rounds * static_cast<double>(shapes().size());
    advance(share_of_rounds(options_, data_.size()) * ((rounds_done_ + 1) / (rounds + 1)));
    return trial;
  }

  [[nodiscard]] RowMatrix<T> predictions_of(const Predictor<Scalar>& predictor,
                                            const RowMatrix<Scalar>& z) const {
    RowMatrix<T> result(z.rows(), predictor.outputs());
    predictor.evaluate(MatrixView<Scalar>(z), options_.threads, [&](Index i, const double* f) {
      std::copy_n(f, result.cols(), &result(i, 0));
    });
    return result;
  }

  /// M_kk var(x_k), as shares of their sum.
  [[nodiscard]] std::vector<double> importances() const {
    std::vector<double> shares;
    double sum = 0;
    for (const ColumnSummary& x : summarize_columns<T>(data_.features, data_.weights)) {
      shares.push_back(best_->metric.diagonal(std::ssize(shares)) * x.deviation * x.deviation);
      sum += shares.back();
    }
    for (double& share : shares) share = sum > 0 ? share / sum : 0;
    return shares;
  }

  [[nodiscard]] Rows sample() const { return Rows(order_).first(sample_size_); }
  [[nodiscard]] Rows judges() const { return Rows(order_).subspan(sample_size_); }
  [[nodiscard]] bool is_l1() const { return kernel_.gradient.form == GradientForm::l1_distance; }

  /// Of rows that follow one another, in the norm that the kernel uses.
  [[nodiscard]] double mean_distance(const RowMatrix<Scalar>& z) const {
    double total = 0;
    for (Index i = 1; i < z.rows(); ++i) {
      double sum = 0;
      for (Index k = 0; k < z.cols(); ++k) {
        const double difference = z(i, k) - z(i - 1, k);
        sum += is_l1() ? std::abs(difference) : difference * difference;
      }
      total += is_l1() ? sum : std::sqrt(sum);
    }
    return total / static_cast<double>(z.rows() - 1);
  }

  /// The mean of w_i K_ii over the sample.
  [[nodiscard]] double penalty_unit(const RowMatrix<Scalar>& z) const {
    std::vector<Scalar> diagonal(static_cast<std::size_t>(z.rows()));
    kernel_.values->diagonal(MatrixView<Scalar>(z), 0, z.rows(), diagonal.data());
    double sum = 0;
    for (Index i = 0; i < z.rows(); ++i) sum += data_.weights[order_[i]] * std::abs(diagonal[i]);
    return sum > 0 ? sum / static_cast<double>(z.rows()) : 1;
  }

  void advance(double done) const {
    ridge_.check.report(rounds_done_, best_ ? best_->error : 0, done);
    ridge_.check();
  }

  const RecursiveFeatureMachineOptions& options_;
  const MachineKernel<Scalar>& kernel_;
  const CountedRows& data_;
  MappedRidge<Scalar> ridge_;
  std::vector<Index> order_;  ///< Random rows: the sample, and then those that only judge.
  Index sample_size_ = 0;
  int rounds_done_ = 0;
  TrialPtr best_;
};

}  // namespace kmlp::detail
