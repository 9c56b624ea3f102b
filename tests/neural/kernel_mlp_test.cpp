#include <kmlp/neural/kernel_mlp.hpp>
#include <kmlp/neural/kernel_mlp_classifier.hpp>
#include <kmlp/preprocessing/pipeline.hpp>
#include <kmlp/selection/metrics.hpp>

#include "support/data.hpp"
#include "support/kernels.hpp"

namespace kmlp::test {
namespace {

KernelMLPOptions paper_for(int epochs) {
  KernelMLPOptions options = KernelMLPOptions::paper();
  options.epochs = epochs;
  return options;
}

}  // namespace

TEST_CASE("The natural spellings of a network's constructor compile") {
  CHECK(KernelMLP<RBF>({.epochs = 3}).options().epochs == 3);
  CHECK(KernelMLP(RBF{.gamma = 0.4}, {.epochs = 2}).kernel().gamma == 0.4);
  CHECK(KernelMLP(RBF{}, Tanh{.gamma = 2}, {.epochs = 1}).hidden_kernel().gamma == 2);
  CHECK(KernelMLP<AnyKernel, AnyKernel>(Tanh{}, Linear{}).kernel().name() == "tanh");
  STATIC_REQUIRE(std::same_as<decltype(KernelMLP(RBF{}, paper_for(1))), KernelMLP<RBF>>);
  STATIC_REQUIRE(
      std::same_as<decltype(KernelMLPClassifier(from_data(RBF{}))), KernelMLPClassifier<RBF>>);
}

TEST_CASE("The paper's protocol starts from 2 (d + 1) units with weights of length 1") {
  KernelMLP<RBF> net(paper_for(0));
  net.fit(random_matrix(5, 4, 1), random_matrix(5, 3, 2).cwiseAbs());
  CHECK(distance(net.hidden_weights().rowwise().norm(), Vector::Ones(10)) < 1e-15);
  CHECK(distance(net.output_weights().rowwise().norm(), Vector::Ones(3)) < 1e-15);
  CHECK(net.hidden_weights().cols() == 5);
  CHECK(net.output_weights().cols() == 11);
  CHECK(KernelMLPOptions::paper().epochs == 10000);
}

TEST_CASE("Every input kernel learns XOR under the paper's protocol") {
  const Matrix corners{{-1, -1}, {-1, 1}, {1, -1}, {1, 1}};
  const std::vector<int> parity{0, 1, 1, 0};
  for (const char* name : {"linear", "polynomial", "rbf", "tanh", "logistic"}) {
    KernelMLPClassifier net(AnyKernel::named(name), KernelMLPOptions::paper());
    net.fit(corners, parity);
    CHECK(accuracy(parity, net.predict(corners)) == 1);
    CHECK(net.loss_curve().back() < net.loss_curve().front() / 2);
    CHECK((net.decision_function(corners).array() > 0).cast<int>().matrix() ==
          Eigen::Vector4i(0, 1, 1, 0));
  }
}

TEST_CASE("A network learns several regression outputs") {
  const Matrix samples = random_matrix(200, 2, 1);
  Matrix targets(200, 2);
  targets << 3 * samples.col(0).cwiseProduct(samples.col(1)), samples.col(0).array().sin() - 2;
  KernelMLP<Linear> net({.hidden_units = 12, .epochs = 300, .hidden_activation = Activation::tanh});
  net.fit(samples, targets);
  CHECK(r2(targets, net.predict(samples)) > 0.98);
}

TEST_CASE("Convergence is reported only when the final loss is below the tolerance") {
  const Dataset data = three_class_problem(60);
  KernelMLPOptions options = paper_for(3000);
  options.tolerance = 0.05;
  const Matrix targets = (data.targets.array() == 7).cast<double>();
  KernelMLP<Linear> net(options);
  const FitReport report = net.fit(data.features, targets);
  const double loss = (net.predict(data.features) - targets).squaredNorm() / 120;
  CHECK(report.converged());
  CHECK(loss < 0.05);
  CHECK_THAT(report.objective, WithinRel(loss, 1e-12));
  CHECK(std::ssize(net.loss_curve()) == report.iterations);
  CHECK(KernelMLP<Linear>(paper_for(2)).fit(data.features, targets).status ==
        FitStatus::iteration_limit);
}

TEST_CASE("partial_fit goes on where fit ended") {
  const Dataset data = three_class_problem(40);
  KernelMLPOptions options = paper_for(5);
  options.order = PatternOrder::given;
  KernelMLPClassifier<AnyKernel> whole(RBF{}, options);
  whole.fit(data);
  options.epochs = 3;
  KernelMLPClassifier<AnyKernel> pieces(RBF{}, options);
  pieces.fit(data);
  pieces.partial_fit(data.features, data.targets);
  for (Index row = 0; row < 40; ++row)
    pieces.train_pattern(data.features.row(row), data.targets[row]);
  CHECK(distance(whole.hidden_weights(), pieces.hidden_weights()) < 1e-14);
  CHECK(pieces.loss_curve().size() == 4);
}

TEST_CASE("A streaming classifier needs its classes declared") {
  KernelMLPClassifier<AnyKernel> net;
  CHECK_ERROR(InvalidData, "declare_classes", net.train_pattern({0.5, 1}, 3));
  net.declare_classes({9, 3, 5});
  net.partial_fit(Matrix{{0.5, 1}}, column({3}));
  CHECK(net.classes() == std::vector{3, 5, 9});
  CHECK_ERROR(InvalidData, "label 4 is not among", net.train_pattern({0.5, 1}, 4));
  CHECK_ERROR(InvalidData, "cannot change", net.declare_classes({1, 2}));
  CHECK_ERROR(InvalidData, "has 2 features", net.train_pattern({0.5}, 3));
}

TEST_CASE("A network names its bad options, weights and targets") {
  const Dataset data = smooth_problem(10);
  const auto fit = [&](const KernelMLPOptions& options) { KernelMLP<RBF>(options).fit(data); };
  CHECK_ERROR(InvalidParameter, "hidden_units", fit({.hidden_units = 0}));
  CHECK_ERROR(InvalidParameter, "epochs", fit({.epochs = -1}));
  CHECK_ERROR(InvalidParameter, "learning_rate", fit({.learning_rate = nan}));
  CHECK_ERROR(InvalidParameter, "tolerance", fit({.tolerance = -1}));
  CHECK_ERROR(InvalidData, "outside [0, 1]", fit(paper_for(1)));
  CHECK_ERROR(InvalidParameter, "RBF::gamma", KernelMLP(RBF{-1}).fit(data));
  CHECK_ERROR(InvalidData, "c x (H + 1)",
              KernelMLP<RBF>().set_weights(random_matrix(3, 3, 1), random_matrix(1, 3, 1)));
}

TEST_CASE("Hard case 15: large targets are learned when scaled, and never diverge silently") {
  const Dataset data = read_csv(hard_case("15-large-targets.csv"));
  for (const AnyKernel& kernel : five_kernels()) {
    INFO(kernel.name());
    const auto request = from_data(AnyKernel::named(kernel.name()));
    auto scaled = standardized(KernelMLP<AnyKernel, AnyKernel>(request, Linear{}));
    scaled.fit(data);
    CHECK(r2(data.targets, scaled.predict(data)) >= 0.95);

    for (const std::optional<double> rate : {std::optional<double>(), std::optional(1e6)}) {
      KernelMLP<AnyKernel, AnyKernel> raw(request, Linear{}, {.epochs = 20, .learning_rate = rate});
      try {
        const FitReport report = raw.fit(data);
        CHECK((r2(data.targets, raw.predict(data)) >= 0 || !report.converged()));
      } catch (const NumericalError& error) {
        check_contains(error.what(), "diverged");
        CHECK_FALSE(raw.is_fitted());
      }
    }
  }
  CHECK_ERROR(NumericalError, "learning_rate", KernelMLP<RBF>({.learning_rate = 1e6}).fit(data));
}

TEST_CASE("A pattern whose loss overflows leaves the weights as they were") {
  KernelMLP<Linear> net;
  net.train_pattern({1, 2}, {0.5});
  const Matrix before = net.output_weights();
  CHECK_ERROR(NumericalError, "diverged", net.train_pattern({1, 2}, {1e200}));
  CHECK(net.output_weights() == before);
}

}  // namespace kmlp::test
