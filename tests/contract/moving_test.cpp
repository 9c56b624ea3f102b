// What `check_model_contract` cannot reach: scalers, and the models with other calls.
#include <kmlp/kmlp.hpp>

#include "support/data.hpp"

namespace kmlp::test {
namespace {

/// `fit(object)` fits it, and `use(object)` needs that fit.
template <class T>
void check_moved_from(T object, const auto& fit, const auto& use) {
  for (const bool by_assignment : {false, true}) {
    fit(object);
    const Matrix expected = use(object);
    T other = by_assignment ? T(object) : T(std::move(object));
    if (by_assignment) other = std::move(object);  // NOLINT(bugprone-use-after-move)
    CHECK(distance(use(other), expected) == 0);
    CHECK_FALSE(object.is_fitted());  // NOLINT(bugprone-use-after-move)
    CHECK_ERROR(NotFitted, "not fitted", use(object));
    fit(object);
    CHECK(distance(use(object), expected) == 0);
  }
}

}  // namespace

TEST_CASE("A scaler, a CCA or an AnyModel that was moved from is not fitted") {
  const Dataset data = smooth_problem(20);
  const Matrix& x = data.features;
  const auto fit = [&](auto& scaler) { scaler.fit(x); };
  const auto transform = [&](const auto& step) { return step.transform(x); };
  check_moved_from(StandardScaler{}, fit, transform);
  check_moved_from(MinMaxScaler{}, fit, transform);
  check_moved_from(AnyScaler{MinMaxScaler{}}, fit, transform);
  check_moved_from(KernelCCA<AnyKernel>{}, [&](auto& cca) { cca.fit(x, x); }, transform);

  KernelRidge<AnyKernel> ridge;
  ridge.fit(data);
  check_moved_from(
      AnyModel{}, [&](AnyModel& model) { model = ridge; },
      [&](const AnyModel& model) { return model.predict(x); });
}

}  // namespace kmlp::test
