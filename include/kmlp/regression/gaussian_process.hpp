#pragma once
#include <array>
#include <cstdint>
#include <kmlp/core/folds.hpp>
#include <kmlp/core/model.hpp>
#include <kmlp/detail/gram/expansion.hpp>
#include <kmlp/detail/gram/gaussian_process_kernels.hpp>
#include <kmlp/detail/util/unshared.hpp>
#include <kmlp/extend/model_base.hpp>
#include <kmlp/kernels/combination.hpp>
#include <kmlp/kernels/per_feature.hpp>
#include <kmlp/kernels/rbf.hpp>
#include <kmlp/regression/detail/evidence.hpp>
#include <kmlp/regression/detail/predictive.hpp>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kmlp {

/// Which hyperparameters a Gaussian process learns.
enum class Learn {
  unset,  ///< Those left to the data: of a kernel that was not passed, or passed `from_data`, and
          ///< an unset noise. With few rows for each length, a prior keeps the lengths alike.
  all,    ///< Given values are where learning starts, and there is no prior.
};
/// The names of the values, in their order.
[[nodiscard]] constexpr auto enumerator_names(Learn /*any*/) { return std::array{"unset", "all"}; }

/// The options of `GaussianProcess`.
struct GaussianProcessOptions {
  std::optional<double> noise{};  ///< The variance of an observation's error.
  Learn learn = Learn::unset;     ///< Which hyperparameters are learned.
  /// Parameters that are never learned, such as "period" or "lengths".
  std::vector<std::string> fixed{};
  int restarts = 0;  ///< Further searches, from random starts. The best wins.
  /// Learning has converged when no derivative of the log likelihood by the logarithm of a
  /// parameter exceeds this, or when a step gains less than a thousandth of it.
  double tolerance = 1e-3;
  Index max_iterations = 500;  ///< Of each search.
  std::uint64_t seed = 0;      ///< Of the random choices.
  int threads = 0;             ///< 0 means all cores.
  Index window = 0;            ///< Above 0, the model keeps only so many rows, the latest ones.
  /// Above 0, adding rows calls `relearn` after so many. While the model is still growing, it also
  /// does so whenever it has grown by a quarter.
  Index relearn_every = 0;

  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    if (noise) require_at_least("noise", *noise, 0);
    require_at_least("restarts", restarts, 0);
    require_positive("tolerance", tolerance);
    require_at_least("max_iterations", static_cast<double>(max_iterations), 0);
    require_at_least("threads", threads, 0);
    require_at_least("window", static_cast<double>(window), 0);
    require_at_least("relearn_every", static_cast<double>(relearn_every), 0);
  }

  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) {
    visit("noise", self.noise);
    visit("learn", self.learn);
    visit("fixed", self.fixed);
    visit("restarts", self.restarts);
    visit("tolerance", self.tolerance);
    visit("max_iterations", self.max_iterations);
    visit("seed", self.seed);
    visit("threads", self.threads);
    visit("window", self.window);
    visit("relearn_every", self.relearn_every);
  }
};

/// Gaussian process regression with the prior mean 0. It learns its hyperparameters by maximising
/// the marginal likelihood. The default kernel has a variance and a length for each feature
/// (automatic relevance determination). A row of weight w has the noise variance noise / w.
///
///     GaussianProcess<> gp;
///     gp.fit(X, y);
///     ColumnVector<double> mean = gp.predict(X_new);
///     ColumnVector<double> spread = gp.predict_std(X_new, Noise::included);
///
/// It computes in double whatever `Scalar` is, since a variance is a small difference of large
/// numbers. Every call that needs a fit throws `NotFitted` before one.
template <class Kernel = Scaled<PerFeature<RBF>>, class ScalarType = double>
class GaussianProcess : public extend::ModelBase<GaussianProcess<Kernel, ScalarType>> {
  static_assert(!std::same_as<Kernel, Precomputed>,
                "kmlp: a Gaussian process needs k(x, x) of new samples, which Precomputed lacks");
  using Base = extend::ModelBase<GaussianProcess>;
  using Mean = detail::KernelExpansion<Kernel, double>;
  using Double = detail::Wide<ScalarType>;
  using Posterior = detail::Posterior<Double>;

