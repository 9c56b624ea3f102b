#pragma once
#include <kmlp/detail/uncertainty/calibrator.hpp>
#include <kmlp/io/detail/c/arithmetic.hpp>
#include <kmlp/regression/detail/rfm/calibration.hpp>
#include <kmlp/svm/detail/pairwise_coupling.hpp>
#include <kmlp/svm/detail/voting.hpp>

/// The stages of a C header that turn a classifier's outputs into probabilities and a class.
namespace kmlp::detail {

/// The name of a function for the argmax. Of equal values, the first wins.
template <class Text>
[[nodiscard]] Text c_largest(CSource<Text>& c) {
  return c.shared("largest", R"(
static inline int @largest(const @real* values, int count) {
  int best = 0;
  for (int i = 1; i < count; ++i) if (values[i] > values[best]) best = i;
  return best;
}
)");
}

/// The name of a function that replaces values v by their softmax. It subtracts the largest value m
/// so that no exponential overflows:
///
///     p_i = exp(v_i - m) / sum_j exp(v_j - m)
template <class Text>
[[nodiscard]] Text c_softmax(CSource<Text>& c) {
  // The code below calls `@largest`, which must be defined before it.
  static_cast<void>(c_largest(c));
  return c.shared("softmax", R"(
static inline void @softmax(@real* values, int count) {
  const @real largest = values[@largest(values, count)];
  @real sum = 0;
  for (int i = 0; i < count; ++i) sum += values[i] = $exp(values[i] - largest);
  for (int i = 0; i < count; ++i) values[i] /= sum;
}
)");
}

/// `stage` as a classifier whose largest output wins. A single output is positive for the second
/// of two classes.
template <class Text>
[[nodiscard]] CStage c_winner(CSource<Text>& c, CStage stage, std::vector<int> classes,
                              bool has_probabilities) {
  stage.classes = std::move(classes);
  stage.has_probabilities = has_probabilities;
  const Text winner =
      stage.outputs == 1 ? "y[0] > 0" : concat(c_largest(c), "(y, ", stage.outputs, ")");
  return c.stage("classify", stage, "\n  $stage(x, y);\n  return $winner;",
                 {{"stage", stage.name}, {"winner", winner}});
}

/// The second of two values minus the first.
template <class Text>
[[nodiscard]] CStage c_difference(CSource<Text>& c) {
  return c.stage("difference", {.inputs = 2, .outputs = 1}, "\n  y[0] = x[1] - x[0];\n  return 0;");
}

/// The code of `Voting::couple`, from the decision values x to the probabilities p. It writes p to
/// `score` in the order of `voting.order`, and to y in that of the sorted labels. `place` names the
/// table that leads from the first order to the second.
template <class Text>
[[nodiscard]] Text c_coupling(CSource<Text>& c, const Voting& voting, const Text& place) {
  std::vector<double> sigmoids;
  for (const Sigmoid& sigmoid : voting.sigmoids)
    sigmoids.insert(sigmoids.end(), {sigmoid.slope, sigmoid.offset});
  const Text table = c.table("sigmoids", sigmoids);
  if (voting.count() == 2) {
    // Platt's sigmoid: p_0 = 1 / (1 + exp(A x + B)), and p_1 = 1 - p_0
    return c.fill(R"(
  y[$place[0]] = score[0] = 1 / (1 + $exp($sigmoids[0] * x[0] + $sigmoids[1]));
  y[$place[1]] = score[1] = 1 - score[0];)",
                  {{"sigmoids", table}, {"place", place}});
  }
  // The steps of `couple_pairs`, with r_ab = 1 / (1 + exp(A_ab x_ab + B_ab)) and r_ba = 1 - r_ab:
  // 1. The upper triangle of Q + 11', where Q_aa = sum_b r_ba^2 and Q_ab = -r_ab r_ba.
  // 2. Gaussian elimination on (Q + 11') p = 1, with no pivoting since it is positive definite.
  // 3. Back substitution, in which only rounding can make a p_a negative.
  // 4. p /= sum p
  return c.fill(R"(
  /* Pairwise coupling (Wu, Lin and Weng, 2004): p is proportional to the solution of (Q + 11') p = 1. */
  @real q[$n][$n];
  @real sum = 0;
  for (int a = 0; a < $n; ++a) {
    score[a] = 1;
    for (int b = 0; b < $n; ++b) q[a][b] = 1;
  }
  for (int a = 0, pair = 0; a < $n; ++a) {
    for (int b = a + 1; b < $n; ++b, ++pair) {
      @real r = 1 / (1 + $exp($sigmoids[2 * pair] * x[pair] + $sigmoids[2 * pair + 1]));
      r = r < $least ? $least : r > 1 - $least ? 1 - $least : r;
      q[a][a] += (1 - r) * (1 - r);
      q[b][b] += r * r;
      q[a][b] -= r * (1 - r);
    }
  }
  for (int a = 0; a < $n; ++a) {
    for (int b = a + 1; b < $n; ++b) {
      const @real factor = q[a][b] / q[a][a];
      for (int k = b; k < $n; ++k) q[b][k] -= factor * q[a][k];
      score[b] -= factor * score[a];
    }
  }
  for (int a = $n - 1; a >= 0; --a) {
    for (int b = a + 1; b < $n; ++b) score[a] -= q[a][b] * score[b];
    score[a] = score[a] < 0 ? 0 : score[a] / q[a][a];
    sum += score[a];
  }
  for (int a = 0; a < $n; ++a) y[$place[a]] = score[a] /= sum;)",
                {{"sigmoids", table},
                 {"place", place},
                 {"n", voting.count()},
                 {"least", least_pair_probability}});
}

