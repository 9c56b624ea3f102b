#pragma once
#include <initializer_list>
#include <kmlp/core/views.hpp>
#include <kmlp/detail/util/checks.hpp>
#include <span>
#include <vector>

namespace kmlp {

/// How much each row counts: finite, not negative and not all zero. Empty means 1 for every row.
class SampleWeights {
 public:
  SampleWeights() = default;

  /// Copies a vector or a range of numbers.
  template <class Values>
    requires detail::EigenDense<Values> || detail::NumberRange<Values>
  SampleWeights(const Values& values) {
    const VectorView<double> view(values);
    values_.assign(view.data(), view.data() + view.size());
  }

  /// Copies a list in braces.
  SampleWeights(std::initializer_list<double> values) : values_(values) {}

  /// Whether none were given.
  [[nodiscard]] bool empty() const { return values_.empty(); }
  /// The weight of a row.
  [[nodiscard]] double operator[](Index row) const {
    return empty() ? 1.0 : values_[static_cast<std::size_t>(row)];
  }
  /// The sum over so many rows.
  [[nodiscard]] double total(Index rows) const;

  /// The rows that count at all.
  [[nodiscard]] std::vector<Index> positive_rows(Index rows) const;

  /// The weights of these rows, in their order.
  [[nodiscard]] SampleWeights subset(std::span<const Index> rows) const;

  /// The weights of `rows` rows, of which only the `kept` count, each as often as it is named.
  [[nodiscard]] SampleWeights only(std::span<const Index> kept, Index rows) const;

  /// For a part of the rows, whose weights may all be 0.
  void validate_each(Index rows) const;

  /// Throws `InvalidData` unless they are valid weights for so many rows.
  void validate(Index rows) const;

 private:
  std::vector<double> values_;
};

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/core/weights.ipp>
#endif
