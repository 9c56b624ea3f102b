// One table, as people and programs save it.
#include <kmlp/io/data_file.hpp>
#include <sstream>

#include "support/data.hpp"

namespace kmlp::test {
namespace {

Dataset table_in(const std::string& text, const CsvOptions& options = {}) {
  std::istringstream stream(text);
  return read_csv(stream, options);
}

std::string as_utf16(std::u16string_view text, bool is_big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(is_big_endian ? unit >> 8U : unit);
    bytes += static_cast<char>(is_big_endian ? unit : unit >> 8U);
  }
  return bytes;
}

}  // namespace

TEST_CASE("Every ordinary way to save a table gives the same data") {
  const std::u16string wide =
      u"\uFEFFa\tb\ty\r\n1234.5\t-2\tcaf\u00E9\r\n0.25\t3\ttea\r\n7\t4\tcaf\u00E9\r\n";
  const std::vector<std::string> files{
      "a,b,y\n1234.5,-2,café\n0.25,3,tea\n7,4,café",
      "a,b,y\r1234.5,-2,caf\xE9\r0.25,3,tea\r7,4,caf\xE9\r\x1A",
      as_utf16(wide, false),
      as_utf16(wide, true),
      as_utf16(wide.substr(1), false),
      "a;b;y\n1234,5;-2;café\n0,25;3;tea\n7;4;café\n",
      "sep=;\na;b;y\n1.234,5;-2;café\n0,25;3;tea\n7;4;café\n",
      "a|b|y\n1 234.5|\u22122|café\n.25|+3|tea\n7e0|4.|café\n",
      "\"a\",\"b\",\"y\"\n\"1,234.5\",\"-2\",\"café\"\n\"0.25\",\"3\",\"tea\"\n\"7\",\"4\","
      "\"café\"\n",
      "a,b,y\n\"1234,5\",-2,café\n\"0,25\",3,tea\n7,4,café\n",
      "     a   b  y\n1234.5  -2  café \n  0.25   3  tea\n     7\t4  café\n",
      " a , b , y \n\n1234.5 , -2 , café\u00A0\n,,\n0.25 , 3 , tea\n7 , 4 , café\n\n\n",
      "Drinks of May\n\na,b,y\n1234.5,-2,café\n0.25,3,tea\n7,4,café\n",
      "Drinks,,\nRows,3,\n,,\na,b,y\n1234.5,-2,café\n0.25,3,tea\n7,4,café\n",
      "# made by me\n# a,b,y\n1234.5,-2,café\n# checked\n0.25,3,tea\n7,4,café\n",
      ",a,b,y\n0,1234.5,-2,café\n1,0.25,3,tea\n2,7,4,café\n",
      "Unnamed: 0,a,b,y\n0,1234.5,-2,café\n1,0.25,3,tea\n2,7,4,café\n",
      "\"a\" \"b\" \"y\"\n\"1\" 1234.5 -2 \"café\"\n\"2\" 0.25 3 \"tea\"\n\"3\" 7 4 \"café\"\n",
      "a,b,y,\n1234.5,-2,café,\n0.25,3,tea,\n7,4,café,\n",
      "a,b,y\n1234.5,-2,café,\n0.25,3,tea,\n7,4,café,\n",
      ",,,\n,a,b,y\n,1234.5,-2,café\n,0.25,3,tea\n,7,4,café\n"};
  const Schema schema = table_in(files[0]).schema;
  CHECK(schema.labels == std::vector<std::string>{"café", "tea"});
  for (const std::string& file : files) {
    CAPTURE(file);
    const Dataset data = table_in(file);
    CHECK(distance(data.features, Matrix{{1234.5, -2}, {0.25, 3}, {7, 4}}) == 0);
    CHECK(distance(data.targets, column({0, 1, 0})) == 0);
    CHECK(data.schema == schema);
  }
}

