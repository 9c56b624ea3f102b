// Reproduces Table III and Figure 1 of Rauber and Berns. docs/paper.md says where to get the data.
#include <CLI/CLI.hpp>
#include <cstdio>
#include <filesystem>
#include <future>
#include <kmlp/kmlp.hpp>
#include <optional>
#include <set>

#include "paper_table.hpp"
#include "support/plot.hpp"

namespace {

using namespace kmlp;

/// A data set with the splits on which the paper scores it.
struct Experiment {
  Dataset data;
  std::vector<Fold> fixed_split{};  ///< Empty: 10-fold cross-validation.
};

struct Settings {
  int epochs = *KernelMLPOptions::paper().epochs;
  Index seeds = 3;
  std::string only{};
};

struct Outcome {
  double accuracy = 0;        ///< The mean over the seeds.
  double deviation = 0;       ///< Its standard deviation over them, or 0 for one seed.
  double training_error = 0;  ///< The mean of |t - y|^2 for each output.
};

std::optional<Experiment> read_experiment(const std::filesystem::path& folder,
                                          const std::string& name) {
  if (exists(folder / (name + ".csv"))) return Experiment{read_csv(folder / (name + ".csv"))};
  const auto train_path = folder / (name + "_train.csv");
  const auto test_path = folder / (name + "_test.csv");
  if (!exists(train_path) || !exists(test_path)) return std::nullopt;

  const Dataset train = read_csv(train_path);
  const Dataset test = conform(read_csv(test_path), train.schema);
  Dataset all{RowMatrix<double>(train.rows() + test.rows(), train.features.cols()),
              ColumnVector<double>(train.rows() + test.rows())};
  all.features << train.features, test.features;
  all.targets << train.targets, test.targets;
  Fold split;
  for (Index row = 0; row < all.rows(); ++row) {
    (row < train.rows() ? split.train : split.test).push_back(row);
  }
  return Experiment{all, {split}};
}

/// The paper's protocol, once for each seed.
Outcome run(const Experiment& experiment, const AnyKernel& kernel, const Settings& settings) {
  Eigen::ArrayXd accuracies(settings.seeds);
  Eigen::ArrayXd losses = Eigen::ArrayXd::Zero(settings.seeds);
  for (Index i = 0; i < settings.seeds; ++i) {
    KernelMLPOptions options = KernelMLPOptions::paper();
    options.epochs = settings.epochs;
    options.seed = static_cast<std::uint64_t>(i + 1);
    const Pipeline model(MinMaxScaler{},
                         KernelMLPClassifier<AnyKernel, Linear, float>(kernel, options));
    const CrossValidation result = cross_validate(
        model, experiment.data,
        {.folds = 10, .seed = options.seed, .splits = experiment.fixed_split, .threads = 1});
    accuracies[i] = result.mean;
    for (const FitReport& report : result.reports)
      losses[i] += report.objective / static_cast<double>(result.reports.size());
  }
  const ColumnVector<double>& labels = experiment.data.targets;
  const auto outputs = static_cast<double>(std::set(labels.begin(), labels.end()).size());
  const auto degrees_of_freedom = static_cast<double>(std::max<Index>(settings.seeds - 1, 1));
  // The loss is E = |t - y|^2 / 2.
  return {accuracies.mean(),
          std::sqrt((accuracies - accuracies.mean()).square().sum() / degrees_of_freedom),
          2 * losses.mean() / outputs};
}

/// All kernels at once, a thread each.
std::vector<Outcome> run_all(const Experiment& experiment, const std::vector<AnyKernel>& kernels,
                             const Settings& settings) {
  std::vector<std::future<Outcome>> running;
  running.reserve(kernels.size());
  for (const AnyKernel& kernel : kernels) {
    running.push_back(std::async(std::launch::async, run, std::cref(experiment), kernel, settings));
  }
  std::vector<Outcome> outcomes;
  outcomes.reserve(running.size());
  for (auto& future : running) outcomes.push_back(future.get());
  return outcomes;
}

void print_table(const std::filesystem::path& folder, const Settings& settings) {
  std::printf("%-14s %-10s %9s %9s %9s %7s %10s %12s %9s\n", "data set", "kernel", "parameter",
              "accuracy", "deviation", "paper", "difference", "training MSE", "paper");
  std::vector<double> differences;
  for (const PaperRow& row : paper_table) {
    const std::string name(row.data_set);
    if (!settings.only.empty() && name != settings.only) continue;
    const std::optional<Experiment> experiment = read_experiment(folder, name);
    if (!experiment) {
      std::printf("%-14s skipped: the folder has neither %s.csv nor its _train and _test files\n",
                  name.c_str(), name.c_str());
      continue;
    }
    const auto& p = row.parameter;
    const std::vector<AnyKernel> kernels{Linear{}, Polynomial{.degree = static_cast<int>(p[1])},
                                         RBF{p[2]}, Tanh{p[3]}, Logistic{p[4]}};
    const std::vector<Outcome> outcomes = run_all(*experiment, kernels, settings);
    for (std::size_t k = 0; k < kernels.size(); ++k) {
      const double points = 100 * (outcomes[k].accuracy - row.accuracy[k]);
      std::printf("%-14s %-10s %9.*g %9.4f %9.4f %7.4f %+10.2f %12.1e %9.1e\n", name.c_str(),
                  std::string(kernels[k].name()).c_str(), 3, p[k], outcomes[k].accuracy,
                  outcomes[k].deviation, row.accuracy[k], points, outcomes[k].training_error,
                  row.training_error[k]);
      // The paper used an unknown 41 of haberman's 306 rows.
      if (name != "haberman") differences.push_back(points);
    }
    std::fflush(stdout);
  }
  if (differences.empty()) return;
  const Eigen::Map<const Eigen::ArrayXd> points(differences.data(), std::ssize(differences));
  std::printf("\nWithout haberman, over %td cells: mean absolute difference %.2f, lowest %+.2f\n",
              points.size(), points.abs().mean(), points.minCoeff());
}

void draw_figure(const std::filesystem::path& folder, const Settings& settings,
                 const std::string& path) {
  const std::optional<Experiment> pendigits = read_experiment(folder, "pendigits");
  if (!pendigits) throw FileError("the figure needs pendigits_train.csv and pendigits_test.csv");
  const std::vector<double> gammas{0.001, 0.01, 0.03, 0.1, 0.2, 0.4, 0.7, 1, 1.5, 2, 3, 10};
  std::vector<AnyKernel> kernels;
  kernels.reserve(gammas.size());
  for (const double gamma : gammas) kernels.emplace_back(RBF{gamma});
  std::vector<double> accuracies;
  for (const Outcome& outcome : run_all(*pendigits, kernels, settings)) {
    accuracies.push_back(outcome.accuracy);
  }
  plot::Panel panel({.title = "Kernel MLP with the RBF kernel on pendigits",
                     .x_label = "gamma",
                     .y_label = "accuracy on the test file",
                     .x_scale = plot::Scale::logarithmic});
  panel.line(gammas, accuracies);
  panel.points(gammas, accuracies);
  plot::save_svg({panel}, path);
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Reproduces Table III, or Figure 1, of the Kernel MLP paper");
  std::string folder;
  std::string figure;
  Settings settings;
  app.add_option("folder", folder, "The data sets")->required()->check(CLI::ExistingDirectory);
  app.add_option("--figure", figure, "Draw Figure 1 into this SVG file, in place of the table");
  app.add_option("--epochs", settings.epochs, "Fewer than the paper's 10000, for a quick look");
  app.add_option("--seeds", settings.seeds, "The runs to average")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  app.add_option("--only", settings.only, "The name of one data set");
  CLI11_PARSE(app, argc, argv);
  if (figure.empty()) {
    print_table(folder, settings);
  } else {
    draw_figure(folder, settings, figure);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
