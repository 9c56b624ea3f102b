// Drives the real program.
#include <fstream>
#include <kmlp/detail/util/random.hpp>
#include <nlohmann/json.hpp>

#include "cli/shell.hpp"
#include "support/reference.hpp"

namespace kmlp::test {

TEST_CASE("kmlp train alone chooses well, and says what it chose") {
  const Shell shell;
  const auto wine = shell.json("kmlp train $D/wine.csv");
  CHECK(wine["model"] == "svc");
  CHECK(wine["scale"] == "standard");
  CHECK_THAT(wine["parameters"]["gamma"].get<double>(), WithinRel(1.0 / 13, 1e-9));
  for (const char* key : {"accuracy", "fit_seconds", "predict_seconds", "converged"})
    CHECK(wine.contains(key));
  CHECK(shell.json("kmlp cv - <$D/sonar.csv")["accuracy"] > 0.75);
  const auto diabetes = shell.json("kmlp cv $D/diabetes.csv --model ridge --folds 3");
  CHECK((diabetes["r2"] > 0.4 && diabetes["rmse"] < 60));
}

TEST_CASE("The command's predictions equal the reference, at full precision") {
  const Shell shell;
  CHECK(shell("kmlp train $R/diabetes_train.csv --scale none --gamma 0.1 --c 1 --epsilon 0.1 "
              "--tolerance 1e-8 --out m") == 0);
  CHECK(distance(shell.table("kmlp predict m $R/diabetes_test.csv"),
                 Expected("svm/svr_rbf_test")["value_refined"]) < 1e-6);
  CHECK(shell("kmlp train $R/sonar_train.csv --scale none --model nu-svc --gamma 0.05 --nu 0.4 "
              "--tolerance 1e-8 --out m") == 0);
  CHECK(distance(shell.table("kmlp predict m $R/sonar_test.csv --decision").col(1),
                 Expected("svm/nusvc_rbf_test")["value_refined"]) < 1e-6);
}

TEST_CASE("Every model trains, tunes, draws and predicts in both precisions") {
  const std::string precision = GENERATE(" --precision float", " --precision double");
  const Shell shell;
  for (const std::string model : {"mlp", "svc", "nu-svc"}) {
    const std::string command =
        "kmlp train $R/wine_train.csv --test $R/wine_test.csv --plot p.svg --out m --model ";
    const auto trained = shell.json(detail::concat(command, model, precision));
    CHECK(trained["accuracy"] > 0.9);
    CHECK(shell.json("kmlp predict m $R/wine_test.csv --out p.csv")["accuracy"] ==
          trained["accuracy"]);
    CHECK(shell.json("kmlp info m")["model"] == model);
    check_contains(shell.read("p.svg"), "Confusion matrix");
  }
  for (const std::string model : {"mlp", "svr", "nu-svr", "ridge", "nystroem"}) {
    const auto tuned = shell.json(detail::concat(
        "kmlp tune $D/diabetes.csv --grid gamma=0.02,100 --folds 2 --plot p.svg --model ", model,
        precision));
    CHECK(tuned["best"]["gamma"] == 0.02);
    CHECK((tuned["r2"] > 0.3 && tuned["rmse"] < 65));
    check_contains(shell.read("p.svg"), "Cross-validated r2");
  }
  const auto novelties =
      shell.json("kmlp train $D/wine.csv --model one-class --nu 0.25" + precision)["novelties"];
  CHECK((novelties > 30 && novelties < 60));
}

TEST_CASE("Columns are matched by name, and the user's labels come back as text") {
  const Shell shell;
  shell.write("train.csv",
              "x,tone,y\n0,a,=1+1\n1,a,=1+1\n5,b,\"<b>, \"\"c\"\"\"\n6,b,\"<b>, \"\"c\"\"\"\n");
  shell.write("new.csv", "tone;extra;x\nb;?;5,5\nunseen;?;0\n");
  CHECK(shell("kmlp train train.csv --probabilities --out m --plot p.svg") == 0);
  CHECK(shell.read("p.svg").find("<b>") == std::string::npos);
  CHECK(shell.out("kmlp predict m new.csv") == "prediction\n\"<b>, \"\"c\"\"\"\n'=1+1\n");
  check_contains(shell.read("stderr"), "unseen");
  const auto table = shell.json("kmlp predict m new.csv --probabilities");
  CHECK(table["prediction"][1] == "=1+1");
  CHECK(table["probability_=1+1"][1] > 0.5);
  CHECK(shell.out("printf '+1 1:2\\n-1 1:-2 3:1\\n' >d; kmlp train d --task classification --out m "
                  ">/dev/null; echo '0 1:3' | kmlp predict m -") == "prediction\n+1\n");
}

TEST_CASE("What the user fixed in training holds afterwards") {
  const Shell shell;
  CHECK(shell.json("kmlp tune $D/wine.csv --c 3")["parameters"]["c"] == 3);
  CHECK(shell("kmlp train $H/12-zero-based.libsvm --first-index 0 --out m") == 0);
  CHECK(shell.out("kmlp predict m $H/12-zero-based.libsvm") == "prediction\n1\n-1\n1\n-1\n");
  const std::string before = shell.read("m");
  shell.check_fails("kmlp train $D/wine.csv --test $D/sonar.csv --out m", 1, "has no column");
  CHECK((shell.read("m") == before));
}

TEST_CASE("The command serves and writes LIBSVM's models") {
  const Shell shell;
  CHECK(shell.out("kmlp predict $H/11-three-class.model $H/11-three-class-test.libsvm") ==
        "prediction\n7\n-2\n3\n7\n");
  CHECK(shell("kmlp train $D/diabetes.csv --out m && kmlp export m --libsvm model --range range") ==
        0);
  CHECK(distance(shell.table("kmlp predict model $D/diabetes.csv --range range"),
                 shell.table("kmlp predict m $D/diabetes.csv")) < 1e-9);
  shell.check_fails("kmlp export m --libsvm model", 2, "--range");
}

TEST_CASE("The exit status tells bad data, bad usage and non-convergence apart") {
  const Shell shell;
  shell.check_fails("kmlp train absent.csv", 1, "cannot open absent.csv");
  shell.check_fails(
      "kmlp train $H/14-bad-text.csv", 1,
      "line 3, column \"b\": \"4kg\" is not a number; correct it, or set the option --missing");
  shell.check_fails("kmlp train $H/12-bad-order.libsvm", 1, "line 2");
  shell.check_fails("kmlp predict $D/wine.csv $D/wine.csv", 1, "not a kmlp model");
  shell.check_fails("kmlp train $D/wine.csv --out no/m", 1, "folder is missing");
  shell.check_fails("kmlp train /dev/zero", 1, "limit");
  shell.check_fails("kmlp", 2, "train");
  shell.check_fails("kmlp train $D/wine.csv --c -1", 2, "c must be greater than 0");
  shell.check_fails("kmlp train $D/wine.csv --epsilon 1", 2,
                    "--epsilon does not apply to --model svc");
  shell.check_fails("kmlp tune $D/wine.csv --grid sigma=1", 2, "no parameter \"sigma\"");
  shell.check_fails("cp $D/wine.csv w; kmlp train w --out ./w", 2, "overwritten");
  shell.check_fails(
      "kmlp train $H/01-poly-unscaled.csv --scale none --kernel polynomial --degree 2 --gamma 0.5 "
      "--coef0 0",
      3, "scale the features");
  shell.check_fails("kmlp train $D/wine.csv --time-limit 0", 3, "--time-limit");
  shell.check_fails(
      "kmlp train $H/15-large-targets.csv --model mlp --task regression --scale none "
      "--learning-rate 1e6",
      3, "diverged");
}

TEST_CASE("Under a memory limit a kernel matrix that cannot fit is refused") {
  Shell().check_fails(
      "seq 40000 | sed 's/.*/&,&.5/' >d; ulimit -v 1000000; kmlp train d --model ridge", 1,
      "kernel matrix of 40000 rows needs");
}

TEST_CASE("Ctrl-C stops the command and leaves the old model") {
  const Shell shell;
  shell.write("m", "old");
  // Writing to the pipe ends only when the program has opened it, and so has set its handler.
  CHECK(shell("mkfifo d; kmlp train d --model mlp --epochs 100000000 --tolerance 0 --out m & cat "
              "$D/diabetes.csv >d; kill -INT $!; wait $!") == 130);
  CHECK(shell.read("m") == "old");
}

TEST_CASE("A Gaussian process learns its parameters, and predicts with a standard deviation") {
  const Shell shell;
  const auto learned = shell.json("kmlp train $D/diabetes.csv --model gp --out m");
  CHECK(learned["lengths"].size() == 10);
  CHECK(learned["converged"] == true);
  const auto table = shell.json("kmlp predict m $D/diabetes.csv");
  CHECK_THAT(table["std"][0].get<double>(), WithinRel(table["rmse"].get<double>(), 0.1));

  // The optimum for one length, which is 7.37005915004 there.
  const auto fixed = shell.json(
      "kmlp train $R/diabetes_train.csv --model gp --scale none --gamma 0.009205093 --out m");
  CHECK_THAT(fixed["objective"].get<double>(), WithinAbs(361.390862434, 1e-4));
  const Matrix predicted = shell.table("kmlp predict m $R/diabetes_test.csv");
  CHECK(distance(predicted.col(1), Expected("gp/gp_optimised_test")["std_noisy"]) < 1e-3);
  CHECK(shell("kmlp cv $H/02-offset-near.csv --model gp --kernel matern52 --folds 2") == 0);
}

TEST_CASE("Kernel PCA writes its components") {
  const Shell shell;
  CHECK(shell("kmlp train $R/wine_train.csv --model kpca --scale none --gamma 0.2 --components 5 "
              "--out m --plot p.svg") == 0);
  const Matrix scores = shell.table("kmlp predict m $R/wine_test.csv");
  CHECK(distance(scores.col(4), Expected("kpca/kpca_rbf_test")["pc5"]) < 1e-9);
  check_contains(shell.read("table.csv"), "component_1,component_2");
  shell.check_fails("kmlp cv $R/wine_train.csv --model kpca", 2, "no score");
  CHECK(shell("kmlp train $D/wine.csv --kernel laplacian --out m") == 0);
  shell.check_fails("kmlp export m --libsvm x --range r", 1, "laplacian");
}

TEST_CASE("The command keeps wide sparse data sparse") {
  const Shell shell;
  shell.write("wide", "1 5:1 900000000:1\n-1 7:1 899999999:1\n1 5:1\n-1 7:1\n");
  const auto trained = shell.json("ulimit -v 500000; kmlp train wide --test wide --out m");
  CHECK((trained["accuracy"] == 1 && trained["scale"] == "none"));
  CHECK(shell("kmlp export m --libsvm m.txt") == 0);
  for (const std::string model : {"m", "m.txt"})
    CHECK(shell.out("ulimit -v 500000; kmlp predict " + model + " wide") ==
          "prediction\n1\n-1\n1\n-1\n");
  shell.check_fails("kmlp train wide --scale standard", 1, "too wide to be made dense");
}

TEST_CASE("The command trains on a file three times the size of its memory") {
  const Shell shell;
  detail::Random random;
  std::string rows;
  while (rows.size() < 1'000'000) {
    const double x = random.uniform(-1, 1);
    const double y = random.uniform(-1, 1);
    rows +=
        detail::concat(x, ",", y, ",", std::string(60, 'x'), x * y > 0 ? ",alike\n" : ",unlike\n");
  }
  {
    std::ofstream file(shell / "big.csv");
    file << "x,y,remark,signs\n";
    for (int copy = 0; copy < 200; ++copy) file << rows;
  }
  const std::string train = "ulimit -v 65000; kmlp train big.csv --ignore remark --threads 2 ";
  const auto nystroem = shell.json(train + "--centres 50 --tolerance 0.01");
  CHECK(nystroem["model"] == "nystroem");
  CHECK(nystroem["rows"] == 200 * std::count(rows.begin(), rows.end(), '\n'));
  CHECK(nystroem["accuracy"] > 0.95);
  CHECK(shell.json(train + "--model mlp --epochs 1")["accuracy"] > 0.95);
  shell.check_fails(train + "--model svc", 1, "may use 63 MB");
  shell.check_fails("kmlp train big.csv --stream --model svc", 2, "--stream needs");
}

TEST_CASE("The option --encoding names the encoding of a table") {
  const Shell sh;
  sh.write("t.csv", "a,town\n1,\xA3\xF3\x64\xBC\n2,\xA3\xF3\x64\xBC\n8,Brno\n9,Brno\n");
  REQUIRE(sh("iconv -f ISO-8859-2 -t UTF-32 t.csv > wide.csv") == 0);
  REQUIRE(sh("kmlp train t.csv --encoding ISO-8859-2 --out m") == 0);
  CHECK(sh.out("kmlp predict m wide.csv --encoding UTF-32") ==
        "prediction\nŁódź\nŁódź\nBrno\nBrno\n");
  sh.check_fails("kmlp train t.csv --encoding UTF-8", 1, "damaged UTF-8 from byte 10");
  sh.check_fails("kmlp train t.csv --encoding Klingon", 2, "\"Klingon\"");
}

TEST_CASE("A picture whose name promises another format gets a note") {
  const Shell shell;
  for (const std::string name : {"p.png", "p.JPEG", "p.svg", "p"}) {
    REQUIRE(shell("kmlp train $D/wine.csv --plot " + name) == 0);
    const bool has_note = shell.read("stderr").find("writes SVG") != std::string::npos;
    CHECK(has_note == (name == "p.png" || name == "p.JPEG"));
  }
}

TEST_CASE("A misplaced option, or a list in the place of one name, is explained") {
  const Shell shell;
  const std::string train = "kmlp train $D/diabetes.csv ";
  shell.check_fails(train + "--folds 3", 2, "--folds is an option only of cv, tune, compare");
  shell.check_fails(train + "--gama=3", 2, "there is no option --gama\n");
  shell.check_fails("kmlp --json info m", 2, "--json must come after the word info");
  shell.check_fails(train + "more.csv", 2, "more.csv");
  shell.check_fails(train + "--seed -1", 2, "needs a whole number");
  shell.check_fails(train + "--kernel rbf,linear", 2, "use --kernels");
  shell.check_fails(train + "--ignore age,sex", 1, "name each column on its own");
}

}  // namespace kmlp::test
