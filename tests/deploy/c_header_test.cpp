// Exported headers, compiled by the system's C compiler, against the library.
#include <kmlp/kmlp.hpp>
#include <sstream>

#include "support/data.hpp"
#include "support/files.hpp"

namespace kmlp::test {
namespace {

/// Compiles `source` in the folder as C into the program "run", and checks it as C++.
void compile_c(const Folder& folder, const std::string& source, const std::string& flags = "") {
  const std::string strict =
      " -pedantic -Wall -Wextra -Wshadow -Wconversion -Wdouble-promotion -Werror -I. " + source;
  const int status =
      folder.run("{ cc -std=c99 -O1 " + flags + strict +
                 " -lm -o run && c++ -x c++ -std=c++11 -fsyntax-only" + strict + "; } 2>errors");
  INFO(folder.read("errors").substr(0, 2000));
  REQUIRE(status == 0);
}

/// For each row of text, the result of the folder's "model.h" and then its outputs.
std::vector<std::vector<std::string>> run_header(const Folder& folder, const std::string& rows,
                                                 const std::string& flags = "") {
  compile_c(folder, "'" KMLP_SOURCE_DIR "/tests/deploy/predict_rows.c'", flags);
  folder.write("rows", rows);
  REQUIRE(folder.run("./run <rows >results") == 0);
  std::vector<std::vector<std::string>> results;
  std::istringstream lines(folder.read("results"));
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    results.emplace_back(std::istream_iterator<std::string>(words),
                         std::istream_iterator<std::string>());
  }
  return results;
}

/// The rows as the header takes them, with each category as its index.
std::string raw_columns(const Dataset& data) {
  std::string text;
  for (Index row = 0; row < data.rows(); ++row) {
    const double* x = &data.features(row, 0);
    for (Index j = 0, column = 0; j < data.features.cols(); ++column) {
      const bool is_number =
          data.schema.columns.empty() || data.schema.columns[column].categories.empty();
      const Index width = is_number ? 1 : data.schema.columns[column].width();
      text += is_number ? detail::concat(x[j], " ")
                        : detail::concat(detail::position_of_largest(x + j, width), " ");
      j += width;
    }
  }
  return text;
}

/// The `tolerance` is relative to the largest output.
void check_header(const AnyModel& model, const Dataset& rows, double tolerance) {
  const Folder folder;
  export_c(model, folder / "model.h");
  const auto results = run_header(folder, raw_columns(rows));
  REQUIRE(std::ssize(results) == rows.rows());
  const Matrix predicted = model.predict(rows.features);
  const Matrix expected = model.classes().empty()     ? predicted
                          : model.has_probabilities() ? model.predict_proba(rows.features)
                                                      : model.decision_function(rows.features);
  REQUIRE(std::ssize(results[0]) == 1 + expected.cols());
  Matrix outputs(expected.rows(), expected.cols());
  Index wrong_results = 0;
  for (Index row = 0; row < rows.rows(); ++row) {
    const Index index =
        model.classes().empty() ? 0 : detail::position_of(model.classes(), predicted(row, 0));
    wrong_results += std::stoi(results[row][0]) == index ? 0 : 1;
    for (Index o = 0; o < outputs.cols(); ++o)
      outputs(row, o) = std::strtod(results[row][o + 1].c_str(), nullptr);
  }
  CHECK(wrong_results == 0);
  CHECK(distance(outputs, expected) <= tolerance * std::max(1.0, expected.cwiseAbs().maxCoeff()));
}

/// Fits on the even rows, and checks the header on all.
template <class M>
void check_export(const char* name, M model, const Dataset& data, double tolerance = 1e-9) {
  INFO(name);
  std::vector<Index> even;
  for (Index row = 0; row < data.rows(); row += 2) even.push_back(row);
  model.fit(subset(data, even));
  check_header(model, data, tolerance);
}

template <class M>
Pipeline<AnyScaler, M> behind(AnyScaler scaler, M model) {
  return {std::move(scaler), std::move(model), {detail::usual_target_scaling(M::task)}};
}

using AnyNetwork = KernelMLP<AnyKernel, AnyKernel>;
using AnyNetworkClassifier = KernelMLPClassifier<AnyKernel, AnyKernel>;

}  // namespace

