// Models that are written as a user would, on public names alone.
#include <kmlp/extend/expansion_model.hpp>
#include <kmlp/io/model_file.hpp>
#include <kmlp/kernels/rbf.hpp>
#include <kmlp/kernels/spectrum.hpp>
#include <kmlp/preprocessing/pipeline.hpp>
#include <kmlp/selection/tune.hpp>

#include "contract/contract.hpp"
#include "support/reference.hpp"

namespace kmlp::test {
namespace {

struct LandweberOptions {
  int steps = 200;
  int threads = 0;
  void validate() const { require_at_least("steps", steps, 1); }
  static void fields(auto& self, auto&& visit) {
    visit("steps", self.steps);
    visit("threads", self.threads);
  }
};

/// Landweber's iteration, c += (y - K c) / trace K.
struct LandweberTrainer {
  using Options = LandweberOptions;
  struct Fitted {
    double step = 0;
    static void fields(auto& self, auto&& visit) { visit("step", self.step); }
  };

  static extend::TrainingResult<Fitted> train(const Options& options,
                                              const extend::TrainingSet& data) {
    const std::vector<Index>& rows = data.rows();
    double trace = 0;
    for (const Index row : rows) trace += data.kernel_matrix().diagonal(row);
    extend::Expansion f{rows, Matrix::Zero(std::ssize(rows), 1)};
    for (int step = 0; step < options.steps; ++step) {
      data.report_progress(1.0 * step / options.steps);
      const Matrix values = data.kernel_matrix().evaluate(f, rows);
      for (Index i = 0; i < values.rows(); ++i)
        f.coefficients(i, 0) += (data.targets()(rows[i], 0) - values(i, 0)) / trace;
    }
    return {f, {.iterations = options.steps}, {1 / trace}};
  }
  static void decide(const Fitted&, std::span<double> outputs, double* prediction) {
    *prediction = outputs[0];
  }
  static std::vector<extend::SearchAxis> search_axes(const extend::ProblemScale&) {
    return {{.parameter = "steps", .centre = 4, .is_refined = false}};
  }
  static bool accepts(const Fitted& fitted, const extend::Expansion&) { return fitted.step > 0; }
};

template <class Kernel>
class Landweber
    : public extend::ExpansionModel<Landweber<Kernel>, Kernel, double, LandweberTrainer> {
  using Base = extend::ExpansionModel<Landweber, Kernel, double, LandweberTrainer>;

 public:
  static constexpr std::string_view name = "Landweber";
  static constexpr Task task = Task::regression;
  using Base::Base, Base::fit, Base::input_gradient, Base::predict;

  FitReport fit(const typename Base::Samples& x, const MatrixView<double>& y,
                const FitControl& control = {}) {
    return this->train(x, y, control);
  }
  [[nodiscard]] Matrix predict(const typename Base::Samples& x) const { return this->outputs(x); }
  [[nodiscard]] double predict_one(const typename Base::OneSample& x) const {
    return this->output_of_one(x);
  }
  [[nodiscard]] double step() const { return this->fitted_values().step; }
};

/// Returns whatever `make` does, to show what the interface makes of it.
struct ScriptedTrainer {
  struct Options {
    std::function<extend::Expansion(const extend::TrainingSet&)> make{};
    int threads = 2;
    void validate() const {}
  };
  static extend::TrainingResult<> train(const Options& options, const extend::TrainingSet& data) {
    return {options.make(data)};
  }
};

struct Scripted : extend::ExpansionModel<Scripted, RBF, float, ScriptedTrainer> {
  static constexpr std::string_view name = "Scripted";
  static constexpr Task task = Task::transformation;
  using ExpansionModel::ExpansionModel, ExpansionModel::outputs, ExpansionModel::train;
};

}  // namespace

TEST_CASE("A model on the public interface keeps the contract") {
  check_model_contract(
      [](int threads) { return Landweber<RBF>({.steps = 30, .threads = threads}); });
}

TEST_CASE("It takes strings, and is saved with its fitted values") {
  // K = diag(4, 1), so one step gives c = y / 5.
  const std::vector<std::string> words{"aa", "b"};
  Landweber<Spectrum> model(Spectrum{1}, {.steps = 1});
  model.fit(words, column({10, 20}));
  const auto again = from_bytes<Landweber<Spectrum>>(to_bytes(model));
  CHECK(again.step() == 0.2);
  CHECK(again.support_vectors() == words);
  CHECK_THAT(again.predict_one("ab"), WithinAbs(2 * 2 + 4, 1e-12));
}

TEST_CASE("It has a gradient only if it says that it predicts the sums themselves") {
  STATIC_REQUIRE_FALSE(detail::Differentiable<Scripted>);
  // K = 9, so one step gives c = 18 / 9, and f(x) = 2 * 3 x.
  Landweber<Linear> model(Linear{}, {.steps = 1});
  model.fit(column({3}), column({18}));
  CHECK_THAT(model.input_gradient({5.0})(0, 0), WithinAbs(6, 1e-12));
}

TEST_CASE("It is tuned along its own axes, with the scores of plain cross-validation") {
  const Dataset data = smooth_problem(60);
  const auto model = standardized(Landweber<RBF>{});
  const auto tuned = tune(model, data);
  CHECK(tuned.best_parameters().at("steps") == 16);
  CHECK(tuned.best_parameters().contains("kernel.gamma"));
  CHECK_THAT(
      tuned.best_score(),
      WithinAbs(cross_validate(with_parameters(model, tuned.best_parameters()), data).mean, 1e-12));
}

TEST_CASE("A model of any kind can choose its kernel from the scale of the data") {
  // The columns have the variances 1 and 4.
  const Matrix x{{0, 0}, {2, 4}};
  const auto scale = [&] { return extend::data_scale(x); };
  CHECK_THAT(extend::KernelSetting<RBF>{}.resolve(scale).gamma, WithinAbs(1.0 / 5, 1e-15));
  CHECK(extend::KernelSetting<RBF>(RBF{3}).resolve(scale).gamma == 3);
  CHECK_ERROR(InvalidData, "NaN", extend::data_scale(Matrix{{0, nan}}));
}

TEST_CASE("A trainer gets blocks of the kernel matrix, also within its own tasks") {
  const Matrix x = random_matrix(100, 3, 1);
  const Matrix expected = plain_gram(RBF{}, x, x);
  std::vector<Matrix> blocks(4);
  const std::vector<Index> all = detail::first_indices(100);
  Scripted model(RBF{}, {[&](const extend::TrainingSet& data) {
                   data.for_each(
                       4, [&](Index i) { blocks[i] = data.kernel_matrix().block(all, all); });
                   return extend::Expansion{{7}, Matrix{{2}}, {1}};
                 }});
  model.train(x, {});
  for (const Matrix& block : blocks) CHECK(distance(block, expected) < 1e-6);
  CHECK_THAT(model.outputs(x)(3, 0), WithinAbs(2 * expected(3, 7) + 1, 1e-6));
}

TEST_CASE("A trainer's mistakes are errors that name them") {
  const Matrix x = random_matrix(5, 2, 1);
  const auto fit = [&](const extend::Expansion& f) {
    Scripted({[&](const extend::TrainingSet&) { return f; }}).train(x, {});
  };
  CHECK_ERROR(InvalidData, "row 5", fit({{5}, Matrix{{1}}}));
  CHECK_ERROR(InvalidData, "2 rows", fit({{0, 1}, Matrix{{1}}}));
  CHECK_ERROR(InvalidData, "2 intercepts", fit({{0}, Matrix{{1}}, {0, 0}}));
  CHECK_ERROR(NumericalError, "not finite", fit({{0}, Matrix{{nan}}}));
}

TEST_CASE("An option that a file lacks takes its default, and no other field does") {
  Landweber<RBF> model({.steps = 3});
  model.fit(smooth_problem(5));
  detail::State state = detail::state_of(model);
  state.erase("model.options.steps");
  CHECK(detail::from_state<Landweber<RBF>>(state).options().steps == 200);
  state.erase("model.findings.step");
  CHECK_ERROR(FileError, "is missing", detail::from_state<Landweber<RBF>>(state));
}

}  // namespace kmlp::test
