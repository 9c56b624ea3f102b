#pragma once
#include <kmlp/core/model.hpp>
#include <kmlp/detail/gram/expansion.hpp>
#include <kmlp/detail/gram/kernel_gram.hpp>
#include <kmlp/extend/detail/expansion_search.hpp>
#include <kmlp/extend/detail/kernel_learner.hpp>
#include <kmlp/extend/detail/training_set.hpp>
#include <kmlp/extend/model_base.hpp>
#include <kmlp/extend/search_space.hpp>
#include <kmlp/extend/trainer.hpp>
#include <kmlp/kernels/setting.hpp>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace kmlp::extend {

/// The base of every model of the form f(x) = sum_i c_i k(x_i, x) + b. Given a `Trainer`, it
/// supplies the constructors, the checks of the input, all kinds of kernel and sample, prediction,
/// files and searches. The model itself states its name and task, and which of the protected calls
/// it offers:
///
///     template <class Kernel, class Scalar = double>
///     class KernelMean
///         : public ExpansionModel<KernelMean<Kernel, Scalar>, Kernel, Scalar, MeanTrainer> {
///       using Base = ExpansionModel<KernelMean, Kernel, Scalar, MeanTrainer>;
///
///      public:
///       static constexpr std::string_view name = "KernelMean";
///       static constexpr Task task = Task::regression;
///       using Base::Base, Base::fit, Base::predict;
///
///       FitReport fit(const Base::Samples& X, const MatrixView<double>& y,
///                     const FitControl& c = {}) {
///         return this->train(X, y, c);
///       }
///       RowMatrix<Scalar> predict(const Base::Samples& X) const { return this->outputs(X); }
///     };
///
/// Every call that needs a fit throws `NotFitted` before one.
template <class Derived, class Kernel, class ScalarType, class TrainerType>
class ExpansionModel : public ModelBase<Derived> {
  static_assert(RealScalar<ScalarType>, "kmlp: the scalar type must be float or double");
  static_assert(std::same_as<Kernel, Precomputed> ||
                    KernelPolicy<Kernel, typename detail::SampleOf<Kernel, ScalarType>::Type>,
                "kmlp: this type is no kernel: it lacks a const member value(w, x) that takes two "
                "samples and returns a number, or it cannot be copied");
  using Algorithm = detail::DualTrainer<TrainerType, ScalarType>;
  static constexpr bool has_coefficients = !requires { requires Algorithm::keeps_samples_only; };
  static constexpr bool learns_kernel = requires { requires Algorithm::learns_kernel; };
  static constexpr bool decides =
      requires(const typename Algorithm::FittedValues& fitted, std::span<double> outputs,
               double* prediction) { Algorithm::decide(fitted, outputs, prediction); };
  static_assert(
      decides || !Trainer<TrainerType> || !requires { &TrainerType::decide; },
      "kmlp: a trainer's decide must be static, and take (const FittedValues&, "
      "std::span<double> outputs, double* prediction)");

 public:
  /// The type of the numbers that it gives.
  using Scalar = ScalarType;
  /// What the constructors take.
  using Options = typename Algorithm::Options;
  /// A `FeatureView`; a `SampleView` if the kernel names its own `Sample` type, and a `MatrixView`
  /// if it is `Precomputed`.
  using Samples = detail::SamplesFor<Kernel, Scalar>;
  /// A `VectorView`, or the kernel's `Sample` type.
  using OneSample = detail::OneSampleFor<Kernel, Scalar>;

  /// Whether the samples are a precomputed matrix, of which a fold must also cut the columns.
  static constexpr bool takes_kernel_matrix = std::same_as<Kernel, Precomputed>;
  /// Whether the fits of a search share their kernel matrix.
  static constexpr bool shares_work = !learns_kernel && decides;

  /// Without a kernel, each fit chooses the kernel's scale from the data.
  ExpansionModel() = default;
  /// With these options, and any kernel chosen from the data.
  explicit ExpansionModel(const Options& options) : options_(options) {}
  /// Takes a kernel, which is used as it is, or `from_data(kernel)`.
  explicit ExpansionModel(KernelSetting<Kernel> kernel, const Options& options = {})
      : setting_(std::move(kernel)), options_(options) {}
  KMLP_ASSIGN_THROUGH_COPY(ExpansionModel, Kernel, Options);

  /// The options as they were given.
  [[nodiscard]] const Options& options() const { return options_; }

  /// After a fit, the kernel with the parameters that were chosen.
  [[nodiscard]] const Kernel& kernel() const {
    return expansion_ ? expansion_->kernel() : setting_.given();
  }

