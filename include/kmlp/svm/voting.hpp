#pragma once
#include <algorithm>
#include <kmlp/core/labels.hpp>
#include <kmlp/svm/probability.hpp>
#include <utility>
#include <vector>

namespace kmlp::detail {

/// (0, 1), (0, 2), ..., (1, 2), ... for `count` classes.
[[nodiscard]] inline std::vector<std::pair<Index, Index>> class_pairs(Index count) {
  std::vector<std::pair<Index, Index>> pairs;
  for (Index a = 0; a < count; ++a) {
    for (Index b = a + 1; b < count; ++b) pairs.emplace_back(a, b);
  }
  return pairs;
}

/// A class has a coefficient for each other class: this is the column of `other`.
[[nodiscard]] inline Index column_against(Index own, Index other) {
  return other < own ? other : other - 1;
}

/// `DualSolution::outputs` for one against one.
[[nodiscard]] inline std::vector<Index> pair_outputs(Index count) {
  std::vector<Index> outputs(static_cast<std::size_t>(count * (count - 1)));
  Index pair = 0;
  for (const auto& [a, b] : class_pairs(count)) {
    outputs[a * (count - 1) + column_against(a, b)] = pair;
    outputs[b * (count - 1) + column_against(b, a)] = pair++;
  }
  return outputs;
}

/// Turns the decision values of all pairs into a label or into probabilities.
struct Voting {
  /// The labels in the order of the pairs. A value is positive for the first of its pair.
  std::vector<int> order{};
  std::vector<int> classes{};       ///< The same labels, sorted.
  std::vector<Sigmoid> sigmoids{};  ///< One for each pair, or none.
  /// LIBSVM's rules: a value of 0 votes for the second class, and a tie goes to the first in
  /// `order`.
  bool follows_libsvm = false;

  [[nodiscard]] Index count() const { return std::ssize(order); }

  /// Overwrites `values`.
  [[nodiscard]] int label(double* values) const {
    SmallBuffer<double> buffer;
    double* scores = buffer.reserve(count());
    if (sigmoids.empty()) {
      count_votes(values, scores);
    } else {
      couple(values, scores);
    }
    Index best = 0;
    for (Index a = 1; a < count(); ++a) {
      const bool wins_tie = !follows_libsvm && order[a] < order[best];
      if (scores[a] > scores[best] || (scores[a] == scores[best] && wins_tie)) best = a;
    }
    return order[best];
  }

  /// Writes a probability for each of `classes`. Overwrites `values`.
  template <class Scalar>
  void probabilities(double* values, Scalar* out) const {
    SmallBuffer<double> buffer;
    double* p = buffer.reserve(count());
    couple(values, p);
    for (Index a = 0; a < count(); ++a)
      out[position_of(classes, order[a])] = static_cast<Scalar>(p[a]);
  }

  static void fields(auto& self, auto&& visit) {
    visit("order", self.order);
    visit("classes", self.classes);
    visit("sigmoids", self.sigmoids);
    visit("follows_libsvm", self.follows_libsvm);
  }

 private:
  void count_votes(const double* values, double* votes) const {
    std::fill_n(votes, count(), 0.0);
    for (Index a = 0; a < count(); ++a) {
      for (Index b = a + 1; b < count(); ++b, ++values) {
        const bool first = *values > 0 || (*values == 0 && !follows_libsvm && order[a] < order[b]);
        ++votes[first ? a : b];
      }
    }
  }

  void couple(double* values, double* p) const {
    for (std::size_t pair = 0; pair < sigmoids.size(); ++pair) {
      values[pair] = sigmoids[pair](values[pair]);
    }
    couple_pairs(values, count(), p);
  }
};

}  // namespace kmlp::detail
