#pragma once
#include <cmath>
#include <kmlp/core/types.hpp>
#include <kmlp/detail/model/state.hpp>
#include <utility>
#include <vector>

/// How a one-against-one classifier predicts, from the decision values of all pairs of classes.
namespace kmlp::detail {

/// (0, 1), (0, 2), ..., (1, 2), ... for `count` classes.
[[nodiscard]] std::vector<std::pair<Index, Index>> class_pairs(Index count);

/// A support vector has a coefficient for each class but its own: this is the column of `other`.
[[nodiscard]] constexpr Index column_against(Index own, Index other) {
  return other < own ? other : other - 1;
}

/// `DualSolution::outputs` for one against one.
[[nodiscard]] std::vector<Index> pair_outputs(Index count);

/// Platt's model: P(first class of a pair | decision value f) = 1 / (1 + exp(A f + B)).
struct Sigmoid {
  double slope = 0;   ///< A
  double offset = 0;  ///< B

  [[nodiscard]] double operator()(double value) const {
    return 1 / (1 + std::exp(slope * value + offset));
  }

  static void fields(auto& self, auto&& visit) {
    visit("slope", self.slope);
    visit("offset", self.offset);
  }
};

/// Turns the decision values of all pairs into a label or into probabilities.
struct Voting {
  /// The labels in the order of the pairs. A value is positive for the first of its pair.
  std::vector<int> order{};
  std::vector<int> classes{};       ///< The same labels, sorted.
  std::vector<Sigmoid> sigmoids{};  ///< One for each pair, or none.
  /// By LIBSVM's rules a value of 0 votes for the second class, and a tie goes to the first in
  /// `order`. Otherwise both go to the smaller label.
  bool follows_libsvm = false;
  bool by_vote = false;  ///< Whether the votes decide the label even if there are sigmoids.

  [[nodiscard]] Index count() const { return std::ssize(order); }

  /// The class with the most votes or, with sigmoids, the most probable. Overwrites `values`.
  [[nodiscard]] int label(double* values) const;

  /// Writes a probability for each of `classes`. Overwrites `values`.
  template <class Scalar>
  void probabilities(double* values, Scalar* out) const;

  /// The labels of each pair.
  [[nodiscard]] std::vector<std::pair<int, int>> pairs() const;

  /// Throws `InvalidParameter` if there are no sigmoids.
  void require_probabilities() const;

  void save(const StateWriter& out) const;
  void load(const StateReader& in);

 private:
  // Both write a number for each class in `order`.
  void count_votes(const double* values, double* votes) const;
  void couple(double* values, double* p) const;
};

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/svm/detail/voting.ipp>
#endif