 public:
  /// The type of the numbers that it gives.
  using Scalar = ScalarType;
  /// What the constructors take.
  using Options = GaussianProcessOptions;
  /// Dense rows of features, or a `SampleView` if the kernel names its own `Sample` type.
  using Samples =
      std::conditional_t<detail::OnFeatures<Kernel>, MatrixView<double>, typename Mean::Samples>;
  /// What the calls for one sample take.
  using OneSample = typename Mean::OneSample;
  /// What it learns.
  static constexpr Task task = Task::regression;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "GaussianProcess";

  /// Without a kernel, each fit learns the kernel's parameters.
  GaussianProcess() = default;
  /// With these options, and any kernel chosen from the data.
  explicit GaussianProcess(const Options& options) : options_(options) {}
  /// Takes a kernel, or `from_data(kernel)`. The option `learn` says what is learned of it.
  explicit GaussianProcess(extend::KernelSetting<Kernel> kernel, const Options& options = {})
      : setting_(std::move(kernel)), options_(options) {}
  KMLP_ASSIGN_THROUGH_COPY(GaussianProcess, Kernel);

  /// These also take a `Dataset`.
  using Base::fit;
  using Base::predict;
  using Base::predict_std;

  /// Learns the hyperparameters, and conditions on the data. Cancellation or the time limit ends
  /// learning at the best point so far. It throws `Interrupted` if there is nothing to learn, or
  /// if the rows are many and their first factorisation has not ended.
  FitReport fit(const Samples& samples, const VectorView<double>& targets,
                const FitControl& control = {}) {
    const detail::Monitor monitor(control);
    options_.validate();
    detail::Observations data;
    auto rows = observe(samples, targets, control.sample_weights, data);
    keep_window(rows, data);
    return this->finish_fit(learn(Samples(rows), std::move(data), monitor));
  }

  /// Conditions on more rows, at the hyperparameters that it has. This extends the Cholesky factor,
  /// at a cost in n^2 and not n^3. Several rows that overfill the window need a new factor.
  void add_points(const Samples& samples, const VectorView<double>& targets,
                  const SampleWeights& weights = {}) {
    state().mean.landmarks().check(samples);
    const bool is_one_plain_row = samples.rows() == 1 && targets.size() == 1 && weights.empty();
    if (is_one_plain_row && try_sliding(samples, targets[0], 1)) return;
    detail::Observations data = state().posterior.data();
    const auto added = observe(samples, targets, weights, data);
    const Index count = data.size() - row_count();
    auto rows = state().mean.samples();
    if constexpr (detail::OnObjects<Kernel>) {
      rows.insert(rows.end(), added.begin(), added.end());
    } else {
      rows.conservativeResize(data.size(), rows.cols());
      rows.bottomRows(added.rows()) = added;
    }
    const bool is_extension = !keep_window(rows, data);
    if (is_due_to_learn(count, data.size())) {
      const FitControl unlimited;
      this->finish_update(learn(Samples(rows), std::move(data), detail::Monitor(unlimited)));
      return;
    }
    condition_on(Samples(rows), std::move(data), is_extension);
    note_added(count);
  }

  /// The same for one row. Once the window is full it takes n^2 operations and allocates nothing,
  /// unless it is time to learn again or the new row needs more `jitter`.
  void add_point(const OneSample& x, double target, double weight = 1) {
    const std::span<const double> targets(&target, 1);
    this->require_fitted();
    if (weight == 0 && !detail::is_nan(weight)) return;
    if constexpr (detail::OnObjects<Kernel>) {
      add_points(std::span(std::addressof(x), 1), targets, std::vector{weight});
    } else {
      detail::check_vector("x", x, feature_count());
      const Samples row(detail::as_row(x));
      if (!try_sliding(row, target, weight)) add_points(row, targets, std::vector{weight});
    }
  }

