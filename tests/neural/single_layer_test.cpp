#include <kmlp/kmlp.hpp>

#include "contract/contract.hpp"
#include "neural/shapes.hpp"
#include "support/kernels.hpp"

namespace kmlp::test {
namespace {

constexpr SingleLayerOptions textbook{
    .epochs = 3, .learning_rate = 0.1, .order = PatternOrder::given};

Matrix with_ones(const Matrix& samples) {
  Matrix x(samples.rows(), samples.cols() + 1);
  x << Vector::Ones(samples.rows()), samples;
  return x;
}

}  // namespace

TEMPLATE_TEST_CASE("The model contract holds for one layer", "", KernelAdaline<AnyKernel>,
                   KernelPerceptron<AnyKernel>) {
  check_model_contract(
      [](int threads) { return TestType(from_data(Tanh{}), {.threads = threads}); });
}

TEST_CASE("With the linear kernel, the Adaline is the rule of Widrow and Hoff") {
  const Dataset data = smooth_problem(30);
  const Matrix x = with_ones(data.features);
  Matrix w = Matrix::Zero(1, 4);
  for (int step = 0; step < 90; ++step)
    w += 0.1 * (data.targets[step % 30] - w.row(0).dot(x.row(step % 30))) * x.row(step % 30);
  KernelAdaline<AnyKernel> adaline(Linear{}, textbook);
  adaline.fit(data);
  CHECK(distance(adaline.weights(), w) < 1e-14);
}

TEST_CASE("With the linear kernel, the perceptron is Rosenblatt's") {
  const Dataset data = smooth_problem(30);
  const Matrix x = with_ones(data.features);
  const Vector t = data.targets.cwiseSign();
  Matrix w = Matrix::Zero(1, 4);
  for (int step = 0; step < 90; ++step) {
    if (t[step % 30] * w.row(0).dot(x.row(step % 30)) <= 0)
      w += 0.1 * t[step % 30] * x.row(step % 30);
  }
  KernelPerceptron<AnyKernel> perceptron(Linear{}, textbook);
  perceptron.fit(data.features, t);
  CHECK(distance(perceptron.weights(), w) < 1e-14);

  // Novikoff's theorem: it ends on classes that a plane separates.
  KernelPerceptron<AnyKernel> patient(Linear{});
  const Vector side = x.col(1).cwiseSign();
  CHECK(patient.fit(data.features + side * Matrix{{0.2, 0, 0}}, side).converged());
}

TEST_CASE("One RBF unit separates a disc, which no plane does") {
  const Matrix x = random_matrix(200, 2, 1);
  const Vector inside = (x.rowwise().norm().array() < 0.75).cast<double>();
  KernelPerceptron<AnyKernel> perceptron(RBF{});
  perceptron.fit(x, inside);
  CHECK(accuracy(inside, perceptron.predict(x)) > 0.97);
}

TEST_CASE("A composed kernel learns in a network") {
  const Dataset test = smooth_problem(100, 3, 2);
  KernelMLP net(2.0 * RBF{} + Linear{}, {.hidden_units = 20, .epochs = 40});
  net.fit(smooth_problem(150));
  CHECK(r2(test.targets, net.predict(test)) > 0.9);
}

TEST_CASE("A kernel that is bounded on one side reaches the whole range of the targets") {
  const Matrix x = random_matrix(100, 1, 1);
  KernelAdaline<AnyKernel> square(Polynomial{.degree = 2}, {.epochs = 500});
  square.fit(x, x.array() + 0.2 * x.array().square());
  CHECK(square.predict_one({-1})[0] < -0.7);
  CHECK(shape_of<double>(Periodic{1, 0.7}, 2).is_bounded);
}

}  // namespace kmlp::test
