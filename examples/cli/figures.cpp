#include "figures.hpp"

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <numeric>
#include <set>

#include "support/charts.hpp"
#include "terminal.hpp"

namespace cli {
namespace {

using namespace kmlp;

std::string formatted(const char* format, double value) {
  std::array<char, 32> digits{};
  std::snprintf(digits.data(), digits.size(), format, value);
  return digits.data();
}

plot::Values counting(std::size_t size) {
  plot::Values numbers(size);
  std::iota(numbers.begin(), numbers.end(), 1);
  return numbers;
}

/// The part of a search over kernels that is about the winner's.
SearchReport of_winning_kernel(const SearchReport& search) {
  SearchReport part{.metric = search.metric};
  for (const Candidate& candidate : search.candidates) {
    if (candidate.parameters.at("kernel") != search.best_parameters().at("kernel")) continue;
    if (&candidate == &search.candidates[search.winner]) part.winner = std::ssize(part.candidates);
    part.candidates.emplace_back(candidate).parameters.erase("kernel");
  }
  return part;
}

/// The candidates must differ in the parameter `path` alone.
plot::Panel validation_curve(const SearchReport& search, const std::string& path) {
  std::map<double, const Candidate*> by_value;
  for (const Candidate& candidate : search.candidates) {
    if (candidate.status == CandidateStatus::scored)
      by_value[candidate.parameters.at(path)] = &candidate;
  }
  plot::Values values;
  plot::Values means;
  plot::Values lows;
  plot::Values highs;
  bool is_halved = false;
  for (const auto& [value, candidate] : by_value) {
    values.push_back(value);
    means.push_back(candidate->mean);
    lows.push_back(candidate->mean - candidate->deviation);
    highs.push_back(candidate->mean + candidate->deviation);
    is_halved |= candidate->effort < 1;
  }
  const bool spans_decades = values.front() > 0 && values.back() >= 10 * values.front();
  plot::Panel panel({is_halved ? "Validation curve (with short runs)" : "Validation curve",
                     flag_of(path), "Cross-validated " + search.metric,
                     spans_decades ? plot::Scale::logarithmic : plot::Scale::linear});
  panel.band(values, lows, highs, {.label = "standard deviation over the folds"});
  panel.line(values, means);
  panel.points(values, means);
  panel.points({search.best_parameters().at(path)}, {search.best_score()},
               {.colour = plot::red, .label = "winner", .size = 5});
  return panel;
}

}  // namespace

plot::Panel learning_curve(const ModelSummary& network) {
  const plot::Values& held_out = network.validation_curve;
  plot::Panel panel({.title = "Learning curve",
                     .x_label = "epoch",
                     .y_label = held_out.empty() ? "training loss" : "loss",
                     .y_scale = plot::Scale::logarithmic});
  panel.line(counting(network.loss_curve.size()), network.loss_curve,
             {.label = held_out.empty() ? "" : "training rows"});
  if (!held_out.empty())
    panel.line(counting(held_out.size()), held_out,
               {.colour = plot::red, .label = "validation rows"});
  return panel;
}

plot::Panel fitted_curve(const AnyModel& model, const Dataset& data) {
  constexpr Index points = 400;
  const ColumnVector<double> x =
      ColumnVector<double>::LinSpaced(points, data.features.minCoeff(), data.features.maxCoeff());
  return plot::fit_with_band(data, {x.data(), x.data() + points}, outputs_of(model, x),
                             model.summary().interval_level);
}

void draw_outcome(std::vector<plot::Panel>& panels, Task task, const Dataset& data,
                  const ModelOutputs& outputs, std::optional<int> positive,
                  const std::string& rows) {
  if (data.more_targets.size() > 0) {
    for (Index i = 0; i < outputs.predictions.cols(); ++i) {
      const Dataset one{data.features,
                        data.all_targets().col(i),
                        data.weights,
                        {.target = i == 0 ? data.schema.target : data.schema.more_targets[i - 1]}};
      panels.push_back(plot::predicted_against_true(one, {outputs.predictions.col(i)}, rows));
    }
    return;
  }
  if (task == Task::regression) {
    panels.push_back(plot::predicted_against_true(data, outputs, rows));
    panels.push_back(plot::residuals(data, outputs, rows));
    return;
  }
  panels.push_back(plot::confusion(data, outputs, rows));
  if (positive && std::ranges::count(outputs.classes, *positive) == 0) positive.reset();
  if (outputs.class_scores.cols() > 0)
    panels.push_back(plot::roc_curves(data, outputs, positive, rows));
  if (outputs.probabilities.cols() > 0)
    panels.push_back(plot::reliability(data, outputs, positive, rows));
}

plot::Panel projections(const Dataset& data, const RowMatrix<double>& values,
                        const std::string& title) {
  const bool has_classes = data.targets.size() > 0 && guess_task(data) == Task::classification;
  return plot::scatter(
      {.title = title, .x_label = "component 1", .y_label = "component 2", .is_map = true}, values,
      has_classes ? data.targets : ColumnVector<double>(), data.schema);
}

plot::Panel clusters(const Dataset& data, const RowMatrix<double>& numbers) {
  const std::vector<Column>& columns = data.schema.columns;
  const auto name = [&](std::size_t i) {
    return i < columns.size() && columns[0].categories.empty() ? columns[i].name
                                                               : "feature " + std::to_string(i + 1);
  };
  return plot::scatter({.title = "Clusters", .x_label = name(0), .y_label = name(1)}, data.features,
                       numbers);
}

plot::Panel first_canonical_pair(const RowMatrix<double>& first, const RowMatrix<double>& second) {
  RowMatrix<double> pair(first.rows(), 2);
  pair << first.col(0), second.col(0);
  return plot::scatter(
      {.title = "The first canonical pair", .x_label = "first view", .y_label = "second view"},
      pair);
}

plot::Panel sorted_decisions(const RowMatrix<double>& values, const std::string& rows) {
  plot::Values sorted(values.data(), values.data() + values.size());
  std::sort(sorted.begin(), sorted.end());
  plot::Panel panel({"Decision values, " + rows, "rows, sorted", "decision value"});
  panel.line(counting(sorted.size()), sorted);
  panel.line({1, static_cast<double>(sorted.size())}, {0, 0},
             {.colour = plot::red, .label = "novelties lie below", .dashed = true});
  return panel;
}

plot::Panel search_chart(const SearchReport& search, const std::optional<Metric>& metric) {
  if (search.best_parameters().contains("kernel"))
    return search_chart(of_winning_kernel(search), metric);
  struct Axis {
    std::string path;
    std::set<double> values;
  };
  std::vector<Axis> axes;
  for (const auto& [path, value] : search.best_parameters()) {
    axes.push_back({path, {}});
    for (const Candidate& candidate : search.candidates)
      axes.back().values.insert(candidate.parameters.at(path));
  }
  axes.push_back({"", {0}});
  // The axis with the most values comes first, and the one without a name last.
  std::ranges::sort(axes, {}, [](const Axis& axis) {
    return std::tuple(-std::ssize(axis.values), axis.path.empty(), axis.path);
  });
  if (axes[0].values.size() > 1 && axes[1].values.size() == 1)
    return validation_curve(search, axes[0].path);

  const auto key = [&](const Parameters& at) {
    return std::pair{at.at(axes[0].path), axes[1].path.empty() ? 0 : at.at(axes[1].path)};
  };
  std::map<std::pair<double, double>, std::pair<double, double>> best;  // effort and score
  const double sign = metric && metric->goal == Goal::minimize ? -1 : 1;
  std::set<double> ranks;
  for (const Candidate& candidate : search.candidates) {
    if (candidate.status != CandidateStatus::scored) continue;
    const std::pair merit{candidate.effort, sign * candidate.mean};
    auto& kept = best.emplace(key(candidate.parameters), merit).first->second;
    kept = std::max(kept, merit);
  }
  for (const auto& [at, merit] : best) ranks.insert(merit.second);

  plot::Table table;
  for (const double x : axes[0].values) table.columns.push_back(formatted("%.3g", x));
  for (auto y = axes[1].values.rbegin(); y != axes[1].values.rend(); ++y) {
    table.rows.push_back(axes[1].path.empty() ? "" : formatted("%.3g", *y));
    for (const double x : axes[0].values) {
      plot::Cell& cell = table.cells.emplace_back();
      if (!best.contains({x, *y})) continue;
      const auto [effort, score] = best.at({x, *y});
      const auto rank = static_cast<double>(std::distance(ranks.begin(), ranks.find(score)) + 1);
      cell = {0.05 + 0.95 * std::pow(rank / static_cast<double>(ranks.size()), 2),
              formatted(effort < 1 ? "(%.3f)" : "%.3f", sign * score),
              key(search.best_parameters()) == std::pair{x, *y}};
    }
  }
  const bool halved =
      std::any_of(best.begin(), best.end(), [](auto& item) { return item.second.first < 1; });
  return {{"Cross-validated " + search.metric + (halved ? " (short runs in brackets)" : ""),
           flag_of(axes[0].path), flag_of(axes[1].path)},
          table};
}

void save_panels(const std::vector<plot::Panel>& panels, const Settings& settings) {
  if (settings.plot.empty()) return;
  const std::filesystem::path ending = std::filesystem::path(settings.plot).extension();
  if (!ending.empty() && ending != ".svg" && ending != ".SVG")
    note(settings, "--plot writes SVG, whatever the file's name; end the name in .svg");
  const int count = static_cast<int>(panels.size());
  const int columns = count == 4 ? 2 : std::clamp(count, 1, 3);
  uninterrupted({settings.plot}, [&] { plot::save_svg(panels, settings.plot, columns); });
}

}  // namespace cli
