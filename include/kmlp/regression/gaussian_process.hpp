#pragma once
#include <kmlp/core/chain.hpp>
#include <kmlp/core/model.hpp>
#include <kmlp/gram/expansion.hpp>
#include <kmlp/kernels/combination.hpp>
#include <kmlp/kernels/per_feature.hpp>
#include <kmlp/kernels/rbf.hpp>
#include <kmlp/regression/evidence.hpp>
#include <memory>
#include <optional>
#include <string_view>

namespace kmlp {

/// Gaussian process regression with the prior mean 0. The default kernel has a variance and a
/// length for each feature. A row of weight w has the noise variance noise / w.
///
/// It computes in double whatever `Scalar` is, since a variance is a small difference of large
/// numbers.
template <class Kernel = Scaled<PerFeature<RBF>>, class ScalarType = double>
class GaussianProcess : public detail::ModelBase<GaussianProcess<Kernel, ScalarType>> {
  static_assert(!std::same_as<Kernel, Precomputed>,
                "kmlp: a Gaussian process needs k(x, x) of new samples, which Precomputed lacks");
  using Base = detail::ModelBase<GaussianProcess>;
  using Mean = detail::KernelExpansion<Kernel, double>;
  using Set = typename Mean::Set;
  using Gram = detail::KernelGram<Kernel, double>;
  using Posterior = detail::Posterior<double>;

 public:
  using Scalar = ScalarType;
  using Options = GaussianProcessOptions;
  using Samples =
      std::conditional_t<detail::OnFeatures<Kernel>, MatrixView<double>, typename Set::Samples>;
  using OneSample = typename Set::OneSample;
  static constexpr Task task = Task::regression;
  static constexpr std::string_view name = "GaussianProcess";

  GaussianProcess() = default;
  explicit GaussianProcess(const Options& options) : options_(options) {}
  explicit GaussianProcess(detail::KernelSetting<Kernel> kernel, const Options& options = {})
      : setting_(std::move(kernel)), options_(options) {}

  using Base::fit;
  using Base::predict;
  using Base::predict_std;

  /// Cancellation or the time limit ends learning at the best point so far. With nothing to learn,
  /// it throws `Interrupted`.
  FitReport fit(const Samples& samples, const VectorView<double>& targets,
                const FitControl& control = {}) {
    const detail::Monitor monitor(control);
    options_.validate();
    detail::Observations data;
    const auto kept = observe(samples, targets, control.sample_weights, data);
    const Samples x(kept);
    Kernel kernel = detail::resolve_on(setting_, x, data.weights);
    detail::ThreadTeam team(options_.threads);
    monitor.report(0, 0, 0);
    FitReport report =
        detail::learn_hyperparameters(setting_, options_, x, kernel, data, team, monitor);
    condition(kernel, x, std::move(data), nullptr, [&] {
      if (report.converged() && report.iterations == 0)
        monitor.throw_if_interrupted("the Gaussian process");
    });
    report.objective = -state_->posterior.log_likelihood;
    report.seconds = monitor.seconds();
    return this->finish_fit(report);
  }

  /// Conditions on more rows, at the hyperparameters that it has. This extends the Cholesky factor,
  /// at a cost in n^2 and not n^3.
  void add_points(const Samples& samples, const VectorView<double>& targets,
                  const SampleWeights& weights = {}) {
    detail::Observations data = state().data;
    state().mean.landmarks().check(samples);
    const auto added = observe(samples, targets, weights, data);
    auto all = state().mean.landmarks().samples();
    if constexpr (detail::OnObjects<Kernel>) {
      all.insert(all.end(), added.begin(), added.end());
    } else {
      all.conservativeResize(data.size(), all.cols());
      all.bottomRows(added.rows()) = added;
    }
    condition(kernel(), all, std::move(data), &state().posterior, [] {});
    FitReport report = this->report();
    report.objective = -log_marginal_likelihood();
    this->finish_update(report);
  }

  /// The posterior mean.
  [[nodiscard]] ColumnVector<Scalar> predict(const Samples& samples) const {
    return state().mean.values(samples, options_.threads).template cast<Scalar>();
  }

  [[nodiscard]] Scalar predict_one(const OneSample& x) const {
    double value = 0;
    state().mean.evaluate_one(x, &value);
    return static_cast<Scalar>(value);
  }