  /// The number of columns that `predict` takes.
  [[nodiscard]] Index feature_count() const
    requires(!detail::OnObjects<Kernel>)
  {
    const bool has_spare_feature = takes_any_width() && !takes_kernel_matrix;
    return expansion().landmarks().features() - (has_spare_feature ? 1 : 0);
  }

  /// True of a model from LIBSVM, for which absent features are 0.
  [[nodiscard]] bool takes_any_width() const { return expansion().takes_any_width(); }

  /// The samples x_i that the model keeps: a `RowMatrix<Scalar>`, or a vector of the kernel's
  /// `Sample`.
  [[nodiscard]] decltype(auto) support_vectors() const
    requires(!takes_kernel_matrix)
  {
    return expansion().samples();
  }

  /// The same, for a model of wide sparse data.
  [[nodiscard]] SparseRowMatrix<Scalar> sparse_support_vectors() const
    requires detail::OnFeatures<Kernel>
  {
    return expansion().landmarks().sparse_samples().template to_eigen<SparseRowMatrix<Scalar>>();
  }

  /// For each support vector, its row in the training data.
  [[nodiscard]] const std::vector<Index>& support_rows() const { return solution().rows; }

  /// b, for each output.
  [[nodiscard]] ColumnVector<double> intercepts() const
    requires has_coefficients
  {
    return VectorView<double>(solution().intercepts).vector();
  }

  /// The same, of a model with one output. Throws `InvalidParameter` if there are more.
  [[nodiscard]] double intercept() const
    requires has_coefficients
  {
    if (output_count() != 1)
      throw InvalidParameter("the model has ", output_count(), " outputs; call intercepts()");
    return solution().intercepts[0];
  }

  /// With the `Linear` kernel, w = sum_i c_i x_i: a row for each output. Throws `InvalidParameter`
  /// with any other.
  [[nodiscard]] RowMatrix<double> linear_weights() const
    requires detail::OnFeatures<Kernel> && has_coefficients
  {
    return expansion().linear_weights();
  }

 protected:
  /// What the trainer returns besides the expansion.
  using FittedValues = typename Algorithm::FittedValues;

  /// Fits from scratch. If anything throws, the model stays as it was.
  FitReport train(const Samples& samples, const MatrixView<double>& targets,
                  const FitControl& control) {
    return train_from(nullptr, samples, targets, control);
  }

  /// The same, for a task without targets.
  FitReport train(const Samples& samples, const FitControl& control) {
    return train_from(nullptr, samples, std::span<const double>{}, control);
  }

  /// What the trainer returned besides the expansion.
  [[nodiscard]] const FittedValues& fitted_values() const {
    this->require_fitted();
    return fitted_values_;
  }

  /// The number of functions f_o.
  [[nodiscard]] Index output_count() const { return expansion().outputs(); }

  /// f_o(x): a row for each sample, and a column for each output.
  [[nodiscard]] RowMatrix<Scalar> outputs(const Samples& samples) const {
    return expansion().values(samples, options_.threads);
  }

  /// f_o(x) of one sample, without allocating. `outputs` must have room for them exactly.
  void outputs_of_one(const OneSample& x, std::span<Scalar> outputs) const {
    expansion().outputs_of_one(x, outputs);
  }

  /// f(x) of one sample, in a model with one output.
  [[nodiscard]] double output_of_one(const OneSample& x) const {
    detail::check_room(1, output_count());
    double value = 0;
    expansion().evaluate_one(x, &value);
    return value;
  }

  /// df_o/dx_k at one sample: a row for each output, and a column for each feature. A model whose
  /// predictions or decision values are f itself offers this, with `using Base::input_gradient`.
  [[nodiscard]] RowMatrix<Scalar> input_gradient(const VectorView<Scalar>& x) const
    requires detail::HasInputGradient<Kernel, Scalar> && has_coefficients
  {
    return expansion().input_gradient(x);
  }

  /// Writes the same to `gradient`, row by row, without allocating.
  void input_gradient(const VectorView<Scalar>& x, std::span<Scalar> gradient) const
    requires detail::HasInputGradient<Kernel, Scalar> && has_coefficients
  {
    expansion().input_gradient(x, gradient);
  }

  /// For a classifier: what the trainer's `decide` makes of each sample's outputs.
  [[nodiscard]] ColumnVector<int> labels(const Samples& samples) const {
    ColumnVector<int> result(samples.rows());
    expansion().evaluate(samples, options_.threads,
                         [&](Index row, double* values) { result[row] = label_for(values); });
    return result;
  }

