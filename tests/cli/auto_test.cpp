#include "cli/shell.hpp"

namespace kmlp::test {

TEST_CASE("The command trains, saves and scores the models that learn their features") {
  const Shell shell;
  for (const std::string flags : {"--model auto", "--model rfm", "--accurate"}) {
    INFO(flags);
    const auto trained =
        shell.json("kmlp train $R/wine_train.csv --test $R/wine_test.csv --out m " + flags);
    CHECK(trained["accuracy"] > 0.9);
    CHECK(shell.json("kmlp info m")["model"] == trained["model"]);
    const Matrix predicted = shell.table("kmlp predict m $R/wine_test.csv --probabilities");
    CHECK(distance(predicted.rightCols(3).rowwise().sum(), Vector::Ones(predicted.rows())) < 1e-6);
    CHECK(shell.json("kmlp cv $D/diabetes.csv --folds 3 " + flags)["r2"] > 0.4);
    CHECK_FALSE(trained.contains("hint"));
  }
  check_contains(shell.out("kmlp train $D/wine.csv"), "--model auto");
}

TEST_CASE("The automatic model says what it chose, and which columns matter") {
  const Shell shell;
  std::string table = "noise,colour,price\n";
  for (int row = 0; row < 90; ++row)
    table += detail::concat(row * 37 % 91,
                            row % 3 == 0   ? ",red,"
                            : row % 3 == 1 ? ",green,"
                                           : ",blue,",
                            1.5 * (row % 3), "\n");
  static_cast<void>(shell.write("t.csv", table));
  const auto result = shell.json("kmlp train t.csv --model auto --networks 1");
  CHECK(result["importances"].size() == 2);
  CHECK(result["importances"]["colour"] > 0.9);
  double total = 0;
  for (const auto& weight : result["members"]) total += weight.get<double>();
  CHECK_THAT(total, WithinAbs(1, 1e-9));

  shell.check_fails("kmlp train t.csv --model auto --kernel rbf", 2, "chooses its own");
  shell.check_fails("kmlp train t.csv --model auto --gamma 1", 2, "does not apply to --model auto");
  shell.check_fails("kmlp tune t.csv --model auto", 2, "nothing to tune");
  shell.check_fails("kmlp train t.csv --model svr --accurate", 2, "only to --model mlp");
}

}  // namespace kmlp::test