TEST_CASE("A file without a header keeps its first row, and names columns by number") {
  CHECK(distance(table_in("1,5;2;a\n3;4;b\n5;6;a\n").features, Matrix{{1.5, 2}, {3, 4}, {5, 6}}) ==
        0);
  CHECK(distance(table_in("7,1,2\n8,3,4\n", {.target = "1"}).targets, column({7, 8})) == 0);
  CHECK(table_in("400,402,y\n1.5,2,3\n4,5,6\n").schema.target == "y");
  CHECK(table_in("0,1,2\n1.5,2,3\n4,5,6\n").rows() == 2);
  CHECK(table_in("red,yes\nblue,no\nred,no\n").rows() == 3);
}

TEST_CASE("What is ambiguous is refused, with the option that settles it") {
  const std::string grouped = "a;y\n1,234;1\n2,500;2\n";
  CHECK_ERROR(FileError,
              "line 2: \"1,234\" may hold a decimal mark or a thousands separator; set the option "
              "`decimal`",
              table_in(grouped));
  CHECK(table_in(grouped, {.decimal = ','}).features(0, 0) == 1.234);
  CHECK(table_in(grouped, {.decimal = '.'}).features(0, 0) == 1234);
  CHECK_ERROR(FileError, "`header`", table_in("4kg,2,3\n1,2,3\n4,5,6\n"));
  std::string spectra = "400,402,kind\n";
  for (int row = 0; row < 40; ++row) spectra += row % 2 == 0 ? "1,2,a\n" : "3,4,b\n";
  CHECK_ERROR(FileError, "`header`", table_in(spectra));
  CHECK(table_in(spectra, {.header = true}).rows() == 40);
}

TEST_CASE("Numbers in another notation never become categories") {
  for (const char* text : {"a,y\n12%,1\n5%,2\n", "a,y\n$1,1\n$2,2\n$3,3\n",
                           "a,y\n1 kg,1\n2 kg,2\n3 kg,3\n", "b;a;y\n1.5;1,5;1\n2.5;2,5;2\n"}) {
    CHECK_ERROR(FileError, "column \"a\"", table_in(text));
  }
  CHECK_ERROR(FileError, "line 3, column \"a\": \"-\"", table_in("a,y\n1,1\n-,2\n-,3\n"));
  CHECK_ERROR(FileError, "\"1,23\" is not a number", table_in("a,y\n1.5,1\n\"1,23\",2\n2,3\n"));
  CHECK(table_in("a,y\n1st,1\n2nd,2\n3rd,3\n").features.cols() == 3);
}

TEST_CASE("Missing cells are refused, dropped or filled in") {
  const std::string text = "a,c,y\n1,red,1\nNA,red,2\n5,,3\n4kg,blue,4\n3,red,\n6,blue,6\n";
  CHECK_ERROR(FileError, "line 3, column \"a\": \"NA\" marks a missing value", table_in(text));
  std::string notices;
  CsvOptions options{.missing = Missing::drop,
                     .notice = [&](const std::string& notice) { notices += notice; }};
  CHECK(distance(table_in(text, options).features, Matrix{{1, 0, 1}, {6, 1, 0}}) == 0);
  check_contains(notices, "dropped 4 of 6 rows");
  options.missing = Missing::fill;
  CHECK(distance(table_in(text, options).features,
                 Matrix{{1, 0, 1}, {4, 0, 1}, {5, 1, 0}, {4, 1, 0}, {6, 1, 0}}) < 1e-14);
}

