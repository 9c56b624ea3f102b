#pragma once
#include <kmlp/core/parameters.hpp>

namespace kmlp::detail {

KMLP_INLINE const Parameter& find_parameter(const std::vector<Parameter>& all,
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

KMLP_INLINE std::vector<Parameter> describe_parameters(const ParameterList& settings,
                                                       const ParameterList& used) {
  std::vector<Parameter> all;
  for (const ParameterRef& setting : settings) {
    Parameter parameter{setting.path, setting.value, !setting.value, setting.is_integer,
                        setting.choices};
    const ParameterRef* chosen = used.find(setting.path);
    if (chosen != nullptr && chosen->value && chosen->value != setting.value) {
      parameter.value = chosen->value;
      parameter.is_chosen = true;
    }
    all.push_back(parameter);
  }
  // A fitted kernel may have more parameters than its setting, such as a length for each feature.
  for (const ParameterRef& chosen : used) {
    if (chosen.path.starts_with("kernel.") && settings.find(chosen.path) == nullptr)
      all.push_back({chosen.path, chosen.value, true});
  }
  return all;
}

KMLP_INLINE void assign_parameters(const ParameterList& settings, const Parameters& values) {
  const std::vector<Parameter> all = describe_parameters(settings, ParameterList());
  Parameters by_path;
  for (const auto& [name, value] : values) {
    const std::string& path = find_parameter(all, name).path;
    if (by_path.contains(path)) throw InvalidParameter(path, " is given twice");
    by_path[path] = value;
  }
  for (const ParameterRef& setting : settings) {
    if (by_path.contains(setting.path)) setting.set(by_path[setting.path]);
  }
}

}  // namespace kmlp::detail
