#pragma once
#include <algorithm>
#include <kmlp/detail/util/labels.hpp>
#include <kmlp/svm/detail/pair_records.hpp>
#include <kmlp/svm/detail/pairwise_coupling.hpp>
#include <kmlp/svm/detail/voting.hpp>

namespace kmlp::detail {

KMLP_INLINE std::vector<std::pair<Index, Index>> class_pairs(Index count) {
  std::vector<std::pair<Index, Index>> pairs;
  pairs.reserve(static_cast<std::size_t>(count * (count - 1) / 2));
  for (Index a = 0; a < count; ++a) {
    for (Index b = a + 1; b < count; ++b) pairs.emplace_back(a, b);
  }
  return pairs;
}

KMLP_INLINE std::vector<Index> pair_outputs(Index count) {
  std::vector<Index> outputs(static_cast<std::size_t>(count * (count - 1)));
  Index pair = 0;
  for (const auto& [a, b] : class_pairs(count)) {
    outputs[a * (count - 1) + column_against(a, b)] = pair;
    outputs[b * (count - 1) + column_against(b, a)] = pair;
    ++pair;
  }
  return outputs;
}

KMLP_INLINE int Voting::label(double* values) const {
  SmallBuffer<double> buffer;
  double* scores = buffer.reserve(count());
  if (sigmoids.empty() || by_vote) {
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

template <class Scalar>
void Voting::probabilities(double* values, Scalar* out) const {
  SmallBuffer<double> buffer;
  double* p = buffer.reserve(count());
  couple(values, p);
  for (Index a = 0; a < count(); ++a)
    out[position_of(classes, order[a])] = static_cast<Scalar>(p[a]);
}

KMLP_INLINE std::vector<std::pair<int, int>> Voting::pairs() const {
  std::vector<std::pair<int, int>> labels;
  for (const auto& [a, b] : class_pairs(count())) labels.emplace_back(order[a], order[b]);
  return labels;
}

KMLP_INLINE void Voting::require_probabilities() const {
  if (sigmoids.empty())
    throw InvalidParameter("predict_proba needs a model fitted with the option probabilities");
}

KMLP_INLINE void Voting::save(const StateWriter& out) const {
  out("order", order);
  out("classes", classes);
  save_pair_records(out.at("sigmoids"), sigmoids);
  out("follows_libsvm", follows_libsvm);
  if (by_vote) out("by_vote", by_vote);
}

KMLP_INLINE void Voting::load(const StateReader& in) {
  in("order", order);
  in("classes", classes);
  sigmoids = load_pair_records<Sigmoid>(in.at("sigmoids"));
  in("follows_libsvm", follows_libsvm);
  by_vote = in.has("by_vote") && in.get<bool>("by_vote");
}

KMLP_INLINE void Voting::count_votes(const double* values, double* votes) const {
  std::fill_n(votes, count(), 0.0);
  for (Index a = 0; a < count(); ++a) {
    for (Index b = a + 1; b < count(); ++b) {
      const double value = *values++;
      const bool first_wins = value > 0 || (value == 0 && !follows_libsvm && order[a] < order[b]);
      ++votes[first_wins ? a : b];
    }
  }
}

KMLP_INLINE void Voting::couple(double* values, double* p) const {
  for (std::size_t pair = 0; pair < sigmoids.size(); ++pair)
    values[pair] = sigmoids[pair](values[pair]);
  couple_pairs(values, count(), p);
}

}  // namespace kmlp::detail
