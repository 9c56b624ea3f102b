// As public_names.cpp, for the tools in kmlp::extend. The models that use its base classes are
// those of the library and of docs/extending.md.
#include <kmlp/extend/classes.hpp>
#include <kmlp/extend/learned_kernel.hpp>
#include <kmlp/extend/linear_algebra.hpp>
#include <kmlp/extend/minimize.hpp>
#include <kmlp/extend/random.hpp>
#include <kmlp/extend/scratch.hpp>
#include <kmlp/extend/search_space.hpp>
#include <kmlp/kernels/setting.hpp>

// NOLINTBEGIN(misc-use-internal-linkage): nothing calls these, and they must not be dropped
namespace api::extending {

using namespace kmlp;
using namespace kmlp::extend;
using Matrix = RowMatrix<double>;
using Vector = ColumnVector<double>;

/// Compiles only if each value converts to `T`.
template <class T>
void are(const std::convertible_to<T> auto&... /*values*/) {}

void classes(const TrainingSet& data, const Matrix& scores, std::span<const double> row) {
  const Classes found(data);
  are<Index>(found.count(), found.of_row[0], winning_class(found.labels, row),
             winning_classes(found.labels, scores)[0]);
  are<double>(found.weights[0]);
  are<Matrix>(one_against_rest(data, found.labels));
  are<bool>(are_valid_classes(found.labels), are_valid_classes(found.labels, 1),
            are_positions(found.of_row, 1));
}

void linear_algebra(const Matrix& a, const Vector& b, const Workers& workers) {
  require_memory_for(1, "what", "advice");
  workers.check();
  workers.for_each(1, [](Index /*task*/) {});
  const auto factor = Cholesky<double>::of(1, a, workers).value_or(Cholesky<double>{});
  ScratchMatrix scratch(1, 1);
  const MatrixSpan view = scratch.view();
  factor.whiten_in_place(view, workers);
  const Eigenpairs<double> pairs = eigenpairs(a, workers);
  const auto times = [](const Matrix& x) { return x; };
  are<Matrix>(row_products(a, a, workers), own_products(a, workers), factor.whiten(a, workers),
              factor.inverse(workers), pairs.vectors,
              largest_eigenpairs<double>(1, 1, times, 1, workers).vectors);
  are<Vector>(factor.solve(b), pairs.values);
  are<double>(factor.log_determinant(), scratch.elements()[0]);
  are<Index>(factor.size());
}

void learning(LearnedKernel& kernel, const TrainingSet& data, const Matrix& w, const Vector& v) {
  const MinimizeOptions options{.tolerance = 1,
                                .least_decrease = 0,
                                .max_iterations = 1,
                                .longest_step = 1,
                                .from = 0,
                                .to = 1};
  const auto f = [](const Vector& /*x*/, Vector& /*gradient*/) { return 0.0; };
  const Minimum<double> minimum = minimize(f, kernel.theta(), options, data);
  kernel.set_theta(minimum.x);
  are<FitReport>(minimum.report);
  are<Vector>(kernel.gradient(data.rows(), data.rows(), w),
              kernel.diagonal_gradient(data.rows(), v));
  are<std::string>(kernel.paths()[0]);
  Random random{1};
  are<double>(random.uniform(0, 1), random.normal());
}

void scales(const Matrix& x, const SampleWeights& weights) {
  are<DataScale>(data_scale(x), data_scale<float>(x, weights));
}

void searches(const Parameters& suggested) {
  const SearchAxis axis{.parameter = "c",
                        .centre = 1,
                        .lowest_power = -1,
                        .highest_power = 1,
                        .is_refined = true,
                        .upper_bound = 1};
  are<SearchSpace>(SearchSpace{.axes = {axis}, .full_effort = 0});
  are<SearchAxis>(kernel_axes(suggested)[0],
                  lambda_axis(ProblemScale{.kernel_size = 1, .target_deviation = 1}));
}

}  // namespace api::extending
// NOLINTEND(misc-use-internal-linkage)