TEST_CASE("A C header has every built-in kernel, in both layers of a network and in an expansion") {
  const char* name =
      GENERATE("linear", "polynomial", "rbf", "tanh", "logistic", "laplacian", "laplacian-l1",
               "matern32", "matern52", "rational-quadratic", "periodic");
  const AnyKernel kernel = AnyKernel::named(name);
  const Dataset data = example_data("diabetes");
  check_export(name,
               behind(StandardScaler{}, AnyNetwork(from_data(kernel), from_data(kernel),
                                                   {.hidden_units = 9, .epochs = 3})),
               data);
  check_export(name, behind(MinMaxScaler{}, SVR<KernelFormula>(from_data(kernel))), data);
}

TEST_CASE("A C header has composed kernels, and the other regressors") {
  Dataset data = example_data("diabetes");
  const auto formula = KernelFormula::parse("rbf + 0.1 * periodic * linear");
  check_export("formula", behind(RankScaler{}, SVR<KernelFormula>(formula)), data);
  check_export("no support vectors", behind(RankScaler{}, SVR<KernelFormula>({.epsilon = 100})),
               data);
  const auto composed = normalized(Polynomial{}) + 2.0 * Matern32{3} * RBF{0.1};
  check_export("composed", behind(RobustScaler{}, KernelRidge(composed, {.lambda = 1})), data);
  check_export("Gaussian process", with_log_target(GaussianProcess<>({.max_iterations = 3})), data);
  check_export("sparse",
               standardized(SparseGaussianProcess<>({.inducing = 9, .max_iterations = 1})), data);
  check_export("Nystroem features",
               standardized(Pipeline(Nystroem<RBF>({.centres = 9}), SVR<KernelFormula>(Linear{}))),
               data);
  check_export("Adaline", standardized(KernelAdaline<Tanh>({.epochs = 3})), data);
  check_export("Conformal", Conformal(behind(StandardScaler{}, SVR<KernelFormula>())), data);
  for (const MetricShape shape : {MetricShape::diagonal, MetricShape::full}) {
    check_export("feature machine",
                 behind(RobustScaler{},
                        RecursiveFeatureMachine<>({.metric_shape = shape, .local_rows = 100})),
                 data);
  }
  // Its members compute in float, and the header in double.
  check_export("automatic", AutoRegressor({.networks = 2}), data, 1e-3);

  data.more_targets = data.features.col(2).cwiseAbs2();
  KernelMLPOptions options = KernelMLPOptions::accurate();
  options.epochs = 30;
  const auto network = behind(RobustScaler{}, AnyNetwork(from_data(RBF{}), Linear{}, options));
  check_export("input map", network, data);
  options.map_rank = 3;
  check_export("low rank", behind(RobustScaler{}, AnyNetwork(from_data(Tanh{}), Linear{}, options)),
               data);
  check_export("ensemble",
               Ensemble({.method = EnsembleMethod::average}, network,
                        standardized(NystroemRidge<RBF>({.centres = 9}))),
               data);
}

TEST_CASE("A C header gives a classifier's labels, and its probabilities or decision values") {
  const Dataset data = example_data(GENERATE("wine", "sonar"));
  const auto svc = [](const SVCOptions& options) {
    return behind(StandardScaler{}, SVC<RBF>(options));
  };
  const auto network = [](Activation z) {
    return behind(StandardScaler{},
                  AnyNetworkClassifier(Linear{}, Linear{},
                                       {.hidden_units = 9, .epochs = 5, .output_activation = z}));
  };
  check_export("votes", svc({}), data);
  check_export("coupling", svc({.probabilities = true}), data);
  check_export("softmax", network(Activation::softmax), data);
  check_export("logistic", network(Activation::logistic), data);
  check_export("perceptron", standardized(KernelPerceptron<Linear>({.epochs = 3})), data);
  check_export("Nystroem", standardized(NystroemRidgeClassifier<RBF>({.centres = 9})), data);
  check_export("Fisher", standardized(KernelFisher<RBF>({.mu = 0.1})), data);
  check_export("Fisher's projections",
               standardized(Pipeline(KernelFisher<RBF>({.mu = 0.1}), KernelRidgeClassifier<RBF>())),
               data);
  check_export("one class", standardized(OneClassSVM<RBF>({.nu = 0.05, .tolerance = 0.1})), data);
  check_export("feature machine", standardized(RecursiveFeatureMachineClassifier<>({.rounds = 1})),
               data);
  check_export("ensemble",
               Ensemble({.method = EnsembleMethod::average}, svc({}), network(Activation::softmax)),
               data);
  check_export("calibrated", Calibrated(svc({})), data);
  check_export("threshold",
               Calibrated(svc({.probabilities = true}), {.positive = 1, .threshold = 0.1}), data);
  check_export("automatic", AutoClassifier({.networks = 2}), data, 1e-3);
  check_export(
      "float",
      standardized(KernelMLPClassifier<RBF, Linear, float>({.hidden_units = 9, .epochs = 5})), data,
      1e-5);
}

