#include "support/charts.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <map>

#include "support/svg.hpp"

namespace plot {
namespace {

using namespace kmlp;

/// More points only make the file larger.
constexpr Index most_points = 3000;

Values column_of(const MatrixView<double>& matrix, Index column, Index most = most_points) {
  Values values;
  for (Index row = 0; row < matrix.rows(); row += 1 + (matrix.rows() - 1) / most)
    values.push_back(matrix(row, column));
  return values;
}

Values minus(Values a, const Values& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] -= b[i];
  return a;
}

std::string rounded(double value) { return join(std::fixed, std::setprecision(3), value); }

std::string target_of(const Schema& schema) {
  return schema.target.empty() ? "target" : schema.target;
}

std::string in_words(std::string metric) {
  if (metric == "r2") return "R²";
  if (metric.starts_with("roc_auc")) return metric.replace(0, 7, "ROC AUC");
  std::replace(metric.begin(),
               metric.begin() + static_cast<Index>(std::min(metric.find(' '), metric.size())), '_',
               ' ');
  return metric;
}

const Style reference_line{.colour = grey, .dashed = true};

}  // namespace

Panel confusion(const Dataset& data, const ModelOutputs& outputs, const std::string& rows) {
  constexpr Index most_classes = 100;
  const ConfusionMatrix matrix = confusion_matrix(data.targets, outputs.predictions);
  Table table;
  const Index size = std::min(matrix.counts.rows(), most_classes);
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

Panel roc_curves(const Dataset& data, const ModelOutputs& outputs, std::optional<int> positive,
                 const std::string& rows) {
  Panel panel({"ROC curve, " + rows, "false positive rate", "true positive rate"});
  panel.line({0, 1}, {0, 1}, reference_line);
  const std::vector<int> shown = positive ? std::vector{*positive} : outputs.classes;
  for (std::size_t i = 0; i < shown.size(); ++i) {
    const ClassMetricOptions options{.positive = shown[i], .classes = outputs.classes};
    Values x{0};
    Values y{0};
    try {
      for (const RocPoint& point :
           roc_curve(data.targets, outputs.class_scores, data.weights, options)) {
        constexpr double visible_step = 0.002;
        const double step =
            point.false_positive_rate - x.back() + point.true_positive_rate - y.back();
        if (step < visible_step) continue;
        x.push_back(point.false_positive_rate);
        y.push_back(point.true_positive_rate);
      }
    } catch (const InvalidData&) {  // These rows lack the class, or have no other.
      continue;
    }
    const double area = roc_auc(data.targets, outputs.class_scores, data.weights, options);
    panel.line(x, y,
               {.colour = class_colour(i),
                .label = join(shortened(data.schema.label_text(shown[i]), positive ? 30 : 8),
                              positive ? ", AUC " : ": ", rounded(area))});
  }
  return panel;
}

Panel reliability(const Dataset& data, const ModelOutputs& outputs, std::optional<int> positive,
                  const std::string& rows) {
  const std::string which = positive ? data.schema.label_text(*positive) : "the likeliest class";
  Panel panel({"Calibration, " + rows, "probability of " + which, "observed share"});
  panel.line({0, 1}, {0, 1}, {.colour = grey, .label = "ideal", .dashed = true});
  const std::vector<CalibrationBin> bins =
      calibration_curve(data.targets, outputs.probabilities, data.weights,
                        {.positive = positive, .classes = outputs.classes});
  Values x;
  Values y;
  for (const auto& [predicted, observed, weight] : bins) {
    x.push_back(predicted);
    y.push_back(observed);
    const double share = weight / data.weights.total(data.rows());
    panel.points({predicted}, {observed}, {.size = 1.5 + 9 * std::sqrt(share)});
  }
  panel.line(x, y, {.label = "model; larger dots hold more rows"});
  return panel;
}

Panel predicted_against_true(const Dataset& data, const ModelOutputs& outputs,
                             const std::string& rows) {
  Panel panel({"Predicted against true, " + rows, "true " + data.schema.target, "predicted"});
  const Values ends{data.targets.minCoeff(), data.targets.maxCoeff()};
  panel.points(column_of(data.targets, 0), column_of(outputs.predictions, 0),
               {.hollow = true, .size = 2});
  panel.line(ends, ends, reference_line);
  return panel;
}

Panel residuals(const Dataset& data, const ModelOutputs& outputs, const std::string& rows) {
  Panel panel({"Residuals, " + rows, "predicted " + data.schema.target, "true minus predicted"});
  const Values predicted = column_of(outputs.predictions, 0);
  panel.points(predicted, minus(column_of(data.targets, 0), predicted),
               {.hollow = true, .size = 2});
  for (Index end = 0; end < outputs.intervals.cols(); ++end) {
    panel.points(predicted, minus(column_of(outputs.intervals, end), predicted),
                 {.colour = red, .label = end == 0 ? "ends of the intervals" : "", .size = 0.8});
  }
  panel.line({outputs.predictions.minCoeff(), outputs.predictions.maxCoeff()}, {0, 0},
             reference_line);
  return panel;
}

Panel fit_with_band(const Dataset& data, const Values& x, const ModelOutputs& curve,
                    std::optional<double> level) {
  const std::string input = data.schema.columns.empty() ? "feature" : data.schema.columns[0].name;
  Panel panel({"The fit", input, target_of(data.schema)});
  if (level) {
    panel.band(x, column_of(curve.intervals, 0), column_of(curve.intervals, 1),
               {.label = join(100 * *level, "% interval")});
  } else if (curve.standard_deviations.size() > 0) {
    panel.band(x, column_of(curve.predictions - 2 * curve.standard_deviations, 0),
               column_of(curve.predictions + 2 * curve.standard_deviations, 0),
               {.label = "two standard deviations"});
  }
  panel.points(column_of(data.features, 0), column_of(data.targets, 0),
               {.colour = grey, .label = "data", .hollow = true, .size = 2});
  panel.line(x, column_of(curve.predictions, 0), {.label = "prediction"});
  return panel;
}

Panel differences(const Comparison& comparison) {
  // The constant model lies so far off that it would squeeze the others into a dot.
  std::vector<const ComparedModel*> shown;
  Axes axes{"Difference from the best model, with its interval", in_words(comparison.metric)};
  for (const ComparedModel& model : comparison.models) {
    const bool is_last_constant =
        model.name == "constant baseline" && &model == &comparison.models.back();
    if (is_last_constant) axes.x_label += join(" (a constant scores ", rounded(model.cv.mean), ")");
    if (!model.error.empty() || is_last_constant) continue;
    shown.push_back(&model);
    axes.rows.push_back(
        join(shortened(model.name, 18), " (", std::setprecision(3), model.cv.mean, ")"));
  }
  Panel panel(axes);
  panel.line({0, 0}, {-0.5, static_cast<double>(shown.size()) - 0.5}, reference_line);
  double row = 0;
  for (const ComparedModel* model : shown) {
    const auto& [mean, lower, upper] = model->from_best;
    const Style style{.colour = model->is_baseline ? grey : blue, .size = 4};
    panel.line({lower, upper}, {row, row}, style);
    panel.points({mean}, {row++}, style);
  }
  return panel;
}

Panel score_against_time(const Comparison& comparison) {
  Panel panel({.title = "Score against time",
               .x_label = "seconds to fit one fold",
               .y_label = in_words(comparison.metric),
               .x_scale = Scale::logarithmic});
  std::size_t number = 0;
  for (const ComparedModel& model : comparison.models) {
    if (!model.error.empty() || model.fit_seconds == 0) continue;
    panel.points({model.fit_seconds}, {model.cv.mean},
                 {.colour = class_colour(number++), .label = model.name, .size = 5});
  }
  return panel;
}

Panel importances(const Importances& found) {
  constexpr std::size_t most_columns = 20;
  const std::size_t count = std::min(found.columns.size(), most_columns);
  Axes axes{"Permutation importance",
            "loss in " + in_words(found.metric) + " when the column is shuffled"};
  for (std::size_t i = 0; i < count; ++i) axes.rows.push_back(found.columns[i].column);
  Panel panel(axes);
  for (std::size_t i = 0; i < count; ++i) {
    const auto& [column, mean, deviation] = found.columns[i];
    const auto row = static_cast<double>(i);
    panel.bar(mean, row);
    panel.line({mean - deviation, mean + deviation}, {row, row}, {.colour = "#222222"});
  }
  return panel;
}

Panel dependence(const PartialDependence& found, const Schema& schema,
                 std::optional<int> positive) {
  constexpr std::size_t most_categories = 20;
  const std::string kind = found.are_probabilities ? "mean probability of " : "share predicted as ";
  const std::string output = found.classes.empty() ? "mean predicted " + target_of(schema)
                             : positive            ? kind + schema.label_text(*positive)
                                                   : kind + "each class";
  const bool has_numbers = found.categories.empty();
  Axes axes{"Partial dependence on " + shortened(found.column, 30),
            has_numbers ? found.column : output, has_numbers ? output : ""};
  Values rows;
  for (std::size_t i = 0; i < std::min(found.categories.size(), most_categories); ++i) {
    axes.rows.push_back(found.categories[i]);
    rows.push_back(static_cast<double>(i));
  }
  Panel panel(axes);
  for (Index c = 0; c < found.means.cols(); ++c) {
    if (positive && found.classes[c] != *positive) continue;
    const bool is_alone = positive || found.classes.empty();
    const Style style{.colour = is_alone ? blue : class_colour(c),
                      .label = is_alone ? "" : schema.label_text(found.classes[c]),
                      .size = has_numbers ? 2.0 : 4.0};
    Values means = column_of(found.means, c);
    if (has_numbers) {
      panel.line(found.values, means, style);
      panel.points(found.values, means, {.colour = style.colour, .size = style.size});
    } else {
      means.resize(rows.size());
      panel.points(means, rows, style);
    }
  }
  return panel;
}

Panel scatter(const Axes& axes, const RowMatrix<double>& values,
              const ColumnVector<double>& classes, const Schema& schema) {
  std::map<int, std::array<Values, 2>> groups;
  for (Index row = 0; row < values.rows(); row += 1 + values.rows() / most_points) {
    auto& [x, y] = groups[classes.size() > 0 ? static_cast<int>(classes[row]) : 0];
    x.push_back(values(row, 0));
    y.push_back(values.cols() > 1 ? values(row, 1) : 0);
  }
  Panel panel(axes);
  std::size_t number = 0;
  for (const auto& [label, points] : groups) {
    panel.points(points[0], points[1],
                 {.colour = class_colour(number++),
                  .label = classes.size() > 0 ? schema.label_text(label) : "",
                  .size = 2});
  }
  return panel;
}

}  // namespace plot
