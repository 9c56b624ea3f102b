#pragma once
#include <kmlp/core/chain.hpp>
#include <kmlp/core/model.hpp>
#include <kmlp/core/state.hpp>
#include <kmlp/gram/expansion.hpp>
#include <kmlp/gram/shared_gram.hpp>
#include <kmlp/kernels/setting.hpp>
#include <optional>
#include <utility>

namespace kmlp::detail {

template <class Kernel, class Scalar, class Findings>
struct FittedDual {
  Kernel kernel;
  Landmarks<Kernel, Scalar> landmarks;
  DualFit<Findings> fit;
};

/// What all models of the form f(x) = sum_i c_i k(x_i, x) + b share.
///
/// `Method` is the part that knows no kernel. It has the types `Options`, `Findings` and `Memory`
/// (what one fit leaves for the next on the same task), and the static functions
///
///     solve(options, task, memory)                     returns a `DualFit<Findings>`
///     decide(findings, values of f, prediction)  for one sample
///     accepts(findings, solution)                whether a file's numbers belong together
template <class Derived, class Kernel, class ScalarType, class Method>
class DualModel : public ModelBase<Derived> {
  static_assert(RealScalar<ScalarType>, "kmlp: the scalar type must be float or double");
  static_assert(std::same_as<Kernel, Precomputed> ||
                    KernelPolicy<Kernel, typename SampleOf<Kernel, ScalarType>::Type>,
                "kmlp: this type is no kernel: it lacks a const member value(w, x) that takes two "
                "samples and returns a number, or it cannot be copied");

 public:
  using Scalar = ScalarType;
  using Options = typename Method::Options;
  /// A `FeatureView`; a `SampleView` if the kernel names its own `Sample` type, and a `MatrixView`
  /// if it is `Precomputed`.
  using Samples = typename Landmarks<Kernel, Scalar>::Samples;
  using OneSample = typename Landmarks<Kernel, Scalar>::OneSample;
  static constexpr bool takes_kernel_matrix = std::same_as<Kernel, Precomputed>;
  static constexpr bool shares_work = true;

  DualModel() = default;
  explicit DualModel(const Options& options) : options_(options) {}
  explicit DualModel(KernelSetting<Kernel> kernel, const Options& options = {})
      : setting_(std::move(kernel)), options_(options) {}

  [[nodiscard]] const Options& options() const { return options_; }

  /// After a fit, the kernel with the parameters that were chosen.
  [[nodiscard]] const Kernel& kernel() const {
    return expansion_ ? expansion_->kernel() : setting_.given();
  }

  /// The number of columns that `predict` takes.
  [[nodiscard]] Index feature_count() const
    requires(!OnObjects<Kernel>)
  {
    return expansion().landmarks().features() - (takes_any_width() && !takes_kernel_matrix ? 1 : 0);
  }
  /// True of a model from LIBSVM, for which absent features are 0.
  [[nodiscard]] bool takes_any_width() const { return expansion().takes_any_width(); }

  /// The samples x_i that the model keeps.
  [[nodiscard]] decltype(auto) support_vectors() const
    requires(!takes_kernel_matrix)
  {
    return expansion().landmarks().samples();
  }

  /// The same, for a model of wide sparse data.
  [[nodiscard]] SparseRowMatrix<Scalar> sparse_support_vectors() const
    requires OnFeatures<Kernel>
  {
    return expansion().landmarks().sparse_samples().template to_eigen<SparseRowMatrix<Scalar>>();
  }

  /// For each support vector, its row in the training data.
  [[nodiscard]] const std::vector<Index>& support_rows() const { return solution().rows; }

  /// b, for each output.
  [[nodiscard]] ColumnVector<double> intercepts() const {
    return VectorView<double>(solution().intercepts).vector();
  }
  /// The same, of a model with one output.
  [[nodiscard]] double intercept() const {
    if (expansion().outputs() != 1)
      throw InvalidParameter("the model has ", expansion().outputs(),
                             " outputs; call intercepts()");
    return solution().intercepts[0];
  }

  /// With the linear kernel, w = sum_i c_i x_i: a row for each output.
  [[nodiscard]] RowMatrix<double> linear_weights() const
    requires OnFeatures<Kernel>
  {
    if (!is_linear(expansion().kernel())) {
      throw InvalidParameter("linear_weights needs the Linear kernel");
    }
    return expansion().collapsed(expansion().landmarks().sparse_samples());
  }

 protected:
  using Findings = typename Method::Findings;

  [[nodiscard]] const KernelExpansion<Kernel, Scalar>& expansion() const {
    this->require_fitted();
    return *expansion_;
  }
  [[nodiscard]] const DualSolution& solution() const { return expansion().solution(); }
  [[nodiscard]] const Findings& findings() const { return this->require_fitted(), findings_; }

  FitReport train(const DualSolution* start, const Samples& samples,
                  const MatrixView<double>& targets, const FitControl& control) {
    const Monitor monitor(control);
    const SampleWeights& weights = control.sample_weights;
    options_.validate();
    Set::check_training(samples);
    weights.validate(samples.rows());
    if (has_targets(Derived::task)) check_targets(targets, samples.rows());
    Kernel kernel = resolve_on(setting_, samples, weights);

    DualFit<Findings> fit;
    {
      ThreadTeam team(options_.threads);
      const KernelGram<Kernel, Scalar> gram(kernel, samples);
      typename Method::Memory memory;
      fit = Method::solve(options_,
                          {gram, targets, weights, team, monitor, start, 1, features_of(samples)},
                          memory);
    }
    Set landmarks(kernel, samples, fit.solution.rows);
    return keep({std::move(kernel), std::move(landmarks), std::move(fit)}, monitor, {});
  }

