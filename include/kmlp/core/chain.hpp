#pragma once
#include <functional>
#include <kmlp/core/folds.hpp>
#include <kmlp/core/model.hpp>
#include <kmlp/core/parameters.hpp>
#include <memory>
#include <mutex>
#include <span>
#include <string>

/// How a search runs a model. A chain is the fits of several models on one fold, in order. A model
/// that can share work between them has its own `run_chain`.
namespace kmlp::detail {

/// What the ranges of a search are measured in.
struct SearchScales {
  Parameters kernel{};     ///< The values that the data suggests, by path.
  double kernel_size = 1;  ///< The mean of |k(x, x)|.
  double target_deviation = 1;
  double learning_rate = 0;  ///< Of a network; 0 where it is not to be searched.
  double weight_decay = 0;
  double epochs = 0;
};

template <Model M>
[[nodiscard]] SearchScales scales_of([[maybe_unused]] const M& model,
                                     [[maybe_unused]] const typename M::Samples& samples,
                                     [[maybe_unused]] const MatrixView<double>& targets,
                                     [[maybe_unused]] const SampleWeights& weights) {
  if constexpr (requires { Access::scales(model, samples, targets, weights); }) {
    return Access::scales(model, samples, targets, weights);
  } else {
    return {};
  }
}

/// Where the chains of the same models on different folds leave work for each other.
struct Shelf {
  std::mutex mutex;
  std::shared_ptr<void> item;
};

struct Chain {
  const Fold& fold;
  const SampleWeights& weights;  ///< Of all rows.
  const Monitor& monitor;
  double cache_mb;  ///< What this chain may spend on kernel values.
  Shelf* shelf;     ///< Null where the folds see different samples.
  /// Told the predictions of model `i` for the fold's test rows.
  std::function<void(Index i, const FitReport&, RowMatrix<double>)> take;
  std::function<void(Index i, const Error&)> fail;

  /// Runs `fit`, whose failure is that of model `i` alone.
  void attempt(Index i, const auto& fit) const {
    try {
      monitor.throw_if_interrupted("the search");
      fit();
    } catch (const Interrupted&) {
      throw;
    } catch (const Error& error) {
      fail(i, error);
    }
  }
};

struct FoldResult {
  FitReport report;
  RowMatrix<double> predicted;
  double predict_seconds;
};

/// Fits `model` on the fold's training rows, and predicts its test rows.
template <Model M>
[[nodiscard]] FoldResult run_fold(M model, const typename M::Samples& samples,
                                  const MatrixView<double>& targets, const Fold& fold,
                                  const FitControl& control) {
  fit_any(model, samples_for<M>(samples, fold.train, fold.train), take_rows(targets, fold.train),
          control);
  const Monitor clock(control);
  const auto predicted = model.predict(samples_for<M>(samples, fold.test, fold.train));
  return {model.report(), MatrixView<double>(predicted).matrix(), clock.seconds()};
}

/// Whether models that differ in neither kernel nor transformer should run in one chain.
template <class M>
concept SharesWork = requires { requires M::shares_work; };

template <Model M>
void run_chain(const std::vector<M>& models, const typename M::Samples& samples,
               const MatrixView<double>& targets, const Chain& chain) {
  if constexpr (SharesWork<M>) {
    Access::run_chain<M>(models, samples, targets, chain);
  } else {
    for (Index i = 0; i < std::ssize(models); ++i) {
      chain.attempt(i, [&] {
        FoldResult result =
            run_fold(models[i], samples, targets, chain.fold,
                     chain.monitor.inner_control(chain.weights.subset(chain.fold.train)));
        chain.take(i, result.report, std::move(result.predicted));
      });
    }
  }
}

}  // namespace kmlp::detail
