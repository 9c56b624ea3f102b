#pragma once
#include <algorithm>
#include <kmlp/svm/voting.hpp>
#include <optional>
#include <vector>

/// What each kind of machine keeps besides its function.
namespace kmlp::detail {

/// A LIBSVM model does not tell its C and epsilon, but may have the scale of its errors.
struct TubeFindings {
  std::optional<double> c{};
  std::optional<double> epsilon{};
  std::optional<double> laplace_scale{};

  static void fields(auto& self, auto&& visit) {
    visit("c", self.c);
    visit("epsilon", self.epsilon);
    visit("laplace_scale", self.laplace_scale);
  }
};

struct MarginFindings {
  Voting voting{};
  std::vector<FitReport> pair_reports{};

  static void fields(auto& self, auto&& visit) {
    visit("voting", self.voting);
    visit("pair_reports", self.pair_reports);
  }
};

struct RegionFindings {
  static constexpr std::size_t mark_count = 10;
  /// Of a LIBSVM model with probabilities: the decision values at which they step up by a tenth.
  std::vector<double> density_marks{};

  [[nodiscard]] double probability_inside(double value) const {
    if (value < density_marks.front()) return 0.001;
    if (value >= density_marks.back()) return 0.999;
    const auto above = std::find_if(density_marks.begin(), density_marks.end(),
                                    [&](double mark) { return value < mark; });
    return static_cast<double>(above - density_marks.begin()) / mark_count;
  }

  static void fields(auto& self, auto&& visit) { visit("density_marks", self.density_marks); }
};

}  // namespace kmlp::detail
