// The files in data/format-1 were saved by release 0.1, and must never change. The expected values
// come from scikit-learn, or can be worked out by hand.
#include <cmath>
#include <kmlp/io/any_model.hpp>
#include <string>

#include "support/catch.hpp"
#include "support/reference.hpp"

namespace kmlp::test {

TEST_CASE("Files of format 1 open") {
  const auto fixture = [](const std::string& name) {
    return load<AnyModel>(KMLP_SOURCE_DIR "/tests/data/format-1/" + name + ".kmlp");
  };
  const auto check_svm = [&](const std::string& name, const std::string& input) {
    CAPTURE(name);
    const ReferenceInput data(input);
    const AnyModel model = fixture(name);
    const Matrix values = model.task() == Task::regression
                              ? model.predict(data.test)
                              : model.decision_function(data.test.features);
    CHECK(distance(values, Expected("svm/" + name + "_test")["value_refined"]) < 1e-6);
    CHECK(model.schema().file_columns == data.train.schema.file_columns);
  };
  check_svm("svr_rbf", "diabetes");
  check_svm("nusvr_rbf", "diabetes");
  check_svm("svc_poly", "breast_cancer");
  check_svm("nusvc_rbf", "sonar");
  check_svm("oneclass_rbf", "breast_cancer");

  const ReferenceInput diabetes("diabetes");
  CHECK(distance(fixture("gp").predict_std(diabetes.test.features),
                 Expected("gp/gp_ard_test")["std_latent"]) < 1e-7);
  const ReferenceInput wine("wine");
  const Vector fifth_component = fixture("kpca").predict(wine.test).col(4);
  CHECK(distance(fifth_component, Expected("kpca/kpca_rbf_test")["pc5"]) < 1e-7);

  // Linear models through three points of y = 10 + 2 x. The first stands behind two scalers.
  CHECK_THAT(fixture("pipeline").predict_one({10}), WithinAbs(30, 1e-6));
  CHECK_THAT(fixture("rbf_network").predict_one({10}), WithinAbs(30, 1e-9));
  CHECK_THAT(fixture("nystroem_ridge").predict_one({10}), WithinAbs(30, 1e-6));
  CHECK_THAT(fixture("adaline").predict_one({10}), WithinAbs(30, 1e-9));

  // One hidden unit theta = tanh(x), and the outputs 1 - 2 theta and 3 theta. In the classifier,
  // these stand for the classes 4 and 9.
  const double theta = std::tanh(0.5);
  CHECK(distance(fixture("kernel_mlp").predict(Matrix{{0.5}}), Matrix{{1 - 2 * theta, 3 * theta}}) <
        1e-15);
  CHECK(distance(fixture("kernel_mlp_classifier").predict(Matrix{{0.1}, {0.5}}), column({4, 9})) ==
        0);

  // The unit vectors e_0 and e_99 with the targets -1 and +1, in a model that keeps them sparse.
  SparseRowMatrix<double> corners(2, 100);
  corners.insert(0, 0) = 1;
  corners.insert(1, 99) = 1;
  corners.makeCompressed();
  CHECK(distance(fixture("nystroem_ridge_classifier").decision_function(corners),
                 column({-0.5, 0.5})) < 1e-9);

  // It was trained with x = -1 in class 4, and x = 1 in class 9.
  CHECK(fixture("perceptron").predict_one({5}) == 9);
}

}  // namespace kmlp::test