  /// The same for one sample, without allocating.
  [[nodiscard]] int label_of_one(const OneSample& x) const {
    constexpr std::size_t outputs_on_stack = 2048;  // Enough for the pairs of 64 classes.
    detail::SmallBuffer<double, outputs_on_stack> buffer;
    double* values = buffer.reserve(output_count());
    expansion().evaluate_one(x, values);
    return label_for(values);
  }

  /// For a prediction that is no sum over the kept rows. `predict(KernelRows, MatrixSpan)` gets the
  /// kernel's values for a block of samples, on several threads, and writes a row of so many
  /// `columns` for each.
  [[nodiscard]] RowMatrix<double> from_kernel_rows(const Samples& samples, Index columns,
                                                   const auto& predict) const {
    RowMatrix<double> result(samples.rows(), columns);
    const auto take = [&](Index first, const RowMatrix<double>& values,
                          const ColumnVector<double>& diagonal) {
      const MatrixSpan part(&result(first, 0), values.rows(), columns);
      predict(KernelRows::of(values, diagonal), part);
      detail::check_predictions(part.data(), part.size());
    };
    expansion().for_each_block(samples, options_.threads, take);
    return result;
  }

  /// The same for one sample, without allocating. `outputs` must have room for the `columns`
  /// exactly.
  template <class Number>
  void from_kernel_row(const OneSample& x, Index columns, std::span<Number> outputs,
                       const auto& predict) const {
    detail::check_room(std::ssize(outputs), columns);
    ScratchMatrix values(1, expansion().landmarks().size());
    const double diagonal = expansion().with_one(
        x, [&](const auto& one) { return expansion().kernel_row(one, values.data()); });
    detail::write_as<double>(outputs, [&](std::span<double> row) {
      predict(KernelRows{{values.data(), 1, values.cols()}, {&diagonal, 1}},
              MatrixSpan(row.data(), 1, columns));
      detail::check_predictions(row.data(), columns);
    });
  }

  // The rest of the protected part is for the library's own models, and may change.

  [[nodiscard]] const detail::KernelExpansion<Kernel, Scalar>& expansion() const {
    this->require_fitted();
    return *expansion_;
  }

  [[nodiscard]] const detail::DualSolution& solution() const { return expansion().solution(); }
  [[nodiscard]] const KernelSetting<Kernel>& kernel_setting() const { return setting_; }

  /// `train`, from the coefficients of `start` unless that is null.
  FitReport train_from(const detail::DualSolution* start, const Samples& samples,
                       const MatrixView<double>& targets, const FitControl& control) {
    const detail::Monitor monitor(control);
    const SampleWeights& weights = control.sample_weights;
    const detail::AnySamples<Scalar> x(samples);
    options_.validate();
    x.check_for_training(detail::sample_kind<Kernel>);
    weights.validate(x.rows());
    if (detail::has_targets(Derived::task)) detail::check_targets(targets, x.rows());

    Kernel kernel = detail::resolve_on(setting_, samples, weights);
    const detail::KernelGram<Scalar> gram(detail::make_block_kernel<Scalar>(kernel), x);
    detail::DualFit<FittedValues> fit = [&] {
      detail::ThreadTeam team(options_.threads);
      typename Algorithm::WarmStart warm_start;
      const detail::DualTask<Scalar> task{gram,    targets, weights, team,
                                          monitor, start,   1,       gram.features()};
      if constexpr (learns_kernel) {
        detail::PublicTask<Scalar> data(task, warm_start);
        const auto adjustable = detail::make_adjustable(kernel);
        detail::KernelLearner<Scalar> learner(
            *adjustable, x, data,
            [this](const std::string& path) { return setting_.leaves_open(path); });
        return Algorithm::train_on(options_, data, &learner);
      } else {
        return Algorithm::train(options_, task, warm_start);
      }
    }();
    auto landmarks = learns_kernel
                         ? detail::Landmarks<Scalar>::make(
                               detail::make_block_kernel<Scalar>(kernel), x, fit.solution.rows)
                         : gram.landmarks(fit.solution.rows);
    fit.report.seconds = monitor.seconds();
    return keep(std::move(kernel), std::move(landmarks), std::move(fit));
  }

  /// The last step of a fit. `landmarks` are the samples of the solution's rows.
  FitReport keep(Kernel kernel, detail::LandmarksPtr<Scalar> landmarks,
                 detail::DualFit<FittedValues> fit, Schema schema = {}, bool any_width = false) {
    detail::KernelExpansion<Kernel, Scalar> fitted(std::move(kernel), std::move(landmarks),
                                                   std::move(fit.solution), any_width);
    expansion_.emplace(std::move(fitted));
    fitted_values_ = std::move(fit.fitted_values);
    return this->finish_fit(fit.report, std::move(schema));
  }

