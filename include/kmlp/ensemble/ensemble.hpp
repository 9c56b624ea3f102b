#pragma once
#include <array>
#include <cstdint>
#include <kmlp/core/parameters.hpp>
#include <kmlp/detail/model/regularization_path.hpp>
#include <kmlp/ensemble/detail/ensemble_engine.hpp>
#include <kmlp/extend/model_base.hpp>
#include <kmlp/preprocessing/detail/steps.hpp>
#include <span>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

namespace kmlp {

/// How an `Ensemble` weighs its members.
enum class EnsembleMethod {
  stack,    ///< The weights with the least squared error of the out-of-fold predictions.
  average,  ///< Equal weights, which need no folds.
};
/// The names of the values, in their order.
[[nodiscard]] constexpr auto enumerator_names(EnsembleMethod /*any*/) {
  return std::array{"stack", "average"};
}

/// The options of `Ensemble`.
struct EnsembleOptions {
  EnsembleMethod method = EnsembleMethod::stack;  ///< How the members are weighed.
  int folds = 5;                                  ///< Stratified for classifiers, else plain.
  std::uint64_t seed = 0;                         ///< Of the random choices.
  int threads = 0;  ///< For the fits, which run side by side; 0 means all cores.

  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    require_at_least("folds", folds, 2);
    require_at_least("threads", threads, 0);
  }

  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) {
    visit("method", self.method);
    visit("folds", self.folds);
    visit("seed", self.seed);
    visit("threads", self.threads);
  }
};

/// A weighted mean of any regressors, or of the probabilities of any classifiers. The weights are
/// at least 0 and sum to 1. A classifier without probabilities votes for its label.
///
///     Ensemble model(standardized(SVR<RBF>{}), standardized(KernelMLP<RBF>{}));
///     model.fit(X, y);
///     std::vector<double> shares = model.weights();
///
/// The members take dense rows, or else all the same type of sample. Their parameters have paths
/// such as "0.c" and "1.epochs".
template <Model First, Model... Rest>
class Ensemble : public extend::ModelBase<Ensemble<First, Rest...>> {
  static_assert((Regressor<First> && ... && Regressor<Rest>) ||
                    (Classifier<First> && ... && Classifier<Rest>),
                "kmlp: the members of an ensemble must all be regressors, or all be classifiers");
  static_assert(
      !requires { requires First::takes_kernel_matrix; },
      "kmlp: an ensemble does not take a precomputed kernel matrix");
  using Base = extend::ModelBase<Ensemble>;
  using Members = std::tuple<First, Rest...>;

 public:
  /// The type of the numbers that it gives.
  using Scalar = double;
  /// What the constructors take.
  using Options = EnsembleOptions;
  /// What the calls for one sample take.
  using OneSample = typename detail::OneOf<typename First::Samples>::Type;
  /// What `fit` takes: a row for each sample.
  using Samples = std::conditional_t<std::same_as<OneSample, VectorView<double>>,
                                     MatrixView<double>, typename First::Samples>;
  /// What it learns.
  static constexpr Task task = First::task;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "Ensemble";

  Ensemble() = default;
  /// Takes the unfitted members.
  explicit Ensemble(First first, Rest... rest) : members_(std::move(first), std::move(rest)...) {}
  /// The options come first, as in `Ensemble({.folds = 10}, a, b)`.
  Ensemble(const Options& options, First first, Rest... rest)
      : members_(std::move(first), std::move(rest)...), options_(options) {}
  KMLP_ASSIGN_THROUGH_COPY(Ensemble, First, Rest...);

  /// These also take a `Dataset`.
  using Base::predict;
  using Base::predict_proba;

  /// There is no partial result, so cancellation or the time limit throws `Interrupted`.
  FitReport fit(const Samples& samples, const MatrixView<double>& targets,
                const FitControl& control = {}) {
    return fit_all(samples, targets, control, {});
  }

