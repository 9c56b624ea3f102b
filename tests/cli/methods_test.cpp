// The command's further models, --set, searches, formulas, text and several targets.
#include <kmlp/kmlp.hpp>

#include "cli/shell.hpp"
#include "methods/support.hpp"

namespace kmlp::test {

TEST_CASE("The command trains, saves and opens each further classifier") {
  const Shell shell;
  for (const std::string model :
       {"fisher", "neighbors", "quadratic-bayes", "ridge", "gp", "perceptron"}) {
    CAPTURE(model);
    const auto trained = shell.json(
        "kmlp train $R/wine_train.csv --test $R/wine_test.csv --task classification --out m.kmlp "
        "--model " +
        model);
    CHECK(trained["model"] == model);
    CHECK(trained["accuracy"] > 0.9);
    CHECK(shell.json("kmlp predict m.kmlp $R/wine_test.csv")["accuracy"] == trained["accuracy"]);
    CHECK(
        shell.json("kmlp cv $D/wine.csv --folds 2 --kernel linear --task classification --model " +
                   model)["accuracy"] > 0.85);
  }
}

TEST_CASE("The command trains, saves and opens each further regressor") {
  const Shell shell;
  for (const std::string model :
       {"sparse-gp --inducing 30", "rbf-network", "adaline --kernel linear"}) {
    CAPTURE(model);
    const auto trained = shell.json(
        "kmlp train $R/diabetes_train.csv --test $R/diabetes_test.csv --out m.kmlp --model " +
        model);
    CHECK(trained["r2"] > 0.3);
    const auto predicted = shell.json("kmlp predict m.kmlp $R/diabetes_test.csv");
    CHECK(predicted["r2"] == trained["r2"]);
    CHECK(predicted.contains("std") == model.starts_with("sparse-gp"));
  }
}

TEST_CASE("Ridge and gp classify text labels, and draw a note on numbers") {
  const Shell shell;
  for (const std::string model : {"ridge", "gp --kernel linear"}) {
    CHECK(shell.json("kmlp train $D/sonar.csv --model " + model)["task"] == "classification");
    CHECK(shell.json("kmlp train $D/wine.csv --model " + model)["task"] == "regression");
    check_contains(shell.read("stderr"), "--task classification");
  }
}

TEST_CASE("The command clusters and maps") {
  const Shell shell;
  const auto clustered =
      shell.json("kmlp train $D/wine.csv --model kmeans --clusters 3 --out m.kmlp --plot a.svg");
  check_contains(shell.read("stderr"), "--no-target");
  CHECK(clustered["adjusted_rand_index"] > 0.85);
  const auto clusters = shell.json("kmlp predict m.kmlp $D/wine.csv")["cluster"];
  CHECK(clustered["cluster_sizes"][0] == std::count(clusters.begin(), clusters.end(), 0));
  shell.check_fails("kmlp cv $D/wine.csv --model kmeans", 2, "neither cv nor tune");

  CHECK(shell.json("kmlp train $D/wine.csv --model sammon --kernel linear --components 13 --out "
                   "m.kmlp --plot a.svg")["stress"] < 1e-6);
  CHECK(shell.table("kmlp predict m.kmlp $D/wine.csv").cols() == 13);
}

TEST_CASE("The command gives kernel PCA's variance shares and pre-images") {
  const Shell shell;
  const auto result = shell.json(
      "kmlp train $R/wine_train.csv --model kpca --gamma 0.2 --scale none --components 5");
  CHECK(distance(result["variance_shares"].get<std::vector<double>>(),
                 Expected("kpca/kpca_rbf_eigenvalues")["share_of_trace"]) < 1e-9);

  CHECK(shell("kmlp train $D/wine.csv --model kpca --kernel linear --components 13 --out m.kmlp") ==
        0);
  const auto rebuilt = shell.json("kmlp predict m.kmlp $D/wine.csv --pre-images")["proline"]
                           .get<std::vector<double>>();
  CHECK(distance(rebuilt, example_data("wine").features.col(12)) < 0.1);
}

TEST_CASE("The command learns several targets, or correlates them with the features") {
  const Shell shell;
  const std::string data = " $R/linnerud.csv --target 4 --target 5 --target 6 ";
  const auto cca = shell.json(
      "kmlp train" + data +
      "--model cca --kernel linear --kappa 1e-6 --components 3 --out m.kmlp --plot a.svg");
  CHECK(distance(cca["correlations"].get<std::vector<double>>(),
                 Expected("kcca/kcca_linear_ridge_correlations")["cancor"]) < 1e-5);
  CHECK(shell.table("kmlp predict m.kmlp $R/linnerud.csv").cols() == 6);

  const std::string ridge = "--kernel linear --lambda 1 --out m.kmlp";
  const auto alone = shell.json(
      "kmlp train $R/linnerud.csv --target 5 --ignore 4 --ignore 6 --model ridge " + ridge);
  const auto all = shell.json("kmlp train" + data + ridge + " --plot a.svg");
  const std::string name = alone["target"];
  CHECK_THAT(all["per_target"][name]["rmse"].get<double>(),
             WithinAbs(alone["rmse"].get<double>(), 1e-9));
  CHECK(shell.json("kmlp predict m.kmlp $R/linnerud.csv")["prediction_" + name].size() == 20);
  CHECK(shell("kmlp tune" + data + "--model rbf-network") == 0);
  CHECK(shell("kmlp cv" + data + "--out p.csv") == 0);
  check_contains(shell.read("p.csv"), "truth_" + name);
  shell.check_fails("kmlp train" + data + "--model svr", 2, "learns one target");
}

TEST_CASE("The flag --set reaches every option") {
  const Shell shell;
  const std::string train = "kmlp train $D/wine.csv --model mlp --hidden-kernel tanh --out m.kmlp ";
  CHECK(shell(train +
              "--set hidden_kernel.gamma=0.25 --set widths=per-layer --set linear_path=true") == 0);
  const auto model =
      from_bytes<Pipeline<StandardScaler, KernelMLPClassifier<RBF, Tanh>>>(shell.read("m.kmlp"))
          .model();
  CHECK(model.hidden_kernel().gamma == 0.25);
  CHECK(model.options().widths == Widths::per_layer);
  CHECK(model.options().linear_path);
  shell.check_fails(train + "--set widths=2", 2,
                    "per_unit, per_unit_and_feature, per_layer, fixed");
  shell.check_fails(train + "--set width=fixed", 2, "choose from");
  shell.check_fails(train + "--set epochs=many", 2, "needs a finite number");
  shell.check_fails(train + "--set epochs=3 --epochs 4", 2, "given twice");
  shell.check_fails(train + "--set epochs", 2, "takes the form");
}

TEST_CASE("tune offers each search method, and searches over kernels and enums") {
  const Shell shell;
  for (const std::string method : {"random", "evolutionary", "halving"}) {
    CAPTURE(method);
    const auto result = shell.json(
        "kmlp tune $D/wine.csv --range c=1:100 --range gamma=0.01:0.1:linear --trials 12 "
        "--method " +
        method);
    CHECK(result["candidates"].size() == 12);
    CHECK((result["best"]["gamma"] >= 0.01 && result["best"]["gamma"] <= 0.1));
  }
  const auto result = shell.json(
      "kmlp tune $D/sonar.csv --kernels linear,rbf --grid c=1,10 --grid gamma=0.02 --plot a.svg");
  CHECK(result["candidates"].size() == 4);
  CHECK(result["best"]["kernel"] == "rbf");
  CHECK(result["kernel"] == "rbf");
  CHECK(shell.json("kmlp cv $D/wine.csv --tune --kernels linear,rbf --grid c=1")["accuracy"] > 0.9);
  CHECK(shell.json(
            "kmlp tune $D/wine.csv --model mlp --epochs 5 --grid widths=fixed")["best"]["widths"] ==
        "fixed");
  shell.check_fails("kmlp tune $D/wine.csv --range c=1", 2, "takes the form");
  shell.check_fails("kmlp tune $D/wine.csv --kernels linear,rbf --degree 2", 2,
                    "none of the kernels");
  shell.check_fails("kmlp cv $D/wine.csv --trials 3", 2, "need --tune");
}

TEST_CASE("The command takes a formula of kernels") {
  const Shell shell;
  const std::string formula = " --kernel 'rbf + periodic * rbf' ";
  CHECK(shell("kmlp train $R/diabetes_train.csv --model ridge --scale none --lambda 1 --period 3 "
              "--length 1 --set rbf.gamma=0.5 "
              "--set rbf2.gamma=0.1 --out m.kmlp" +
              formula) == 0);
  const ReferenceInput data("diabetes");
  KernelRidge typed(RBF{0.5} + Periodic{.length = 1, .period = 3} * RBF{0.1}, {.lambda = 1});
  typed.fit(data.train);
  CHECK(distance(shell.table("kmlp predict m.kmlp $R/diabetes_test.csv"),
                 typed.predict(data.test)) < 1e-8);
  shell.check_fails("kmlp train $D/wine.csv --gamma 1" + formula, 2, "ambiguous");
  shell.check_fails("kmlp train $D/wine.csv --model mlp" + formula, 2, "one kernel");
  shell.check_fails("kmlp train $D/wine.csv --kernel 'rbf +'", 2, "lacks a name");
}

TEST_CASE("The command's kernels on strings take a column of text") {
  const Shell shell;
  const auto [texts, labels] = texts_with_motifs(60);
  std::string table = "sequence,class\n";
  for (std::size_t row = 0; row < texts.size(); ++row)
    table += texts[row] + "," + "abc"[labels[row]] + "\n";
  static_cast<void>(shell.write("dna.csv", table));
  CHECK(shell.json("kmlp cv dna.csv --kernel spectrum --word-size 4")["accuracy"] > 0.9);
  CHECK(shell.json("kmlp compare dna.csv --text sequence")["best"] == "svc spectrum");

  CHECK(shell("kmlp train dna.csv --model ridge --lambda 1 --kernel weighted-degree --degree 2 "
              "--out m.kmlp") == 0);
  KernelRidgeClassifier typed(WeightedDegree{2}, {.lambda = 1});
  typed.fit(texts, labels);
  const auto result = shell.json("cut -d, -f1 dna.csv | kmlp predict m.kmlp - --decision");
  CHECK(distance(result["decision_b"].get<std::vector<double>>(),
                 typed.decision_function(texts).col(1)) < 1e-9);
  shell.check_fails("kmlp train dna.csv --kernel spectrum --model mlp", 2, "no kernel on text");
  shell.check_fails("kmlp train $D/wine.csv --kernel spectrum", 1, "--text");
}

}  // namespace kmlp::test
