#include <kmlp/kernels/any_kernel.hpp>
#include <kmlp/kernels/combination.hpp>
#include <kmlp/kernels/per_feature.hpp>
#include <kmlp/kernels/setting.hpp>

#include "support/catch.hpp"

namespace kmlp::test {
namespace {

/// It does not say which parameter it adapts, and it must see only the scale of real data.
struct Picky {
  double sigma = 1;
  double offset = 0;
  static void parameters(auto& self, auto&& visit) {
    visit("sigma", self.sigma);
    visit("offset", self.offset);
  }
  void adapt(const DataScale& scale) { sigma = scale.deviations.at(2); }
};

struct Outspoken : Picky {
  static constexpr std::array adapted_parameters{"sigma"};
};

struct Single {
  double sigma = 1;
  static void parameters(auto& self, auto&& visit) { visit("sigma", self.sigma); }
  void adapt(const DataScale& scale) { sigma = scale.variance; }
};

std::vector<std::string> chosen_paths(const auto& setting) {
  std::vector<std::string> paths;
  for (const Parameter& parameter : parameters_of(setting)) {
    CHECK(parameter.is_chosen == !parameter.value);
    if (parameter.is_chosen) paths.push_back(parameter.path);
  }
  return paths;
}

}  // namespace

TEST_CASE("A setting lists as unset just what the data will decide") {
  using extend::KernelSetting;
  using Paths = std::vector<std::string>;
  CHECK(chosen_paths(KernelSetting<Polynomial>()) == Paths{"gamma"});
  CHECK(chosen_paths(KernelSetting<Polynomial>(Polynomial{})).empty());
  CHECK(chosen_paths(KernelSetting<AnyKernel>(from_data(RationalQuadratic{}))) == Paths{"length"});
  CHECK(chosen_paths(KernelSetting<Sum<Scaled<RBF>, Periodic, Tanh>>()) ==
        Paths{"0.gamma", "2.gamma"});
  CHECK(chosen_paths(KernelSetting<Single>()) == Paths{"sigma"});
  CHECK(chosen_paths(KernelSetting<Outspoken>()) == Paths{"sigma"});
  CHECK(chosen_paths(KernelSetting<Picky>()).empty());
}

TEST_CASE("A kernel is adapted to real data alone, and a parameter that was set stays") {
  using extend::KernelSetting;
  const auto scale = [] {
    return DataScale{.variance = 4, .dot_product = 8, .deviations = {1, 2, 3}};
  };
  CHECK(KernelSetting<Picky>().resolve(scale).sigma == 3);
  CHECK(with_parameters(KernelSetting<Picky>(), {{"offset", 5}}).resolve(scale).sigma == 3);
  CHECK(with_parameters(KernelSetting<Picky>(), {{"sigma", 5}}).resolve(scale).sigma == 5);

  const auto by_degree = with_parameters(KernelSetting<Polynomial>(), {{"degree", 2}});
  CHECK(by_degree.resolve(scale).degree == 2);
  CHECK(by_degree.resolve(scale).gamma == 0.125);
  CHECK_FALSE(with_parameters(by_degree, {{"gamma", 2}}).depends_on_data());
  CHECK_ERROR(InvalidParameter, "whole number", with_parameters(by_degree, {{"degree", 2.5}}));

  const auto by_width = with_parameters(KernelSetting<PerFeature<RBF>>(), {{"gamma", 7}});
  CHECK(by_width.resolve(scale).kernel.gamma == 7);
  CHECK(by_width.resolve(scale).lengths == std::vector<double>{1, 2, 3});
}

}  // namespace kmlp::test