  /// For a `Method` that can also `solve(options, setting, stream)`, with a `Stream`.
  FitReport train(auto&& stream) {
    options_.validate();
    return keep(Method::solve(options_, setting_, stream), stream.monitor(), stream.schema());
  }

  /// f(x) of a model with one output.
  [[nodiscard]] double value_of_one(const OneSample& x) const {
    double value = 0;
    expansion().evaluate_one(x, &value);
    return value;
  }

 private:
  friend Access;
  using Set = Landmarks<Kernel, Scalar>;

  FitReport keep(FittedDual<Kernel, Scalar, Findings> result, const Monitor& monitor,
                 Schema schema) {
    auto& [kernel, landmarks, fit] = result;
    KernelExpansion<Kernel, Scalar> fitted(std::move(kernel), std::move(landmarks),
                                           std::move(fit.solution));
    expansion_.emplace(std::move(fitted));
    findings_ = std::move(fit.findings);
    fit.report.seconds = monitor.seconds();
    return this->finish_fit(fit.report, std::move(schema));
  }

  /// Null unless the samples are rows of features.
  static const FeatureView<Scalar>* features_of([[maybe_unused]] const Samples& samples) {
    if constexpr (OnFeatures<Kernel>) {
      return &samples;
    } else {
      return nullptr;
    }
  }

  static void parameters(auto& self, auto&& visit) {
    visit("kernel", self.setting_);
    Options::fields(self.options_, visit);
  }

  void parameters_used(auto&& visit) const {
    visit("kernel", kernel());
    Findings::fields(findings_, visit);
  }

  void forget() {
    ModelBase<Derived>::forget_fit();
    expansion_.reset();
    findings_ = {};
  }

  void save(const StateWriter& out) const {
    this->save_fit(out);
    out("scalar", scalar_name<Scalar>);
    out("options", options_);
    out("setting", setting_);
    out("findings", findings_);
    expansion().save(out);
  }

  void load(const StateReader& in) {
    in.expect("scalar", scalar_name<Scalar>);
    in("options", options_);
    options_.validate();
    expansion_.emplace(KernelExpansion<Kernel, Scalar>::load(in, setting_.given()));
    in("setting", setting_);
    in("findings", findings_);
    in.require(Method::accepts(findings_, expansion_->solution()),
               "has parts that do not fit together");
    this->load_fit(in);
  }

  [[nodiscard]] SearchScales scales(const Samples& samples, const MatrixView<double>& targets,
                                    const SampleWeights& weights) const {
    const Kernel kernel = resolve_on<Kernel>(from_data(setting_.given()), samples, weights);
    double size = 0;
    for (Index row = 0; row < samples.rows(); ++row)
      size += std::abs(Set::diagonal(kernel, samples, row));
    const ColumnSummary y = summarize_columns(targets, weights)[0];
    return {values_within(kernel, "kernel"),
            size > 0 ? size / static_cast<double>(samples.rows()) : 1,
            y.is_constant() || Derived::task != Task::regression ? 1 : y.deviation};
  }

  /// The fold's test rows get the weight 0, so one kernel matrix serves training and validation.
  static void run_chain(const std::vector<Derived>& models, const Samples& samples,
                        const MatrixView<double>& targets, const Chain& chain) {
    Set::check_training(samples);
    const SampleWeights weights = chain.weights.only(chain.fold.train, samples.rows());
    weights.validate(samples.rows());
    const KernelSetting<Kernel>& setting = static_cast<const DualModel&>(models[0]).setting_;
    const Kernel kernel = resolve_on(setting, samples, weights);
    const auto gram =
        SharedGram<Kernel, Scalar>::of(chain, kernel, setting.depends_on_data(), samples);
    const auto held_out = gram->source().columns(chain.fold.test);

    const FitControl quiet = chain.monitor.inner_control({});
    const Monitor monitor(quiet);
    ThreadTeam team(models[0].options().threads);
    const DualTask<Scalar> task{
        gram->source(),      targets, weights, team, monitor, nullptr, std::ssize(models),
        features_of(samples)};
    typename Method::Memory memory;
    for (Index i = 0; i < std::ssize(models); ++i) {
      chain.attempt(i, [&] {
        models[i].options().validate();
        const auto fit = Method::solve(models[i].options(), task, memory);
        RowMatrix<double> values = values_at(fit.solution, *held_out);
        RowMatrix<double> predicted(values.rows(), targets.cols());
        for (Index row = 0; row < values.rows(); ++row) {
          Method::decide(fit.findings, {&values(row, 0), static_cast<std::size_t>(values.cols())},
                         &predicted(row, 0));
        }
        chain.take(i, fit.report, std::move(predicted));
      });
    }
  }

  KernelSetting<Kernel> setting_;
  Options options_;
  std::optional<KernelExpansion<Kernel, Scalar>> expansion_;
  Findings findings_;
};

}  // namespace kmlp::detail