  /// The same on a `Dataset`, whose schema the members' scalers also see.
  FitReport fit(const Dataset& data, const FitControl& control = {}) try {
    return fit_all(data.features, data.all_targets(), detail::control_for(data, task, control),
                   data.schema);
  } catch (const Error& error) {
    detail::rethrow_with_labels(error, data.schema);
  }

  /// A row of outputs for each sample, or its most probable label.
  [[nodiscard]] auto predict(const Samples& samples) const {
    if constexpr (Classifier<First>) {
      return detail::winning_classes(classes(), outputs(samples));
    } else {
      return outputs(samples);
    }
  }

  /// The label of one sample, or its only output.
  [[nodiscard]] auto predict_one(const OneSample& x) const {
    if constexpr (Classifier<First>) {
      return blend().label_of_one(write_outputs_at(x));
    } else {
      double output = 0;
      predict_one(x, {&output, 1});
      return output;
    }
  }

  /// The same for any number of outputs, which `outputs` must have room for exactly.
  void predict_one(const OneSample& x, std::span<double> outputs) const
    requires Regressor<First>
  {
    blend().mean_of_one(outputs, write_outputs_at(x));
  }

  /// A column for each of `classes()`.
  [[nodiscard]] RowMatrix<double> predict_proba(const Samples& samples) const
    requires Classifier<First>
  {
    return outputs(samples);
  }

  /// Writes those of one sample.
  void predict_proba_one(const OneSample& x, std::span<double> probabilities) const
    requires Classifier<First>
  {
    blend().mean_of_one(probabilities, write_outputs_at(x));
  }

  /// True of fitted classifiers.
  [[nodiscard]] bool has_probabilities() const { return Classifier<First> && this->is_fitted(); }

  /// The labels in rising order.
  [[nodiscard]] const std::vector<int>& classes() const
    requires Classifier<First>
  {
    return blend().classes;
  }

  /// Of regressors: the weighted mean of their gradients at one sample.
  [[nodiscard]] RowMatrix<double> input_gradient(const VectorView<double>& x) const
    requires Regressor<First> &&
             (detail::Differentiable<First> && ... && detail::Differentiable<Rest>)
  {
    return mean_of([&](const auto& member) { return detail::copy_of(member.input_gradient(x)); });
  }

  /// Writes the same to `gradient`, row by row, without allocating.
  void input_gradient(const VectorView<double>& x, std::span<double> gradient) const
    requires Regressor<First> &&
             (detail::Differentiable<First> && ... && detail::Differentiable<Rest>)
  {
    blend().mean_of_one(gradient, [&](Index wanted, std::span<double> own) {
      for_each_member(members_, [&](Index number, const auto& member) {
        if (number == wanted) detail::gradient_into(member, x, own);
      });
    });
  }

  /// One for each member.
  [[nodiscard]] const std::vector<double>& weights() const { return blend().weights; }

  /// After a fit, each is fitted on all rows.
  [[nodiscard]] const std::tuple<First, Rest...>& members() const { return members_; }

  /// The options as they were given.
  [[nodiscard]] const Options& options() const { return options_; }

  /// The number of columns that `predict` takes, or 0 for samples that are no rows.
  [[nodiscard]] Index feature_count() const {
    this->require_fitted();
    return features_;
  }

 private:
  friend detail::Access;
  static constexpr Index member_count = 1 + sizeof...(Rest);

  /// Calls `action(number, member)` for each.
  static void for_each_member(auto& members, const auto& action) {
    Index number = 0;
    std::apply([&](auto&... member) { (action(number++, member), ...); }, members);
  }

  /// `action(member)` for the member with that number.
  template <class Result>
  static Result with_member(auto& members, Index wanted, const auto& action) {
    Result result{};
    for_each_member(members, [&](Index number, auto& member) {
      if (number == wanted) result = action(member);
    });
    return result;
  }

  /// The samples in a form that every member takes.
  [[nodiscard]] static auto plain(const Samples& samples) {
    if constexpr (std::same_as<Samples, MatrixView<double>>) {
      return samples.matrix();
    } else {
      return samples;
    }
  }

