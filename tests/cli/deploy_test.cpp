#include "cli/shell.hpp"

namespace kmlp::test {

TEST_CASE("A model goes from the command through distill into a C program") {
  const Shell shell;
  REQUIRE(shell("kmlp train $D/wine.csv --out large.kmlp") == 0);
  const auto result = shell.json(
      "kmlp distill large.kmlp $D/wine.csv --test $D/wine.csv --hidden-units 16 --generated-rows "
      "2000 --epochs 5 --out small.kmlp");
  CHECK(result["scored_on"] == "test rows");
  CHECK(result["agreement"] > 0.97);
  CHECK(result["student"]["accuracy"] > 0.97);
  CHECK(shell.json("kmlp info small.kmlp")["parameters"]["hidden-units"] == 16);

  REQUIRE(shell("kmlp export small.kmlp --c-header model.h") == 0);
  // The first row of the file is of the first class.
  CHECK(shell
            .out("cc -I. $D/../../tests/deploy/predict_rows.c -lm -o run && sed -n 2p $D/wine.csv "
                 "| tr , ' ' | ./run")
            .starts_with("0 "));
}

TEST_CASE("The commands export and distill name what they cannot do") {
  const Shell shell;
  REQUIRE(shell("kmlp train $D/wine.csv --model kmeans --out clusters.kmlp") == 0);
  shell.check_fails("kmlp export clusters.kmlp", 2, "--c-header FILE or --libsvm FILE");
  shell.check_fails("kmlp export clusters.kmlp --c-header clusters.kmlp", 2, "clusters.kmlp");
  shell.check_fails("kmlp export clusters.kmlp --c-header a.h", 1, "cannot hold a KernelKMeans");
  shell.check_fails("kmlp export clusters.kmlp --libsvm a.model", 1, "KernelKMeans");
  shell.check_fails("kmlp distill clusters.kmlp $D/wine.csv", 2, "a classifier or a regressor");
}

TEST_CASE("A model is told by its content, and not by its name") {
  const Shell shell;
  REQUIRE(shell("kmlp train $D/wine.csv --out m && kmlp export m --libsvm l --range r") == 0);
  // This table starts with an "s", as a model of LIBSVM's does.
  shell.check_fails("kmlp info $D/splice.csv", 1, "not a kmlp model");
  for (const std::string model : {"m", "l", "l --range r"})
    shell.check_fails("kmlp predict $D/splice.csv " + model, 2, "the model comes first");
}

TEST_CASE("explain and distill take a LIBSVM model with its range file") {
  const Shell shell;
  REQUIRE(shell("kmlp train $D/wine.csv --out m && kmlp export m --libsvm l --range r") == 0);
  // Without the scaling, every row would lie far from all support vectors and get one label.
  const std::string options = " $D/wine.csv --range r";
  CHECK(shell.json("kmlp explain l" + options)["score"] > 0.95);
  CHECK(shell.json("cat l | kmlp explain /dev/stdin" + options)["score"] > 0.95);
  CHECK(shell.json("kmlp distill l" + options + " --hidden-units 8")["teacher"]["accuracy"] > 0.95);
  shell.check_fails("kmlp explain m" + options, 2, "--range is only for LIBSVM's models");
}

TEST_CASE("distill saves nothing once its time is up") {
  const Shell shell;
  REQUIRE(shell("kmlp train $D/wine.csv --out m") == 0);
  shell.check_fails("kmlp distill m $D/wine.csv --time-limit 1e-9 --out small", 3, "--time-limit");
  CHECK(shell("test -e small") != 0);
}

}  // namespace kmlp::test
