#pragma once
#include <array>
#include <kmlp/core/dataset.hpp>
#include <kmlp/detail/util/function_ref.hpp>
#include <limits>
#include <span>
#include <utility>
#include <vector>

namespace kmlp {

/// All that a model says of some samples. Each matrix has a row for each sample, and is empty if
/// the model lacks that output or was not asked for it.
struct ModelOutputs {
  RowMatrix<double> predictions{};  ///< The labels, or the outputs.
  std::vector<int> classes{};       ///< The labels of the columns of the next two, in rising order.
  /// The higher, the likelier the class. They are the probabilities, or else the decision values,
  /// or else 1 for the predicted class and 0 for the rest. A machine that votes in pairs gives a
  /// class's margin against its strongest rival.
  RowMatrix<double> class_scores{};
  RowMatrix<double> probabilities{};        ///< Each row sums to 1.
  RowMatrix<double> standard_deviations{};  ///< Of a new observation, so with the noise.
  RowMatrix<double> intervals{};            ///< The lower and the upper end.
};

/// The parts of `ModelOutputs` to compute besides the predictions.
struct OutputChoice {
  bool class_scores = false;         ///< Whether to compute `ModelOutputs::class_scores`.
  bool probabilities = false;        ///< Likewise the probabilities,
  bool standard_deviations = false;  ///< the standard deviations
  bool intervals = false;            ///< and the intervals.

  /// Every part that the model has.
  [[nodiscard]] static constexpr OutputChoice all() { return {true, true, true, true}; }
};

namespace detail {

/// The matrices of `ModelOutputs`, for code that treats them alike.
inline constexpr std::array output_parts{
    &ModelOutputs::predictions, &ModelOutputs::class_scores, &ModelOutputs::probabilities,
    &ModelOutputs::standard_deviations, &ModelOutputs::intervals};

/// The score of a class that the model was not trained on.
inline constexpr double no_class_score = std::numeric_limits<double>::lowest();

using ClassPairs = std::vector<std::pair<int, int>>;

/// Turns decision values into a score for each class.
class ClassScorer {
 public:
  /// Without `pairs`, there is a value for each class, or one that favours the larger of two.
  ClassScorer(std::vector<int> classes, const ClassPairs& pairs);

  [[nodiscard]] const std::vector<int>& classes() const { return classes_; }
  /// The number of decision values for one sample.
  [[nodiscard]] Index value_count() const {
    return pairs_.empty() ? std::ssize(classes_) : std::ssize(pairs_);
  }
  void score(std::span<const double> values, double* scores) const;

  /// `decisions(rows)` gives the values of those rows. It is asked for one run of them after
  /// another, since many classes have very many pairs.
  [[nodiscard]] RowMatrix<double> score_all(
      Index rows, FunctionRef<RowMatrix<double>(std::span<const Index>)> decisions) const;

