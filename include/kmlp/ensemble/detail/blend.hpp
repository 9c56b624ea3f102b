#pragma once
#include <kmlp/core/model_outputs.hpp>
#include <kmlp/core/weights.hpp>
#include <kmlp/detail/model/one_row.hpp>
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

  /// The same for one sample, without allocating: `write(i, span)` gives a member's values.
  void mean_of_one(std::span<double> mean, FunctionRef<void(Index, std::span<double>)> write) const;

  /// The most probable class of one sample, where `write` gives a member's probabilities.
  [[nodiscard]] int label_of_one(FunctionRef<void(Index, std::span<double>)> write) const;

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

  /// The same for one sample.
  void outputs_of_one(const auto& member, const auto& x, std::span<double> out) const {
    if (classes.empty()) return static_cast<void>(predict_into(member, x, out));
    check_room(std::ssize(out), std::ssize(classes));
    if constexpr (requires { member.classes(); }) {
      SmallBuffer<double> buffer;
      const std::span<double> p = buffer.span(std::ssize(member.classes()));
      if (gives_probabilities(member) && probabilities_into(member, x, p))
        return in_places_of(p, member.classes(), classes, 0, out);
    }
    double label = 0;
    predict_into(member, x, {&label, 1});
    for (std::size_t c = 0; c < classes.size(); ++c) out[c] = classes[c] == label ? 1 : 0;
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
