#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/core/error.hpp>
#include <kmlp/detail/util/access.hpp>
#include <kmlp/detail/util/parameter_list.hpp>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// The numeric settings of models and kernels, by dotted path: "c", "kernel.gamma".
namespace kmlp {

/// Values by path, or by any end of a path that is unique.
using Parameters = std::map<std::string, double>;

/// One setting of a model or a kernel.
struct Parameter {
  std::string path{};             ///< Such as "c" or "kernel.gamma".
  std::optional<double> value{};  ///< Unset until a fit has chosen it.
  bool is_chosen = false;         ///< Whether the setting leaves it to the data.
  bool is_integer = false;        ///< Whether it takes only whole numbers.
  /// Of an enum: the name of each value, from 0. One of your own is listed if its namespace has a
  /// function `enumerator_names(value)` that returns them.
  std::vector<std::string> choices{};
};

namespace detail {

/// The parameter whose path is `name`, or else the only one whose path ends so.
[[nodiscard]] const Parameter& find_parameter(const std::vector<Parameter>& all,
                                              const std::string& name);

/// The `settings`, with what a fit has `used` in the place of those that it chose.
[[nodiscard]] std::vector<Parameter> describe_parameters(const ParameterList& settings,
                                                         const ParameterList& used);

void assign_parameters(const ParameterList& settings, const Parameters& values);

}  // namespace detail

/// The numeric settings of a model or kernel. After a fit, they include the values it chose.
template <class T>
[[nodiscard]] std::vector<Parameter> parameters_of(const T& model) {
  detail::ParameterList used;
  const detail::ParameterList::Visitor note{used, ""};
  if constexpr (requires { detail::Access::parameters_used(model, note); }) {
    if (model.is_fitted()) detail::Access::parameters_used(model, note);
  }
  return detail::describe_parameters(detail::ParameterList(model), used);
}

/// An unfitted copy of `model` with these settings.
template <class T>
[[nodiscard]] T with_parameters(T model, const Parameters& values) {
  if constexpr (requires { detail::Access::forget(model); }) detail::Access::forget(model);
  detail::assign_parameters(detail::ParameterList(model), values);
  return model;
}

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/core/parameters.ipp>
#endif
