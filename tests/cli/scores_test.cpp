// The command's scores, its notes on them, and the units of its parameters.
#include <cmath>

#include "cli/shell.hpp"
#include "support/data.hpp"

namespace kmlp::test {
namespace {

void check_note(const Shell& shell, const std::string& command, const std::string& words) {
  CAPTURE(command);
  CHECK(shell(command) == 0);
  check_contains(shell.read("stderr"), words);
}

void check_no_note(const Shell& shell, const std::string& command, const std::string& words) {
  CAPTURE(command);
  CHECK(shell(command) == 0);
  CHECK(shell.read("stderr").find(words) == std::string::npos);
}

std::string train_and_test(const std::string& name) {
  return "kmlp train $H/" + name + "-train.csv --test $H/" + name + "-test.csv ";
}

}  // namespace

TEST_CASE("Hard case 22: weights count across folds, and r2 has one definition") {
  const Shell shell;
  CHECK(shell.json("kmlp cv $H/22-heavy-row.csv --weights w")["accuracy"] <= 39.0 / 239 + 1e-12);
  const Vector y = read_csv(hard_case("22-mostly-zero.csv")).targets;
  const double variance = (y.array() - y.mean()).square().mean();
  for (const std::string folds : {"2", "5", "20"}) {
    const std::string rest = " $H/22-mostly-zero.csv --task regression --folds " + folds;
    const auto cv = shell.json("kmlp cv" + rest + " --c 2 --gamma 0.5 --epsilon 0.1");
    const double r2 = cv["r2"];
    CHECK_THAT(r2, WithinAbs(1 - std::pow(cv["rmse"].get<double>(), 2) / variance, 1e-12));
    const auto tuned = shell.json("kmlp tune" + rest + " --grid c=2 --gamma 0.5 --epsilon 0.1");
    CHECK_THAT(tuned["r2"].get<double>(), WithinAbs(r2, 1e-3));
  }
}

TEST_CASE("Hard cases 26, 28 and 29: a misleading score draws a note") {
  const Shell shell;
  check_note(shell, "kmlp cv $H/26-running-id.csv", "\"id\" looks like a running id");
  check_note(shell, "kmlp tune $H/26-repeated-rows.csv --grid c=1", "rows are repeated");
  check_note(shell, train_and_test("26-wild-cell"), "holds -9999 in line ");
  check_note(shell, train_and_test("26-full-stop"), "\"low.\"");
  check_note(shell, train_and_test("23-rare-class"), "no better than a constant");
  check_note(shell, "kmlp cv $H/28-far-target.csv --precision float", "float cannot resolve");
  check_note(shell, "kmlp train $H/29-accents.csv", "look alike");
}

TEST_CASE("A note comes only where it matters") {
  const Shell shell;
  std::string rows = "x,w,y\n";
  for (int i = 0; i < 40; ++i) rows += detail::concat(i, ".5,0.001,", i < 20 ? "a\n" : "b\n");
  shell.write("d.csv", rows);
  check_note(shell, "kmlp train d.csv --weights w", "switch it off");
  check_no_note(shell, "kmlp train d.csv --weights w --model nystroem", "switch it off");
  check_note(shell, "kmlp train d.csv --stream --model nystroem", "sorted by");
  check_no_note(shell, "kmlp train d.csv", "sorted by");
  check_no_note(shell, "kmlp train $H/26-repeated-rows.csv", "repeated");
  check_no_note(shell, "kmlp cv $H/28-far-target.csv", "float");
  for (const std::string name : {"wine", "sonar", "diabetes"})
    check_no_note(shell,
                  "kmlp cv --task " +
                      std::string(name == "diabetes" ? "regression" : "classification") + " $D/" +
                      name + ".csv",
                  "note");
}

TEST_CASE("Messages name classes by their labels, and rows by their lines") {
  const Shell shell;
  shell.check_fails("kmlp cv $H/24-overlap.csv --model nu-svc --nu 0.99", 2, "oak");
  std::string rows = "x,y\n\n";
  for (int i = 0; i < 30; ++i) rows += detail::concat(i == 4 ? -9999 : i, ",", i, ".5\n");
  shell.write("d.csv", rows);
  check_note(shell, "kmlp train d.csv", "-9999 in line 7,");
  check_note(shell, "kmlp train - <d.csv", "-9999 in data row 5,");
  shell.write("d.libsvm", "1 1:1\n\n0.5 1:2\n");
  shell.check_fails("kmlp train d.libsvm --model svc", 1, "line 3");
}

TEST_CASE("An overfitted network has converged, and one that learns nothing has not") {
  const Shell shell;
  std::string rows = "a,b,c,y\n";
  for (int i = 0; i < 30; ++i) {
    rows += detail::concat(std::sin(i * i), ",", std::sin(2 * i * i), ",", std::sin(3 * i * i), ",",
                           std::sin(i * i * i), "\n");
  }
  shell.write("noise.csv", rows);
  check_note(shell, "kmlp cv noise.csv --model mlp --epochs 300 --weight-decay 0", "overfits");
  const std::string paper = "kmlp train $D/wine.csv --paper --kernel polynomial ";
  CHECK(shell.json(paper + "--epochs 100")["parameters"]["gamma"] == 1);
  CHECK(shell.json(paper + "--epochs 100 --gamma 0.5")["parameters"]["gamma"] == 0.5);
  shell.check_fails(paper + "--epochs 100 --hidden-kernel rbf", 3, "no better than a constant");
}

TEST_CASE("Hard case 19: a period is in the columns' own units") {
  const Shell shell;
  const std::string periodic = train_and_test("19-period") + "--kernel periodic ";
  CHECK(shell.json(periodic + "--period 12 --model gp")["r2"] >= 0.99);
  const auto sparse = shell.json(periodic + "--period 12 --model sparse-gp");
  CHECK(sparse["parameters"]["period"] == 12);
  CHECK(sparse["r2"] >= 0.99);
  shell.check_fails(periodic + "--period 12 --model rfm", 2, "cannot keep a --period");
  shell.check_fails(periodic + "--period 12 --model mlp --accurate", 2, "cannot keep a --period");
  const auto ranked = shell.json(periodic + "--model ridge --scale rank");
  CHECK(ranked.contains("scaled_period"));
  CHECK_FALSE(ranked["parameters"].contains("period"));
  const auto ridge = shell.json(periodic + "--period 12 --model ridge --scale minmax --out m");
  CHECK(ridge["r2"] >= 0.98);
  CHECK(shell.json("kmlp info m")["parameters"]["period"] == 12);
  CHECK(shell.json(
            "kmlp tune $H/19-period-train.csv --kernel periodic --grid period=5,12,17")["best"]
                                                                                       ["period"] ==
        12);

  // Two columns of different spread each repeat after 12 of their own units.
  std::string rows = "a,b,y\n";
  for (int i = 0; i < 30; ++i) rows += detail::concat(i, ",", i * i, ",", std::sin(i), "\n");
  shell.write("two.csv", rows);
  shell.write("new.csv", "a,b\n1,2\n13,2\n1,26\n2,2\n");
  CHECK(
      shell(
          "kmlp train two.csv --model ridge --kernel periodic --period 12 --lambda 0.1 --out m") ==
      0);
  const Matrix predicted = shell.table("kmlp predict m new.csv");
  CHECK_THAT(predicted(1, 0), WithinAbs(predicted(0, 0), 1e-9));
  CHECK_THAT(predicted(2, 0), WithinAbs(predicted(0, 0), 1e-9));
  CHECK(std::abs(predicted(3, 0) - predicted(0, 0)) > 1e-3);
}

TEST_CASE("A choice that does not heed the groups draws a note") {
  const Shell shell;
  std::string rows = "x,g,y\n";
  for (int i = 0; i < 40; ++i) rows += detail::concat(i, ",", i / 4, ",", i / 4 % 2, "\n");
  shell.write("g.csv", rows);
  const auto is_noted = [&](const std::string& options) {
    REQUIRE(shell("kmlp train g.csv " + options) == 0);
    return shell.read("stderr").find("without regard to --groups") != std::string::npos;
  };
  CHECK(is_noted("--groups g --model ridge"));
  CHECK(is_noted("--groups g --model svc --probabilities"));
  CHECK_FALSE(is_noted("--groups g --model ridge --lambda 1"));
  CHECK_FALSE(is_noted("--groups g --model svc --calibrate"));
  CHECK_FALSE(is_noted("--ignore g --model ridge"));
}

TEST_CASE("Printed lengths are length scales in the columns' own units") {
  const Shell shell;
  shell.write("d.csv", "a,b,y\n-1,-100,0.5\n1,-100,1.5\n-1,100,2.5\n1,100,3.25\n");
  // The deviations are 1 and 100, and exp(-gamma d^2) has the length scale 1 / sqrt(2 gamma).
  const auto lengths = shell.json("kmlp train d.csv --model gp --gamma 0.125")["lengths"];
  CHECK_THAT(lengths["a"].get<double>(), WithinRel(2, 1e-12));
  CHECK_THAT(lengths["b"].get<double>(), WithinRel(200, 1e-12));
}

}  // namespace kmlp::test
