// Files that could pass for something else. Counts of days are those of Python's datetime.
#include <kmlp/detail/util/dates.hpp>
#include <kmlp/io/batches.hpp>
#include <kmlp/io/sample_rows.hpp>

#include "support/data.hpp"
#include "support/files.hpp"

namespace kmlp::test {
namespace {

constexpr BatchOptions few_rows{.megabytes = 0.0003};

/// Reads tables, and keeps what the reader says about the last.
struct NotedReader {
  Folder folder;
  std::string notices;

  CsvOptions noting(CsvOptions options = {}) {
    notices.clear();
    options.notice = [this](const std::string& notice) { notices += notice + "\n"; };
    return options;
  }
  Dataset whole(const std::string& text, const CsvOptions& options = {}) {
    return read_csv(folder.write("t.csv", text), noting(options));
  }
  Dataset in_batches(const std::string& text, const CsvOptions& options = {}) {
    return sample_rows(csv_batches(folder.write("t.csv", text), noting(options), few_rows), 10000);
  }
};

std::string hard_case_text(const std::string& name) { return detail::read_file(hard_case(name)); }

std::string repeated_lines(const std::string& lines, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += lines;
  return text;
}

}  // namespace

TEST_CASE("Dates and times of ISO 8601 are numbers of days") {
  NotedReader reader;
  const std::vector<std::pair<std::string, double>> days{{"1970-01-01", 0},
                                                         {"1969-12-31", -1},
                                                         {"2000-02-29", 11016},
                                                         {"1900-03-01", -25508},
                                                         {"0001-01-01", -719162},
                                                         {"2020-12-31", 18627},
                                                         {"2021-07", 18809},
                                                         {"2021-07-21T06:00", 18829.25},
                                                         {"2021-07-21 18:00:00Z", 18829.75},
                                                         {"2021-07-21T01:30:00+07:30", 18828.75},
                                                         {"2021-07-21T09:00-0300", 18829.5},
                                                         {"1970-01-01T00:00:08.64", 1e-4},
                                                         {"18:00", 0.75},
                                                         {"24:00:00", 1}};
  for (const auto& [text, expected] : days) {
    CAPTURE(text);
    CHECK_THAT(reader.whole("t,y\n" + text + ",1\n").features(0, 0), WithinAbs(expected, 1e-12));
    check_contains(reader.notices, "which are read as");
  }
  for (const char* text : {"2021-02-29", "1900-02-29", "2021-13-01", "2021-07-21T24:01", "12:60",
                           "2021-07-21x", "08:00-12:00", "2021-07-21T10:00+"}) {
    CAPTURE(text);
    CHECK_FALSE(detail::parse_iso_days(text));
  }
  const std::string file = hard_case_text("25-dates-train.csv");
  CHECK(reader.whole(file).features.cols() == 1);
  CHECK(distance(reader.whole(file).features, reader.in_batches(file).features) == 0);
  CHECK(reader.whole("2021-01-01,a\n2021-01-02,b\n").rows() == 2);
}

TEST_CASE("What does not fit among dates is named") {
  NotedReader reader;
  const std::string dates = "day,y\n" + repeated_lines("1970-01-03,1\n", 100);
  CHECK_ERROR(FileError, "line 102, column \"day\": \"1970-02-30\" is not a date",
              reader.whole(dates + "1970-02-30,2\n"));
  for (const std::string other : {"1970,2\n", "12:00,2\n"}) {
    CHECK_ERROR(FileError, "of another kind", reader.whole(dates + other));
    CHECK_THROWS_AS(reader.in_batches(dates + repeated_lines(other, 100)), FileError);
  }
  CHECK_THAT(reader.whole(dates + "NA,2\n", {.missing = Missing::fill}).features(100, 0),
             WithinAbs(2, 1e-12));
  const std::string spoiled = "a,y\n1.5,1\n2021-05-01,2\n2.5,3\n";
  CHECK_ERROR(FileError, "\"2021-05-01\" is not a number", reader.whole(spoiled));
  CHECK(reader.whole(spoiled, {.missing = Missing::drop}).rows() == 2);
  CHECK(reader.whole("season,y\n2011-12,1\n2012-13,2\n").features.cols() == 2);
  for (const std::string text : {"21/07/2021", "7/4/21 2:30", "21.07.2021", "2021/07/21",
                                 "\"Jul 21, 2021\"", "21-Sept-21", "2021-W29", "2:30 PM"}) {
    CHECK(reader.whole("day,y\n" + text + ",1\n").schema.columns[0].categories.size() == 1);
    check_contains(reader.notices, "column \"day\" seems to hold dates");
  }
  static_cast<void>(reader.whole("a,b,c,y\nMay,30-39,10.0.0.1,1\nJune,40-49,10.0.0.2,2\n"));
  CHECK(reader.notices.empty());
}

TEST_CASE("A model that has dates as categories keeps them") {
  NotedReader reader;
  const Schema schema =
      reader.whole("day,y\n2021-01-01,1\n2021-01-02,2\n", {.categorical = {"day"}}).schema;
  const std::string later = "day,y\n2021-01-02,1\n2021-01-03,2\n";
  const Matrix expected{{0, 1}, {0, 0}};
  CHECK(distance(reader.whole(later, {.schema = schema}).features, expected) == 0);
  CHECK(distance(conform(reader.whole(later), schema).features, expected) == 0);
}

TEST_CASE("A header of years and a cell that swallows rows draw a notice") {
  NotedReader reader;
  for (const std::string& text : {hard_case_text("27-year-header.csv"),
                                  std::string("land,1990,2005\nPeru,3,4\nChad,5,6\n")}) {
    static_cast<void>(reader.whole(text));
    check_contains(reader.notices, "may be a header");
  }
  static_cast<void>(reader.whole("1990,2005,1\n1991,2003,2\n"));
  CHECK(reader.notices.empty());

  CHECK(reader.whole(hard_case_text("27-stray-quotes.csv")).rows() == 56);
  check_contains(reader.notices, "starts on line 12 spans 5 lines");
  static_cast<void>(reader.in_batches(hard_case_text("27-stray-quotes.csv")));
  check_contains(reader.notices, "starts on line 12 spans 5 lines");
  static_cast<void>(reader.whole("remark,x,y\n\"two\nlines, no rows\",1,2\nnone,3,4\n"));
  CHECK(reader.notices.empty());
}

TEST_CASE("Other formats, and single quotes, are named") {
  NotedReader reader;
  const std::string arff = "% a remark\n" + hard_case_text("27-weka.arff");
  for (const auto& [text, words] : std::vector<std::pair<std::string, std::string>>{
           {hard_case_text("27-text-labels.libsvm"), "LIBSVM's format, whose labels must be"},
           {"1,2 1:0.5 7:1\n3 2:1\n", "but it has \"1,2\""},
           {"1 1:0.5\n2 1:3\n", "read_libsvm"},
           {arff, "ARFF; save it as CSV, or set the option `skip_lines` to 8"},
           {hard_case_text("27-single-quotes.csv"), "single quotes"},
           {"a,y\n1,1\n2,2\n'3',3\n", "single quotes"},
           {"a,y\nx,1\nx,2\n'Bath, UK',3\n", "single quotes"}}) {
    CHECK_ERROR(FileError, words, reader.whole(text));
    CHECK_ERROR(FileError, words, reader.in_batches(text));
  }
  CHECK(reader.whole(arff, {.skip_lines = 8}).features.cols() == 2);
  CHECK(reader.whole("Mon 10:30\nMon 11:00\n").rows() == 2);
  static_cast<void>(reader.whole("a,y\n'red',1\n'blue',2\n"));
  check_contains(reader.notices, "single quotes");
}

TEST_CASE("One decision on the encoding holds for a whole file, in batches too") {
  NotedReader reader;
  const std::string stray = hard_case_text("27-stray-byte.csv");
  CHECK_ERROR(FileError, "line 202 is not UTF-8", reader.whole(stray));
  CHECK_ERROR(FileError, "line 202 is not UTF-8", reader.in_batches(stray));
  CHECK(reader.whole(stray, {.encoding = "CP1252"}).rows() == 201);

  // The first label is valid UTF-8 by chance, and has batches to itself.
  const std::string text =
      "x,y\n1,\xC3\xA9\n" + repeated_lines("2,tea\n", 200) + repeated_lines("3,caf\xE9\n", 2);
  const std::vector<std::string> labels{"café", "tea", "Ã©"};
  CHECK(reader.whole(text).schema.labels == labels);
  const std::string notice = reader.notices;
  check_contains(notice, "line 203 is not UTF-8, so the whole file is read as Windows-1252");
  CHECK(reader.in_batches(text).schema.labels == labels);
  CHECK(reader.notices == notice);
}

TEST_CASE("The row numbers of pandas are left out, and the errors of Excel are missing") {
  NotedReader reader;
  const std::string twice_saved = ",Unnamed: 0.1,Unnamed: 0,a,y\n0,0,0,7,1\n1,1,1,8,2\n";
  CHECK(distance(reader.whole(twice_saved).features, column({7, 8})) == 0);
  CHECK(reader.whole(twice_saved, {.ignore = {"Unnamed: 0"}}).features.cols() == 1);
  const std::string errors = "a,y\n#NAME?,1\n#NUM!,2\n#NULL!,3\n4,4\n";
  CHECK_ERROR(FileError, "\"#NAME?\" marks a missing value", reader.whole(errors));
  CHECK(distance(reader.whole(errors, {.missing = Missing::fill}).features, column({4, 4, 4, 4})) ==
        0);
}

TEST_CASE("The first row may be longer than a batch") {
  NotedReader reader;
  CHECK(reader.in_batches("a,y\n1," + std::string(2000, ' ') + "2\n3,4\n").rows() == 2);
}

TEST_CASE("The limit on a dense feature index is exact, whole and in batches") {
  const Folder folder;
  const LibsvmOptions options{.first_index = GENERATE(0, 1)};
  const auto at = folder.write("at", "1 10000000:1\n");
  const auto past = folder.write("past", "1 10000001:1\n");
  CHECK(read_libsvm(at, options).features.cols() == 10'000'001 - options.first_index);
  CHECK_NOTHROW(libsvm_batches(at, options));
  CHECK_ERROR(FileError, "index 10000001, above the limit", read_libsvm(past, options));
  CHECK_ERROR(FileError, "index 10000001, above the limit", libsvm_batches(past, options));
  CHECK_NOTHROW(read_sparse_libsvm(past, options));
}

}  // namespace kmlp::test
