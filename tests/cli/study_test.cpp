// The command's metrics, folds, intervals, thresholds, comparisons and explanations.
#include <kmlp/selection/metrics.hpp>

#include "cli/shell.hpp"
#include "support/data.hpp"

namespace kmlp::test {
namespace {

/// Each of 20 speakers has a voice and a label of its own, and the two have nothing in common.
void write_speakers(const Shell& shell) {
  const Matrix voices = random_matrix(20, 3, 1);
  const Matrix noise = 0.01 * random_matrix(200, 3, 2);
  std::ostringstream text;
  text << "speaker,a,b,c,label\n";
  for (Index row = 0; row < 200; ++row) {
    text << "s" << row % 20;
    for (Index j = 0; j < 3; ++j) text << ',' << voices(row % 20, j) + noise(row, j);
    text << (row % 2 == 0 ? ",yes\n" : ",no\n");
  }
  static_cast<void>(shell.write("speakers.csv", text.str()));
}

/// One row in twenty is a fault, whose reading is 2 standard deviations higher.
void write_faults(const Shell& shell, const std::string& name, Index rows, std::uint64_t seed) {
  detail::Random random{seed};
  std::ostringstream text;
  text << "reading,other,state\n";
  for (Index row = 0; row < rows; ++row) {
    const bool is_fault = row % 20 == 0;
    text << random.normal() + (is_fault ? 2 : 0) << ',' << random.normal()
         << (is_fault ? ",fault\n" : ",ok\n");
  }
  static_cast<void>(shell.write(name, text.str()));
}

Vector csv_column(const Shell& shell, const std::string& file, const std::string& name) {
  std::istringstream text(shell.read(file));
  return read_csv(text, {.target = name}).targets;
}

}  // namespace

TEST_CASE("Folds by group show what shuffled folds hide") {
  const Shell shell;
  write_speakers(shell);
  CHECK(shell.json("kmlp cv speakers.csv --ignore speaker --c 1000")["accuracy"] > 0.95);
  const auto grouped = shell.json("kmlp cv speakers.csv --groups speaker --c 1000 --repeats 3");
  CHECK(grouped["accuracy"] < 0.7);
  CHECK(grouped["fold_scores"].size() == 15);
  CHECK(shell.json("kmlp cv speakers.csv --groups speaker --tune --grid c=1,1000")["accuracy"] <
        0.7);
  CHECK(shell.json("kmlp tune speakers.csv --groups speaker --grid c=1,1000 --out m")["accuracy"] <
        0.7);
  CHECK(shell.json("kmlp info m")["columns"] == std::vector{"a", "b", "c"});
  shell.check_fails("kmlp cv speakers.csv --groups speaker --forward", 2, "excludes");
  shell.check_fails("kmlp cv speakers.csv --groups speaker --folds 21", 2, "only 20 groups");
  shell.check_fails("kmlp cv speakers.csv --grid c=1,2", 2, "--grid needs --tune");
}

TEST_CASE("cv writes a line for each row of the file, in its order") {
  const Shell shell;
  static_cast<void>(
      shell.write("line.csv", "x,y\n1,2.5\n2,4.5\n3,6.5\n?,1\n4,8.5\n5,10.5\n6,12.5\n"));
  const auto result = shell.json(
      "kmlp cv line.csv --model ridge --kernel linear --lambda 1e-9 --missing drop --forward "
      "--folds 2 --out p.csv");
  CHECK(result["rmse"] < 1e-6);
  // The means of the earlier rows are 3.5 and 5.5, which miss by 3, 5, 5 and 7.
  CHECK_THAT(result["constant"]["rmse"].get<double>(), WithinAbs(std::sqrt(27.0), 1e-12));
  CHECK(shell.out("cut -d, -f2,3 p.csv") ==
        "truth,fold\n2.5,\n4.5,\n6.5,1\n,\n8.5,1\n10.5,2\n12.5,2\n");

  static_cast<void>(shell.out("kmlp cv $D/wine.csv --probabilities --out p.csv"));
  CHECK(shell.out("head -1 p.csv") ==
        "prediction,probability_1,probability_2,probability_3,truth,fold\n");
  static_cast<void>(
      shell.out("head -60 $D/diabetes.csv | kmlp cv - --model gp --interval 0.8 --out p.csv"));
  CHECK(shell.out("head -1 p.csv") == "prediction,std,lower,upper,truth,fold\n");
}

TEST_CASE("A classifier's result has its tables, a constant's score and the metric asked for") {
  const Shell shell;
  write_faults(shell, "train.csv", 1000, 1);
  write_faults(shell, "test.csv", 4000, 2);
  const std::string train = "kmlp train train.csv --test test.csv --kernel linear ";
  const auto plain = shell.json(train + "--class-weighting balanced --metric auc");
  CHECK(plain["positive"] == "fault");
  CHECK_THAT(plain["roc_auc"].get<double>(), WithinAbs(0.921, 0.03));  // Phi(sqrt(2))
  CHECK(plain["constant"]["accuracy"] == 0.95);
  CHECK(plain["constant"]["roc_auc"] == 0.5);
  const double found = plain["confusion_matrix"]["fault"]["fault"];
  CHECK(found + plain["confusion_matrix"]["fault"]["ok"].get<double>() == 200);
  CHECK_THAT(plain["per_class"]["fault"]["recall"].get<double>(), WithinAbs(found / 200, 1e-12));
  CHECK(found > 140);
  const std::string balanced = train + "--class-weighting balanced --model ";
  for (const char* model : {"mlp", "nystroem"})
    CHECK(shell.json(balanced + model)["balanced_accuracy"] > 0.75);
  check_contains(shell.out(train), "true \\ predicted");

  const auto tuned = shell.json(
      "kmlp tune train.csv --model nystroem --centres 50 --grid lambda=1,10 "
      "--class-weighting balanced --metric precision");
  CHECK_THAT(tuned["precision"].get<double>(),
             WithinAbs(tuned["per_class"]["fault"]["precision"], 0.03));
  shell.check_fails(train + "--metric log-loss", 2, "add --probabilities");
  shell.check_fails(train + "--metric mae", 2, "does not apply to classification");
  shell.check_fails(train + "--positive broken", 2, "the classes are fault, ok");
  shell.check_fails(train + "--interval 0.9", 2, "only to regression");
}

TEST_CASE("Thresholds and calibration are saved with the model") {
  const Shell shell;
  write_faults(shell, "train.csv", 2000, 1);
  write_faults(shell, "test.csv", 4000, 2);
  const auto trained = shell.json(
      "kmlp train train.csv --kernel linear --class-weighting balanced --recall 0.9 --out m");
  const auto predicted =
      shell.json("kmlp predict m test.csv --metric recall --probabilities --decision --out p.csv");
  CHECK_THAT(predicted["recall"].get<double>(), WithinAbs(0.9, 0.08));
  const Vector is_ok = csv_column(shell, "p.csv", "prediction");
  const Vector p = csv_column(shell, "p.csv", "probability_fault");
  CHECK(distance(is_ok, (p.array() < trained["threshold"].get<double>()).cast<double>()) == 0);
  CHECK(shell.json("kmlp info m")["positive"] == "fault");
  static_cast<void>(
      shell.out("grep -v fault test.csv > ok.csv; kmlp tune train.csv --grid c=1 --calibrate "
                "--metric brier --positive ok --out m2"));
  const auto one_class = shell.json("kmlp predict m2 ok.csv --metric auc --out p.csv");
  CHECK((one_class["roc_auc"].is_null() && one_class["positive"] == "ok"));
  shell.check_fails("kmlp export m --libsvm out --range range", 1, "cannot hold");
  CHECK(shell.json("kmlp train train.csv --model mlp --epochs 3 --probabilities")["calibrated"] ==
        true);
  CHECK(shell.json("kmlp train train.csv --test test.csv --model nystroem --centres 50 "
                   "--threshold-metric f1 --metric f1")["f1"] > 0.4);
}

TEST_CASE("With a threshold, tune ranks by AUC and compare by precision") {
  const Shell shell;
  write_faults(shell, "train.csv", 600, 1);
  const std::string search =
      shell.json("kmlp tune train.csv --grid c=1,4 --recall 0.9 --metric recall")["searched_by"];
  CHECK(search.find("roc_auc") != std::string::npos);
  const std::string ranking =
      shell.json("kmlp compare train.csv --model svc --folds 3 --recall 0.9")["metric"];
  CHECK(ranking.find("precision") != std::string::npos);
}

TEST_CASE("Intervals and a logarithmic target are saved with the model") {
  const Shell shell;
  static_cast<void>(
      shell.out("head -301 $D/diabetes.csv > train.csv; (head -1 train.csv; tail -142 "
                "$D/diabetes.csv) > test.csv"));
  for (const std::string more : {"", "--log-target", "--log-target --scale none --model ridge"}) {
    CAPTURE(more);
    const auto trained =
        shell.json("kmlp train train.csv --test test.csv --interval 0.8 --out m " + more);
    CHECK_THAT(trained["coverage"].get<double>(), WithinAbs(0.8, 0.1));
    CHECK(trained["r2"] > 0.2);
    static_cast<void>(shell.out("kmlp predict m test.csv --out p.csv"));
    Matrix ends(142, 2);
    ends << csv_column(shell, "p.csv", "lower"), csv_column(shell, "p.csv", "upper");
    CHECK(interval_score(csv_column(shell, "test.csv", "target"), ends).coverage ==
          trained["coverage"]);
  }
  shell.check_fails("kmlp train train.csv --interval 90", 2, "such as 0.9");
}

TEST_CASE("compare ranks models and kernels beside the baselines") {
  const Shell shell;
  const auto result =
      shell.json("kmlp compare $D/wine.csv --model svc,nystroem --c 3 --plot c.svg");
  CHECK(result["models"].size() == 4);
  CHECK(result["models"]["svc rbf"]["fold_scores"] ==
        shell.json("kmlp cv $D/wine.csv --folds 10 --c 3")["fold_scores"]);
  CHECK(result["models"]["constant baseline"]["upper"] < -0.5);
  check_contains(shell.read("c.svg"), "Difference from the best");
  const auto paper = shell.json("kmlp compare $D/wine.csv --paper --epochs 5 --folds 2");
  for (const std::string kernel : {"linear", "polynomial", "rbf", "tanh", "logistic"})
    CHECK(paper["models"].contains("mlp " + kernel));
  shell.check_fails("kmlp compare $D/wine.csv --model svc --epochs 3", 2, "applies to none");
  shell.check_fails("kmlp compare $D/wine.csv --model svc,svr", 2, "is for regression");
}

TEST_CASE("explain and info speak of the user's columns, in their units") {
  const Shell shell;
  std::ostringstream text;
  text << "size,colour,noise,y\n";
  const Matrix random = random_matrix(60, 2, 1);
  for (Index row = 0; row < 60; ++row) {
    const double size = std::round(100 * random(row, 0));
    text << size << (row % 2 == 0 ? ",red," : ",blue,") << random(row, 1) << ','
         << 0.5 * size + (row % 2 == 0 ? 8 : 0) << '\n';
  }
  static_cast<void>(shell.write("d.csv", text.str()));
  static_cast<void>(shell.out(
      "kmlp train d.csv --task regression --model ridge --kernel linear --lambda 1e-9 --out m"));
  const auto weights = shell.json("kmlp info m")["weights"];
  CHECK_THAT(weights["size"].get<double>(), WithinAbs(0.5, 1e-6));
  CHECK_THAT(weights["colour=red"].get<double>() - weights["colour=blue"].get<double>(),
             WithinAbs(8, 1e-5));

  const auto found = shell.json("kmlp explain m d.csv --plot e.svg");
  CHECK(found["importances"].size() == 3);
  CHECK(found["importances"]["colour"]["mean"] > 0.01);
  CHECK(found["importances"]["noise"]["mean"] < 1e-9);
  const auto& colour = found["partial_dependence"]["colour"];
  CHECK_THAT(colour["red"]["prediction"].get<double>() - colour["blue"]["prediction"].get<double>(),
             WithinAbs(8, 1e-5));
  check_contains(shell.read("e.svg"), "Partial dependence on size");
  shell.check_fails("kmlp explain m d.csv --column weight", 2,
                    "its columns are size, colour, noise");

  static_cast<void>(shell.out("kmlp train d.csv --task regression --model mlp --out m"));
  const auto scales = shell.json("kmlp info m")["feature_scales"];
  CHECK(scales["size"] > scales["noise"]);
}

}  // namespace kmlp::test
