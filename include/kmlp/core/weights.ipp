#pragma once
#include <cmath>
#include <kmlp/core/weights.hpp>
#include <kmlp/detail/util/finite.hpp>

namespace kmlp {

KMLP_INLINE double SampleWeights::total(Index rows) const {
  double sum = 0;
  for (Index row = 0; row < rows; ++row) sum += (*this)[row];
  return sum;
}

KMLP_INLINE std::vector<Index> SampleWeights::positive_rows(Index rows) const {
  std::vector<Index> positive;
  positive.reserve(static_cast<std::size_t>(rows));
  for (Index row = 0; row < rows; ++row) {
    if ((*this)[row] > 0) positive.push_back(row);
  }
  return positive;
}

KMLP_INLINE SampleWeights SampleWeights::subset(std::span<const Index> rows) const {
  SampleWeights chosen;
  if (empty()) return chosen;
  for (const Index row : rows) {
    detail::check_row(row, std::ssize(values_));
    chosen.values_.push_back((*this)[row]);
  }
  return chosen;
}

KMLP_INLINE SampleWeights SampleWeights::only(std::span<const Index> kept, Index rows) const {
  SampleWeights masked;
  masked.values_.resize(static_cast<std::size_t>(rows));
  for (const Index row : kept) {
    detail::check_row(row, rows);
    if (!empty()) detail::check_row(row, std::ssize(values_));
    masked.values_[row] += (*this)[row];
  }
  return masked;
}

KMLP_INLINE void SampleWeights::validate_each(Index rows) const {
  if (empty()) return;
  if (std::ssize(values_) != rows) {
    throw InvalidData("there are ", values_.size(), " sample weights for ", rows, " rows");
  }
  for (Index row = 0; row < rows; ++row) {
    if (!detail::is_finite((*this)[row]) || (*this)[row] < 0) {
      throw InvalidData("sample weights must be finite and not negative, but that of row ", row,
                        " is ", (*this)[row]);
    }
  }
}

KMLP_INLINE void SampleWeights::validate(Index rows) const {
  if (empty()) return;
  validate_each(rows);
  const double sum = total(rows);
  if (sum == 0) throw InvalidData("all sample weights are zero");
  if (!detail::is_finite(sum)) throw InvalidData("the sum of the sample weights overflows");
}

}  // namespace kmlp
