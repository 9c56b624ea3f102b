// A whole study on the diabetes data: which model, how good, how sure, and why.
// Usage: study [FILE.svg]. docs/study.md walks through it.
#include <cstdio>
#include <kmlp/kmlp.hpp>

#include "support/charts.hpp"

namespace {

using namespace kmlp;

Comparison compare_models(const Dataset& train) {
  const Comparison result = compare({{"SVR", standardized(SVR<RBF>{})},
                                     {"tuned SVR", Tuned(standardized(SVR<RBF>{}))},
                                     {"Kernel MLP", standardized(KernelMLP<RBF>{})},
                                     {"Gaussian process", standardized(GaussianProcess<RBF>{})}},
                                    train);
  std::printf("%-18s %6s   %s\n", "model", "R2", "95% interval of its difference from the best");
  for (const ComparedModel& model : result.models) {
    std::printf("%-18s %6.3f   %6.3f to %6.3f\n", model.name.c_str(), model.cv.mean,
                model.from_best.lower, model.from_best.upper);
  }
  return result;
}

/// Will a patient's disease progress far? Missing one who does is the costly mistake.
std::vector<plot::Panel> screen(Dataset train, Dataset test) {
  constexpr double severe = 200;
  for (Dataset* data : {&train, &test}) {
    data->targets = (data->targets.array() > severe).cast<double>();
    data->schema.labels = {"mild", "severe"};
  }
  Calibrated model(standardized(SVC<Linear>{}), {.positive = 1, .recall = 0.9});
  model.fit(train);
  const ModelOutputs outputs = outputs_of(model, test);
  std::printf(
      "\nscreening: AUC %.3f; from a probability of %.2f on, recall %.3f and precision %.3f\n",
      Metric::roc_auc()(test.targets, outputs), *model.threshold(),
      recall(test.targets, outputs.predictions), precision(test.targets, outputs.predictions));
  return {plot::roc_curves(test, outputs, 1, "test rows"),
          plot::reliability(test, outputs, 1, "test rows")};
}

}  // namespace

int main(int argc, char** argv) try {
  // A quarter of the rows is set aside, and plays no part in any choice.
  const Dataset data = read_csv(KMLP_EXAMPLE_DATA "/diabetes.csv");
  const Fold split = plain_folds(data.rows(), 4)[0];
  const Dataset train = subset(data, split.train);
  const Dataset test = subset(data, split.test);

  const Comparison comparison = compare_models(train);

  Conformal model(standardized(GaussianProcess<RBF>{}), {.level = 0.9});
  model.fit(train);
  const ModelOutputs outputs = outputs_of(model, test);
  const auto [coverage, width] = interval_score(test.targets, outputs.intervals);
  std::printf("\ntest rows: R2 %.3f; 90%% intervals hold %.1f%%, and are %.0f wide on average\n\n",
              r2(test.targets, outputs.predictions), 100 * coverage, width);

  const Importances importances = permutation_importance(model, test, {.repeats = 20});
  for (std::size_t i = 0; i < 4; ++i) {
    const auto& [column, mean, deviation] = importances.columns[i];
    std::printf("shuffling %-4s costs %.3f +- %.3f of R2\n", column.c_str(), mean, deviation);
  }
  const PartialDependence dependence =
      partial_dependence(model, train, importances.columns[0].column);

  std::vector panels{plot::differences(comparison), plot::residuals(test, outputs, "test rows"),
                     plot::importances(importances), plot::dependence(dependence, data.schema)};
  for (const plot::Panel& panel : screen(train, test)) panels.push_back(panel);
  plot::save_svg(panels, argc > 1 ? argv[1] : "study.svg", 2);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
