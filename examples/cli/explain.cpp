// The command explain.
#include <kmlp/selection/explain.hpp>

#include "commands.hpp"
#include "data.hpp"
#include "figures.hpp"
#include "models.hpp"
#include "notes.hpp"
#include "prediction_table.hpp"
#include "scorer.hpp"
#include "support/charts.hpp"
#include "text.hpp"

namespace cli {
namespace {

using namespace kmlp;

/// A row for each point, with the mean of each output.
Json describe_dependence(const PartialDependence& found, const Schema& schema) {
  const std::vector<std::string> names =
      names_for_targets("prediction", schema, found.means.cols());
  Json rows = Json::object();
  for (Index point = 0; point < found.means.rows(); ++point) {
    Json& row =
        rows[found.categories.empty() ? text_of(found.values[point]) : found.categories[point]];
    for (Index output = 0; output < found.means.cols(); ++output) {
      const std::string name =
          found.classes.empty() ? names[output] : schema.label_text(found.classes[output]);
      row[name] = found.means(point, output);
    }
  }
  return rows;
}

}  // namespace

Exit explain(const Settings& settings) {
  constexpr Index most_features = 5000;
  constexpr std::size_t usual_curves = 3;
  const AnyModel model = load_model(settings);
  if (!model.schema().text.empty())
    throw InvalidParameter("explain takes a model of columns, but this one reads text");
  Rows rows =
      read_data_for({model.schema(), model.feature_count(), model.summary().takes_any_width},
                    open_data(settings.data), settings);
  if (rows.width() > most_features) {
    throw InvalidData("the data has ", rows.width(), " features, and explain takes at most ",
                      most_features, "; kmlp info shows a linear model's weights");
  }
  if (model.task() == Task::clustering)
    throw InvalidParameter("explain takes no clustering, whose numbers have no mean");
  Dataset& data = rows.table;
  if (rows.sparse) data.features = RowMatrix<double>(*rows.sparse);
  if (data.targets.size() == 0 && settings.columns.empty()) {
    throw InvalidData(
        "importances need the target, which the data lacks; name columns with "
        "--column to get their partial dependence alone");
  }
  note_unseen_labels(model, data, settings);
  const Scorer scorer(settings, model, data);

  Json result{{"rows", data.rows()}};
  std::vector<plot::Panel> panels;
  std::vector<std::string> columns = settings.columns;
  if (data.targets.size() > 0 && has_score(model.task())) {
    const Importances found = permutation_importance(model, data,
                                                     {.seed = settings.seed,
                                                      .metric = scorer.metric(),
                                                      .threads = settings.threads,
                                                      .repeats = settings.shuffles},
                                                     ProgressLine(settings).control());
    result.update({{"metric", found.metric}, {"score", found.score}});
    for (const auto& [column, mean, deviation] : found.columns) {
      result["importances"][column] = {{"mean", mean}, {"deviation", deviation}};
      if (settings.columns.empty() && columns.size() < usual_curves) columns.push_back(column);
    }
    panels.push_back(plot::importances(found));
  }
  for (const std::string& column : columns) {
    const PartialDependence found = partial_dependence(
        model, data, column, {.seed = settings.seed, .threads = settings.threads},
        ProgressLine(settings).control());
    if (!found.classes.empty())
      result["dependence_of"] =
          found.are_probabilities ? "the mean probability" : "the share of the predictions";
    result["partial_dependence"][column] = describe_dependence(found, data.schema);
    const bool knows_positive =
        scorer.positive() && std::ranges::count(found.classes, *scorer.positive()) > 0;
    panels.push_back(
        plot::dependence(found, data.schema, knows_positive ? scorer.positive() : std::nullopt));
  }
  save_panels(panels, settings);
  print_result(result, settings);
  return success;
}

}  // namespace cli
