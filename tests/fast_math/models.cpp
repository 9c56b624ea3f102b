// Shows that -ffast-math changes neither what is refused nor, beyond rounding, what is fitted.
// Without an argument, this prints each model's outputs. Given a file of those from a normal build,
// it compares its own with them. `tests/matrix fast_math` does both.
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <kmlp/detail/simd/vector_math.hpp>

#include "support/every_model.hpp"

namespace kmlp::test {
namespace {

class Comparison {
 public:
  explicit Comparison(const char* path) {
    if (path != nullptr) normal_.emplace(path);
  }

  [[nodiscard]] bool has_passed() const { return failures_ == 0; }

  /// The outputs are of the order of 1.
  void agrees(const std::string& what, const std::vector<double>& outputs, double tolerance) {
    double largest = 0;
    for (const double output : outputs) {
      double expected = output;
      if (!normal_) std::printf("%.17g\n", output);
      if (normal_ && !(*normal_ >> expected)) return fail(what + " has no normal result");
      if (!detail::is_finite(output)) fail(what + " gives no finite number");
      largest = std::max(largest, std::abs(output - expected));
    }
    if (normal_) std::printf("%s differs by %.1e\n", what.c_str(), largest);
    if (largest > tolerance) fail(what + " differs from a normal build");
  }

  template <class Expected>
  void refuses(const std::string& what, const std::function<void()>& action) {
    try {
      action();
      fail(what + " was accepted");
    } catch (const Expected&) {
      return;
    } catch (const Error& error) {
      fail(what + " gave the wrong error: " + error.what());
    }
  }

  void fail(const std::string& message) {
    std::fprintf(stderr, "FAILED: %s\n", message.c_str());
    ++failures_;
  }

 private:
  std::optional<std::ifstream> normal_;
  int failures_ = 0;
};

/// These come from text, as a user's would. The compiler may drop a NaN that it can see.
std::vector<double> not_finite_numbers() {
  return {std::strtod("nan", nullptr), std::strtod("inf", nullptr), std::strtod("-inf", nullptr)};
}

/// The calls of a model behind plain types.
struct ModelCalls {
  std::string name;
  Task task;
  std::vector<Parameter> parameters;
  std::function<void(const Dataset&, const Parameters&)> fit;
  std::function<std::vector<double>(const RowMatrix<double>&)> outputs;
};

void check_refusals(Comparison& check, const ModelCalls& model, const Dataset& data, double bad) {
  const auto refuses_data = [&](const char* what, const std::function<void(Dataset&)>& spoil) {
    Dataset spoilt = data;
    spoil(spoilt);
    check.refuses<InvalidData>(detail::concat(model.name, ": ", what, bad),
                               [&] { model.fit(spoilt, {}); });
  };
  refuses_data("the feature ", [&](Dataset& d) { d.features(5, 1) = bad; });
  if (detail::has_targets(model.task))
    refuses_data("the target ", [&](Dataset& d) { d.targets[5] = bad; });
  refuses_data("the weight ", [&](Dataset& d) {
    std::vector<double> weights(static_cast<std::size_t>(d.rows()), 1);
    weights[5] = bad;
    d.weights = weights;
  });

  RowMatrix<double> query = data.features;
  query(2, 2) = bad;
  check.refuses<InvalidData>(detail::concat(model.name, ": the query ", bad),
                             [&] { model.outputs(query); });

  for (const Parameter& parameter : model.parameters) {
    check.refuses<InvalidParameter>(detail::concat(model.name, ": ", parameter.path, " = ", bad),
                                    [&] { model.fit(data, {{parameter.path, bad}}); });
  }
}

void check_model(Comparison& check, const ModelCalls& model) {
  // The support vector machines stop at a violation of 1e-3, by a path that rounding can change.
  const bool is_svm = model.name.find("SV") != std::string::npos;
  const Dataset data = problem_for(model.task, 90, 1);
  model.fit(data, {});
  check.agrees(model.name, model.outputs(problem_for(model.task, 12, 2).features),
               is_svm ? 1e-2 : 1e-6);
  for (const double bad : not_finite_numbers()) check_refusals(check, model, data, bad);
}

void check_special_cases(Comparison& check) {
  // The largest residual is exactly 0 at the start, which the solver tags as a subnormal number.
  Dataset data = problem_for(Task::regression, 90, 3);
  for (Index row = 0; row < data.rows(); ++row)
    data.targets[row] = row == 0 ? -3 : std::min(0.0, data.targets[row]);
  SVR<RBF> svr({.c = 1, .epsilon = 0});
  if (!svr.fit(data).converged()) check.fail("SVR with residuals of 0 did not converge");
  check.agrees("SVR with residuals of 0", outputs_of_any_model(svr, data.features), 1e-2);

  const std::chrono::duration<double> no_time(not_finite_numbers()[0]);
  check.refuses<InvalidParameter>("a time limit of NaN",
                                  [&] { svr.fit(data, {.time_limit = no_time}); });
  check.refuses<NumericalError>("a network that diverges",
                                [&] { KernelMLP<RBF>({.learning_rate = 1e200}).fit(data); });

  // Regrouping would cost these their accuracy, and would undo the flush.
  using Floats = detail::Pack<float>;
  const auto at = [](const char* x) { return detail::broadcast(std::strtof(x, nullptr)); };
  check.agrees("exp, tanh and flush_tiny",
               {detail::exp_of_negative<Floats>(at("-80"))[0] * std::exp(80.0),
                detail::tanh<Floats>(at("1e-6"))[0] * 1e6,
                detail::flush_tiny<float, Floats>(at("1e-30"))[0] * 1e30},
               5e-7);
}

}  // namespace
}  // namespace kmlp::test

int main(int argc, char** argv) {
  using namespace kmlp;
  test::Comparison check(argc > 1 ? argv[1] : nullptr);
  test::for_every_model([&]<class M>(const char* name, const M& unfitted) {
    M model = unfitted;
    const auto fit = [&](const Dataset& data, const Parameters& changes) {
      M fresh = with_parameters(unfitted, changes);
      fresh.fit(data);
      model = std::move(fresh);
    };
    const auto outputs = [&](const RowMatrix<double>& x) {
      return test::outputs_of_any_model(model, x);
    };
    test::check_model(check, {name, M::task, parameters_of(unfitted), fit, outputs});
  });
  test::check_special_cases(check);
  return check.has_passed() ? EXIT_SUCCESS : EXIT_FAILURE;
}
