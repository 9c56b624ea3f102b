#pragma once
// Data that is made up, where no public set of the right shape is at hand. It is drawn with kmlp's
// private generator, since the standard distributions give other numbers with each C++ library.
#include <cmath>
#include <kmlp/core/dataset.hpp>
#include <kmlp/detail/util/random.hpp>
#include <set>

namespace bench {

/// Standard normal features. The target is a smooth function of the first 20, plus noise of
/// deviation 0.3.
inline kmlp::Dataset smooth_rows(kmlp::Index rows, kmlp::Index features, std::uint64_t seed) {
  kmlp::detail::Random random{seed};
  kmlp::Dataset data{kmlp::RowMatrix<double>(rows, features), kmlp::ColumnVector<double>(rows)};
  for (kmlp::Index row = 0; row < rows; ++row) {
    auto x = data.features.row(row);
    for (double& value : x) value = random.normal();
    data.targets[row] = std::sin(x[0]) + x[1] * x[2] / 2 + std::cos(x[3] + x[4]) +
                        x.segment(5, 15).sum() / 6 + 0.3 * random.normal();
  }
  return data;
}

/// Documents of 80 different words out of 100000, drawn by Zipf's law. Rare words weigh more, and
/// each row has the length 1. The class is the sign of a noisy linear function of the 3000
/// commonest.
inline kmlp::SparseDataset documents(kmlp::Index rows, std::uint64_t seed) {
  constexpr int vocabulary = 100'000;
  kmlp::detail::Random random{seed};
  kmlp::SparseRowMatrix<double> table(rows, vocabulary);
  kmlp::ColumnVector<double> labels(rows);
  for (kmlp::Index row = 0; row < rows; ++row) {
    table.startVec(row);
    std::set<int> words;
    while (words.size() < 80)
      words.insert(static_cast<int>(std::pow(vocabulary + 1, random.uniform())) - 1);
    double length = 0;
    for (const int word : words) length = std::hypot(length, std::log(word + 2));
    double tone = 0.1 * random.normal();
    for (const int word : words) {
      const double value = std::log(word + 2) / length;
      table.insertBack(row, word) = value;
      if (word < 3000)
        tone += value * kmlp::detail::Random{static_cast<std::uint64_t>(word)}.normal();
    }
    labels[row] = tone > 0 ? 1 : -1;
  }
  table.finalize();
  return {table, labels};
}

}  // namespace bench
