#pragma once
#include <kmlp/selection/search_types.hpp>
#include <set>

#include "settings.hpp"

/// From what the user typed to the parameters of a model.
namespace cli {

/// Gives every parameter of `settings` the full path that it has among the `known`, and turns the
/// words of --set and --grid into numbers. A name that is not known stays as it is.
void resolve_parameters(Settings& settings, const std::vector<kmlp::Parameter>& known);

/// Removes the parameters, grids and ranges that are not `known`, and adds the others to `used`.
void keep_what_applies(Settings& settings, const std::vector<kmlp::Parameter>& known,
                       std::set<std::string>& used);

/// Throws `InvalidParameter` if `settings` has a parameter that none of the `users` has `used`.
void require_all_used(const Settings& settings, const std::set<std::string>& used,
                      std::string_view users);

/// Whether a model with these parameters learns a map of the columns, which its kernel then sees.
[[nodiscard]] bool learns_column_map(const std::vector<kmlp::Parameter>& parameters);

/// The values of --grid and of --range, once they are resolved.
[[nodiscard]] std::vector<kmlp::Choices> parse_grid(const Settings& settings);
[[nodiscard]] std::vector<kmlp::Range> parse_ranges(const Settings& settings);

}  // namespace cli
