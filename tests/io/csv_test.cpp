#include <kmlp/io/csv.hpp>
#include <kmlp/io/detail/csv/cells.hpp>
#include <sstream>

#include "support/data.hpp"

namespace kmlp::test {
namespace {

Dataset parse_csv(const std::string& text, const CsvOptions& options = {}) {
  std::istringstream stream(text);
  return read_csv(stream, options);
}

}  // namespace

TEST_CASE("read_csv turns text into classes and one-hot features") {
  const Dataset data = parse_csv("size,colour,kind\n1,red,pear\n2,blue,apple\n3,red,pear");
  CHECK(distance(data.features, Matrix{{1, 0, 1}, {2, 1, 0}, {3, 0, 1}}) == 0);
  CHECK(distance(data.targets, column({1, 0, 1})) == 0);
  CHECK(data.schema.columns[1] == Column{"colour", {"blue", "red"}, 1});
  CHECK(data.schema.labels == std::vector<std::string>{"apple", "pear"});
}

TEST_CASE("read_csv gives columns the roles that the options name") {
  const std::string text = "id,y,zone,w\nr1,5,10,1\n?,6,20,3\n";
  const Dataset data =
      parse_csv(text, {.target = "y", .weights = "w", .ignore = {"id"}, .categorical = {"zone"}});
  CHECK(distance(data.features, Matrix{{1, 0}, {0, 1}}) == 0);
  CHECK(distance(data.targets, column({5, 6})) == 0);
  CHECK(data.weights[1] == 3);
  CHECK(parse_csv(text, {.target = "", .ignore = {"id"}}).features.cols() == 3);
  CHECK_ERROR(FileError, "its columns are id, y, zone, w", parse_csv(text, {.target = "z"}));
}

TEST_CASE("Hard case 14: a spreadsheet's CSV is read, and bad cells are named") {
  const Dataset data = read_csv(hard_case("14-spreadsheet.csv"));
  CHECK(data.schema.file_columns == std::vector<std::string>{"width, cm", "height", "y"});
  CHECK(distance(data.features, Matrix{{1.5, 2}, {-0.5, 0.4}, {3, 6}}) == 0);
  CHECK(distance(data.targets, column({10, 20, 30})) == 0);
  CHECK_ERROR(FileError, "line 3, column \"b\"", read_csv(hard_case("14-bad-empty-cell.csv")));
  CHECK_ERROR(FileError, "line 3, column \"b\": \"4kg\"", read_csv(hard_case("14-bad-text.csv")));
  CHECK_ERROR(FileError, "line 3: the row has 2", read_csv(hard_case("14-bad-short-row.csv")));
}

TEST_CASE("read_csv names what it cannot read") {
  CHECK_ERROR(FileError, "cannot open absent.csv", read_csv("absent.csv"));
  CHECK_ERROR(FileError, "is empty", parse_csv("\n\n"));
  CHECK_ERROR(FileError, "no rows", parse_csv("a,y\n"));
  CHECK_ERROR(FileError, "two columns are named \"a\"", parse_csv("a,a,y\n1,2,3\n"));
  CHECK_ERROR(FileError, "line 2: a quote", parse_csv("a,y\n\"1,2\n"));
  CHECK_ERROR(FileError, "line 2, column \"a\": \"nan\"", parse_csv("a,y\nnan,1\n2,2\n"));
  CHECK_ERROR(FileError, "line 4", parse_csv("a,y\n\"two\nlines\",1\nx,\n"));
}

TEST_CASE("The quick path for short decimals equals the standard library's") {
  detail::Random random{1};
  int differences = 0;
  int numbers = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    std::string text;
    for (Index size = random.below(18); size > 0; --size)
      text += "0123456789012345678901234567890123456789..-"[random.below(43)];
    const auto quick = detail::short_decimal(text);
    if (!quick) continue;
    ++numbers;
    differences += detail::parse_number(text) == *quick ? 0 : 1;
  }
  CHECK(numbers > 10000);
  CHECK(differences == 0);
}

}  // namespace kmlp::test