  /// Learns the hyperparameters again, as `fit` would on the rows that the model holds.
  FitReport relearn(const FitControl& control = {}) {
    const detail::Monitor monitor(control);
    if (!control.sample_weights.empty())
      throw InvalidParameter("relearn takes no sample weights; each row keeps its own");
    const auto& rows = state().mean.samples();
    return this->finish_update(learn(Samples(rows), state().posterior.data(), monitor));
  }

  /// The number of rows that the model holds.
  [[nodiscard]] Index row_count() const { return state().posterior.data().size(); }

  /// The posterior mean at each sample.
  [[nodiscard]] ColumnVector<Scalar> predict(const Samples& samples) const {
    return rounded(state().mean.template values<ColumnVector<double>>(samples, options_.threads));
  }

  /// The posterior mean at one sample.
  [[nodiscard]] Scalar predict_one(const OneSample& x) const {
    double value = 0;
    state().mean.evaluate_one(x, &value);
    return static_cast<Scalar>(value);
  }

  /// The gradient of the posterior mean at one sample, as one row.
  [[nodiscard]] RowMatrix<Scalar> input_gradient(const VectorView<double>& x) const
    requires detail::HasInputGradient<Kernel, double>
  {
    return state().mean.template input_gradient<Scalar>(x);
  }
  /// Writes the same to `gradient`, without allocating.
  void input_gradient(const VectorView<double>& x, std::span<Scalar> gradient) const
    requires detail::HasInputGradient<Kernel, double>
  {
    state().mean.input_gradient(x, gradient);
  }

  /// The posterior standard deviation, of the function or of a new observation of weight 1.
  [[nodiscard]] ColumnVector<Scalar> predict_std(const Samples& samples,
                                                 Noise noise = Noise::excluded) const {
    return rounded(predictive().deviations(samples, variance_of(noise)));
  }
  /// The same for one sample.
  [[nodiscard]] Scalar predict_std_one(const OneSample& x, Noise noise = Noise::excluded) const {
    return static_cast<Scalar>(Mean::with_one(
        x, [&](const auto& one) { return predictive().deviation(one, variance_of(noise)); }));
  }

  /// Its gradient at one sample, as one row. It is 0 where the deviation itself is.
  [[nodiscard]] RowMatrix<Scalar> std_gradient(const VectorView<double>& x,
                                               Noise noise = Noise::excluded) const
    requires detail::HasInputGradient<Kernel, double>
  {
    RowMatrix<Scalar> gradient(1, x.size());
    std_gradient(x, detail::span_of(gradient), noise);
    return gradient;
  }
  /// Writes the same to `gradient`, without allocating.
  void std_gradient(const VectorView<double>& x, std::span<Scalar> gradient,
                    Noise noise = Noise::excluded) const
    requires detail::HasInputGradient<Kernel, double>
  {
    detail::write_as<double>(gradient, [&](std::span<double> own) {
      Mean::with_one(x, [&](const auto& one) {
        predictive().deviation_gradient(one, variance_of(noise), state().mean.kernel_gradient(),
                                        own);
      });
    });
  }

  /// The posterior covariance of the function's values.
  [[nodiscard]] RowMatrix<Scalar> predict_covariance(const Samples& samples) const {
    return rounded(predictive().covariance(samples));
  }

  /// `count` functions drawn from the posterior: a row for each, and a column for each sample.
  [[nodiscard]] RowMatrix<Scalar> sample(const Samples& samples, Index count = 1,
                                         std::uint64_t seed = 0) const {
    return rounded(predictive().draw(samples, count, seed));
  }

  /// log p(y | X), at the hyperparameters that it has.
  [[nodiscard]] double log_marginal_likelihood() const {
    return state().posterior.log_likelihood();
  }

  /// Its derivatives by the logarithms of the kernel's parameters and of "noise".
  [[nodiscard]] Parameters log_likelihood_gradient() const {
    const auto& stored = state().mean.samples();
    Kernel copy = kernel();
    return detail::Evidence<Double>::log_gradient(*detail::make_adjustable(copy), Samples(stored),
                                                  state().posterior, options_.threads);
  }

  /// After a fit, the kernel with the parameters that were learned.
  [[nodiscard]] const Kernel& kernel() const {
    return state_ ? state_->mean.kernel() : setting_.given();
  }

