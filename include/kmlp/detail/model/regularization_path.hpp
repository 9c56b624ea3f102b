#pragma once
#include <kmlp/core/folds.hpp>
#include <kmlp/core/model.hpp>
#include <kmlp/core/model_outputs.hpp>
#include <kmlp/core/parameters.hpp>
#include <kmlp/detail/model/fitting.hpp>
#include <kmlp/detail/util/function_ref.hpp>
#include <memory>
#include <mutex>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

/// How a model is run on a fold: alone, or together with others along a regularisation path.
namespace kmlp::detail {

struct FoldResult {
  FitReport report;
  ModelOutputs outputs;    ///< For the fold's test rows.
  double predict_seconds;  ///< Of the predictions alone.
};

template <Model M>
[[nodiscard]] FoldResult test_fitted(const M& model, const FitReport& report,
                                     const typename M::Samples& samples, OutputChoice choice) {
  const FitControl unlimited;
  const Monitor clock(unlimited);
  FoldResult result{report, {copy_of(model.predict(samples))}, clock.seconds()};
  add_outputs(result.outputs, model, samples, choice);
  return result;
}

/// The given rows of `samples`, for a model that is trained on the rows `train`. A precomputed
/// kernel matrix also keeps only the columns of those.
template <Model M>
[[nodiscard]] auto samples_for(const typename M::Samples& samples, std::span<const Index> rows,
                               [[maybe_unused]] std::span<const Index> train) {
  if constexpr (requires { requires M::takes_kernel_matrix; }) {
    check_square(samples);
    RowMatrix<ModelScalar<M>> block(std::ssize(rows), std::ssize(train));
    auto* out = block.data();
    for (const Index row : rows) {
      for (const Index col : train) *out++ = samples(row, col);
    }
    return block;
  } else {
    return take_rows(view_of(samples), rows);
  }
}

/// An `Ensemble`.
template <class M>
concept HasMembers = requires(const M& model) { std::get<0>(model.members()); };

/// Whether the model, or a step or member of it, has the option `rows`, which picks rows of the
/// data.
template <class M>
[[nodiscard]] consteval bool can_name_rows() {
  if constexpr (requires(const M& m) { m.transformer(), m.model(); }) {
    return can_name_rows<std::remove_cvref_t<decltype(std::declval<const M&>().transformer())>>() ||
           can_name_rows<std::remove_cvref_t<decltype(std::declval<const M&>().model())>>();
  } else if constexpr (requires(const M& wrapper) { wrapper.model().is_fitted(); }) {
    return can_name_rows<std::remove_cvref_t<decltype(std::declval<const M&>().model())>>();
  } else if constexpr (HasMembers<M>) {
    using Members = std::remove_cvref_t<decltype(std::declval<const M&>().members())>;
    return []<class... Each>(std::type_identity<std::tuple<Each...>>) {
      return (can_name_rows<Each>() || ...);
    }(std::type_identity<Members>{});
  } else {
    return requires(const M& m) { m.schema(), m.options().rows.empty(); };
  }
}

/// Whether that option is given.
template <class M>
[[nodiscard]] bool names_rows([[maybe_unused]] const M& model) {
  if constexpr (!can_name_rows<M>()) {
    return false;
  } else if constexpr (requires { model.transformer(); }) {
    return names_rows(model.transformer()) || names_rows(model.model());
  } else if constexpr (requires { model.model(); }) {
    return names_rows(model.model());
  } else if constexpr (HasMembers<M>) {
    return std::apply([](const auto&... each) { return (names_rows(each) || ...); },
                      model.members());
  } else {
    return !model.options().rows.empty();
  }
}

/// Whether each step is a model or scaler on the library's bases, which ignores rows of weight 0.
template <class M>
[[nodiscard]] bool is_known_to_weigh_rows([[maybe_unused]] const M& model) {
  if constexpr (requires { model.transformer(), model.model(); }) {
    return is_known_to_weigh_rows(model.transformer()) && is_known_to_weigh_rows(model.model());
  } else if constexpr (requires { model.schema(), model.model().is_fitted(); }) {
    return is_known_to_weigh_rows(model.model());
  } else if constexpr (HasMembers<M>) {
    return std::apply([](const auto&... each) { return (is_known_to_weigh_rows(each) && ...); },
                      model.members());
  } else {
    return requires { model.schema(); } || requires { model.takes_any_width(); };
  }
}

/// `control`, which has the weights of the fold's training rows, for a fit on all `rows` in which
/// the others have the weight 0.
[[nodiscard]] FitControl with_other_rows_at_zero(const FitControl& control, const Fold& fold,
                                                 Index rows);

/// Fits a model that `names_rows` on a fold. They are rows of all the data, so it sees them all.
FitReport fit_fold_by_weights(auto& model, const auto& samples, const MatrixView<double>& targets,
                              const Fold& fold, const FitControl& control) {
  if (!is_known_to_weigh_rows(model)) {
    throw InvalidParameter(
        "the option rows cannot be cross-validated in a pipeline with a step of your own, which "
        "may ignore the weights that hide the test rows; give centres instead");
  }
  return fit_any(model, samples, targets, with_other_rows_at_zero(control, fold, targets.rows()));
}

/// Fits `model` on the fold's training rows, and predicts its test rows. Cross-validation and
/// searches both run a fold through this. `control` has the weights of the training rows.
template <Model M>
[[nodiscard]] FoldResult run_fold(M model, const typename M::Samples& samples,
                                  const MatrixView<double>& targets, const Fold& fold,
                                  const FitControl& control, OutputChoice choice) {
  if constexpr (can_name_rows<M>()) {
    if (names_rows(model)) {
      const FitReport report = fit_fold_by_weights(model, samples, targets, fold, control);
      return test_fitted(model, report, take_rows(view_of(samples), fold.test), choice);
    }
  }
  const FitReport report = fit_any(model, samples_for<M>(samples, fold.train, fold.train),
                                   take_rows(targets, fold.train), control);
  return test_fitted(model, report, samples_for<M>(samples, fold.test, fold.train), choice);
}

/// Where the paths of the same models on different folds keep their one kernel matrix.
struct SharedCache {
  std::mutex mutex;
  std::shared_ptr<void> item;
};

/// The fits of several models on one fold. The models differ only in options such as C, so they can
/// share a kernel matrix, and each fit can start from the one before.
struct RegularizationPath {
  const Fold& fold;
  const SampleWeights& weights;  ///< Of all rows.
  const Monitor& monitor;
  double cache_mb;            ///< What this path may spend on kernel values.
  SharedCache* shared_cache;  ///< Null where the folds see different samples.
  OutputChoice choice;        ///< What the metric needs.
  /// Told the outputs of model `i` for the fold's test rows.
  FunctionRef<void(Index i, const FitReport&, ModelOutputs)> take;
  FunctionRef<void(Index i, const Error&)> fail;

  /// Runs `fit`, whose failure is that of model `i` alone.
  void attempt(Index i, FunctionRef<void()> fit) const;

  /// The control for a fit on the fold's training rows.
  [[nodiscard]] FitControl training_control() const;

  /// For `count` models that share nothing. `run(i, control)` calls `run_fold` for model `i`.
  void run_separately(Index count, FunctionRef<FoldResult(Index, const FitControl&)> run) const;
};

/// Whether the model has a static `fit_path(models, samples, targets, path)`, which gives the
/// results of `run_fold` for all `models` with less work. They must have the same kernel and
/// transformer.
template <class M>
concept SharesWork = requires { requires M::shares_work; };

template <SharesWork M>
void fit_path(const std::vector<M>& models, const typename M::Samples& samples,
              const MatrixView<double>& targets, const RegularizationPath& path) {
  Access::fit_path<M>(models, samples, targets, path);
}

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/detail/model/regularization_path.ipp>
#endif
