#include <kmlp/kmlp.hpp>

#include "contract/contract.hpp"
#include "support/reference.hpp"

namespace kmlp::test {
namespace {

using AnyScaled = Scaled<PerFeature<AnyKernel>>;
using AnyGP = GaussianProcess<AnyScaled>;

AnyGP gp_of(const AnyKernel& kernel, const GaussianProcessOptions& options, double variance = 1,
            const std::vector<double>& lengths = {}) {
  return AnyGP(variance * PerFeature(kernel, lengths), options);
}

void check_reference(const AnyGP& gp, const std::string& name, double tolerance) {
  const Dataset test = ReferenceInput("diabetes").test;
  const Expected expected("gp/" + name + "_test");
  CHECK_THAT(gp.log_marginal_likelihood(),
             WithinAbs(Expected("gp/summary").of(name, "log_marginal_likelihood")[0], tolerance));
  CHECK(distance(gp.predict(test), expected["mean"]) < tolerance);
  CHECK(distance(gp.predict_std(test.features), expected["std_latent"]) < tolerance);
  CHECK(distance(gp.predict_std(test.features, Noise::included), expected["std_noisy"]) <
        tolerance);
  CHECK(distance(gp.predict_covariance(test.features).diagonal().cwiseSqrt(),
                 expected["std_latent"]) < tolerance);
}

}  // namespace

TEST_CASE("The model contract holds for a Gaussian process") {
  check_model_contract(
      [](int threads) { return AnyGP({.max_iterations = 10, .threads = threads}); });
}

TEST_CASE("Gaussian processes and their gradients equal the reference values") {
  const auto check = [](const std::string& name, const AnyKernel& kernel,
                        const std::vector<double>& lengths, const std::string& path,
                        double factor) {
    INFO(name);
    AnyGP gp = gp_of(kernel, {.noise = 0.5}, 1.5, lengths);
    gp.fit(ReferenceInput("diabetes").train);
    check_reference(gp, name, 1e-7);
    CHECK(gp.jitter() == 0);
    const Parameters all = gp.log_likelihood_gradient();
    std::vector<double> gradient{all.at("kernel.factor")};
    if (lengths.empty()) gradient.push_back(factor * all.at(path));
    for (std::size_t j = 0; j < lengths.size(); ++j)
      gradient.push_back(all.at(path + std::to_string(j)));
    gradient.push_back(all.at("noise"));
    CHECK(distance(gradient, Expected("gp/" + name + "_parameters")["d_lml_d_log_value"]) < 1e-7);
  };
  check("gp_rbf", RBF::from_sigma(3), {}, "kernel.gamma", -2);  // gamma = 1 / (2 length^2)
  check("gp_ard", RBF{0.5}, {2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, "kernel.lengths.", 1);
  check("gp_matern32", Matern32{3}, {}, "kernel.length", 1);
  check("gp_matern52", Matern52{3}, {}, "kernel.length", 1);
}

TEST_CASE("A Gaussian process finds the reference optimum") {
  const Dataset train = ReferenceInput("diabetes").train;
  AnyGP gp = gp_of(RBF::from_sigma(3),
                   {.noise = 0.5, .learn = Learn::all, .fixed = {"lengths"}, .restarts = 1}, 1.5);
  CHECK(gp.fit(train).converged());
  check_reference(gp, "gp_optimised", 1e-3);
  CHECK(gp.options().noise == 0.5);

  // What was given stays, and what was left to the data is learned.
  AnyGP noise_only = gp_of(RBF::from_sigma(7.37005915004), {}, 1.66195489984);
  noise_only.fit(train);
  CHECK(noise_only.kernel().factor == 1.66195489984);
  CHECK_THAT(noise_only.noise(),
             WithinRel(Expected("gp/gp_optimised_parameters")["value"][2], 1e-3));
  CHECK_ERROR(InvalidParameter, "no parameter \"period\"", AnyGP({.fixed = {"period"}}).fit(train));
}

TEST_CASE("Learned lengths show which features count, in any units") {
  Dataset data = smooth_problem(80);
  data.targets = 500 * (data.targets + 0.05 * random_matrix(80, 1, 7));
  data.features.col(0) *= 1e4;
  AnyGP gp;
  CHECK(gp.fit(data).converged());
  const std::vector<double>& lengths = gp.kernel().kernel.lengths;
  CHECK(lengths[2] > 10 * lengths[0] / 1e4);
  CHECK_THAT(gp.noise(), WithinRel(25.0 * 25 / 3, 0.3));
}

TEST_CASE("The covariance follows its formula, and samples follow the covariance") {
  const Dataset data = smooth_problem(70);
  const Matrix queries = random_matrix(40, 3, 5);
  const Vector weights = random_matrix(70, 1, 3).array() + 1.5;
  const Matern52 kernel{1.4};
  AnyGP gp = gp_of(kernel, {.noise = 0.2});
  gp.fit(data, {weights});
  // Gaussian elimination of the training rows from the joint covariance leaves the Schur
  // complement, K_qq - K_qx (K_xx + noise / weights)^-1 K_xq.
  Matrix all(110, 3);
  all.topRows(70) = data.features;
  all.bottomRows(40) = queries;
  Matrix joint = plain_gram(kernel, all, all);
  for (Index k = 0; k < 70; ++k) {
    joint(k, k) += 0.2 / weights[k];
    for (Index i = k + 1; i < 110; ++i) {
      for (Index j = k + 1; j < 110; ++j) joint(i, j) -= joint(i, k) * joint(k, j) / joint(k, k);
    }
  }
  const Matrix expected = joint.bottomRightCorner(40, 40);
  CHECK(distance(gp.predict_covariance(queries), expected) < 1e-12);

  const Matrix draws = gp.sample(queries.topRows(3), 20000, 4);
  const Matrix centred = draws.rowwise() - gp.predict(queries.topRows(3)).transpose();
  CHECK(centred.colwise().mean().cwiseAbs().maxCoeff() < 0.01);
  CHECK(distance(centred.transpose().lazyProduct(centred) / 20000, expected.topLeftCorner(3, 3)) <
        0.005);
  CHECK(distance(gp.sample(queries.topRows(3), 1, 4), draws.topRows(1)) == 0);
  CHECK(gp.sample(Matrix::Zero(5, 3)).allFinite());
}

TEST_CASE("Adding points equals fitting on all of them, also after loading") {
  const Dataset data = smooth_problem(330);
  const Matrix queries = random_matrix(9, 3, 5);
  AnyGP whole = gp_of(RBF{2}, {.noise = 0.01});
  AnyGP grown = whole;
  whole.fit(data);
  grown.fit(data.features.topRows(70), data.targets.head(70));
  for (const auto& [first, count] : {std::pair{70, 1}, {71, 200}, {271, 59}})
    grown.add_points(data.features.middleRows(first, count), data.targets.segment(first, count));
  CHECK(distance(grown.predict(queries), whole.predict(queries)) < 1e-12);
  CHECK_THAT(grown.log_marginal_likelihood(), WithinRel(whole.log_marginal_likelihood(), 1e-13));
  CHECK(distance(from_bytes<AnyGP>(to_bytes(grown)).predict_std(queries),
                 grown.predict_std(queries)) == 0);
  CHECK_ERROR(InvalidData, "2 columns", grown.add_points(Matrix{{1, 2}}, {1}));
}

TEST_CASE("A pipeline gives a Gaussian process's spread in the target's units") {
  const Dataset data = smooth_problem(30);
  auto small = standardized(gp_of(RBF{}, {.noise = 0.1}));
  auto large = small;
  small.fit(data);
  large.fit(data.features, 8 * data.targets.array() + 3);
  const Matrix x = random_matrix(4, 3, 9);
  CHECK(distance(large.predict_std(x), 8 * small.predict_std(x)) < 1e-12);
  CHECK(distance(large.predict_covariance(x), 64 * small.predict_covariance(x)) < 1e-11);
  CHECK(distance(large.sample(x, 2), 8 * small.sample(x, 2).array() + 3) < 1e-10);
}

TEST_CASE("Hard cases 02, 06, 07 and 09 for a Gaussian process") {
  for (const auto& [name, offset] :
       {std::pair{"02-offset-near.csv", 0.0}, {"02-offset-far.csv", 17e8}}) {
    AnyGP gp = gp_of(RBF{0.18}, {.noise = 0.01}, 1, {3});
    gp.fit(read_csv(hard_case(name)));
    const Vector times = column({7, 16, 29}).array() + offset;
    CHECK(distance(gp.predict(times), column({0.98727677, -0.05728423, -0.46255875})) < 1e-7);
    CHECK(distance(gp.predict_std(times).cwiseAbs2(),
                   column({0.00907011, 0.00878900, 0.00693658})) < 1e-7);
  }
  for (const double noise : {1e-8, 0.0}) {
    AnyGP gp = gp_of(RBF{}, {.noise = noise});
    gp.fit(read_csv(hard_case("06-duplicate-rows.csv")));
    CHECK(distance(gp.predict(column({0.7, 2.1, 1.0})), column({3, 6, 0.885488})) < 1e-5);
    CHECK((gp.jitter() > 0) == (noise == 0));
  }
  AnyGP gp = gp_of(Polynomial{.degree = 2}, {.noise = 1e-8});
  gp.fit(read_csv(hard_case("07-gp-variance.csv")));
  CHECK(distance(gp.predict(column({15, 55, 100, 200})), column({-1.275, -2.475, 0, 20})) < 1e-4);
  CHECK(distance(gp.predict_std(column({15, 55, 100, 200})), Vector::Zero(4)) <= 1e-2);
  CHECK_ERROR(NumericalError, "not positive semi-definite",
              gp_of(Tanh{1, -1}, {.noise = 0.1}).fit(read_csv(hard_case("09-sigmoid.csv"))));
}

TEST_CASE("A Gaussian process learns from strings") {
  const std::vector<std::string> words{"aaaa", "aaab", "aabb", "abbb", "bbbb", "abab"};
  GaussianProcess gp(from_data(1.0 * Spectrum{1}), {.noise = 1e-6});
  gp.fit(words, {4, 3, 2, 1, 0, 2});  // the number of a's, which is linear in the kernel's features
  gp.add_points(std::vector<std::string>{"ba"}, {1});
  CHECK_THAT(gp.predict_one("aaaaaab"), WithinAbs(6, 1e-4));
  CHECK_THAT(gp.kernel().factor, WithinRel(0.5, 1e-2));  // |w|^2 over the two dimensions
}

TEST_CASE("A Gaussian process keeps what was set, and learns at any size of the targets") {
  Dataset data = smooth_problem(40);
  data.targets += 0.1 * random_matrix(40, 1, 7);
  AnyGP set = with_parameters(AnyGP(), {{"factor", 1}});
  set.fit(data);
  CHECK(set.kernel().factor == 1);

  AnyGP gp = gp_of(RBF{}, {.learn = Learn::all, .fixed = {"lengths"}});
  gp.fit(data);
  const double noise = gp.noise();
  gp.fit(data.features, 1e-6 * data.targets);
  CHECK(gp.jitter() == 0);
  CHECK_THAT(gp.noise(), WithinRel(1e-12 * noise, 0.01));
}

TEST_CASE("A Gaussian process converges on targets without noise") {
  const Dataset data = smooth_problem(GENERATE(30, 150));
  auto gp = standardized(AnyGP());
  CHECK(gp.fit(data).converged());
  gp.add_points(Matrix{{0, 0.5, 0}}, column({0.25}));
  CHECK_THAT(gp.predict_one({0.5, 0, 0}), WithinAbs(std::sin(1), 0.01));
}

}  // namespace kmlp::test
