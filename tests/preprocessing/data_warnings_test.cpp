#include <kmlp/preprocessing/data_warnings.hpp>

#include "support/data.hpp"

namespace kmlp::test {
namespace {

using WarningKind = DataWarning::Kind;

/// The messages of that kind, joined.
std::string warned(const Dataset& data, WarningKind kind) {
  std::string messages;
  for (const DataWarning& warning : data_warnings(data, guess_task(data))) {
    if (warning.kind == kind) messages += warning.message;
  }
  return messages;
}

}  // namespace

TEST_CASE("Hard cases 20, 26, 28 and 29: each cause of a misleading result is named") {
  const auto check = [](const std::string& file, WarningKind kind, const std::string& words) {
    check_contains(warned(read_csv(hard_case(file)), kind), words);
  };
  check("26-running-id.csv", WarningKind::row_identifier, "column \"id\" looks like a running id");
  check("26-running-id.csv", WarningKind::sorted_rows, "sorted by the target \"kind\"");
  check("26-repeated-rows.csv", WarningKind::repeated_rows, "of the 300 rows are repeated");
  check("26-wild-cell-train.csv", WarningKind::wild_cell, "holds -9999");
  check("20-wild-target-train.csv", WarningKind::wild_cell, "the target \"y\" holds 99999");
  check("28-far-target.csv", WarningKind::beyond_float, "float cannot resolve");
  check("29-accents.csv", WarningKind::similar_text, "look alike");
}

TEST_CASE("Other spellings of those faults are found too") {
  Dataset data = smooth_problem(100);
  REQUIRE(data_warnings(data, Task::regression).empty());
  data.weights = Vector::Constant(100, 0.01);
  check_contains(warned(data, WarningKind::small_weights), "mean 0.01");
  for (Index row = 0; row < 100; ++row)
    data.features(row, 1) = static_cast<double>(5000 + row * 37 % 100);
  check_contains(warned(data, WarningKind::row_identifier), "feature 2");
  for (const Index row : {4, 50, 70}) data.features(row, 2) = 999;
  check_contains(warned(data, WarningKind::wild_cell),
                 "feature 3 holds 999 in data row 5 and 2 more");

  Dataset labelled{Matrix{{1}, {2}}, column({0, 1})};
  labelled.schema.labels = {"on hold", "on\xC2\xA0hold"};
  CHECK_FALSE(warned(labelled, WarningKind::similar_text).empty());
  labelled.schema.labels = {"Ok", "\xEF\xBC\xAF\xEF\xBD\x8B"};  // U+FF2F and U+FF4B.
  CHECK_FALSE(warned(labelled, WarningKind::similar_text).empty());
  labelled.schema.labels = {"p\xC3\xA9re", "p\xC3\xA8re"};  // Two different accents.
  CHECK(warned(labelled, WarningKind::similar_text).empty());
}

TEST_CASE("Clean data draws no warning that is untrue of it") {
  for (const std::string name : {"diabetes", "wine", "sonar", "satimage_test"}) {
    const Dataset data = example_data(name);
    for (const DataWarning& warning : data_warnings(data, guess_task(data))) {
      INFO(name << ": " << warning.message);
      // The last three files are in the order of their classes.
      CHECK((warning.kind == WarningKind::sorted_rows && name != "diabetes"));
    }
  }
}

}  // namespace kmlp::test