TEST_CASE("A schema decides the columns, their coding and the fillers") {
  const Schema schema = table_in("id,a,zone,y\nr1,1,10,no\nr2,3,20,yes\n",
                                 {.ignore = {"id"}, .categorical = {"zone"}})
                            .schema;
  const Dataset data = table_in("Y,zone,note,a\nyes,20,,?\nnew,30,x,5\n",
                                {.missing = Missing::fill, .schema = schema});
  CHECK(distance(data.features, Matrix{{2, 0, 1}, {5, 0, 0}}) == 0);
  CHECK(distance(data.targets, column({1, 2})) == 0);
  for (const char* text : {"r9,4,10,no\n", "r9,4,10\n", "4,10\n", "zone,a\n10,4\n"}) {
    CHECK(distance(table_in(text, {.schema = schema}).features, Matrix{{4, 1, 0}}) == 0);
  }
  CHECK_ERROR(FileError, "no column \"zone\"", table_in("a,y\n1,no\n", {.schema = schema}));
  CHECK_ERROR(FileError, "\"x\" is not a number", table_in("a,zone\nx,10\n", {.schema = schema}));
}

TEST_CASE("Labels keep their spelling, and the task is told from them") {
  const Dataset data = table_in("a,y\n1,+1\n2,007\n3,2.0\n4,+1\n5,007\n6,2.0\n");
  CHECK(guess_task(data) == Task::classification);
  CHECK(data.schema.label_text(1) + data.schema.label_text(7) + data.schema.label_text(2) ==
        "+10072.0");
  CHECK(table_in("a,y\n1,0.5\n2,1\n3,x\n", {.task = Task::classification}).schema.labels.size() ==
        3);
  CHECK(guess_task(example_data("diabetes")) == Task::regression);
  CHECK(csv_field("=1+1") + csv_field("-1") + csv_field("a,\"b") == "'=1+1-1\"a,\"\"b\"");
}

TEST_CASE("Files that are no text, or past a limit, are refused") {
  CHECK_ERROR(FileError, "workbook", table_in("PK\3\4...."));
  CHECK_ERROR(FileError, "zero bytes", table_in(std::string("abc\0def", 7)));
  CHECK_ERROR(FileError, "limit of 1000000 columns",
              table_in(std::string(1'000'001, ',') + "x", {.delimiter = ','}));
  std::string ids = "id,y\n";
  for (int row = 0; row <= 10'000; ++row) ids += detail::concat("r", row, ",1\n");
  CHECK_ERROR(FileError, "limit of 10000 categories", table_in(ids));
  std::istringstream sparse("1 2000000000:1\n");
  const DataFile file(sparse, "wide");
  CHECK(file.format() == DataFormat::libsvm);
  CHECK_ERROR(FileError, "above 1000000000", file.read_libsvm());
}

TEST_CASE("A row of totals is refused, and categories that look alike are remarked on") {
  const std::string text = "kind,y\nVan,1\nvan.,2\nTotal,3\n";
  CHECK_ERROR(FileError, "line 4 looks like a row of totals", table_in(text));
  std::string notices;
  CHECK(
      table_in(text, {.missing = Missing::drop, .notice = [&](auto& notice) { notices += notice; }})
          .rows() == 2);
  check_contains(notices, "both \"Van\" and \"van.\"");
}

TEST_CASE("No row of data is taken for a header, a title or a comment, nor the reverse") {
  const Schema two = table_in("a,b,y\n1,2,3\n4,5,6\n").schema;
  for (const char* text : {"NA,NA\n1,5\n3,4\n", "NA,\n2,5\n3,4\n"})
    CHECK(table_in(text, {.missing = Missing::fill, .schema = two}).rows() == 3);
  CHECK(distance(table_in("a\n1,5\n2,5\n", {.schema = table_in("a,y\n1,2\n").schema}).features,
                 column({1.5, 2.5})) == 0);
  CHECK_ERROR(FileError, "`header`", table_in("400,410,420\n1.5,8,9\n2,3,4\n"));
  CHECK(table_in(",400,410,420\n0,1.5,8,9\n1,2,3,4\n").schema.target == "420");
  CHECK_ERROR(FileError, "line 3 repeats the header", table_in("a,y\nred,no\na,y\nred,yes\n"));
  CHECK_ERROR(FileError, "line 3: the row has 2", table_in("id,a,y\n#1,2,3\n#2,4\n#3,5,6\n"));
}

}  // namespace kmlp::test