TEST_CASE("A C header keeps the order and the ties of a model from LIBSVM") {
  const AnyModel model = import_libsvm(hard_case("11-three-class.model"));
  check_header(model, {random_matrix(50, model.feature_count(), 1) * 3}, 1e-9);
}

TEST_CASE("A C header takes categories by index, and keeps the user's text as it is") {
  const std::vector<std::string> texts{"*/ int x; /*",
                                       "a\"b\\",
                                       "?\?/",
                                       "$d @real",
                                       "gr\xc3\xbc\xc3\x9f"
                                       "1",
                                       "two\nlines"};
  Dataset data{Matrix::Zero(60, 7), Vector(60)};
  data.schema = {.columns = {{texts[0], texts}, {texts[3]}}, .labels = {texts[1], texts[4]}};
  for (Index row = 0; row < 60; ++row) {
    data.features(row, row % 6) = 1;
    data.features(row, 6) = static_cast<double>(row);
    data.targets[row] = row % 6 < 3 ? 0 : 1;
  }
  auto model = behind(StandardScaler{}, SVC<RBF>());
  model.fit(data);
  check_header(model, data, 1e-9);

  const Folder folder;
  export_c(model, folder / "model.h");
  for (const char* flags : {"", "-ffast-math"}) {
    const auto results =
        run_header(folder, "5 1  6 1  -1 1  0.5 1  nan 1  0 nan  0 inf  0 -inf", flags);
    REQUIRE(results.size() == 8);
    CHECK(results[0][0] == "1");
    for (std::size_t row = 1; row < results.size(); ++row) CHECK(results[row][0] == "-1");
  }

  export_c(model, folder / "other model-2.h");
  folder.write("names.c", R"(#include <stdio.h>
#include "model.h"
#include "other model-2.h"
int main(void) {
  for (int i = 0; model_category_name(0, i); ++i) printf("%s|", model_category_name(0, i));
  printf("%s|%s", model_column_name(1), other_model_2_label(1));
  return model_label(2) || model_column_name(-1) || model_category_name(1, 0);
})");
  compile_c(folder, "names.c");
  REQUIRE(folder.run("./run >names") == 0);
  std::string expected;
  for (const std::string& text : texts) expected += text + "|";
  CHECK(folder.read("names") == expected + texts[3] + "|" + texts[4]);
}

TEST_CASE("What a C header cannot hold is an error, and leaves no file") {
  const Folder folder;
  Dataset data = three_class_problem(30);
  KernelNeighbors<RBF> neighbors;
  CHECK_ERROR(NotFitted, "not fitted", export_c(neighbors, folder / "model.h"));
  neighbors.fit(data);
  CHECK_ERROR(InvalidParameter, "cannot hold a KernelNeighbors",
              export_c(neighbors, folder / "model.h"));
  SVC<Spectrum> strings;
  strings.fit(std::vector<std::string>{"abcd", "bcda"}, std::vector{0, 1});
  CHECK_ERROR(InvalidParameter, "the kernel \"spectrum\"", export_c(strings, folder / "model.h"));

  data.features.col(1).array() += 1e9;
  auto in_float = standardized(KernelMLPClassifier<RBF, Linear, float>({.epochs = 1}));
  in_float.fit(data);
  CHECK_ERROR(InvalidParameter, "feature 2 varies", export_c(in_float, folder / "model.h"));
  CHECK_ERROR(InvalidParameter, "begin with a letter", export_c(in_float, folder / "2.h"));
  CHECK_FALSE(exists(folder / "model.h"));
}

}  // namespace kmlp::test
