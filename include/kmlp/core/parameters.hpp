#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/core/access.hpp>
#include <kmlp/core/error.hpp>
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

struct Parameter {
  std::string path{};
  std::optional<double> value{};  ///< Unset until a fit has chosen it.
  bool is_chosen = false;         ///< Whether the setting leaves it to the data.
  bool is_integer = false;
};

namespace detail {

template <class T>
inline constexpr bool is_optional = false;
template <class T>
inline constexpr bool is_optional<std::optional<T>> = true;

template <class T>
inline constexpr bool is_vector = false;
template <class T>
inline constexpr bool is_vector<std::vector<T>> = true;

template <class T>
inline constexpr bool is_number_setting = std::is_arithmetic_v<T>;
template <class T>
inline constexpr bool is_number_setting<std::optional<T>> = std::is_arithmetic_v<T>;

struct IgnoreField {
  void operator()(std::string_view /*name*/, const auto& /*value*/) const {}
};

template <class T>
concept HasParameters = requires(T& owner) { Access::parameters(owner, IgnoreField{}); };

[[nodiscard]] inline std::string join_path(std::string_view prefix, std::string_view name) {
  return concat(prefix, prefix.empty() || name.empty() ? "" : ".", name);
}

/// Calls `leaf(path, setting)` for each number, or optional number, within `value`.
template <class T>
void for_each_parameter(T& value, const std::string& path, const auto& leaf) {
  using Plain = std::remove_const_t<T>;
  if constexpr (is_number_setting<Plain>) {
    leaf(path, value);
  } else if constexpr (HasParameters<T>) {
    Access::parameters(value, [&](std::string_view name, auto& part) -> void {
      for_each_parameter(part, join_path(path, name), leaf);
    });
  } else if constexpr (requires {
                         requires std::is_arithmetic_v<typename Plain::value_type>;
                         value.data();
                       } && !std::same_as<Plain, std::string>) {
    for (std::ptrdiff_t i = 0; i < std::ssize(value); ++i)
      leaf(concat(path, ".", i), value.data()[i]);
  }
}

template <class T>
[[nodiscard]] Parameter describe_parameter(const std::string& path, const T& setting) {
  if constexpr (is_optional<T>) {
    if (setting) return describe_parameter(path, *setting);
    return {path, std::nullopt, true, std::is_integral_v<typename T::value_type>};
  } else {
    return {path, static_cast<double>(setting), false, std::is_integral_v<T>};
  }
}

template <class T>
void assign_parameter(const std::string& path, T& setting, double value) {
  if constexpr (is_optional<T>) {
    assign_parameter(path, setting.emplace(), value);
  } else {
    using Limits = std::numeric_limits<T>;
    if (std::is_integral_v<T> &&
        !(value == std::trunc(value) && value >= static_cast<double>(Limits::lowest()) &&
          value < static_cast<double>(Limits::max()) + 1)) {
      throw InvalidParameter(path, " must be a whole number in range, but is ", value);
    }
    setting = static_cast<T>(value);
  }
}

/// The numbers within `value` that are set.
[[nodiscard]] Parameters values_within(const auto& value, const std::string& path = "") {
  Parameters values;
  for_each_parameter(value, path, [&](const std::string& at, const auto& setting) {
    if (const auto number = describe_parameter(at, setting).value) values[at] = *number;
  });
  return values;
}

/// The parameter whose path is `name`, or else the only one whose path ends so.
[[nodiscard]] inline const Parameter& find_parameter(const std::vector<Parameter>& all,
                                                     const std::string& name) {
  std::vector<std::string> paths;
  std::vector<std::string> matches;
  const Parameter* found = nullptr;
  for (const Parameter& parameter : all) {
    if (parameter.path == name) return parameter;
    paths.push_back(parameter.path);
    if (!parameter.path.ends_with("." + name)) continue;
    matches.push_back(parameter.path);
    found = &parameter;
  }
  if (matches.size() == 1) return *found;
  if (matches.empty()) {
    throw InvalidParameter("there is no parameter ", in_quotes(name), "; choose from ",
                           comma_list(paths));
  }
  throw InvalidParameter("the parameter ", in_quotes(name), " is ambiguous; choose from ",
                         comma_list(matches));
}

/// A kernel may have more parameters than its setting, such as a length for each feature.
inline void note_used(std::vector<Parameter>& all, const Parameter& used) {
  const auto found =
      std::find_if(all.begin(), all.end(), [&](const Parameter& p) { return p.path == used.path; });
  if (found == all.end()) {
    if (used.path.starts_with("kernel.")) all.push_back({used.path, used.value, true});
  } else if (used.value && found->value != used.value) {
    *found = {used.path, used.value, true, found->is_integer};
  }
}

}  // namespace detail

/// The numeric settings of a model or kernel. After a fit, they include the values it chose.
template <class T>
[[nodiscard]] std::vector<Parameter> parameters_of(const T& model) {
  std::vector<Parameter> all;
  detail::for_each_parameter(model, "", [&](const std::string& path, const auto& setting) {
    all.push_back(detail::describe_parameter(path, setting));
  });
  const auto note = [&](std::string_view name, const auto& part) {
    detail::for_each_parameter(part, std::string(name),
                               [&](const std::string& path, const auto& used) {
                                 detail::note_used(all, detail::describe_parameter(path, used));
                               });
  };
  if constexpr (requires { detail::Access::parameters_used(model, note); }) {
    if (model.is_fitted()) detail::Access::parameters_used(model, note);
  }
  return all;
}

/// An unfitted copy of `model` with these settings.
template <class T>
[[nodiscard]] T with_parameters(T model, const Parameters& values) {
  if constexpr (requires { detail::Access::forget(model); }) detail::Access::forget(model);
  const std::vector<Parameter> all = parameters_of(model);
  Parameters by_path;
  for (const auto& [name, value] : values) {
    const std::string& path = detail::find_parameter(all, name).path;
    if (!by_path.emplace(path, value).second) throw InvalidParameter(path, " is given twice");
  }
  detail::for_each_parameter(model, "", [&](const std::string& path, auto& setting) {
    if (by_path.contains(path)) detail::assign_parameter(path, setting, by_path[path]);
  });
  return model;
}

}  // namespace kmlp
