#pragma once
#include <algorithm>
#include <kmlp/detail/model/fold_choice.hpp>
#include <kmlp/selection/detail/wrapper.hpp>
#include <kmlp/selection/tune.hpp>
#include <string_view>
#include <utility>
#include <vector>

namespace kmlp {

/// A model whose `fit` runs `tune`. Cross-validating it is nested cross-validation: each fold has
/// its own search, which never sees the rows that it is scored on.
///
///     CrossValidation honest = cross_validate(Tuned(standardized(SVC<RBF>{})), data);
///
/// From its base it has `fit`, and `model()`, which is the winner. It is saved as that winner, so
/// load the file as an `M` or an `AnyModel`.
template <Model M>
class Tuned : public detail::Wrapper<Tuned<M>, M> {
  using Base = detail::Wrapper<Tuned, M>;

 public:
  using typename Base::OneSample;
  using typename Base::Samples;
  /// What the constructors take.
  using Options = SearchOptions;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "Tuned";

  Tuned() = default;
  /// The options `splits` and `checkpoint` belong to one set of rows, so `fit` refuses them.
  explicit Tuned(M model, Options options = {})
      : Base(std::move(model)), options_(std::move(options)) {}
  KMLP_ASSIGN_THROUGH_COPY(Tuned, M);

  /// These also take a `Dataset`.
  using Base::predict;
  using Base::predict_interval;
  using Base::predict_proba;

  /// These are the winner's calls, where it has them.
  [[nodiscard]] auto predict(const Samples& samples) const {
    return this->fitted().predict(samples);
  }
  /// The same for one sample, which may also write to a span.
  using Base::predict_one;

  /// The winner's probabilities.
  [[nodiscard]] auto predict_proba(const Samples& samples) const
    requires requires(const M& m) { m.predict_proba(samples); }
  {
    return this->fitted().predict_proba(samples);
  }
  /// Writes those of one sample.
  void predict_proba_one(const OneSample& x, std::span<typename Base::Scalar> probabilities) const
    requires requires(const M& m) { m.predict_proba_one(x, probabilities); }
  {
    this->fitted().predict_proba_one(x, probabilities);
  }
  /// Whether `predict_proba` can be called.
  [[nodiscard]] bool has_probabilities() const
    requires requires(const M& m) { m.has_probabilities(); }
  {
    return this->is_fitted() && this->model().has_probabilities();
  }
  /// The labels in rising order.
  [[nodiscard]] const std::vector<int>& classes() const
    requires requires(const M& m) { m.classes(); }
  {
    return this->fitted().classes();
  }

  /// The winner's intervals.
  [[nodiscard]] auto predict_interval(const Samples& samples) const
    requires requires(const M& m) { m.predict_interval(samples); }
  {
    return this->fitted().predict_interval(samples);
  }
  /// Writes the two ends for one sample.
  void predict_interval_one(const typename Base::OneSample& x, std::span<double> ends) const
    requires requires(const M& m) { m.predict_interval_one(x, ends); }
  {
    this->fitted().predict_interval_one(x, ends);
  }
  /// Whether `predict_interval` can be called.
  [[nodiscard]] bool has_intervals() const
    requires requires(const M& m) { m.has_intervals(); }
  {
    return this->is_fitted() && this->model().has_intervals();
  }

  /// The candidates and the winner of the last fit.
  [[nodiscard]] const SearchReport& search() const {
    this->require_fitted();
    return search_;
  }

  /// The options as they were given.
  [[nodiscard]] const Options& search_options() const { return options_; }

 private:
  friend detail::Access;

  FitReport fit_wrapped(M& model, const Samples& samples, const MatrixView<double>& targets,
                        const detail::Monitor& monitor) {
    if (!options_.splits.empty() || !options_.checkpoint.empty())
      throw InvalidParameter("Tuned takes neither splits nor a checkpoint; call tune for those");
    SearchOptions options = options_;
    options.refit = true;
    options.folds = detail::folds_within_groups(options.folds, monitor.control().groups);
    SearchResult<M> result = tune(model, samples, targets, options, monitor.control());
    if (!result.best.is_fitted()) detail::Monitor::throw_if(result.status, "the search");
    FitReport report = result.best.report();
    report.status = std::max(report.status, result.status);
    detail::replace_steps(model, result.best);
    search_ = std::move(static_cast<SearchReport&>(result));
    return report;
  }

  static void parameters(auto& self, auto&& visit) { Base::wrapped_parameters(self, visit); }

  void save(const detail::StateWriter& out) const {
    out("", this->fitted());
    out("schema", this->schema());
  }

  Options options_;
  SearchReport search_;
};

}  // namespace kmlp
