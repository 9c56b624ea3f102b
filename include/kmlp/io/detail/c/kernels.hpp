#pragma once
#include <cmath>
#include <kmlp/detail/model/state.hpp>
#include <kmlp/io/detail/c/source.hpp>
#include <kmlp/kernels/kernel_formula.hpp>
#include <numbers>
#include <set>

namespace kmlp::detail {

/// Writes a built-in kernel as the C function `real k(const real* w, const real* x, real scale)`. A
/// composed kernel becomes a function that calls those of its parts.
///
/// `scale` multiplies the squared distance |w - x|^2, which gives each hidden unit of a network its
/// own width. All other callers pass 1.
template <class Text>
class CKernelWriter {
 public:
  CKernelWriter(CSource<Text>& source, Index features) : c_(source), features_(features) {}

  /// Defines the kernel that `in` is at, and returns the name of its function. Feature j of both
  /// arguments is multiplied by `factors[j]` first, unless `factors` is empty.
  [[nodiscard]] Text write(const StateReader& in, const std::vector<double>& factors = {}) {
    const auto name = in.get<Text>("");
    if (name == "scaled")
      return function(
          c_.fill("\n  return $factor * $k(w, x, scale);",
                  {{"factor", in.get<double>("factor")}, {"k", write(in.at("kernel"), factors)}}));
    if (name == "per-feature") return write(in.at("kernel"), over_lengths(in, factors));
    if (name == "normalized") return normalized(write(in.at("kernel"), factors));
    if (name == "formula") return formula(in.get<KernelFormula>(""), factors);
    if (name != "sum" && name != "product") return single(name, in, factors);
    Text parts;
    for (Index i = 0; in.has(concat(i)); ++i)
      parts += (i == 0          ? ""
                : name == "sum" ? " + "
                                : " * ") +
               call(write(in.at(concat(i)), factors));
    return function("\n  return " + parts + ";");
  }

  /// Throws what `write` would throw. Call it before reading a model's samples, because those of a
  /// kernel that is refused need not be rows of numbers.
  static void require_exportable(const StateReader& in) {
    CSource<Text> unused("k", false);
    static_cast<void>(CKernelWriter(unused, 0).write(in));
  }

 private:
  [[nodiscard]] static Text call(const Text& kernel) { return kernel + "(w, x, scale)"; }

  [[nodiscard]] Text function(const Text& body) {
    return c_.function("kernel", "@real", "const @real* w, const @real* x, @real scale", body);
  }

  /// factor_j / length_j. `PerFeature` (automatic relevance determination) gets no function of its
  /// own, since it only changes the factors of the kernel within.
  [[nodiscard]] std::vector<double> over_lengths(const StateReader& in,
                                                 std::vector<double> factors) const {
    const auto lengths = in.get<std::vector<double>>("lengths");
    if (lengths.empty()) return factors;

    factors.resize(lengths.size(), 1);
    for (std::size_t j = 0; j < lengths.size(); ++j) factors[j] /= lengths[j];
    return factors;
  }

  /// k(w, x) / sqrt(k(w, w) k(x, x)), or 0 where k(w, w) or k(x, x) is 0.
  [[nodiscard]] Text normalized(const Text& inner) {
    return function(c_.fill(R"(
  const @real length_w = $sqrt($k(w, w, scale));
  const @real length_x = $sqrt($k(x, x, scale));
  return length_w == 0 || length_x == 0 ? 0 : $k(w, x, scale) / length_w / length_x;)",
                            {{"k", inner}}));
  }

  /// sum_t factor_t prod_p k_tp(w, x), over the terms t and their parts p.
  [[nodiscard]] Text formula(const KernelFormula& kernel, const std::vector<double>& factors) {
    if (kernel.takes_text()) refuse(kernel.name());
    Text terms;
    for (const auto& term : Access::terms_on_numbers(kernel)) {
      terms += c_.fill(terms.empty() ? "$factor" : " + $factor", {{"factor", term.factor}});
      for (const auto& part : term.parts) {
        // `write` reads saved kernels, so each part is saved first.
        const State state = state_of(part.on_numbers());
        std::set<Text> seen;
        terms += " * " + call(write(StateReader(state, seen, Text(state_root)), factors));
      }
    }
    return function("\n  return " + terms + ";");
  }