  /// The variance of an observation's error, whether given or learned.
  [[nodiscard]] double noise() const { return state().posterior.data().noise; }

  /// What had to be added to the diagonal, beyond the noise, for an accurate factor. Usually 0.
  [[nodiscard]] double jitter() const { return state().posterior.data().jitter; }

  /// The options as they were given.
  [[nodiscard]] const Options& options() const { return options_; }

  /// The number of columns that `predict` takes.
  [[nodiscard]] Index feature_count() const
    requires detail::OnFeatures<Kernel>
  {
    return state().mean.landmarks().features();
  }

 private:
  friend detail::Access;

  struct State {
    Mean mean;
    Posterior posterior;
  };

  [[nodiscard]] const State& state() const {
    this->require_fitted();
    return *state_;
  }

  [[nodiscard]] detail::Predictive<Double> predictive() const {
    return {state().posterior, state().mean, options_.threads};
  }

  [[nodiscard]] double variance_of(Noise noise) const {
    return noise == Noise::included ? this->noise() : 0;
  }

  /// A result in the model's scalar type.
  [[nodiscard]] static auto rounded(auto values) {
    if constexpr (std::same_as<Scalar, double>) {
      return values;
    } else {
      return values.template cast<Scalar>().eval();
    }
  }

  /// Appends the rows of positive weight to `data`, and returns their samples.
  static auto observe(const Samples& samples, const VectorView<double>& targets,
                      const SampleWeights& weights, detail::Observations& data) {
    return detail::take_rows(
        samples, Posterior::observe(samples, detail::sample_kind<Kernel>, targets, weights, data));
  }

  /// Drops the rows that come before the window. Returns whether there were any.
  bool keep_window(auto& rows, detail::Observations& data) const {
    const Index surplus = options_.window > 0 ? data.size() - options_.window : 0;
    if (surplus <= 0) return false;
    std::vector<Index> latest = detail::first_indices(data.size());
    latest.erase(latest.begin(), latest.begin() + surplus);
    rows = detail::take_rows(Samples(rows), latest);
    for (std::vector<double>* values : {&data.targets, &data.weights})
      values->erase(values->begin(), values->begin() + surplus);
    return true;
  }

  /// Learns the hyperparameters on these rows, and keeps the result.
  FitReport learn(const Samples& x, detail::Observations data, const detail::Monitor& monitor) {
    data.jitter = 0;
    Kernel kernel = detail::resolve_on(setting_, x, data.weights);
    if constexpr (detail::OnFeatures<Kernel>) {
      if (options_.learn == Learn::all) detail::fill_lengths(kernel, x.cols());
    }
    auto [report, posterior] = detail::Evidence<Double>::maximize(
        options_, *detail::make_adjustable(kernel),
        [this](const std::string& path) { return setting_.leaves_open(path); }, x, std::move(data),
        monitor);
    keep(kernel, x, std::move(posterior));
    rows_since_learning_ = 0;
    report.objective = -state_->posterior.log_likelihood();
    report.seconds = monitor.seconds();
    return report;
  }

  /// Whether `relearn_every` calls for learning after so many more rows, which make `total`.
  [[nodiscard]] bool is_due_to_learn(Index added, Index total) const {
    const Index unlearned = rows_since_learning_ + added;
    const bool has_grown = total > row_count() && 4 * unlearned >= total - unlearned;
    return options_.relearn_every > 0 && (unlearned >= options_.relearn_every || has_grown);
  }

  /// At the present hyperparameters. In an extension, the first rows are those that it holds.
  void condition_on(const Samples& x, detail::Observations data, bool is_extension) {
    keep(kernel(), x,
         Posterior::with_jitter(state_->mean.landmarks().kernel(), x, std::move(data),
                                options_.threads, detail::NoCheck{},
                                is_extension ? &state_->posterior : nullptr));
  }