  /// Checks x, and returns what writes a member's outputs there.
  [[nodiscard]] auto write_outputs_at(const OneSample& x) const {
    if constexpr (std::same_as<OneSample, VectorView<double>>)
      detail::check_vector("x", x, feature_count());
    return [this, &x](Index wanted, std::span<double> own) {
      for_each_member(members_, [&](Index number, const auto& member) {
        if (number == wanted) blend_.outputs_of_one(member, x, own);
      });
    };
  }

  FitReport fit_all(const Samples& samples, const MatrixView<double>& targets,
                    const FitControl& control, Schema schema) {
    detail::check_training_samples(samples);
    detail::check_targets(targets, samples.rows());
    Members blank = members_;
    for_each_member(blank, [&](Index, auto& member) { detail::tell_schema(member, schema); });
    Members fitted = blank;

    const auto try_on_fold = [&](Index number, const Fold& fold, const detail::Blend& blend,
                                 const FitControl& inner) {
      return with_member<RowMatrix<double>>(std::as_const(blank), number, [&](auto copy) {
        if (detail::names_rows(copy)) {
          detail::fit_fold_by_weights(copy, plain(samples), targets, fold, inner);
        } else {
          detail::fit_any(copy, detail::take_rows(samples, fold.train),
                          detail::take_rows(targets, fold.train), inner);
        }
        return blend.outputs_of(copy, detail::take_rows(samples, fold.test));
      });
    };
    const auto fit_member = [&](Index number, const FitControl& inner) {
      return with_member<FitReport>(fitted, number, [&](auto& member) {
        return detail::fit_any(member, plain(samples), targets, inner);
      });
    };
    detail::EnsembleFit result = detail::fit_ensemble(
        options_, task, {member_count, try_on_fold, fit_member}, targets, control);
    detail::replace_steps(members_, fitted);
    blend_ = std::move(result.blend);
    if constexpr (requires { samples.cols(); }) features_ = samples.cols();
    return this->finish_fit(result.report, std::move(schema));
  }

  [[nodiscard]] const detail::Blend& blend() const {
    this->require_fitted();
    return blend_;
  }

  [[nodiscard]] RowMatrix<double> mean_of(const auto& action) const {
    return blend().mean(
        [&](Index number) { return with_member<RowMatrix<double>>(members_, number, action); });
  }

  [[nodiscard]] RowMatrix<double> outputs(const Samples& samples) const {
    return mean_of([&](const auto& member) { return blend_.outputs_of(member, plain(samples)); });
  }

  // What parameter lists, files and folds call, through `detail::Access`.

  static void parameters(auto& self, auto&& visit) {
    for_each_member(self.members_,
                    [&](Index number, auto& member) { visit(detail::concat(number), member); });
    Options::fields(self.options_, visit);
  }

  void parameters_used(auto&& visit) const {
    for_each_member(members_, [&](Index number, const auto& member) {
      detail::visit_parameters_used(member, [&](std::string_view path, const auto& part) {
        visit(detail::join_path(detail::concat(number), path), part);
      });
    });
  }

  void expect_schema(const Schema& schema) {
    for_each_member(members_, [&](Index, auto& member) { detail::tell_schema(member, schema); });
  }

  void forget() {
    this->forget_fit();
    for_each_member(members_, [](Index, auto& member) { detail::forget_step(member); });
  }

  void save(const detail::StateWriter& out) const {
    this->save_fit(out);
    out("task", task);
    out("options", options_);
    out("features", features_);
    out("blend", blend_);
    for_each_member(members_, [&](Index number, const auto& member) {
      out(detail::concat("members.", number), member);
    });
  }

  void load(const detail::StateReader& in) {
    in.require(in.get<Task>("task") == task, "has the wrong task");
    in("options", options_);
    in("features", features_);
    in("blend", blend_);
    blend_.check(in, member_count, task);
    for_each_member(members_, [&](Index number, auto& member) {
      in(detail::concat("members.", number), member);
    });
    this->load_fit(in);
  }

  Members members_;
  Options options_;
  detail::Blend blend_;
  Index features_ = 0;
};

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/ensemble/detail/ensemble_engine.ipp>
#endif
