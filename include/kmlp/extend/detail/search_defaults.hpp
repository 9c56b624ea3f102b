#pragma once
#include <kmlp/core/model.hpp>
#include <kmlp/detail/util/access.hpp>
#include <kmlp/extend/search_space.hpp>
#include <string_view>

/// Reads what search_space.hpp asks of a model. All of that is optional, and these are the
/// fallbacks.
namespace kmlp::detail {

/// A grid for whichever of the field's usual options a model has, on data of unit scale.
[[nodiscard]] inline extend::SearchSpace conventional_search_space(Task task) {
  return {{{.parameter = "c", .highest_power = task == Task::regression ? 3 : 4},
           {.parameter = "epsilon", .centre = 0.1, .is_refined = false},
           {.parameter = "nu", .centre = 0.15, .upper_bound = 1},
           {.parameter = "lambda", .lowest_power = -6, .highest_power = 2}}};
}

template <Model M>
[[nodiscard]] extend::SearchSpace search_space_of(
    [[maybe_unused]] const M& model, [[maybe_unused]] const typename M::Samples& samples,
    [[maybe_unused]] const MatrixView<double>& targets,
    [[maybe_unused]] const SampleWeights& weights) {
  if constexpr (requires { Access::search_space(model, samples, targets, weights); }) {
    return Access::search_space(model, samples, targets, weights);
  } else {
    return conventional_search_space(M::task);
  }
}

template <class M>
[[nodiscard]] constexpr std::string_view effort_parameter_of() {
  if constexpr (requires { M::effort_parameter; }) {
    return M::effort_parameter;
  } else {
    return "epochs";
  }
}

template <class M>
[[nodiscard]] constexpr std::string_view warm_start_parameter_of() {
  if constexpr (requires { M::warm_start_parameter; }) {
    return M::warm_start_parameter;
  } else {
    return "c";
  }
}

/// Whether a parameter is a kernel's or a transformer's, such as "kernel.gamma", and not an option
/// of the model itself.
[[nodiscard]] constexpr bool belongs_to_a_part(std::string_view path) {
  return path.find('.') != std::string_view::npos;
}

}  // namespace kmlp::detail
