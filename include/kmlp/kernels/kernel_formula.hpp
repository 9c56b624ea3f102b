#pragma once
#include <array>
#include <kmlp/kernels/any_kernel.hpp>
#include <kmlp/kernels/detail/lanes.hpp>
#include <kmlp/kernels/spectrum.hpp>
#include <kmlp/kernels/weighted_degree.hpp>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace kmlp {

/// A sum of products of built-in kernels, chosen at run time. It suits every model but the
/// networks.
///
///     GaussianProcess gp(from_data(KernelFormula::parse("rbf + periodic * rbf")));
///
/// Each term has a factor, and each kernel goes by its name. So the parameters here include
/// "term1.factor", "rbf.gamma", "periodic.period" and "rbf2.gamma". A kernel that stands alone is
/// just an `AnyKernel`, with the same parameters, speed and files.
///
/// The kernels on strings take the rows of `text_rows`.
class KernelFormula {
 public:
  KernelFormula() = default;

  /// A formula of one built-in kernel.
  template <std::convertible_to<AnyKernel> Kernel>
  KernelFormula(const Kernel& kernel) : single_(kernel) {}

  /// Takes names of kernels and positive numbers, joined by + and *. Throws `InvalidParameter` for
  /// anything else, and if it mixes kernels on strings with those on numbers.
  [[nodiscard]] static KernelFormula parse(std::string_view formula);

  /// The formula without its factors.
  [[nodiscard]] std::string name() const;

  /// Null unless it is one kernel on numbers.
  [[nodiscard]] const AnyKernel* single() const { return terms_.empty() ? &single_ : nullptr; }

  /// Whether its kernels are those on strings.
  [[nodiscard]] bool takes_text() const {
    return !terms_.empty() && terms_[0].parts[0].kernel.index() > 0;
  }

  /// k(w, x).
  template <class W, class X, class Scalar = typename W::Scalar>
  [[nodiscard]] Scalar value(const W& w, const X& x) const {
    if (terms_.empty()) return single_.value(w, x);
    if (takes_text()) {
      return static_cast<Scalar>(value_of_texts(text_in(w.size(), [&](Index j) { return w(j); }),
                                                text_in(x.size(), [&](Index j) { return x(j); })));
    }
    Scalar sum = 0;
    for (const Term& term : terms_) {
      auto product = static_cast<Scalar>(term.factor);
      for (const Part& part : term.parts) product *= part.on_numbers().value(w, x);
      sum += product;
    }
    return sum;
  }

  /// Throws `InvalidParameter` if it takes text.
  template <class W, class X, class Scalar = typename W::Scalar>
  [[nodiscard]] ColumnVector<Scalar> weight_gradient(const W& w, const X& x) const {
    if (terms_.empty()) return single_.weight_gradient(w, x);
    ColumnVector<Scalar> sum = ColumnVector<Scalar>::Zero(w.size());
    for (const Term& term : terms_on_numbers()) {
      auto product = static_cast<Scalar>(term.factor);
      ColumnVector<Scalar> gradient = ColumnVector<Scalar>::Zero(w.size());
      for (const Part& part : term.parts) {
        // (p k)' = p' k + p k'
        const Scalar k = part.on_numbers().value(w, x);
        gradient = k * gradient + product * part.on_numbers().weight_gradient(w, x);
        product *= k;
      }
      sum += gradient;
    }
    return sum;
  }

  /// Lists the parameters by name, for files and searches.
  static void parameters(auto& self, auto&& visit) {
    if (self.terms_.empty()) visit("", self.single_);
    for (auto& term : self.terms_) {
      if (!term.path.empty()) visit(term.path, term.factor);
      for (auto& part : term.parts)
        std::visit([&](auto& kernel) { visit(part.path, kernel); }, part.kernel);
    }
  }
  /// None of its own: its parts name theirs.
  static constexpr std::array<std::string_view, 0> adapted_parameters{};
  /// Chooses the scale from the data.
  void adapt(const DataScale& scale);
  /// Throws `InvalidParameter` for a value out of range.
  void validate() const;

 private:
  friend detail::Access;
  friend detail::Lanes;

