#include <kmlp/neural/kernel_mlp.hpp>
#include <kmlp/neural/kernel_mlp_classifier.hpp>
#include <kmlp/preprocessing/pipeline.hpp>
#include <kmlp/regression/kernel_ridge.hpp>
#include <kmlp/selection/cross_validate.hpp>

#include "neural/plain_kernel.hpp"
#include "neural/shapes.hpp"
#include "support/data.hpp"
#include "support/kernels.hpp"
#include "support/threads.hpp"

namespace kmlp::test {
namespace {

using AnyNet = KernelMLP<AnyKernel, AnyKernel>;
using AnyClassifier = KernelMLPClassifier<AnyKernel, AnyKernel>;

FromData<AnyKernel> chosen(const AnyKernel& kernel) {
  return from_data(AnyKernel::named(kernel.name()));
}

double test_r2(auto net, Index rows = 300) {
  const Dataset test = smooth_problem(200, 3, 2);
  net.fit(smooth_problem(rows));
  return r2(test.targets, net.predict(test));
}

}  // namespace

TEST_CASE("The shape of a kernel follows from its values") {
  const auto shape = [](const AnyKernel& kernel) { return shape_of<float>(kernel, 5); };
  CHECK(shape(Linear{}).activation() == Activation::relu);
  CHECK(shape(Polynomial{.degree = 1}).is_linear);
  CHECK(shape(Polynomial{.degree = 2}).activation() == Activation::tanh);
  CHECK(shape(Polynomial{.degree = 9}).activation() == Activation::tanh);
  CHECK(shape(Logistic{1e-6}).activation() == Activation::identity);
  CHECK((shape(Tanh{}).low == -1 && shape(Tanh{}).high == 1 && !shape(Tanh{}).is_local));
  CHECK_THAT(shape(Tanh{4}).reach, WithinRel(std::atanh(0.76) / 4, 0.03));
  CHECK((shape(RBF{1e-9}).is_local && shape(RBF{1e9}).is_bounded));
  CHECK_THAT(shape(RBF{100}).reach, WithinRel(std::sqrt(-std::log(0.62) / 100), 0.03));
}

TEST_CASE("With the defaults, all 25 pairs of kernels learn wine") {
  const Dataset wine = example_data("wine");
  const Fold fold = stratified_folds(wine.targets, 3)[0];
  const Dataset test = subset(wine, fold.test);
  for (const AnyKernel& k1 : five_kernels()) {
    for (const AnyKernel& k2 : five_kernels()) {
      INFO(k1.name() << ", " << k2.name());
      auto model = standardized(AnyClassifier(chosen(k1), chosen(k2)));
      model.fit(subset(wine, fold.train));
      CHECK(accuracy(test.targets, model.predict(test)) >= 0.9);
      const Matrix probabilities = model.predict_proba(test.features);
      CHECK(distance(probabilities.rowwise().sum(), Vector::Ones(test.rows())) < 1e-14);
      CHECK(probabilities.rowwise().maxCoeff().mean() > 0.85);
    }
  }
}

TEST_CASE("With the defaults, all 25 pairs learn a function, by patterns and by batches") {
  for (const AnyKernel& k1 : five_kernels()) {
    for (const AnyKernel& k2 : five_kernels()) {
      for (const int batch : {1, 32}) {
        INFO(k1.name() << ", " << k2.name() << ", batch " << batch);
        CHECK(test_r2(AnyNet(chosen(k1), chosen(k2), {.hidden_units = 30, .batch_size = batch}),
                      150) > 0.9);
      }
    }
  }
}

TEST_CASE("With the defaults, each kernel comes near linear ridge regression on noisy data") {
  const Dataset diabetes = example_data("diabetes");
  const auto score = [&](const auto& model) {
    return cross_validate(standardized(model), diabetes).mean;
  };
  const double linear = score(KernelRidge<AnyKernel>(Linear{}));
  for (const AnyKernel& kernel : five_kernels()) {
    INFO(kernel.name());
    CHECK(score(AnyNet(chosen(kernel), Linear{})) > linear - 0.03);
  }
}

TEST_CASE("One wild target does not raise the weight decay through the trial fits") {
  Dataset data = smooth_problem(300);
  data.targets[5] = 99999;
  const auto decay_for = [&](std::uint64_t seed, int epochs) {
    AnyNet net(chosen(RBF{}), Linear{}, {.hidden_units = 20, .epochs = epochs, .seed = seed});
    net.fit(data);
    for (const Parameter& parameter : parameters_of(net)) {
      if (parameter.path == "weight_decay") return parameter.value.value_or(nan);
    }
    return nan;
  };
  // Under 20 epochs there are no trials, and the wild loss calls for the most that the loss can.
  for (const std::uint64_t seed : {0U, 1U, 2U}) CHECK(decay_for(seed, 40) <= decay_for(seed, 19));
}

TEST_CASE("A kernel with two methods gets a start that suits it") {
  for (const AnyKernel& kernel : five_kernels()) {
    INFO(kernel.name());
    CHECK(test_r2(KernelMLP(PlainKernel(kernel), AnyKernel(Linear{}),
                            {.hidden_units = 20, .epochs = 40}),
                  100) > 0.8);
  }
}

TEST_CASE("The defaults do not depend on the units of the features or the target") {
  const Dataset data = smooth_problem(100);
  KernelMLP<RBF> net({.epochs = 10});
  net.fit(data);
  const Matrix expected = net.predict(data.features);
  const Matrix moved = data.features.array() * 1024 + 5000;
  net.fit(moved, data.targets.array() * 1e6 - 3e7);
  CHECK(distance((net.predict(moved).array() + 3e7) / 1e6, expected) < 1e-6);
}

TEST_CASE("One learned width recovers from a gamma that is far off") {
  const Matrix samples = random_matrix(300, 3, 1);
  const Vector targets = (-3 * samples.rowwise().squaredNorm()).array().exp();
  for (const double gamma : {0.1, 3000.0}) {
    INFO(gamma);
    KernelMLP fixed(RBF{gamma}, {.hidden_units = 20, .widths = Widths::fixed});
    KernelMLP learned(RBF{gamma}, {.hidden_units = 20, .widths = Widths::per_layer});
    fixed.fit(samples, targets);
    learned.fit(samples, targets);
    CHECK(r2(targets, fixed.predict(samples)) < 0.5);
    CHECK(r2(targets, learned.predict(samples)) > 0.99);
    CHECK_THAT(gamma * learned.distance_scales()[0], WithinRel(3.0, 0.3));  // that of the targets
  }
}

TEST_CASE("A network learns from a stream of single patterns") {
  const Dataset stream = three_class_problem(3000);
  const Dataset test = three_class_problem(200, 3, 2);
  for (const AnyKernel& kernel : five_kernels()) {
    INFO(kernel.name());
    AnyClassifier net(chosen(kernel), Linear{});
    net.declare_classes({-2, 3, 7});
    for (Index row = 0; row < stream.rows(); ++row)
      net.train_pattern(1.7 * stream.features.row(row), stream.targets[row]);
    CHECK(accuracy(test.targets, net.predict(1.7 * test.features)) > 0.88);
  }
}

TEST_CASE("Outliers and constant data do not derail the defaults") {
  Dataset data = smooth_problem(400);
  data.features(7, 1) = 1e4;
  for (const AnyKernel& kernel : five_kernels()) {
    INFO(kernel.name());
    AnyNet net(chosen(kernel), Linear{}, {.hidden_units = 20, .epochs = 20});
    net.fit(data);
    // The outlier is row 7. The rows behind it must be learned almost as if it were not there.
    CHECK(r2(data.targets.tail(390), net.predict(data.features.bottomRows(390))) > 0.98);
    net.fit(Matrix::Constant(4, 2, 9), Matrix::Constant(4, 1, -70));
    CHECK_THAT(net.predict_one({9, 9})[0], WithinAbs(-70, 1e-9));
  }
}

TEST_CASE("Probabilities approach the weighted shares of the classes") {
  // At each of two points, one row in five has the class 1.
  Matrix samples(100, 1);
  Vector labels(100);
  for (Index row = 0; row < 100; ++row) {
    samples(row, 0) = row < 50 ? 0 : 1;
    labels[row] = row % 5 == 0 ? 1 : 0;
  }
  const auto share = [&](KernelMLPOptions options, const SampleWeights& weights = {}) {
    options.hidden_units = 4;
    options.epochs = 1000;
    KernelMLPClassifier<RBF> net(options);
    net.fit(samples, labels, {weights});
    return net.predict_proba(Matrix{{0}})(0, 1);
  };
  CHECK_THAT(share({}), WithinAbs(0.2, 0.02));
  CHECK_THAT(share({.class_weighting = ClassWeighting::balanced}), WithinAbs(0.5, 0.02));
  CHECK_THAT(share({.class_weights = {{1, 16}}}), WithinAbs(0.8, 0.02));
  CHECK_THAT(share({.batch_size = 20}, 1 + 15 * labels.array()), WithinAbs(0.8, 0.02));
}

TEST_CASE("Early stopping keeps the weights of the best epoch") {
  const Matrix samples = random_matrix(80, 5, 1);
  const Matrix noise = random_matrix(80, 1, 2);
  KernelMLPOptions options{
      .epochs = 500, .schedule = Schedule::constant, .validation_fraction = 0.25, .patience = 7};
  KernelMLP<RBF> net(options);
  const FitReport report = net.fit(samples, noise);
  const std::vector<double>& curve = net.validation_curve();
  const Index best = std::min_element(curve.begin(), curve.end()) - curve.begin();
  CHECK(report.converged());
  CHECK(report.iterations == best + 1 + 7);
  // The objective on 60 rows and the best loss on the other 20 make up the loss on all.
  CHECK_THAT((net.predict(samples) - noise).squaredNorm() / 2,
             WithinRel(60 * report.objective + 20 * curve[best], 1e-12));
}

TEST_CASE("Batches give one result on any number of threads") {
  // A batch has ten shards, and both Adam's step and the held-out loss have several tasks.
  const Dataset data = three_class_problem(1500, 40);
  KernelMLPOptions options{.hidden_units = 256,
                           .epochs = 2,
                           .widths = Widths::per_unit_and_feature,
                           .batch_size = 300,
                           .validation_fraction = 0.3,
                           .threads = 1};
  KernelMLPClassifier<RBF> alone(options);
  options.threads = 3;
  KernelMLPClassifier<RBF> shared(options);
  CHECK_FALSE(uses_another_thread([&] { alone.fit(data); }));
  CHECK(uses_another_thread([&] { shared.fit(data); }));
  CHECK(distance(shared.hidden_weights(), alone.hidden_weights()) == 0);
  CHECK(distance(shared.output_weights(), alone.output_weights()) == 0);
  CHECK(distance(shared.feature_scales(), alone.feature_scales()) == 0);
  CHECK(shared.validation_curve() == alone.validation_curve());
  CHECK(shared.report().objective == alone.report().objective);
}

TEST_CASE("A network's search space has its kernel's width, or else its weight decay") {
  const Dataset data = smooth_problem(100);
  const auto space_of = [&](const AnyNet& net) {
    return detail::Access::search_space(net, MatrixView<double>(data.features),
                                        MatrixView<double>(data.targets), SampleWeights{});
  };
  AnyNet local(chosen(RBF{}), Linear{}, {.epochs = 0, .learning_rate = 0.01});
  const extend::SearchSpace space = space_of(local);
  local.fit(data);
  REQUIRE(space.axes.size() == 2);
  CHECK(space.axes[0].parameter == "kernel.gamma");
  CHECK(space.axes[0].centre == local.kernel().get_if<RBF>()->gamma);
  CHECK((space.axes[1].parameter == "learning_rate" && space.axes[1].centre == 0.01));

  const extend::SearchSpace planes = space_of(AnyNet(chosen(Tanh{}), Linear{}));
  REQUIRE(planes.axes.size() == 1);
  CHECK(planes.axes[0].parameter == "weight_decay");
  CHECK(planes.full_effort == 500);  // 2.5 * 2000 / sqrt(100) epochs
}

TEST_CASE("A network refuses options that do not fit together") {
  const Dataset data = three_class_problem(20);
  const auto fit = [&](const KernelMLPOptions& options) {
    KernelMLPClassifier<RBF>(options).fit(data);
  };
  CHECK_ERROR(InvalidParameter, "for the outputs", fit({.hidden_activation = Activation::softmax}));
  CHECK_ERROR(InvalidParameter, "weight_decay", fit({.weight_decay = -1}));
  CHECK_ERROR(InvalidParameter, "batch_size", fit({.batch_size = 0}));
  CHECK_ERROR(InvalidParameter, "validation_fraction", fit({.validation_fraction = 1}));
  CHECK_ERROR(InvalidData, "leaves none", fit({.validation_fraction = 0.99}));
  CHECK_ERROR(InvalidParameter, "names class 1", fit({.class_weights = {{1, 2}}}));
  CHECK_ERROR(OutOfMemory, "hidden_units", fit({.hidden_units = 2'000'000'000}));
  CHECK_ERROR(InvalidParameter, "KernelMLPClassifier only",
              KernelMLP<RBF>({.class_weights = {{3, 2}}}).fit(data));
  CHECK_ERROR(InvalidData, "sum to 0.5",
              KernelMLP<RBF>({.output_activation = Activation::softmax})
                  .fit(Matrix{{1}}, Matrix{{0.2, 0.3}}));
  CHECK_ERROR(InvalidParameter, "stream",
              KernelMLPClassifier<RBF>({.class_weighting = ClassWeighting::balanced})
                  .partial_fit(data.features, data.targets));
  CHECK_ERROR(InvalidParameter, "softmax",
              KernelMLPClassifier<RBF>(KernelMLPOptions::paper()).predict_proba(data.features));
}

TEST_CASE("Class weights count alike in both ways of streaming") {
  KernelMLPClassifier<RBF> by_rows({.widths = Widths::fixed, .class_weights = {{1, 100}}});
  by_rows.declare_classes({0, 1});
  KernelMLPClassifier<RBF> by_patterns = by_rows;
  for (int i = 0; i < 400; ++i) {
    by_rows.partial_fit(Matrix{{0.5}}, column({i % 2 == 0 ? 0.0 : 1.0}));
    by_patterns.train_pattern({0.5}, i % 2);
  }
  CHECK(distance(by_rows.output_weights(), by_patterns.output_weights()) < 1e-12);
  CHECK_THAT(by_rows.predict_proba(Matrix{{0.5}})(0, 1), WithinAbs(100.0 / 101, 0.005));
}

}  // namespace kmlp::test
