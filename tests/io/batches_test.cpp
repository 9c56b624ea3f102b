#include <kmlp/detail/stream/sampling.hpp>
#include <kmlp/io/batches.hpp>
#include <kmlp/preprocessing/scalers.hpp>

#include "support/files.hpp"
#include "support/forms.hpp"

namespace kmlp::test {
namespace {

constexpr BatchOptions tiny{.megabytes = 0.0005};

/// 400 rows with a quoted line end in each, and with a category and a label that come late.
std::string late_surprises(const std::string& line_end) {
  std::string text = "size;colour;remark;kind" + line_end;
  for (int row = 0; row < 400; ++row) {
    text += detail::concat(row, ",5;",
                           row == 390     ? "amber"
                           : row % 3 == 0 ? "red"
                                          : "green",
                           ";\"two", line_end, "lines; \"\"quoted\"\"\";",
                           row == 380     ? "a"
                           : row % 2 == 0 ? "b"
                                          : "c",
                           line_end);
  }
  return text;
}

}  // namespace

TEST_CASE("The batches of a CSV file join to what read_csv gives") {
  const Folder folder;
  const auto path = folder.write("t.csv", late_surprises(GENERATE("\n", "\r\n", "\r")));
  const CsvOptions options{.ignore = {"remark"}};
  const BatchSource source = csv_batches(path, options, tiny);
  int count = 0;
  source.for_each([&](const Dataset&) { ++count; });
  CHECK(count > 20);
  const Dataset joined = sample_rows(source, 1000);
  const Dataset whole = read_csv(path, options);
  CHECK(distance(joined.features, whole.features) == 0);
  CHECK(distance(joined.targets, whole.targets) == 0);
  CHECK(joined.schema.labels == std::vector<std::string>{"a", "b", "c"});
  CHECK(joined.schema.columns[1] == whole.schema.columns[1]);
  CHECK_THAT(joined.schema.columns[0].filler, WithinRel(200.0, 1e-12));
}

TEST_CASE("Long gaps and comments are read as in the whole file") {
  std::string text = "a,b,y\n1000,u,1\n";
  for (int row = 0; row < 900; ++row)
    text += row < 300 ? ",,2\n" : row < 600 ? "0,v,3\n# a remark\n" : "4,,1\n";
  const Folder folder;
  const auto path = folder.write("t.csv", text);
  const CsvOptions options{.missing = GENERATE(Missing::fill, Missing::drop)};
  CHECK(distance(sample_rows(csv_batches(path, options, tiny), 1000).features,
                 read_csv(path, options).features) < 1e-12);
}

TEST_CASE("A fault in a late batch is named with its line") {
  const Folder folder;
  const auto path = folder.write("t.csv", late_surprises("\r\n") + "oops;red;x;b\r\n");
  CHECK_ERROR(FileError, "line 802, column \"size\"", csv_batches(path, {}, tiny));
  std::string rows;
  for (int row = 0; row < 300; ++row) rows += "1 1:2\n";
  CHECK_ERROR(FileError, "line 301", libsvm_batches(folder.write("s", rows + "1 1:x\n"), {}, tiny));
  CHECK_ERROR(FileError, "no plain file", csv_batches("/dev/null"));
  CHECK_ERROR(FileError, "is empty", csv_batches(folder.write("empty", "")));
  CHECK_ERROR(FileError, "UTF-16",
              csv_batches(folder.write("wide",
                                       "\xFF\xFE"
                                       "a")));
}

TEST_CASE("The batches of a LIBSVM file join to the file's rows") {
  Dataset data = mostly_zeros(100, 1);
  data.features(99, 299) = 1;
  const Folder folder;
  write_libsvm(sparse(data), folder / "s");
  const Dataset joined = sample_rows(libsvm_batches(folder / "s", {}, tiny), 100);
  CHECK(distance(joined.features, data.features) == 0);
  CHECK(distance(joined.targets, data.targets) == 0);
  CHECK(distance(read_sparse_libsvm(folder / "s").features.toDense(), data.features) == 0);
}

TEST_CASE("Scalers learn from batches") {
  Dataset data{
      Matrix{{1e9 + 1, 5}, {1e9 + 2, 5}, {0, 0}, {1e9 + 6, 5}}, Vector::Zero(4), {1, 3, 0, 1}};
  StandardScaler standard;
  standard.fit(batches_of(data, GENERATE(1, 3)));
  CHECK_THAT(standard.columns()[0].origin, WithinAbs(1e9 + 2.6, 1e-6));
  CHECK_THAT(standard.columns()[0].unit, WithinRel(std::sqrt(3.04), 1e-7));
  CHECK(standard.transform(data.features)(0, 1) == 0);
  MinMaxScaler boxed;
  boxed.fit(batches_of(data, 2));
  CHECK_THAT(boxed.transform(data.features)(1, 0), WithinAbs(-0.6, 1e-12));
}

TEST_CASE("A sample of a stream is even, and does not depend on the batches") {
  const Dataset data{Vector::LinSpaced(10000, 0, 9999), Vector::Zero(10000)};
  const Dataset sample = sample_rows(batches_of(data, 64), 400, 1);
  CHECK(sample.rows() == 400);
  CHECK(distance(sample.features, sample_rows(batches_of(data, 9999), 400, 1).features) == 0);
  CHECK_THAT(sample.features.mean(), WithinAbs(5000, 500));  // 3.5 standard errors
}

}  // namespace kmlp::test
