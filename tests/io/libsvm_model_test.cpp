#include <kmlp/kmlp.hpp>
#include <sstream>

#include "support/data.hpp"
#include "support/files.hpp"
#include "support/reference.hpp"

namespace kmlp::test {
namespace {

AnyModel import_text(const std::string& text) {
  std::istringstream stream(text);
  return import_libsvm(stream);
}

std::string export_text(const auto& model) {
  std::ostringstream stream;
  export_libsvm(model, stream);
  return stream.str();
}

}  // namespace

TEST_CASE("An imported model keeps the file's order of classes, and takes any width") {
  const CommaLocale locale;
  const auto model = import_libsvm<SVC<AnyKernel>>(hard_case("11-three-class.model"));
  const Matrix x = read_libsvm(hard_case("11-three-class-test.libsvm")).features;
  CHECK(distance(model.predict(x).head(3), column({7, -2, 3})) == 0);
  CHECK(model.pairs() == std::vector<std::pair<int, int>>{{7, -2}, {7, 3}, {-2, 3}});
  const Matrix values = model.decision_function(x);
  CHECK(distance(values.row(0), Matrix{{0.75380025, 0.72357018, -0.02761539}}) < 1e-7);
  CHECK(distance(values.row(3), Matrix{{-0.00825773, 0.31512461, -0.05722994}}) < 1e-7);
  CHECK(distance(model.decision_function(Matrix{{1.25}}), values.row(0)) == 0);
  CHECK(distance(model.predict_proba(x).row(0), Matrix{{0.1605, 0.1822, 0.6574}}) < 2e-3);
  CHECK(distance(model.predict(x), column({7, -2, 3, 7})) == 0);
  CHECK(model.predict_one({0, 1.75}) == -2);
  CHECK(distance(from_bytes<AnyModel>(to_bytes(model)).decision_function(x), values) == 0);
  CHECK(export_text(model) == detail::read_file(hard_case("11-three-class.model")));
}

TEST_CASE("A model without support vectors survives every route") {
  SVR<AnyKernel> fitted(RBF{}, {.c = 1, .epsilon = 0.1});
  fitted.fit(read_csv(hard_case("03-no-support-vectors.csv")));
  for (const AnyModel& model :
       {import_libsvm(hard_case("03-no-support-vectors.model")), import_text(export_text(fitted)),
        from_bytes<AnyModel>(to_bytes(fitted))}) {
    CHECK_THAT(model.predict_one({3}), WithinAbs(2.06, 1e-9));
  }
}

TEST_CASE("LIBSVM's rarer models are imported") {
  CHECK(
      import_text(
          "svm_type c_svc\nkernel_type linear\nnr_class 1\ntotal_sv 0\nrho\nlabel 4\nnr_sv 0\nSV\n")
          .predict_one({1}) == 4);

  const std::string one_class =
      "svm_type one_class\nkernel_type linear\nnr_class 2\ntotal_sv 1\nrho 0\n"
      "prob_density_marks -5 -4 -3 -2 -1 1 2 3 4 5\nSV\n1 1:1 \n";
  CHECK(distance(import_text(one_class).predict_proba(column({-9, -3.5, 0, 9})).col(1),
                 column({0.001, 0.2, 0.5, 0.999})) == 0);
  CHECK(export_text(import_text(one_class)) == one_class);

  const std::string precomputed =
      "svm_type epsilon_svr\nkernel_type precomputed\nnr_class 2\ntotal_sv 2\nrho -1\nprobA "
      "0.5\nSV\n2 0:1 \n-3 0:3 \n";
  std::istringstream stream(precomputed);
  const auto model = import_libsvm<SVR<Precomputed>>(stream);
  CHECK(model.predict_one({10, 20, 30, 40}) == 1 + 20 - 90);
  CHECK(model.laplace_scale() == 0.5);
  CHECK(export_text(model) == precomputed);
}

TEST_CASE("A model that counts its features from 0 keeps doing so") {
  const std::string text =
      "svm_type epsilon_svr\nkernel_type linear\nnr_class 2\ntotal_sv 1\nrho 0\nSV\n1 0:2 2:3 \n";
  const auto model = from_bytes<AnyModel>(to_bytes(import_text(text)));
  CHECK(model.schema().first_index == 0);
  CHECK(model.predict_one({1, 10, 100}) == 302);
  CHECK(export_text(model) == text);

  const auto file = hard_case("12-zero-based.libsvm");
  std::ostringstream copy;
  write_libsvm(read_libsvm(file, {.first_index = 0}), copy);
  CHECK(copy.str() == detail::read_file(file));
}

TEST_CASE("A LIBSVM model is imported as each type that can hold it") {
  const Folder folder;
  const auto model = folder.write(
      "model",
      "svm_type nu_svr\nkernel_type polynomial\ndegree 2\ngamma 0.5\ncoef0 1\nnr_class 2\n"
      "total_sv 1\nrho -1\nSV\n3 1:4 \n");
  const auto range = folder.write("range", "y\n0 1\n0 10\nx\n0 1\n1 0 2\n");
  // f(x) = 3 (0.5 * 4 x + 1)^2 + 1. The range file halves x, and multiplies f by 10.
  using Machine = NuSVR<Polynomial, float>;
  const auto machine = import_libsvm<Machine>(model, {.threads = 1});
  CHECK(machine.predict_one({1}) == 28);
  CHECK(machine.options().threads == 1);
  const auto pipeline = import_libsvm<Pipeline<MinMaxScaler, Machine>>(model, range);
  CHECK(pipeline.predict_one({2}) == 280);
  CHECK(from_bytes<AnyModel>(to_bytes(import_libsvm(model, range))).predict_one({2}) == 280);
  CHECK_ERROR(FileError, "kernel is \"rbf\"",
              import_libsvm<SVC<Polynomial>>(
                  folder.write("rbf",
                               "svm_type c_svc\nkernel_type rbf\ngamma 1\nnr_class 1\ntotal_sv "
                               "0\nrho\nlabel 4\nnr_sv 0\nSV\n")));
  CHECK_ERROR(FileError, "\"Pipeline\"", import_libsvm<Machine>(model, range));
  CHECK_ERROR(FileError, "\"MinMaxScaler\"",
              import_libsvm<Pipeline<StandardScaler, Machine>>(model, range));
  CHECK_ERROR(FileError, "\"KernelRidge\"", import_libsvm<KernelRidge<AnyKernel>>(model));
}

TEST_CASE("A damaged LIBSVM model is refused, with the cause") {
  CHECK_ERROR(FileError, "3 of 4 support vectors",
              import_libsvm(hard_case("13-missing-line.model")));
  CHECK_ERROR(FileError, "line 15: the line is cut short",
              import_libsvm(hard_case("13-cut-number.model")));
  CHECK_ERROR(FileError, "line 12: ", import_libsvm(hard_case("13-decimal-comma.model")));
  CHECK_ERROR(FileError, "\"SVC\"",
              import_libsvm<SVR<AnyKernel>>(hard_case("11-three-class.model")));
  const std::string whole = detail::read_file(hard_case("11-three-class.model"));
  for (std::size_t size = 0; size < whole.size(); ++size)
    CHECK_THROWS_AS(import_text(whole.substr(0, size)), FileError);
}

TEST_CASE("What LIBSVM's format cannot hold is an error") {
  const auto export_fitted = [](auto model, const Dataset& data) {
    model.fit(data);
    return export_text(model);
  };
  const Dataset data = smooth_problem(10);
  CHECK_ERROR(InvalidParameter, "\"logistic\"", export_fitted(SVR<AnyKernel>(Logistic{}), data));
  CHECK_ERROR(InvalidParameter, "\"KernelRidge\"", export_fitted(KernelRidge<AnyKernel>(), data));
  CHECK_ERROR(InvalidParameter, "range file", export_fitted(standardized(SVR<AnyKernel>()), data));
  CHECK_ERROR(InvalidParameter, "text labels M, R",
              export_fitted(SVC<AnyKernel>(), example_data("sonar")));

  const Folder folder;
  for (AnyScaler scaler : {AnyScaler(RankScaler{}), AnyScaler(RobustScaler{})}) {
    scaler.fit(data.features);
    CHECK_ERROR(InvalidParameter, "ranks or clips", write_libsvm_range(scaler, folder / "range"));
  }
}

#ifdef KMLP_HAVE_LIBSVM_TOOLS

namespace {

Matrix numbers_in(const std::string& text, Index cols) {
  std::istringstream stream(text);
  const std::vector<double> numbers{std::istream_iterator<double>(stream), {}};
  return Eigen::Map<const Matrix>(numbers.data(), std::ssize(numbers) / cols, cols);
}

/// Runs svm-predict with the files "model" and "test" of the folder.
void check_against_svm_predict(const Folder& folder, const AnyModel& model, const Matrix& x) {
  if (!model.has_probabilities()) {
    REQUIRE(folder.run("svm-predict -q test model out") == 0);
    CHECK(distance(model.predict(x), numbers_in(folder.read("out"), 1)) < 1e-9);
    return;
  }
  REQUIRE(folder.run("svm-predict -q -b 1 test model out") == 0);
  const Matrix table =
      numbers_in("0" + folder.read("out").substr(6), std::ssize(model.classes()) + 1);
  const Matrix p = model.predict_proba(x);
  CHECK(distance(model.predict(x), table.col(0).tail(x.rows())) == 0);
  for (Index j = 1; j < table.cols(); ++j) {
    CHECK(distance(p.col(detail::position_of(model.classes(), table(0, j))),
                   table.col(j).tail(x.rows())) < 2e-3);
  }
}

}  // namespace

TEST_CASE("Models of svm-train predict here as in svm-predict") {
  const std::string flags = GENERATE("-s 0 -t 2", "-s 0 -t 3 -r -0.5 -b 1", "-s 1 -t 0 -n 0.3",
                                     "-s 2 -t 2", "-s 3 -t 1 -r 1", "-s 4 -t 2");
  CAPTURE(flags);
  const ReferenceInput data(flags[3] < '2' ? "wine" : "diabetes");
  const Folder folder;
  std::vector<Index> backwards = detail::first_indices(data.train.rows());
  std::reverse(backwards.begin(), backwards.end());
  write_libsvm(subset(data.train, backwards), folder / "train");
  write_libsvm(data.test, folder / "test");
  REQUIRE(folder.run("svm-train -q " + flags + " train model") == 0);
  check_against_svm_predict(folder, import_libsvm(folder / "model"), data.test.features);
}

TEST_CASE("Exported models predict in svm-predict as here") {
  const auto check = [](auto model, const Dataset& train, const Dataset& test) {
    model.fit(train);
    const Folder folder;
    export_libsvm(model, folder / "model");
    write_libsvm(test, folder / "test");
    check_against_svm_predict(folder, model, test.features);
    if constexpr (Classifier<decltype(model)>) {
      // As a regressor, a two-class model makes svm-predict print its decision values.
      if (model.classes().size() > 2) return;
      REQUIRE(folder.run("sed -i -e 's/^svm_type.*/svm_type epsilon_svr/' -e "
                         "'/^label\\|^nr_sv\\|^prob/d' model && svm-predict -q test model out") ==
              0);
      CHECK(distance(model.decision_function(test.features), numbers_in(folder.read("out"), 1)) <
            1e-9);
    }
  };
  const ReferenceInput glass("glass");
  const ReferenceInput sonar("sonar");
  const ReferenceInput diabetes("diabetes");
  check(SVC<AnyKernel>({.c = 10}), glass.train, glass.test);
  check(SVC<AnyKernel>(Polynomial{2}, {.probabilities = true}), glass.train, glass.test);
  check(NuSVC<AnyKernel>({.probabilities = true}), sonar.train, sonar.test);
  check(OneClassSVM<AnyKernel>(), sonar.train, sonar.test);
  check(SVR<AnyKernel>(Tanh{0.01, -1}), diabetes.train, diabetes.test);
  check(NuSVR<AnyKernel>(Linear{}), diabetes.train, diabetes.test);
  const Dataset far = read_csv(hard_case("02-offset-far.csv"));
  check(SVR<AnyKernel>(RBF{0.02}, {.c = 10, .epsilon = 0.01}), far, far);
  for (const char* name : {"11-order-a.libsvm", "11-order-b.libsvm"}) {
    check(SVC<AnyKernel>(Linear{}, {.c = 10}), read_libsvm(hard_case(name)),
          {Matrix{{2}}, column({1})});
  }
}

TEST_CASE("Range files work both ways with svm-scale") {
  Dataset data = example_data("diabetes");
  data.features.col(2).setConstant(5);
  const Folder folder;
  write_libsvm(data, folder / "raw");
  const auto scaled_features = [&] {
    return read_libsvm(folder / "scaled", {.features = 10}).features;
  };

  REQUIRE(folder.run("svm-scale -l 0 -y -1 1 -s range raw > scaled && svm-train -q -s 3 scaled "
                     "model && svm-predict -q scaled model out") == 0);
  CHECK(distance(read_libsvm_range(folder / "range").transform(data.features), scaled_features()) <
        1e-6);
  const double half = (data.targets.maxCoeff() - data.targets.minCoeff()) / 2;
  const Matrix raw_units =
      (numbers_in(folder.read("out"), 1).array() + 1) * half + data.targets.minCoeff();
  CHECK(distance(import_libsvm(folder / "model", folder / "range").predict(data.features),
                 raw_units) < 1e-5 * half);

  auto model = standardized(SVR<AnyKernel>());
  model.fit(data);
  export_libsvm(model, folder / "model", folder / "range");
  REQUIRE(folder.run("svm-scale -r range raw > scaled && svm-predict -q scaled model out") == 0);
  CHECK(distance(model.transformer().transform(data.features), scaled_features()) < 1e-5);
  CHECK(distance(model.predict(data), numbers_in(folder.read("out"), 1)) < 1e-5 * half);
  CHECK(distance(import_libsvm(folder / "model", folder / "range").predict(data.features),
                 model.predict(data)) < 1e-9);
}

#endif

}  // namespace kmlp::test
