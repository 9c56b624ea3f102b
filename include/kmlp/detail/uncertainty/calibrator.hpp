#pragma once
#include <kmlp/core/model_outputs.hpp>
#include <kmlp/detail/model/one_row.hpp>
#include <kmlp/detail/model/state.hpp>
#include <optional>
#include <vector>

namespace kmlp::detail {

/// Turns a classifier's outputs into probabilities, and those into a decision:
///
///     p_c = exp(slope s_c + offset_c) / sum_k exp(slope s_k + offset_k)
///
/// s_c is the logarithm of the model's own probability, or else its class score. With two classes
/// this is Platt scaling, and with more it is temperature scaling with a bias for each class.
struct Calibrator {
  std::vector<int> classes{};
  double slope = 1;
  std::vector<double> offsets{};
  /// With a threshold, a row is of the positive class if its probability is at least that high.
  int positive = 0;
  std::optional<double> threshold{};

  /// That of the model within, which `attach` sets. It is not saved.
  std::optional<ClassScorer> scorer{};

  /// A model that is sure and wrong must not decide the slope alone.
  static constexpr double least_probability = 1e-12;
  /// The outputs that `fit` and `probabilities` take.
  static constexpr OutputChoice needs{.class_scores = true};

  /// Finds the slope and the offsets with the least cross-entropy of `held_out`.
  void fit(const ModelOutputs& held_out, const std::vector<int>& truth,
           const SampleWeights& weights);

  /// A column for each of `classes`.
  [[nodiscard]] RowMatrix<double> probabilities(const ModelOutputs& outputs) const;

  /// The most probable classes, unless the threshold decides.
  [[nodiscard]] ColumnVector<int> labels(const RowMatrix<double>& probabilities) const;

  /// Notes how the fitted `model` scores its classes, for the two calls below.
  void attach([[maybe_unused]] const auto& model) {
    if constexpr (requires { ClassScorer(model.classes(), {}); })
      scorer.emplace(model.classes(), pairs_of(model));
  }

  /// `probabilities` for the outputs of that model at one sample.
  template <class M>
  void probabilities_of_one(const M& model, const auto& x, std::span<double> p) const {
    check_room(std::ssize(p), std::ssize(classes));
    if constexpr (requires(std::span<ModelScalar<M>> own) {
                    model.classes();
                    requires requires { model.decision_function_one(x, own); } ||
                                 requires { model.predict_proba_one(x, own); };
                  }) {
      SmallBuffer<double> buffer;
      const std::span<double> scores = buffer.span(std::ssize(scorer->classes()));
      if (gives_probabilities(model) && probabilities_into(model, x, scores))
        return calibrate(scores, /*are_probabilities*/ true, p);
      SmallBuffer<double> decisions;
      const std::span<double> values = decisions.span(scorer->value_count());
      if (decisions_into(model, x, values)) {
        scorer->score(values, scores.data());
        return calibrate(scores, /*are_probabilities*/ false, p);
      }
    }
    copy_into(probabilities(outputs_of(model, as_samples(x), needs)), p);
  }

  [[nodiscard]] int label_of_one(const auto& model, const auto& x) const {
    SmallBuffer<double> buffer;
    const std::span<double> p = buffer.span(std::ssize(classes));
    probabilities_of_one(model, x, p);
    return decide(p);
  }

  void save(const StateWriter& out) const;
  void load(const StateReader& in);

 private:
  /// s, in the columns of `classes`.
  [[nodiscard]] RowMatrix<double> evidence(const ModelOutputs& outputs) const;
  /// From the scores of the `scorer`'s classes, which it overwrites.
  void calibrate(std::span<double> scores, bool are_probabilities, std::span<double> p) const;
  /// The label for one row of probabilities, which it overwrites.
  [[nodiscard]] int decide(std::span<double> p) const;
  /// Writes ln p for one row of s, and `no_class_score` where s has that.
  void log_softmax(const double* s, double* log_p) const;
};

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/detail/uncertainty/calibrator.ipp>
#endif
