#pragma once
#include <kmlp/io/csv.hpp>
#include <string>

#include "support/catch.hpp"

namespace kmlp::test {

inline std::string reference_path(const std::string& name) {
  return KMLP_SOURCE_DIR "/tests/data/reference/" + name + ".csv";
}

struct ReferenceInput {
  explicit ReferenceInput(const std::string& name)
      : train(read_csv(reference_path("inputs/" + name + "_train"))),
        test(read_csv(reference_path("inputs/" + name + "_test"))) {}
  Dataset train;
  Dataset test;
};

/// A file of expected values.
class Expected {
 public:
  explicit Expected(const std::string& name)
      : table_(read_csv(reference_path(name), {.target = ""})) {}

  [[nodiscard]] Vector operator[](const std::string& name) const {
    return detail::conformed_features(table_, {{{name}}});
  }

  /// The values in the rows whose first column is `key`.
  [[nodiscard]] std::vector<double> of(const std::string& key, const std::string& name) const {
    const Index flag = detail::position_of(table_.schema.columns[0].categories, key);
    REQUIRE(flag >= 0);
    const Vector all = (*this)[name];
    std::vector<double> values;
    for (Index row = 0; row < all.size(); ++row) {
      if (table_.features(row, flag) == 1) values.push_back(all[row]);
    }
    return values;
  }

 private:
  Dataset table_;
};

/// K(a_i, b_j), one value at a time.
inline Matrix plain_gram(const auto& kernel, const Matrix& a, const Matrix& b) {
  Matrix gram(a.rows(), b.rows());
  for (Index i = 0; i < a.rows(); ++i) {
    for (Index j = 0; j < b.rows(); ++j)
      gram(i, j) = kernel.value(Vector(a.row(i)), Vector(b.row(j)));
  }
  return gram;
}

}  // namespace kmlp::test
