#pragma once
#include <algorithm>
#include <kmlp/detail/util/sparse_rows.hpp>
#include <kmlp/detail/util/text.hpp>
#include <kmlp/kernels/kernel_formula.hpp>
#include <map>

namespace kmlp {
namespace detail {

/// The pieces between the `separator`s, without blanks around them. The + of "1e+3" is none.
KMLP_INLINE std::vector<std::string_view> operands_in(std::string_view formula, char separator) {
  std::vector<std::string_view> pieces;
  std::size_t start = 0;
  for (std::size_t at = 0; at <= formula.size(); ++at) {
    const bool is_exponent =
        separator == '+' && at >= 2 && formula[at - 1] == 'e' && is_digit(formula[at - 2]);
    if (at < formula.size() && (formula[at] != separator || is_exponent)) continue;
    pieces.push_back(trim(formula.substr(start, at - start)));
    start = at + 1;
  }
  return pieces;
}

}  // namespace detail

KMLP_INLINE KernelFormula::Part KernelFormula::Part::named(std::string_view name) {
  if (name == Spectrum::name) return {.kernel = Spectrum{}};
  if (name == WeightedDegree::name) return {.kernel = WeightedDegree{}};
  try {
    return {.kernel = AnyKernel::named(name)};
  } catch (const InvalidParameter& error) {
    throw InvalidParameter(error.what(), ", or for text ", Spectrum::name, " and ",
                           WeightedDegree::name);
  }
}

KMLP_INLINE std::string_view KernelFormula::Part::name() const {
  if (std::holds_alternative<Spectrum>(kernel)) return Spectrum::name;
  return std::holds_alternative<WeightedDegree>(kernel) ? WeightedDegree::name
                                                        : on_numbers().name();
}

KMLP_INLINE KernelFormula KernelFormula::parse(std::string_view formula) {
  const auto refuse = [&](std::string_view fault) {
    throw InvalidParameter("the kernel ", detail::in_quotes(formula), " ", fault);
  };
  if (formula.find_first_of("()") != std::string_view::npos)
    refuse("has brackets; multiply them out, as in \"rbf * periodic + linear * periodic\"");
  KernelFormula result;
  result.source_ = formula;
  std::map<std::string, int> uses;
  for (const std::string_view product : detail::operands_in(formula, '+')) {
    Term& term = result.terms_.emplace_back();
    term.path = detail::concat("term", result.terms_.size(), ".factor");
    for (const std::string_view word : detail::operands_in(product, '*')) {
      if (word.empty()) refuse("lacks a name before or after a + or a *");
      if (const auto factor = detail::parse_number<double>(word)) {
        term.factor *= *factor;
        continue;
      }
      Part& part = term.parts.emplace_back(Part::named(word));
      const int use = ++uses[std::string(word)];
      part.path = use == 1 ? std::string(word)
                           : detail::concat(word, detail::is_digit(word.back()) ? "_" : "", use);
      std::replace(part.path.begin(), part.path.end(), '-', '_');
      if ((part.kernel.index() > 0) != result.takes_text())
        refuse("mixes kernels on text with kernels on numbers");
    }
    if (term.parts.empty()) refuse("has a term without a kernel");
  }
  result.validate();
  if (result.terms_.size() > 1 || result.terms_[0].parts.size() > 1) return result;

  // The parameters of a kernel that stands alone need no prefix.
  Term& only = result.terms_[0];
  only.parts[0].path.clear();
  if (only.factor != 1) return result;
  only.path.clear();
  if (result.takes_text()) return result;
  return only.parts[0].on_numbers();
}

KMLP_INLINE std::string KernelFormula::name() const {
  std::string text(terms_.empty() ? single_.name() : "");
  for (const Term& term : terms_) {
    for (const Part& part : term.parts)
      text += detail::concat(text.empty()                 ? ""
                             : &part == term.parts.data() ? " + "
                                                          : " * ",
                             part.name());
  }
  return text;
}

KMLP_INLINE void KernelFormula::adapt(const DataScale& scale) {
  if (terms_.empty()) single_.adapt(scale);
  for (Term& term : terms_) {
    for (Part& part : term.parts) {
      if (auto* kernel = std::get_if<AnyKernel>(&part.kernel)) kernel->adapt(scale);
    }
  }
}

KMLP_INLINE void KernelFormula::validate() const {
  single_.validate();
  for (const Term& term : terms_) {
    require_positive("the factor of a kernel", term.factor);
    for (const Part& part : term.parts)
      std::visit([](const auto& kernel) { kernel.validate(); }, part.kernel);
  }
}

KMLP_INLINE double KernelFormula::value_of_texts(const Part& part, std::string_view a,
                                                 std::string_view b) {
  if (const auto* spectrum = std::get_if<Spectrum>(&part.kernel)) return spectrum->value(a, b);
  return std::get<WeightedDegree>(part.kernel).value(a, b);
}

KMLP_INLINE double KernelFormula::value_of_texts(std::string_view a, std::string_view b) const {
  double sum = 0;
  for (const Term& term : terms_) {
    double product = term.factor;
    for (const Part& part : term.parts) product *= value_of_texts(part, a, b);
    sum += product;
  }
  return sum;
}

KMLP_INLINE SparseRowMatrix<double> text_rows(std::span<const std::string> texts) {
  detail::SparseRows<double> rows{text_width};
  for (const std::string& text : texts) {
    if (std::ssize(text) > text_width)
      throw InvalidData("the text at row ", rows.rows(), " has ", text.size(),
                        " bytes, but the limit is ", text_width);
    if (text.find('\0') != std::string::npos)
      throw InvalidData("the text at row ", rows.rows(), " holds a zero byte");
    for (Index j = 0; j < std::ssize(text); ++j) rows.add(j, static_cast<unsigned char>(text[j]));
    rows.end_row();
  }
  return rows.to_eigen<SparseRowMatrix<double>>();
}

}  // namespace kmlp
