#pragma once
#include <kmlp/core/model_outputs.hpp>
#include <kmlp/core/weights.hpp>
#include <kmlp/detail/model/fitting.hpp>
#include <kmlp/detail/model/state.hpp>
#include <kmlp/detail/util/function_ref.hpp>
#include <vector>

namespace kmlp::detail {

/// A weighted mean of the outputs of some members, which in classification are probabilities.
struct Blend {
  std::vector<double> weights{};  ///< At least 0, with the sum 1.
  std::vector<int> classes{};     ///< Empty in regression.

  [[nodiscard]] static Blend equal(Index members) {
    return {
        std::vector<double>(static_cast<std::size_t>(members), 1 / static_cast<double>(members))};
  }

  /// `of_member(i)` is called for each member of positive weight.
  [[nodiscard]] RowMatrix<double> mean(FunctionRef<RowMatrix<double>(Index)> of_member) const;

  /// What the outputs should be for these targets: in classification, 1 for a row's class and 0 for
  /// the others.
  [[nodiscard]] RowMatrix<double> truth(const MatrixView<double>& targets) const;

  /// The outputs of one member. A classifier without probabilities gives all to its label.
  [[nodiscard]] RowMatrix<double> outputs_of(const auto& member, const auto& samples) const {
    if constexpr (requires { member.has_probabilities(), member.predict_proba(samples); }) {
      if (member.has_probabilities() && !classes.empty())
        return in_columns_of(member.predict_proba(samples), member.classes(), classes, 0);
    }
    return truth(member.predict(samples));
  }

  /// Refuses a file that does not describe so many members for that task.
  void check(const StateReader& in, Index members, Task task) const;

  static void fields(auto& self, auto&& visit) {
    visit("weights", self.weights);
    visit("classes", self.classes);
  }
};

/// Stacking (Breiman, 1996): the weights of a `Blend` whose mean of the members' `held_out` outputs
/// has the least squared error.
[[nodiscard]] std::vector<double> stacking_weights(const std::vector<RowMatrix<double>>& held_out,
                                                   const RowMatrix<double>& truth,
                                                   const SampleWeights& weights);

/// The mean over the rows of |outputs - truth|^2, which for probabilities is the Brier score.
[[nodiscard]] double mean_squared_distance(const RowMatrix<double>& outputs,
                                           const RowMatrix<double>& truth,
                                           const SampleWeights& weights);

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/ensemble/detail/blend.ipp>
#endif
