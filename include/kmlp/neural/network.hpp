#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/core/checks.hpp>
#include <kmlp/core/threads.hpp>
#include <kmlp/core/views.hpp>
#include <kmlp/neural/input_layer.hpp>
#include <kmlp/neural/output_layer.hpp>

namespace kmlp::detail {

template <class Scalar>
struct NetworkState {
  UnitState<Scalar> hidden;
  UnitState<Scalar> output;
};

/// Two layers, and the forward pass.
template <class InputKernel, class HiddenKernel, class Scalar>
struct Network {
  InputLayer<InputKernel, Scalar> hidden;
  OutputLayer<HiddenKernel, Scalar> output;

  [[nodiscard]] NetworkState<Scalar> make_state(Index patterns = 1) const {
    return {UnitState<Scalar>(hidden.width(), patterns, hidden.features()),
            UnitState<Scalar>(padded<Scalar>(output.outputs()), patterns)};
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

  /// Calls `take(i, state)` with the response to `sample(i)`, for each i below `count`.
  void respond_to_each(Index count, int threads, const auto& sample, const auto& take) const {
    const auto respond_to_range = [&](Index first, Index last) {
      NetworkState<Scalar> state = make_state();
      for (Index i = first; i < last; ++i) {
        hidden.gather(sample(i), state.hidden);
        respond(sample(i), state);
        take(i, state);
      }
    };
    ThreadTeam(threads).for_each_range(count, rows_per_task(operations_per_pattern()),
                                       respond_to_range);
  }

  [[nodiscard]] RowMatrix<Scalar> predict(const MatrixView<Scalar>& samples, int threads) const {
    RowMatrix<Scalar> result(samples.rows(), output.outputs());
    respond_to_each(
        samples.rows(), threads, [&](Index row) { return samples.row_data(row); },
        [&](Index row, NetworkState<Scalar>& state) {
          std::copy_n(state.output.values(), result.cols(), &result(row, 0));
        });
    return result;
  }
};

}  // namespace kmlp::detail