  /// The posterior standard deviation, of the function or of a new observation of weight 1.
  [[nodiscard]] ColumnVector<Scalar> predict_std(const Samples& samples,
                                                 Noise noise = Noise::excluded) const {
    state().mean.landmarks().check(samples);
    ColumnVector<Scalar> deviations(samples.rows());
    detail::ThreadTeam(options_.threads)
        .for_each_range(samples.rows(), width, [&](Index first, Index last) {
          const RowMatrix<double> panel = whitened(samples, first, last);
          const auto v = panel.reshaped<Eigen::RowMajor>(panel.size() / width, width);
          for (Index row = first; row < last; ++row) {
            const double variance =
                remaining(Set::diagonal(kernel(), samples, row), v.col(row - first).squaredNorm());
            deviations[row] = static_cast<Scalar>(
                std::sqrt(variance + (noise == Noise::included ? this->noise() : 0)));
          }
        });
    return deviations;
  }

  /// The posterior covariance of the function's values.
  [[nodiscard]] RowMatrix<Scalar> predict_covariance(const Samples& samples) const {
    return covariance(samples).template cast<Scalar>();
  }

  /// `count` functions drawn from the posterior: a row for each, and a column for each sample.
  [[nodiscard]] RowMatrix<Scalar> sample(const Samples& samples, Index count = 1,
                                         std::uint64_t seed = 0) const {
    require_at_least("count", static_cast<double>(count), 0);
    const RowMatrix<double> spread = covariance(samples);
    double prior = 0;
    for (Index row = 0; row < samples.rows(); ++row)
      prior = std::max(prior, Set::diagonal(kernel(), samples, row));
    detail::ThreadTeam team(options_.threads);
    return detail::draw_normal<double>(state().mean.values(samples, options_.threads), spread,
                                       prior, count, seed, team)
        .template cast<Scalar>();
  }

  [[nodiscard]] double log_marginal_likelihood() const { return state().posterior.log_likelihood; }

  /// Its derivatives by the logarithms of the kernel's parameters and of "noise".
  [[nodiscard]] Parameters log_likelihood_gradient() const {
    detail::ThreadTeam team(options_.threads);
    const auto& samples = state().mean.landmarks().samples();
    const std::vector<double> slopes = detail::likelihood_gradient(
        kernel(), Samples(samples), state().data, state().posterior, team);
    Parameters gradient{{"noise", slopes.back() * noise()}};
    const double* slope = slopes.data();
    detail::for_each_real(kernel(), [&](const std::string& path, double value) {
      gradient["kernel." + path] += *slope++ * value;
    });
    return gradient;
  }

  /// After a fit, with the parameters that were learned.
  [[nodiscard]] const Kernel& kernel() const {
    return state_ ? state_->mean.kernel() : setting_.given();
  }
  [[nodiscard]] double noise() const { return state().data.noise; }
  /// What had to be added to the diagonal, beyond the noise, for an accurate factor. Usually 0.
  [[nodiscard]] double jitter() const { return state().data.jitter; }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] Index feature_count() const
    requires detail::OnFeatures<Kernel>
  {
    return state().mean.landmarks().features();
  }

 private:
  friend detail::Access;
  static constexpr Index width = detail::panel_width<double>;

  struct State {
    Mean mean;
    detail::Observations data;
    Posterior posterior;
  };

  [[nodiscard]] const State& state() const { return this->require_fitted(), *state_; }

  /// Appends the rows of positive weight to `data`, and returns their samples.
  static auto observe(const Samples& samples, const VectorView<double>& targets,
                      const SampleWeights& weights, detail::Observations& data) {
    Set::check_training(samples);
    detail::check_targets(targets, samples.rows());
    weights.validate(samples.rows());
    const std::vector<Index> rows = weights.positive_rows(samples.rows());
    for (const Index row : rows) {
      data.targets.push_back(targets[row]);
      data.weights.push_back(weights[row]);
    }
    if (!std::isfinite(data.power()))
      throw InvalidData("the squares of the targets overflow; scale them");
    return detail::take_rows(samples, rows);
  }

  void condition(const Kernel& kernel, const Samples& samples, detail::Observations data,
                 const Posterior* earlier, const std::function<void()>& check) {
    detail::ThreadTeam team(options_.threads);
    Posterior posterior = Posterior::with_jitter(Gram(kernel, samples), data, team, check, earlier);
    detail::DualSolution solution{
        detail::first_indices(data.size()), MatrixView<double>(posterior.alpha).matrix(), {0}};
    solution.make_one_group();
    state_ = std::make_shared<const State>(
        State{Mean(kernel, Set(kernel, samples, solution.rows), solution), std::move(data),
              std::move(posterior)});
  }