 private:
  std::vector<int> classes_;
  std::vector<std::pair<Index, Index>> pairs_;  ///< As positions in `classes_`.
};

/// `values`, which have a column for each of the `known` classes, with one for each of `classes`.
[[nodiscard]] RowMatrix<double> in_columns_of(const MatrixView<double>& values,
                                              const std::vector<int>& known,
                                              const std::vector<int>& classes, double filler);

/// The same for one sample.
void in_places_of(std::span<const double> values, const std::vector<int>& known,
                  const std::vector<int>& classes, double filler, std::span<double> out);

/// `outputs` with a column for each of `classes`. One that it lacks has the probability 0.
[[nodiscard]] ModelOutputs with_classes(ModelOutputs outputs, const std::vector<int>& classes);

/// Gives `outputs` the class scores of a model that has nothing but its predictions.
void add_votes(ModelOutputs& outputs);

/// The last step of a pipeline, or the model within a wrapper.
template <class M>
[[nodiscard]] const auto& innermost(const M& model) {
  if constexpr (requires { &model.model(), model.model().is_fitted(); }) {
    return innermost(model.model());
  } else {
    return model;
  }
}

template <class M>
[[nodiscard]] Task task_of([[maybe_unused]] const M& model) {
  if constexpr (requires { model.task(); }) {
    return model.task();
  } else {
    return M::task;
  }
}

/// Empty unless the model's decision values are those of pairs of classes.
[[nodiscard]] ClassPairs pairs_of([[maybe_unused]] const auto& model) {
  if constexpr (requires { ClassPairs(innermost(model).pairs()); }) {
    return innermost(model).pairs();
  } else if constexpr (requires { innermost(model).summary().pairs; }) {
    return innermost(model).summary().pairs;
  } else {
    return {};
  }
}

void add_class_outputs(ModelOutputs& outputs, const auto& model, const auto& samples,
                       OutputChoice choice) {
  if constexpr (requires { outputs.classes = model.classes(); }) outputs.classes = model.classes();
  if (task_of(model) == Task::novelty_detection) outputs.classes = {-1, 1};
  if constexpr (requires { model.has_probabilities(), copy_of(model.predict_proba(samples)); }) {
    if ((choice.probabilities || choice.class_scores) && !outputs.classes.empty() &&
        model.has_probabilities()) {
      outputs.probabilities = copy_of(model.predict_proba(samples));
      if (choice.class_scores) outputs.class_scores = outputs.probabilities;
    }
  }
  if (!choice.class_scores || outputs.class_scores.cols() > 0) return;
  if constexpr (requires { copy_of(model.decision_function(samples)); }) {
    const auto decisions = [&](std::span<const Index> rows) {
      return copy_of(model.decision_function(take_rows(view_of(samples), rows)));
    };
    if (!outputs.classes.empty()) {
      outputs.class_scores = ClassScorer(outputs.classes, pairs_of(model))
                                 .score_all(outputs.predictions.rows(), decisions);
      return;
    }
  }
  add_votes(outputs);
}

void add_uncertainty([[maybe_unused]] ModelOutputs& outputs, [[maybe_unused]] const auto& model,
                     [[maybe_unused]] const auto& samples, [[maybe_unused]] OutputChoice choice) {
  if constexpr (requires { model.predict_std(samples, Noise::included); }) {
    if constexpr (requires { innermost(model).has_standard_deviations(); })
      choice.standard_deviations &= innermost(model).has_standard_deviations();
    if (choice.standard_deviations)
      outputs.standard_deviations = copy_of(model.predict_std(samples, Noise::included));
  }
  if constexpr (requires { model.has_intervals(), model.predict_interval(samples); }) {
    if (choice.intervals && model.has_intervals())
      outputs.intervals = copy_of(model.predict_interval(samples));
  }
}

/// Completes `outputs`, which hold the model's predictions for `samples`.
void add_outputs(ModelOutputs& outputs, const auto& model, const auto& samples,
                 OutputChoice choice) {
  if (task_of(model) == Task::regression) add_uncertainty(outputs, model, samples, choice);
  if (task_of(model) == Task::classification || task_of(model) == Task::novelty_detection)
    add_class_outputs(outputs, model, samples, choice);
}

}  // namespace detail

/// The outputs of any fitted model, or of an `AnyModel`, in the one form that a `Metric` takes.
///
///     const double auc = Metric::roc_auc()(labels, outputs_of(model, X));
template <class M>
[[nodiscard]] ModelOutputs outputs_of(const M& model, const typename M::Samples& samples,
                                      OutputChoice choice = OutputChoice::all()) {
  ModelOutputs outputs{detail::copy_of(model.predict(samples))};
  detail::add_outputs(outputs, model, samples, choice);
  return outputs;
}

/// The same on a `Dataset`, whose columns are matched by name to those of training.
template <class M, class Features>
[[nodiscard]] ModelOutputs outputs_of(const M& model, const BasicDataset<Features>& data,
                                      OutputChoice choice = OutputChoice::all()) {
  if constexpr (requires { model.schema(); }) {
    return outputs_of(model, detail::conformed_features(data, model.schema()), choice);
  } else {
    return outputs_of(model, data.features, choice);
  }
}

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/core/model_outputs.ipp>
#endif
