#pragma once
#include <kmlp/io/detail/held_model.hpp>
#include <kmlp/io/detail/summarize.hpp>
#include <utility>

namespace kmlp::detail {

/// A model's result, which is copied only if it has another type.
template <class Result>
[[nodiscard]] RowMatrix<double> in_double(Result result) {
  if constexpr (std::same_as<Result, RowMatrix<double>>) {
    return result;
  } else {
    return copy_of(result);
  }
}

/// Owns a fitted model and passes each call on to it. A call that M lacks goes to the default in
/// `HeldModel`, or throws. Each ability beyond the concept `Model` is detected at compile time.
template <Model M>
class Holder : public HeldModel {
  /// The samples, made dense if the model takes no sparse rows.
  [[nodiscard]] static decltype(auto) accepted(const FeatureView<double>& samples) {
    if constexpr (MayBeSparse<typename M::Samples>) {
      return samples;
    } else {
      return dense_rows(samples);
    }
  }
  /// What `accepted` returns, as an argument of the model. This only borrows, so the calls below
  /// write `input(accepted(samples))`, where a dense copy lives until the model has returned.
  [[nodiscard]] static decltype(auto) input(const FeatureView<double>& samples) {
    if constexpr (MayBeSparse<typename M::Samples>) {
      return samples;
    } else {
      return samples.dense().matrix();
    }
  }

 public:
  explicit Holder(M&& model) : model_(std::move(model)) { describe(); }
  /// Loads the model from its saved state.
  explicit Holder(const StateReader& in) : model_() {
    in("", model_);
    describe();
  }

  [[nodiscard]] RowMatrix<double> predict(
      [[maybe_unused]] const FeatureView<double>& samples) const override {
    if constexpr (requires { model_.predict(input(samples)); })
      return in_double(model_.predict(input(accepted(samples))));
    throw_lacks("predictions");
  }

  void predict_one(const VectorView<double>& x, std::span<double> out) const override {
    if (!predict_into(model_, x, out)) throw_lacks("predictions");
  }

  void decision_function_one(const VectorView<double>& x, std::span<double> out) const override {
    if (!decisions_into(model_, x, out)) HeldModel::decision_function_one(x, out);
  }

  void predict_proba_one(const VectorView<double>& x, std::span<double> out) const override {
    if (!probabilities_into(model_, x, out)) HeldModel::predict_proba_one(x, out);
  }

  [[nodiscard]] double predict_std_one(const VectorView<double>& x, Noise noise) const override {
    if constexpr (requires { model_.predict_std_one(x, noise); })
      return model_.predict_std_one(x, noise);
    return HeldModel::predict_std_one(x, noise);
  }

  void predict_interval_one(const VectorView<double>& x, std::span<double> out) const override {
    if constexpr (requires { model_.predict_interval_one(x, out); })
      return model_.predict_interval_one(x, out);
    HeldModel::predict_interval_one(x, out);
  }

  void write_gradient(const VectorView<double>& x, std::span<double> out) const override {
    if (!gradient_into(model_, x, out)) HeldModel::write_gradient(x, out);
  }

  [[nodiscard]] RowMatrix<double> decision_function(
      const FeatureView<double>& samples) const override {
    if constexpr (requires { model_.decision_function(input(samples)); })
      return in_double(model_.decision_function(input(accepted(samples))));
    return HeldModel::decision_function(samples);
  }

  [[nodiscard]] RowMatrix<double> predict_proba(const FeatureView<double>& samples) const override {
    if constexpr (requires { model_.predict_proba(input(samples)); })
      return in_double(model_.predict_proba(input(accepted(samples))));
    return HeldModel::predict_proba(samples);
  }

  [[nodiscard]] ColumnVector<double> predict_std(const FeatureView<double>& samples,
                                                 Noise noise) const override {
    if constexpr (requires { model_.predict_std(input(samples), noise); })
      return in_double(model_.predict_std(input(accepted(samples)), noise));
    return HeldModel::predict_std(samples, noise);
  }

  [[nodiscard]] RowMatrix<double> predict_interval(
      const FeatureView<double>& samples) const override {
    if constexpr (requires { model_.has_intervals(), model_.predict_interval(input(samples)); })
      return in_double(model_.predict_interval(input(accepted(samples))));
    return HeldModel::predict_interval(samples);
  }

  [[nodiscard]] RowMatrix<double> input_gradient(const VectorView<double>& x) const override {
    if constexpr (Differentiable<M>) return in_double(model_.input_gradient(x));
    return HeldModel::input_gradient(x);
  }

  [[nodiscard]] RowMatrix<double> transform_second(
      const MatrixView<double>& second) const override {
    if constexpr (requires { model_.transform_second(second.matrix()); })
      return in_double(model_.transform_second(second.matrix()));
    return HeldModel::transform_second(second);
  }

  [[nodiscard]] PreImages<double> pre_images(const MatrixView<double>& projections) const override {
    if constexpr (requires { model_.pre_images(projections).statuses; }) {
      auto found = model_.pre_images(projections);
      return {in_double(std::move(found.samples)), std::move(found.distances),
              std::move(found.statuses)};
    }
    return HeldModel::pre_images(projections);
  }

  void save(const StateWriter& out) const override { out("", model_); }

 private:
  /// Fills the data members of `HeldModel`. Throws `NotFitted` if the model has no fit.
  void describe() {
    report = model_.report();
    if (!model_.is_fitted()) throw NotFitted(name_of(model_), " is not fitted; call fit first");
    summarize(model_, summary);
    if constexpr (requires { schema = model_.schema(); }) schema = model_.schema();
    if constexpr (M::task == Task::novelty_detection) {
      // The labels of an outlier and of an inlier.
      classes = {-1, 1};
    } else if constexpr (Classifier<M> && requires { classes = model_.classes(); }) {
      classes = model_.classes();
    }
    if constexpr (requires { model_.has_probabilities(); })
      has_probabilities = model_.has_probabilities();
  }

  M model_;
};

}  // namespace kmlp::detail
