#pragma once
#include <initializer_list>
#include <kmlp/core/checks.hpp>
#include <kmlp/core/views.hpp>
#include <span>
#include <vector>

namespace kmlp {

/// How much each row counts: finite, not negative and not all zero. Empty means 1 for every row.
class SampleWeights {
 public:
  SampleWeights() = default;

  template <class Values>
    requires detail::EigenDense<Values> || detail::NumberRange<Values>
  SampleWeights(const Values& values) {
    const VectorView<double> view(values);
    values_.assign(view.data(), view.data() + view.size());
  }

  SampleWeights(std::initializer_list<double> values) : values_(values) {}

  [[nodiscard]] bool empty() const { return values_.empty(); }
  [[nodiscard]] double operator[](Index row) const {
    return empty() ? 1.0 : values_[static_cast<std::size_t>(row)];
  }
  [[nodiscard]] double total(Index rows) const {
    double sum = 0;
    for (Index row = 0; row < rows; ++row) sum += (*this)[row];
    return sum;
  }

  /// The rows that count at all.
  [[nodiscard]] std::vector<Index> positive_rows(Index rows) const {
    std::vector<Index> positive;
    positive.reserve(static_cast<std::size_t>(rows));
    for (Index row = 0; row < rows; ++row) {
      if ((*this)[row] > 0) positive.push_back(row);
    }
    return positive;
  }

  [[nodiscard]] SampleWeights subset(std::span<const Index> rows) const {
    SampleWeights chosen;
    if (empty()) return chosen;
    for (const Index row : rows) chosen.values_.push_back((*this)[row]);
    return chosen;
  }

  /// The weights of `rows` rows, of which only the `kept` count, each as often as it is named.
  [[nodiscard]] SampleWeights only(std::span<const Index> kept, Index rows) const {
    SampleWeights masked;
    masked.values_.resize(static_cast<std::size_t>(rows));
    for (const Index row : kept) masked.values_[row] += (*this)[row];
    return masked;
  }

  /// For a part of the rows, whose weights may all be 0.
  void validate_each(Index rows) const {
    if (empty()) return;
    if (std::ssize(values_) != rows) {
      throw InvalidData("there are ", values_.size(), " sample weights for ", rows, " rows");
    }
    for (Index row = 0; row < rows; ++row) {
      if (!std::isfinite((*this)[row]) || (*this)[row] < 0) {
        throw InvalidData("sample weights must be finite and not negative, but that of row ", row,
                          " is ", (*this)[row]);
      }
    }
  }

  void validate(Index rows) const {
    if (empty()) return;
    validate_each(rows);
    const double sum = total(rows);
    if (sum == 0) throw InvalidData("all sample weights are zero");
    if (!std::isfinite(sum)) throw InvalidData("the sum of the sample weights overflows");
  }

 private:
  std::vector<double> values_;
};

}  // namespace kmlp