  /// Moves a full window on by one row, in place. Returns false, and changes nothing, for all that
  /// needs the general way of `add_points`.
  bool try_sliding([[maybe_unused]] const Samples& row, [[maybe_unused]] double target,
                   [[maybe_unused]] double weight) {
    if constexpr (detail::OnFeatures<Kernel>) {
      if (row_count() != options_.window || is_due_to_learn(1, row_count()) ||
          !detail::is_greater(weight, 0.0) || !detail::is_finite(weight) ||
          !detail::is_finite(target * target * static_cast<double>(row_count())))
        return false;
      State& own = detail::unshared(state_);
      own.mean.unshare();
      detail::SmallBuffer<double, 2048> buffer;
      double* k = buffer.reserve(detail::whole_panels<double>(row_count()));
      const double diagonal = own.mean.kernel_row(row, k);
      if (!own.posterior.slide({target, weight, diagonal, k})) return false;
      own.mean.slide(row.data(), own.posterior.alpha());
      note_added(1);
      if (!own.posterior.is_accurate()) {
        condition_on(Samples(own.mean.samples()), own.posterior.data(), /*is_extension*/ false);
        note_added(0);
      }
      return true;
    }
    return false;
  }

  void note_added(Index rows) {
    rows_since_learning_ += rows;
    FitReport report = this->report();
    report.objective = -log_marginal_likelihood();
    this->finish_update(report);
  }

  void keep(const Kernel& kernel, const Samples& samples, Posterior posterior) {
    const auto blocks = detail::make_block_kernel<double>(kernel);
    detail::DualSolution mean = posterior.mean();
    auto landmarks = detail::Landmarks<double>::make(blocks, samples, mean.rows);
    state_ = std::make_shared<State>(
        State{Mean(kernel, std::move(landmarks), std::move(mean)), std::move(posterior)});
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

  /// The factor is not saved. Loading computes it again, to the same bits unless a window has
  /// moved.
  void save(const detail::StateWriter& out) const {
    this->save_fit(out);
    out("scalar", detail::scalar_name<Scalar>);
    // A model that does not run online leaves those options out of its file.
    Options::fields(options_, [&](std::string_view key, const auto& value) {
      if (options_.window > 0 || options_.relearn_every > 0 ||
          (key != "window" && key != "relearn_every"))
        out.at("options")(key, value);
    });
    if (options_.relearn_every > 0) out("rows_since_learning", rows_since_learning_);
    out("setting", setting_);
    out("observations", state().posterior.data());
    state().mean.save(out);
  }

  void load(const detail::StateReader& in) {
    in.expect("scalar", detail::scalar_name<Scalar>);
    in("options", options_);
    options_.validate();
    Mean mean = Mean::load(in, setting_.given());
    in("setting", setting_);
    auto data = in.get<detail::Observations>("observations");
    rows_since_learning_ = options_.relearn_every > 0 ? in.get<Index>("rows_since_learning") : 0;
    in.require(rows_since_learning_ >= 0 && rows_since_learning_ <= options_.relearn_every,
               "has an impossible count of rows");
    in.require(mean.solution().has_one_output() && !mean.takes_any_width() &&
                   !in.has("sparse_samples") && detail::all_positive(data.weights) &&
                   detail::all_finite(data.targets.data(), data.size()) &&
                   data.size() == mean.landmarks().size() &&
                   data.weights.size() == data.targets.size() && data.noise >= 0 &&
                   data.jitter >= 0,
               "has parts that do not fit together");
    const auto& stored = mean.samples();
    Posterior posterior = Posterior::with_jitter(mean.landmarks().kernel(), Samples(stored),
                                                 std::move(data), options_.threads, [] {});
    state_ = std::make_shared<State>(State{std::move(mean), std::move(posterior)});
    this->load_fit(in);
  }

  extend::KernelSetting<Kernel> setting_;
  Options options_;
  std::shared_ptr<const State> state_;  ///< Shared by copies, until a window moves.
  Index rows_since_learning_ = 0;
};

/// Deduces the template arguments.
template <class Kernel>
GaussianProcess(Kernel, GaussianProcessOptions = {}) -> GaussianProcess<detail::KernelFor<Kernel>>;
/// Deduces the template arguments.
GaussianProcess(GaussianProcessOptions) -> GaussianProcess<>;

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/regression/detail/evidence.ipp>
#endif