/// One-against-one classification from the decision values of all pairs, as `Voting::label` does
/// it. The outputs are the probabilities if there are sigmoids, and else those decision values.
template <class Text>
[[nodiscard]] CStage c_voting(CSource<Text>& c, const Voting& voting) {
  const Index n = voting.count();
  if (n < 2) throw InvalidParameter("a C header cannot hold a classifier of a single class");
  const Index pairs = n * (n - 1) / 2;
  const bool has_probabilities = !voting.sigmoids.empty();
  std::vector<Index> places;
  for (const int label : voting.order) places.push_back(position_of(voting.classes, label));
  const Text place = c.integers("class_places", places);
  // Whether class a beats class b in a tie. By LIBSVM's rules it never does, and otherwise the
  // smaller label wins. Both loops that use this condition must call their classes a and b.
  const Text wins_tie =
      voting.follows_libsvm ? "0" : c.fill("$place[a] < $place[b]", {{"place", place}});

  Text code = has_probabilities ? c_coupling(c, voting, place)
                                : c.fill("\n  for (long i = 0; i < $pairs; ++i) y[i] = x[i];",
                                         {{"pairs", pairs}});
  if (!has_probabilities || voting.by_vote) {
    // score_a = the number of pairs that class a wins
    code += c.fill(R"(
  for (int a = 0; a < $n; ++a) score[a] = 0;
  for (int a = 0; a < $n; ++a) {
    for (int b = a + 1; b < $n; ++b, ++x) score[*x > 0 || (*x == 0 && $wins_tie) ? a : b] += 1;
  })",
                   {{"n", n}, {"wins_tie", wins_tie}});
  }
  return c.stage("vote",
                 {.inputs = pairs,
                  .outputs = has_probabilities ? n : pairs,
                  .classes = voting.classes,
                  .has_probabilities = has_probabilities,
                  .pairs = has_probabilities ? ClassPairs{} : voting.pairs()},
                 R"(
  @real score[$n];$code
  int b = 0;
  for (int a = 1; a < $n; ++a) if (score[a] > score[b] || (score[a] == score[b] && $wins_tie)) b = a;
  return (int)$place[b];)",
                 {{"n", n}, {"code", code}, {"wins_tie", wins_tie}, {"place", place}});
}

/// The probabilities of a least-squares classifier with so many `outputs` f, by its `Calibration`.
/// A single output stands for the two values (-f, f).
///
///     q_i = max((f_i + 1) / 2, least_clipped)
///     p_i = (1 - softmax_share) q_i / sum_j q_j + softmax_share softmax(sharpness f)_i
template <class Text>
[[nodiscard]] CStage c_least_squares_probabilities(CSource<Text>& c, const Calibration& calibration,
                                                   Index outputs) {
  const Index n = std::max<Index>(2, outputs);
  return c.stage("probabilities", {.inputs = outputs, .outputs = n}, R"(
  @real soft[$n];
  @real sum = 0;
  for (int i = 0; i < $n; ++i) {
    const @real f = $f;
    soft[i] = $sharpness * f;
    sum += y[i] = (f + 1) / 2 < $least ? $least : (f + 1) / 2;
  }
  $softmax(soft, $n);
  for (int i = 0; i < $n; ++i) y[i] = (1 - $share) * y[i] / sum + $share * soft[i];
  return 0;)",
                 {{"n", n},
                  {"f", Text(outputs == 1 ? "i == 1 ? x[0] : -x[0]" : "x[i]")},
                  {"sharpness", calibration.sharpness},
                  {"share", calibration.softmax_share},
                  {"least", Calibration::least_clipped},
                  {"softmax", c_softmax(c)}});
}

