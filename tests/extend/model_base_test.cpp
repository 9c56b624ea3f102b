// A model that is no kernel expansion, written as a user would.
#include <kmlp/extend/model_base.hpp>
#include <kmlp/io/model_file.hpp>

#include "support/catch.hpp"

namespace kmlp::test {
namespace {

struct MeanOfTargets : extend::ModelBase<MeanOfTargets> {
  using Samples = MatrixView<double>;
  static constexpr Task task = Task::regression;
  static constexpr std::string_view name = "MeanOfTargets";
  using ModelBase::fit, ModelBase::predict;

  double mean = 0;

  FitReport fit(const Samples& /*x*/, const MatrixView<double>& y,
                const FitControl& /*control*/ = {}) {
    mean = y.matrix().mean();
    return finish_fit({.iterations = 1});
  }
  [[nodiscard]] ColumnVector<double> predict(const Samples& x) const {
    require_fitted();
    return ColumnVector<double>::Constant(x.rows(), mean);
  }
  static void fields(auto& self, auto&& visit) { visit("mean", self.mean); }
};

}  // namespace

TEST_CASE("A model that lists only its own fields is loaded with its report") {
  const RowMatrix<double> x = column({1, 2});
  MeanOfTargets model;
  model.fit(x, column({10, 20}));
  const auto again = from_bytes<MeanOfTargets>(to_bytes(model));
  REQUIRE(again.is_fitted());
  CHECK(again.report().iterations == 1);
  CHECK(again.predict(x)[1] == 15);
}

}  // namespace kmlp::test