  /// L^-1 k(x) for the samples [first, last), as panels.
  [[nodiscard]] RowMatrix<double> whitened(const Samples& samples, Index first, Index last) const {
    RowMatrix<double> block(last - first, state().posterior.factor.padded_size());
    const typename Set::Samples view(samples);
    const typename Set::Queries queries(view, first, last);
    for (Index row = first; row < last; ++row)
      state().mean.landmarks().values(kernel(), std::array{queries[row]}, 0, block.cols(),
                                      &block(row - first, 0), 0);
    detail::ThreadTeam team(options_.threads);
    return state().posterior.whiten(block, team);
  }

  [[nodiscard]] RowMatrix<double> covariance(const Samples& samples) const {
    state().mean.landmarks().check(samples);
    const Index size = samples.rows();
    detail::require_kernel_matrix(size, 3 * sizeof(double));
    const std::vector<Index> rows = detail::first_indices(size);
    detail::ThreadTeam team(options_.threads);
    const Gram gram(kernel(), samples);
    RowMatrix<double> result = detail::kernel_block(*gram.columns(rows), rows, team);
    const RowMatrix<double> panels = whitened(samples, 0, size);
    std::vector<const double*> vectors;
    vectors.reserve(rows.size());
    for (const Index row : rows) vectors.push_back(&panels(row / width, row % width));
    team.for_each(panels.rows(), [&](Index p) {
      RowMatrix<double> explained(size, width);
      detail::panel_sums<detail::Form::dot_product, detail::Write::assign, width, double>(
          vectors, &panels(p, 0), panels.cols() / width, explained.data(), width);
      for (const Index i : rows) {
        for (Index j = p * width; j < std::min(size, (p + 1) * width); ++j)
          result(i, j) = i == j ? remaining(result(i, j), explained(i, j % width))
                                : result(i, j) - explained(i, j % width);
      }
    });
    return result;
  }

  /// A variance that rounding has made negative is 0.
  [[nodiscard]] static double remaining(double prior, double explained) {
    const double variance = prior - explained;
    detail::check_predictions(&variance, 1);
    if (variance < -0.01 * std::abs(prior))
      throw NumericalError("a variance is negative: the kernel is not positive semi-definite");
    return std::max(0.0, variance);
  }

  static void parameters(auto& self, auto&& visit) {
    visit("kernel", self.setting_);
    Options::fields(self.options_, visit);
  }

  void parameters_used(auto&& visit) const {
    visit("kernel", kernel());
    visit("noise", noise());
  }

  void forget() {
    this->forget_fit();
    state_.reset();
  }

  /// The factor is not saved. Loading computes it again, to the same bits.
  void save(const detail::StateWriter& out) const {
    this->save_fit(out);
    out("scalar", detail::scalar_name<Scalar>);
    out("options", options_);
    out("setting", setting_);
    out("observations", state().data);
    state().mean.save(out);
  }

  void load(const detail::StateReader& in) {
    in.expect("scalar", detail::scalar_name<Scalar>);
    in("options", options_);
    options_.validate();
    Mean mean = Mean::load(in, setting_.given());
    in("setting", setting_);
    auto data = in.get<detail::Observations>("observations");
    in.require(mean.solution().has_one_output() && !mean.takes_any_width() &&
                   !in.has("sparse_samples") && detail::all_positive(data.weights) &&
                   detail::all_finite(data.targets.data(), data.size()) &&
                   data.size() == mean.landmarks().size() &&
                   data.weights.size() == data.targets.size() && data.noise >= 0 &&
                   data.jitter >= 0,
               "has parts that do not fit together");
    detail::ThreadTeam team(options_.threads);
    const auto& stored = mean.landmarks().samples();
    const Samples samples(stored);
    Posterior posterior = Posterior::with_jitter(Gram(mean.kernel(), samples), data, team, [] {});
    state_ = std::make_shared<const State>(
        State{std::move(mean), std::move(data), std::move(posterior)});
    this->load_fit(in);
  }

  detail::KernelSetting<Kernel> setting_;
  Options options_;
  std::shared_ptr<const State> state_;  ///< Shared by copies, and replaced but never changed.
};

template <class Kernel>
GaussianProcess(Kernel, GaussianProcessOptions = {}) -> GaussianProcess<detail::KernelFor<Kernel>>;
GaussianProcess(GaussianProcessOptions) -> GaussianProcess<>;

}  // namespace kmlp
