// The nu models on nearly constant kernels. Their optimality conditions are recomputed in long
// double, with k - 1 = expm1(-gamma |u - v|^2), which loses no digits.
#include <kmlp/svm/one_class_svm.hpp>
#include <kmlp/svm/svc.hpp>
#include <kmlp/svm/svr.hpp>

#include "support/data.hpp"
#include "support/kernels.hpp"

namespace kmlp::test {
namespace {

/// The coefficient c and the value of sum_j c_j (k(x_j, x) - 1) at a training row.
struct ExactTerm {
  long double c = 0;
  long double variation = 0;
};

std::vector<ExactTerm> exact_terms(const auto& model, const Matrix& x, double gamma) {
  const Matrix coefficients = model.coefficients();
  std::vector<ExactTerm> terms(static_cast<std::size_t>(x.rows()));
  for (Index j = 0; j < coefficients.rows(); ++j) {
    const Index support = model.support_rows()[j];
    terms[support].c = coefficients(j, 0);
    for (Index i = 0; i < x.rows(); ++i) {
      long double squared = 0;
      for (Index k = 0; k < x.cols(); ++k)
        squared += std::pow(static_cast<long double>(x(i, k)) - x(support, k), 2);
      terms[i].variation += terms[support].c * std::expm1(-gamma * squared);
    }
  }
  return terms;
}

/// m - M for variables in [0, bound] with a fixed sum: how much faster the objective falls as one
/// rises than it rises as another falls.
class ExactViolation {
 public:
  void add(long double value, long double bound, long double negative_gradient) {
    CHECK((value >= 0 && value <= bound * (1 + 1e-9)));
    if (value < bound * (1 - 1e-9)) max_up_ = std::max(max_up_, negative_gradient);
    if (value > 0) min_low_ = std::min(min_low_, negative_gradient);
  }
  [[nodiscard]] double operator()() const { return static_cast<double>(max_up_ - min_low_); }

 private:
  long double max_up_ = -1e300;
  long double min_low_ = 1e300;
};

}  // namespace

TEST_CASE("On a nearly constant kernel, a nu model that has converged is optimal") {
  const auto seed = GENERATE(range<std::uint64_t>(0, 39));
  const double gamma = std::pow(10, -2 - static_cast<double>(seed % 13));
  const Index rows = 40 + static_cast<Index>(seed);
  const Dataset data = smooth_problem(rows, 3, seed);
  const Matrix& x = data.features;
  const auto n = static_cast<double>(rows);
  constexpr double tolerance = 1e-3;
  const auto has_converged = [&](const FitReport& report) {
    CHECK((report.converged() || (gamma < 1e-10 && report.status == FitStatus::precision_limit)));
    return report.converged();
  };
  CAPTURE(seed, gamma);

  Vector labels(rows);
  for (Index i = 0; i < rows; ++i) labels[i] = data.targets[i] > 0 ? 1 : -1;
  NuSVC<AnyKernel> classifier(RBF{gamma}, {.nu = 0.5});
  if (has_converged(classifier.fit(x, labels))) {
    const std::vector<ExactTerm> terms = exact_terms(classifier, x, gamma);
    long double total = 0;
    for (const ExactTerm& term : terms) total += std::abs(term.c);
    std::array<ExactViolation, 2> of_class;
    for (Index i = 0; i < rows; ++i) {
      of_class.at(labels[i] > 0 ? 1 : 0)
          .add(labels[i] * terms[i].c, total / (0.5 * n), -labels[i] * terms[i].variation);
    }
    CHECK(std::max(of_class[0](), of_class[1]()) < 2 * tolerance);
  }

  // With C = 1 / gamma the function is not flat.
  NuSVR<AnyKernel> regressor(RBF{gamma}, {.c = 1 / gamma, .nu = 0.4});
  if (has_converged(regressor.fit(data))) {
    const std::vector<ExactTerm> terms = exact_terms(regressor, x, gamma);
    ExactViolation above;
    ExactViolation below;
    for (Index i = 0; i < rows; ++i) {
      above.add(std::max(0.0L, terms[i].c), 1 / gamma, data.targets[i] - terms[i].variation);
      below.add(std::max(0.0L, -terms[i].c), 1 / gamma, terms[i].variation - data.targets[i]);
    }
    CHECK(std::max(above(), below()) < 2 * tolerance);
  }

  // The squared distances are below 12, so the function's range is below 12 gamma nu n.
  OneClassSVM<AnyKernel> region(RBF{gamma}, {.nu = 0.3});
  if (has_converged(region.fit(x))) {
    ExactViolation violation;
    for (const ExactTerm& term : exact_terms(region, x, gamma))
      violation.add(term.c, 1, -term.variation);
    CHECK(violation() < 2 * tolerance * std::min(1.0, 12 * gamma * 0.3 * n));
  }
}

}  // namespace kmlp::test
