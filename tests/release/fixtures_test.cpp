// Every model that a release saved must give the outputs that it gave then.
#include "release/fixtures.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <sstream>
#include <string>
#include <type_traits>

#include "support/catch.hpp"

namespace kmlp::test {
namespace {

/// The two files that a release wrote for one model. `name` starts with their folder.
class ReleasedModel {
 public:
  ReleasedModel(const std::string& name, double tolerance)
      : bytes_(contents(name + ".kmlp")), tolerance_(tolerance) {
    std::istringstream text(contents(name + ".txt"));
    std::string method;
    Index rows = 0;
    Index cols = 0;
    while (text >> method >> rows >> cols) {
      Matrix values(rows, cols);
      for (Index i = 0; i < values.size(); ++i) text >> values.data()[i];
      REQUIRE(text.good());
      outputs_.emplace(method, values);
    }
  }

  [[nodiscard]] const std::string& bytes() const { return bytes_; }

  void check_outputs(const release::Outputs& actual) const {
    CHECK(actual.size() == outputs_.size());
    for (const auto& [method, values] : actual) check_output(method, values);
  }

  void check_as_any_model(const FeatureView<double>& queries) const {
    INFO("as an AnyModel");
    const auto model = from_bytes<AnyModel>(bytes_);
    CHECK((to_bytes(model) == bytes_));
    check_output("predict", model.predict(queries));
    if (outputs_.contains("decision_function"))
      check_output("decision_function", model.decision_function(queries));
    if (outputs_.contains("predict_proba"))
      check_output("predict_proba", model.predict_proba(queries));
    if (outputs_.contains("predict_std"))
      check_output("predict_std", release::in_double(model.predict_std(queries)));
  }

 private:
  static std::string contents(const std::string& name) {
    const std::ifstream file(KMLP_SOURCE_DIR "/tests/data/" + name, std::ios::binary);
    if (!file) FAIL("the fixture " << name << " is missing");
    std::ostringstream bytes;
    bytes << file.rdbuf();
    return bytes.str();
  }

  /// Another processor rounds differently, since it adds in another order and may fuse products.
  void check_output(const std::string& method, const Matrix& actual) const {
    CAPTURE(method);
    REQUIRE(outputs_.contains(method));
    const Matrix& expected = outputs_.at(method);
    double scale = 1;
    for (Index i = 0; i < expected.size(); ++i)
      scale = std::max(scale, std::abs(expected.data()[i]));
    CHECK(distance(actual, expected) <= tolerance_ * scale);
  }

  std::string bytes_;
  double tolerance_;
  release::Outputs outputs_;
};

}  // namespace

TEST_CASE("Models saved by release 0.1 predict, resume training and save as they did") {
  release::for_each_fixture(
      []<class M, class Samples>(const std::string& name, const M& /*unfitted*/,
                                 const release::Problem<Samples>& problem, release::Opens opens) {
        CAPTURE(name);
        const ReleasedModel released("release-0.1/" + name,
                                     name.find("float") != std::string::npos ? 1e-4 : 1e-11);
        const M model = from_bytes<M>(released.bytes());
        CHECK((to_bytes(model) == released.bytes()));
        released.check_outputs(release::outputs_after_loading(model, problem));
        if constexpr (std::is_convertible_v<Samples, FeatureView<double>>) {
          if (opens == release::Opens::as_any_model) released.check_as_any_model(problem.queries);
        }
      });
}

TEST_CASE("Saved models that learn their own features predict as they did") {
  const Matrix queries = release::make_problems().regression.queries;
  for (const std::string name :
       {"mapped_mlp", "rfm", "rfm_classifier", "ensemble", "auto_regressor", "auto_classifier"}) {
    INFO(name);
    // The automatic models sum large coefficients of both signs in float.
    ReleasedModel("feature-learning/" + name, name.starts_with("auto") ? 1e-3 : 1e-9)
        .check_as_any_model(queries);
  }
}

TEST_CASE("Saved further methods, formulas and wrappers predict as they did") {
  const release::Problems problems = release::make_problems();
  for (const std::string name :
       {"fisher", "ridge_classifier", "neighbors", "quadratic_bayes", "gp_classifier", "sparse_gp",
        "kmeans", "sammon", "cca", "formula", "calibrated", "conformal", "windowed_gp",
        "classifier_ensemble", "threshold", "float_mapped_classifier"}) {
    INFO(name);
    // A new row's place in a Sammon map is found only to a tolerance.
    ReleasedModel("further-methods/" + name,
                  name == "sammon" || name.starts_with("float") ? 1e-4 : 1e-7)
        .check_as_any_model(problems.regression.queries);
  }
  ReleasedModel("further-methods/text", 1e-9)
      .check_as_any_model(text_rows(release::spelled(problems.regression.queries)));
}

}  // namespace kmlp::test
