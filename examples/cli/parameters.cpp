#include "parameters.hpp"

#include <algorithm>
#include <sstream>

#include "text.hpp"

namespace cli {
namespace {

using namespace kmlp;

std::vector<std::string> values_in(const std::string& assignment, char separator) {
  const std::size_t equals = assignment.find('=');
  std::istringstream text(equals == std::string::npos ? "" : assignment.substr(equals + 1));
  std::vector<std::string> values;
  for (std::string value; std::getline(text, value, separator);) values.push_back(value);
  return values;
}

std::string paths_of(const std::vector<Parameter>& parameters) {
  std::string list;
  for (const Parameter& parameter : parameters) list += (list.empty() ? "" : ", ") + parameter.path;
  return list;
}

/// By its path, or by an end of that. Within a formula, "kernel.period" stands for any one period.
std::optional<Parameter> parameter_at(const std::string& path,
                                      const std::vector<Parameter>& known) {
  const std::string prefix = path.starts_with("kernel.") ? "kernel." : "";
  std::vector<Parameter> matches;
  for (const Parameter& parameter : known) {
    if (parameter.path == path) return parameter;
    if (parameter.path.starts_with(prefix) &&
        parameter.path.ends_with("." + path.substr(prefix.size())))
      matches.push_back(parameter);
  }
  if (matches.size() > 1)
    throw InvalidParameter(flag_of(path),
                           " is ambiguous; with --set, --grid or --range, name one of ",
                           paths_of(matches));
  return matches.empty() ? std::nullopt : std::optional(matches[0]);
}

/// A number, true or false, or the name of an enum's value.
double value_for(const Parameter& parameter, std::string word) {
  if (parameter.choices.empty()) {
    if (parameter.is_integer && (word == "true" || word == "false")) return word == "true" ? 1 : 0;
    if (const auto number = number_of(word)) return *number;
    throw InvalidParameter(parameter.path, " needs a finite number, but got \"", word, "\"");
  }
  std::replace(word.begin(), word.end(), '-', '_');
  std::string list;
  for (std::size_t i = 0; i < parameter.choices.size(); ++i) {
    if (parameter.choices[i] == word) return static_cast<double>(i);
    list += (i == 0 ? "" : ", ") + parameter.choices[i];
  }
  throw InvalidParameter(parameter.path, " is one of ", list, ", but not \"", word, "\"");
}

}  // namespace

void resolve_parameters(Settings& s, const std::vector<Parameter>& known) {
  if (std::exchange(s.is_resolved, true)) return;
  Parameters values;
  const auto give = [&](const std::string& path, double value) {
    if (!values.emplace(path, value).second) throw InvalidParameter(path, " is given twice");
  };
  for (const auto& [path, value] : s.parameters)
    give(parameter_at(path, known).value_or(Parameter{path}).path, value);
  for (const std::string& text : s.assignments) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos)
      throw InvalidParameter("--set takes the form c=10, but got \"", text, "\"");
    const auto parameter = parameter_at(path_in(text), known);
    if (!parameter)
      throw InvalidParameter("there is no parameter \"", text.substr(0, equals), "\"; choose from ",
                             paths_of(known));
    if (parameter->path == "threads") throw InvalidParameter("give the threads with --threads");
    give(parameter->path, value_for(*parameter, text.substr(equals + 1)));
  }
  s.parameters = values;

  for (std::string& text : s.ranges) {
    if (const auto parameter = parameter_at(path_in(text), known))
      text = parameter->path + text.substr(std::min(text.find('='), text.size()));
  }
  for (std::string& text : s.grid) {
    const auto parameter = parameter_at(path_in(text), known);
    if (!parameter || text.find('=') == std::string::npos) continue;
    std::string numbers;
    for (const std::string& word : values_in(text, ',')) {
      const bool is_word = !parameter->choices.empty() || word == "true" || word == "false";
      numbers +=
          (numbers.empty() ? "" : ",") + (is_word ? text_of(value_for(*parameter, word)) : word);
    }
    text = parameter->path + "=" + numbers;
  }
}

void keep_what_applies(Settings& s, const std::vector<Parameter>& known,
                       std::set<std::string>& used) {
  const auto is_foreign = [&](const std::string& path) {
    const bool is_known = parameter_at(path, known).has_value();
    if (is_known) used.insert(path);
    return !is_known;
  };
  std::erase_if(s.parameters, [&](const auto& setting) { return is_foreign(setting.first); });
  for (std::vector<std::string>* list : {&s.assignments, &s.grid, &s.ranges})
    std::erase_if(*list, [&](const std::string& text) { return is_foreign(path_in(text)); });
}

void require_all_used(const Settings& s, const std::set<std::string>& used,
                      std::string_view users) {
  for (const std::string& path : s.given_paths()) {
    // A direct solve is exact and keeps no cache, so these two do no harm.
    if (used.contains(path) || path == "tolerance" || path == "cache_mb") continue;
    throw InvalidParameter("--", flag_of(path), " applies to none of the ", users);
  }
}

std::vector<Choices> parse_grid(const Settings& settings) {
  std::vector<Choices> grid;
  for (const std::string& text : settings.grid) {
    Choices& choices = grid.emplace_back(Choices{path_in(text)});
    if (settings.parameters.contains(choices.parameter))
      throw InvalidParameter("--", flag_of(choices.parameter), " is both fixed and in the grid");
    const std::vector<std::string> values = values_in(text, ',');
    for (const std::string& value : values) {
      if (const auto number = number_of(value)) choices.values.push_back(*number);
    }
    if (values.empty() || choices.values.size() < values.size())
      throw InvalidParameter("--grid takes the form c=1,10, but got \"", text, "\"");
  }
  return grid;
}

std::vector<Range> parse_ranges(const Settings& settings) {
  std::vector<Range> ranges;
  for (const std::string& text : settings.ranges) {
    const std::vector<std::string> parts = values_in(text, ':');
    const bool is_linear = parts.size() == 3 && parts[2] == "linear";
    const auto low = parts.size() == 2 || is_linear ? number_of(parts[0]) : std::nullopt;
    const auto high = low ? number_of(parts[1]) : std::nullopt;
    if (!low || !high)
      throw InvalidParameter("--range takes the form c=0.1:100 or nu=0.1:0.9:linear, but got \"",
                             text, "\"");
    ranges.push_back(
        {path_in(text), *low, *high, is_linear ? Spacing::linear : Spacing::logarithmic});
    if (settings.parameters.contains(ranges.back().parameter))
      throw InvalidParameter("--", flag_of(ranges.back().parameter),
                             " is both fixed and in a range");
  }
  return ranges;
}

bool learns_column_map(const std::vector<Parameter>& parameters) {
  return std::ranges::any_of(parameters, [](const Parameter& each) {
    const bool is_of_a_map =
        each.path == "rounds" || each.path == "curve_pieces" || each.path == "linear_map";
    return is_of_a_map && each.value > 0.0;
  });
}

}  // namespace cli
