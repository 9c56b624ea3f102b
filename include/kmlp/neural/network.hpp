#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/core/checks.hpp>
#include <kmlp/core/threads.hpp>
#include <kmlp/core/views.hpp>
#include <kmlp/neural/layers.hpp>

namespace kmlp::detail {

template <class Scalar>
struct NetworkState {
  UnitState<Scalar> hidden;
  UnitState<Scalar> output;
};

/// Two layers: the forward pass, and backpropagation for one pattern.
template <class InputKernel, class HiddenKernel, class Scalar>
struct Network {
  InputLayer<InputKernel, Scalar> hidden;
  OutputLayer<HiddenKernel, Scalar> output;

  [[nodiscard]] NetworkState<Scalar> make_state() const {
    return {UnitState<Scalar>(hidden.width()), UnitState<Scalar>(padded<Scalar>(output.outputs()))};
  }

  [[nodiscard]] Index operations_per_pattern() const {
    return hidden.padded_weights().size() + output.padded_weights().size() + 20 * hidden.width();
  }

  [[nodiscard]] bool is_finite() const {
    return all_finite(hidden.padded_weights()) && all_finite(output.padded_weights());
  }

  /// The outputs for x, which must have been gathered. They live in `state`.
  const Scalar* respond(const Scalar* x, NetworkState<Scalar>& state) const {
    hidden.respond(x, state.hidden);
    output.respond(state.hidden.values(), state.output);
    return state.output.values();
  }

  /// One step down E = |t - y|^2 / 2 for x, which must have been gathered; then gathers `next`.
  /// Returns E before the step, and takes no step if that is not finite.
  Scalar learn(const Scalar* x, const Scalar* t, Scalar rate, const Scalar* next,
               NetworkState<Scalar>& state) {
    const Scalar* y = respond(x, state);
    const Scalar* slopes = state.output.slopes();
    Scalar* steps = state.output.steps();
    Scalar loss = 0;
    for (Index i = 0; i < output.outputs(); ++i) {
      const Scalar error = t[i] - y[i];
      loss += error * error;
      steps[i] = flush_tiny<Scalar>(error * (rate * slopes[i]));
    }
    if (std::isfinite(loss)) {
      output.learn(state.hidden.values(), steps, state.hidden.steps());
      hidden.learn(x, next, state.hidden);
    }
    return loss / 2;
  }

  [[nodiscard]] RowMatrix<Scalar> predict(const MatrixView<Scalar>& samples, int threads) const {
    const Index outputs = output.outputs();
    RowMatrix<Scalar> result(samples.rows(), outputs);
    const auto predict_rows = [&](Index first, Index last) {
      NetworkState<Scalar> state = make_state();
      for (Index row = first; row < last; ++row) {
        hidden.gather(samples.row_data(row), state.hidden);
        std::copy_n(respond(samples.row_data(row), state), outputs, result.data() + row * outputs);
      }
    };
    ThreadTeam(threads).for_each_range(samples.rows(), rows_per_task(operations_per_pattern()),
                                       predict_rows);
    return result;
  }
};

}  // namespace kmlp::detail