 private:
  friend detail::Access;

  [[nodiscard]] int label_for(double* values) const {
    double label = 0;
    Algorithm::decide(fitted_values_, {values, static_cast<std::size_t>(expansion_->outputs())},
                      &label);
    return static_cast<int>(label);
  }

  /// Makes this a fitted model of LIBSVM's, with the kernel as it was given. `support_vectors` has
  /// a row for each of the solution's, and one last feature that is always 0. With `Precomputed` it
  /// has no rows, and a column for each training row.
  void adopt(const Samples& support_vectors, detail::DualFit<FittedValues> fit,
             Schema schema = {}) {
    options_.validate();
    detail::validate_kernel(setting_.given());
    if (!fit.solution.is_consistent() || !Algorithm::accepts(fit.fitted_values, fit.solution))
      throw InvalidData("the model has parts that do not fit together");
    auto landmarks = detail::Landmarks<Scalar>::make(
        detail::make_block_kernel<Scalar>(setting_.given()), support_vectors,
        takes_kernel_matrix ? fit.solution.rows : detail::first_indices(support_vectors.rows()));
    keep(setting_.given(), std::move(landmarks), std::move(fit), std::move(schema),
         /*any_width*/ true);
  }

  static void parameters(auto& self, auto&& visit) {
    visit("kernel", self.setting_);
    Options::fields(self.options_, visit);
  }

  void parameters_used(auto&& visit) const {
    visit("kernel", kernel());
    // Lists of numbers can be long, and are never settings.
    FittedValues::fields(fitted_values_, [&]<class T>(std::string_view name, const T& value) {
      if constexpr (!detail::NumberList<T>) visit(name, value);
    });
  }

  void forget() {
    this->forget_fit();
    expansion_.reset();
    fitted_values_ = {};
  }

  void save(const detail::StateWriter& out) const {
    this->save_fit(out);
    out("scalar", detail::scalar_name<Scalar>);
    out("options", options_);
    out("setting", setting_);
    out("findings", fitted_values_);
    expansion().save(out);
  }

  void load(const detail::StateReader& in) {
    in.expect("scalar", detail::scalar_name<Scalar>);
    in("options", options_);
    options_.validate();
    expansion_.emplace(detail::KernelExpansion<Kernel, Scalar>::load(in, setting_.given()));
    in("setting", setting_);
    in("findings", fitted_values_);
    in.require(Algorithm::accepts(fitted_values_, expansion_->solution()),
               "has parts that do not fit together");
    if constexpr (requires(const TrainingSet& kept) { Algorithm::restore(fitted_values_, kept); })
      restore();
    this->load_fit(in);
  }

  /// Shows the trainer the kernel matrix of the samples that were loaded.
  void restore() {
    const detail::Landmarks<Scalar>& kept = expansion_->landmarks();
    const Samples samples = [&] {
      if constexpr (detail::OnObjects<Kernel>) {
        return Samples(expansion_->samples());
      } else {
        return kept.is_sparse() ? Samples(kept.sparse_samples(), /*may_be_dense*/ false)
                                : Samples::owning(kept.dense_samples());
      }
    }();
    const detail::KernelGram<Scalar> gram(kept.kernel(), samples);
    const MatrixView<double> no_targets(std::span<const double>{});
    const FitControl control;
    const detail::Monitor monitor(control);
    detail::ThreadTeam team(options_.threads);
    typename Algorithm::WarmStart unused;
    Algorithm::restore(fitted_values_,
                       detail::PublicTask<Scalar>(
                           {gram, no_targets, control.sample_weights, team, monitor}, unused));
  }

  [[nodiscard]] SearchSpace search_space(const Samples& samples, const MatrixView<double>& targets,
                                         const SampleWeights& weights) const {
    return detail::ExpansionSearch<Derived, Algorithm>::space(setting_, samples, targets, weights);
  }

  static void fit_path(const std::vector<Derived>& models, const Samples& samples,
                       const MatrixView<double>& targets, const detail::RegularizationPath& path) {
    const ExpansionModel& first = models[0];
    detail::ExpansionSearch<Derived, Algorithm>::fit_path(models, first.setting_, samples, targets,
                                                          path);
  }

  KernelSetting<Kernel> setting_;
  Options options_;
  std::optional<detail::KernelExpansion<Kernel, Scalar>> expansion_;
  FittedValues fitted_values_;
};

}  // namespace kmlp::extend
