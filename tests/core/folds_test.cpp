#include <kmlp/core/folds.hpp>

#include "support/data.hpp"

namespace kmlp::test {

TEST_CASE("Folds test every row once, and train on the rest") {
  std::vector<int> tested(23);
  for (const Fold& fold : plain_folds(23, 5, 1)) {
    CHECK((fold.test.size() == 4 || fold.test.size() == 5));
    std::vector<Index> all = fold.train;
    all.insert(all.end(), fold.test.begin(), fold.test.end());
    std::sort(all.begin(), all.end());
    CHECK(all == detail::first_indices(23));
    for (const Index row : fold.test) ++tested[row];
  }
  CHECK(tested == std::vector<int>(23, 1));
}

TEST_CASE("Folds depend on the seed alone") {
  CHECK(plain_folds(30, 3, 1) == plain_folds(30, 3, 1));
  CHECK(plain_folds(30, 3, 1) != plain_folds(30, 3, 2));
}

TEST_CASE("Stratified folds share out each class evenly") {
  const Vector labels = example_data("wine").targets;
  for (const Fold& fold : stratified_folds(labels, 10, 3)) {
    for (const auto& [label, size] : {std::pair{1, 59}, {2, 71}, {3, 48}}) {
      int count = 0;
      for (const Index row : fold.test) count += labels[row] == label ? 1 : 0;
      CHECK(std::abs(count - size / 10.0) < 1);
    }
  }
}

TEST_CASE("Impossible folds are refused") {
  CHECK_ERROR(InvalidParameter, "at least 2", plain_folds(10, 1));
  CHECK_ERROR(InvalidParameter, "only 3 rows", plain_folds(3, 4));
  CHECK_ERROR(InvalidData, "not an int", stratified_folds({0.5, 1.0, 2.0}, 2));
}

TEST_CASE("Grouped folds keep each group whole and balance the rows") {
  const std::vector<double> groups{5, 5, 5, 5, 2, 2, 9, 9, 1, 7, 7, 7};
  for (const Fold& fold : grouped_folds(groups, 3, 1)) {
    CHECK(fold.test.size() == 4);
    for (const Index test : fold.test) {
      CHECK(std::none_of(fold.train.begin(), fold.train.end(),
                         [&](Index row) { return groups[row] == groups[test]; }));
    }
  }
  CHECK_ERROR(InvalidParameter, "only 5 groups", grouped_folds(groups, 6));
}

TEST_CASE("Forward folds train only on the past") {
  CHECK(forward_folds(7, 2, 1) == std::vector<Fold>{{{0, 1}, {3, 4}}, {{0, 1, 2, 3}, {5, 6}}});
  CHECK_ERROR(InvalidParameter, "too few", forward_folds(7, 2, 3));
}

}  // namespace kmlp::test