  struct Part {
    std::string path{};
    std::variant<AnyKernel, Spectrum, WeightedDegree> kernel{};

    [[nodiscard]] static Part named(std::string_view name);
    [[nodiscard]] std::string_view name() const;
    [[nodiscard]] const AnyKernel& on_numbers() const { return std::get<AnyKernel>(kernel); }
  };

  struct Term {
    std::string path{};  ///< Of the factor. A kernel on strings that stands alone has none.
    double factor = 1;
    std::vector<Part> parts{};
  };

  [[nodiscard]] const std::vector<Term>& terms_on_numbers() const {
    if (takes_text())
      throw InvalidParameter("the kernel ", name(), " takes text, and so has no gradient");
    return terms_;
  }

  /// A text ends at the first feature that is no byte.
  [[nodiscard]] static std::string text_in(Index size, const auto& feature) {
    constexpr int largest_byte = 255;
    std::string text;
    for (Index j = 0; j < size && feature(j) >= 1 && feature(j) <= largest_byte; ++j)
      text += static_cast<char>(static_cast<int>(feature(j)));
    return text;
  }

  [[nodiscard]] double value_of_texts(std::string_view a, std::string_view b) const;

  template <class Scalar, class Out, class P = detail::Pack<Scalar>>
  [[nodiscard]] P on_lanes(const detail::Pairs<Scalar>& pairs, Out slopes) const {
    if (terms_.empty()) return detail::Lanes::values(single_, pairs, slopes);
    P sum = detail::filled<P>(0);
    for (const Term& term : terms_) {
      P product = detail::filled<P>(static_cast<Scalar>(term.factor));
      [[maybe_unused]] P* first = nullptr;
      if constexpr (detail::wants_slopes<Out>) {
        first = *slopes;
        if (!term.path.empty()) *(*slopes)++ = detail::filled<P>(1);
      }
      for (const Part& part : term.parts) {
        [[maybe_unused]] const P* own = nullptr;
        if constexpr (detail::wants_slopes<Out>) own = *slopes;
        const P k = takes_text() ? on_lanes_of_text(part, pairs)
                                 : detail::Lanes::values(part.on_numbers(), pairs, slopes);
        // (p k)' = p' k + p k'
        if constexpr (detail::wants_slopes<Out>) {
          for (P* slope = first; slope != *slopes; ++slope) *slope *= slope < own ? k : product;
        }
        product *= k;
      }
      sum += product;
    }
    return sum;
  }

  template <class Scalar>
  [[nodiscard]] static detail::Pack<Scalar> on_lanes_of_text(const Part& part,
                                                             const detail::Pairs<Scalar>& pairs) {
    detail::Pack<Scalar> values;
    for (Index lane = 0; lane < values.size(); ++lane) {
      values[lane] = static_cast<Scalar>(
          value_of_texts(part, text_in(pairs.features, [&](Index j) { return pairs.w[j][lane]; }),
                         text_in(pairs.features, [&](Index j) { return pairs.x[j][lane]; })));
    }
    return values;
  }

  [[nodiscard]] static double value_of_texts(const Part& part, std::string_view a,
                                             std::string_view b);

  void save(const auto& out) const {
    if (terms_.empty()) return out("", single_);
    out("", "formula");
    out("text", source_);
    parameters(*this, out.at("parts"));
  }
  void load(const auto& in) {
    *this = {};
    if (in.template get<std::string>("") != "formula") return in("", single_);
    *this = parse(in.template get<std::string>("text"));
    parameters(*this, in.at("parts"));
  }

  std::string source_;  ///< What was parsed.
  AnyKernel single_;
  std::vector<Term> terms_;  ///< Empty if the formula is `single_`.
};

/// The number of features of `text_rows`, and so the most bytes in a text.
inline constexpr Index text_width = 65536;

/// Texts as a `KernelFormula` on strings takes them: feature j is byte j. Throws `InvalidData` for
/// a text that is longer than `text_width`, or holds a zero byte.
[[nodiscard]] SparseRowMatrix<double> text_rows(std::span<const std::string> texts);

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/kernels/kernel_formula.ipp>
#endif