  /// A kernel that has no parts. Each is a function of one sum s over the features.
  [[nodiscard]] Text single(const Text& name, const StateReader& in,
                            const std::vector<double>& factors) {
    const auto parameter = [&](std::string_view key) { return in.get<double>(key); };
    // Defines a function that runs `term` for each feature j, and then `rest` to get k from s. In
    // `term`, `$f` multiplies by the feature's factor, if there are any.
    const auto of_sum = [&](std::string_view term, std::string_view rest,
                            typename CSource<Text>::Values values) {
      const Text factor =
          factors.empty() ? "" : " * " + c_.table("inverse_lengths", factors) + "[j]";
      return function(c_.fill(R"(
  @real s = 0;
  (void)scale;
  for (long j = 0; j < $d; ++j) {
    $term
  }
  $rest)",
                              {{"d", features_},
                               {"term", c_.fill(term, {{"f", factor}})},
                               {"rest", c_.fill(rest, values)}}));
    };
    // s = w.x
    constexpr std::string_view dot = "s += (w[j]$f) * (x[j]$f);";
    // s = |w - x|^2
    constexpr std::string_view square = "const @real t = (w[j] - x[j])$f;\n    s += t * t;";

    // k = w.x
    if (name == "linear") return of_sum(dot, "return s;", {});
    // k = exp(-gamma |w - x|^2)
    if (name == "rbf")
      return of_sum(square, "return $exp(-$gamma * scale * s);", {{"gamma", parameter("gamma")}});
    // k = exp(-gamma |w - x|)
    if (name == "laplacian")
      return of_sum(square, "return $exp(-$gamma * $sqrt(scale * s));",
                    {{"gamma", parameter("gamma")}});
    // k = exp(-gamma sum_j |w_j - x_j|)
    if (name == "laplacian-l1")
      return of_sum("s += $fabs(w[j] - x[j])$f;", "return $exp(-$gamma * s);",
                    {{"gamma", parameter("gamma")}});
    // k = u^degree, tanh(u) or 1 / (1 + exp(-u)), with u = gamma w.x + coef0
    if (name == "polynomial" || name == "tanh" || name == "logistic") {
      const std::string_view rest = name == "tanh" ? "return $tanh($gamma * s + $coef0);"
                                    : name == "logistic"
                                        ? "return 1 / (1 + $exp(-($gamma * s + $coef0)));"
                                        : R"(s = $gamma * s + $coef0;
  @real k = s;
  for (long i = 1; i < $degree; ++i) k *= s;
  return k;)";
      const Index degree = name == "polynomial" ? in.get<Index>("degree") : 0;
      return of_sum(
          dot, rest,
          {{"gamma", parameter("gamma")}, {"coef0", parameter("coef0")}, {"degree", degree}});
    }
    // k = (1 + r) exp(-r) or (1 + r + r^2 / 3) exp(-r), with r = sqrt(2 nu) |w - x| / length
    // Beyond r = 1000 the exponential is 0, and a polynomial that overflowed would make k NaN.
    if (name == "matern32" || name == "matern52") {
      const bool is_smoother = name == "matern52";
      return of_sum(square, R"(s = $rate * $sqrt(scale * s);
  if (s > 1000) return 0;
  return (1 + s$square) * $exp(-s);)",
                    {{"rate", std::sqrt(is_smoother ? 5 : 3) / parameter("length")},
                     {"square", Text(is_smoother ? " + s * s / 3" : "")}});
    }
    // k = (1 + u)^-alpha = exp(-alpha ln(1 + u)), with u = |w - x|^2 / (2 alpha length^2)
    if (name == "rational-quadratic") {
      const double alpha = parameter("alpha");
      return of_sum(square, "return $exp(-$alpha * $log1p($rate * scale * s));",
                    {{"alpha", alpha}, {"rate", 0.5 / (alpha * std::pow(parameter("length"), 2))}});
    }
    if (name != "periodic") refuse(name);
    // k = exp(-2 sum_j sin^2(pi (w_j - x_j) / period) / length^2)
    const Text turn = c_.fill("$turn", {{"turn", std::numbers::pi / parameter("period")}});
    return of_sum("const @real t = $sin(" + turn + " * (w[j] - x[j])$f);\n    s += t * t;",
                  "return $exp(-$rate * s);", {{"rate", 2 / std::pow(parameter("length"), 2)}});
  }

  [[noreturn]] static void refuse(const Text& name) {
    throw InvalidParameter("a C header cannot hold the kernel ", in_quotes(name),
                           "; it takes the built-in kernels on numbers, and their compositions");
  }

  CSource<Text>& c_;
  Index features_;
};

}  // namespace kmlp::detail