/// `member` with a probability for each of `classes`, which is 0 for a class that it does not know.
/// A classifier without probabilities gives 1 to the class that it predicts.
template <class Text>
[[nodiscard]] CStage c_probabilities_for(CSource<Text>& c, const CStage& member,
                                         const std::vector<int>& classes) {
  if (member.has_probabilities && member.classes == classes) return member;
  std::vector<Index> own;
  own.reserve(classes.size());
  for (const int label : classes) own.push_back(position_of(member.classes, label));
  return c.stage("probabilities", {.inputs = member.inputs, .outputs = std::ssize(classes)}, R"(
  @real outputs[$outputs];
  const int winner = $member(x, outputs);
  for (int i = 0; i < $n; ++i) {
    const long own = $own[i];
    y[i] = $probability;
  }
  return winner;)",
                 {{"outputs", member.outputs},
                  {"member", member.name},
                  {"n", std::ssize(classes)},
                  {"own", c.integers("own_classes", own)},
                  {"probability", Text(member.has_probabilities ? "own < 0 ? 0 : outputs[own]"
                                                                : "own == winner ? 1 : 0")}});
}

/// The code of `Calibrator::evidence`, from the outputs x of `model` to a score s_c for each class
/// in y.
template <class Text>
[[nodiscard]] Text c_evidence(CSource<Text>& c, const CStage& model) {
  const Index n = std::ssize(model.classes);
  if (model.has_probabilities) {
    // s_c = ln max(p_c, least_probability)
    return c.fill("\n  for (int i = 0; i < $n; ++i) y[i] = $log(x[i] < $least ? $least : x[i]);",
                  {{"n", n}, {"least", Calibrator::least_probability}});
  }
  // With a decision value f_c for each class, s_c = f_c.
  if (model.pairs.empty() && n > 2)
    return c.fill("\n  for (int i = 0; i < $n; ++i) y[i] = x[i];", {{"n", n}});
  std::vector<Index> places;
  for (const auto& [first, second] : model.pairs)
    places.insert(places.end(),
                  {position_of(model.classes, first), position_of(model.classes, second)});
  // A single decision value speaks for the second class and against the first.
  if (places.empty()) places = {1, 0};
  // s_c = min over the rivals r of f_cr, where f_rc = -f_cr
  // The first loop only gives each minimum one of its terms to start from.
  return c.fill(R"(
  /* A class's score is its margin against its strongest rival. */
  for (long i = 0; i < $pairs; ++i) y[$places[2 * i]] = x[i], y[$places[2 * i + 1]] = -x[i];
  for (long i = 0; i < $pairs; ++i) {
    if (x[i] < y[$places[2 * i]]) y[$places[2 * i]] = x[i];
    if (-x[i] < y[$places[2 * i + 1]]) y[$places[2 * i + 1]] = -x[i];
  })",
                {{"pairs", model.outputs}, {"places", c.integers("pairs", places)}});
}

/// `model` within a `Calibrated`. The most probable class wins, unless a threshold decides for or
/// against the positive class.
template <class Text>
[[nodiscard]] CStage c_calibrated(CSource<Text>& c, const CStage& model,
                                  const Calibrator& calibrator) {
  std::vector<double> offsets;
  offsets.reserve(model.classes.size());
  for (const int label : model.classes)
    offsets.push_back(calibrator.offsets.at(position_of(calibrator.classes, label)));
  const Index own = std::ssize(offsets);
  // p = softmax(slope s + offsets), over the classes that the model knows
  const CStage calibration = c.stage("calibrate",
                                     {.inputs = model.outputs,
                                      .outputs = own,
                                      .classes = model.classes,
                                      .has_probabilities = true},
                                     R"($evidence
  for (int i = 0; i < $n; ++i) y[i] = $slope * y[i] + $offsets[i];
  $softmax(y, $n);
  return 0;)",
                                     {{"evidence", c_evidence(c, model)},
                                      {"n", own},
                                      {"slope", calibrator.slope},
                                      {"offsets", c.table("offsets", offsets)},
                                      {"softmax", c_softmax(c)}});
  CStage all = c_probabilities_for(c, c_then(c, model, calibration), calibrator.classes);
  if (!calibrator.threshold) return c_winner(c, all, calibrator.classes, true);
  all.classes = calibrator.classes;
  all.has_probabilities = true;
  // For the argmax alone, the positive class gets 2 or -1, which is above or below any probability.
  return c.stage("threshold", all, R"(
  $stage(x, y);
  /* The positive class wins or loses outright. */
  const @real p = y[$positive];
  y[$positive] = p >= $threshold ? 2 : -1;
  const int winner = $largest(y, $n);
  y[$positive] = p;
  return winner;)",
                 {{"stage", all.name},
                  {"positive", position_of(calibrator.classes, calibrator.positive)},
                  {"threshold", *calibrator.threshold},
                  {"largest", c_largest(c)},
                  {"n", all.outputs}});
}

}  // namespace kmlp::detail
