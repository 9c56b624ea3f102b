#include "figures.hpp"

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <set>

#include "settings.hpp"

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

plot::Panel confusion(const Dataset& data, const RowMatrix<double>& predicted,
                      const std::string& rows) {
  const ConfusionMatrix matrix = confusion_matrix(data.targets, predicted);
  plot::Table table;
  const Index size = std::min<Index>(matrix.counts.rows(), 100);
  for (Index i = 0; i < size; ++i) {
    table.rows.push_back(data.schema.label_text(matrix.classes[i]));
    const auto total = static_cast<double>(std::max<Index>(1, matrix.counts.row(i).sum()));
    for (Index j = 0; j < size; ++j) {
      const Index count = matrix.counts(i, j);
      table.cells.push_back(
          {std::sqrt(static_cast<double>(count) / total), count > 0 ? std::to_string(count) : ""});
    }
  }
  table.columns = table.rows;
  return {{"Confusion matrix, " + rows, "predicted", "true"}, table};
}

}  // namespace

plot::Panel learning_curve(const std::vector<double>& losses) {
  plot::Panel panel({.title = "Learning curve",
                     .x_label = "epoch",
                     .y_label = "training loss",
                     .y_scale = plot::Scale::logarithmic});
  panel.line(counting(losses.size()), losses);
  return panel;
}

plot::Panel outcome(Task task, const Dataset& data, const RowMatrix<double>& predicted,
                    const std::string& rows) {
  if (task != Task::regression) return confusion(data, predicted, rows);
  plot::Values truth;
  plot::Values guesses;
  for (Index row = 0; row < data.rows(); row += 1 + data.rows() / 5000) {
    truth.push_back(data.targets[row]);
    guesses.push_back(predicted(row, 0));
  }
  plot::Panel panel({"Predicted against true, " + rows, "true " + data.schema.target, "predicted"});
  const plot::Values ends{data.targets.minCoeff(), data.targets.maxCoeff()};
  panel.points(truth, guesses, {.hollow = true, .size = 2});
  panel.line(ends, ends, {.colour = plot::grey, .dashed = true});
  return panel;
}

plot::Panel projections(const Dataset& data, const RowMatrix<double>& values) {
  constexpr std::array colours{plot::blue, plot::red, plot::green, plot::grey,
                               "#e08a00",  "#8e44ad", "#17a2b8",   "#8c564b"};
  const std::set<double> targets(data.targets.begin(), data.targets.end());
  const bool has_classes = !targets.empty() && targets.size() <= colours.size() &&
                           guess_task(data) == Task::classification;
  std::map<int, std::array<plot::Values, 2>> groups;
  for (Index row = 0; row < data.rows(); row += 1 + data.rows() / 5000) {
    auto& [x, y] = groups[has_classes ? static_cast<int>(data.targets[row]) : 0];
    x.push_back(values(row, 0));
    y.push_back(values.cols() > 1 ? values(row, 1) : 0);
  }
  plot::Panel panel({"Kernel principal components", "component 1", "component 2"});
  const auto* colour = colours.data();
  for (const auto& [label, points] : groups)
    panel.points(points[0], points[1],
                 {.colour = *colour++,
                  .label = has_classes ? data.schema.label_text(label) : "",
                  .size = 2});
  return panel;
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

plot::Panel heat_map(const SearchReport& search) {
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

  const auto key = [&](const Parameters& at) {
    return std::pair{at.at(axes[0].path), axes[1].path.empty() ? 0 : at.at(axes[1].path)};
  };
  std::map<std::pair<double, double>, std::pair<double, double>> best;  // effort and score
  const double sign = search.metric == "rmse" ? -1 : 1;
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

}  // namespace cli
