// The expected texts are those of Unicode's mapping tables.
#include <kmlp/io/batches.hpp>
#include <kmlp/io/data_file.hpp>
#include <sstream>

#include "support/files.hpp"

namespace kmlp::test {
namespace {

/// How a table's only label reads.
std::string label_in(const std::string& bytes, const std::string& encoding = "") {
  std::istringstream stream("a,y\n1," + bytes);
  return read_csv(stream, {.encoding = encoding}).schema.labels.at(0);
}

/// Little-endian, with `width` bytes for each code.
std::string widened(std::u32string_view codes, int width) {
  std::string bytes;
  for (const char32_t code : codes) {
    for (int i = 0; i < width; ++i) bytes += static_cast<char>(code >> (8 * i));
  }
  return bytes;
}

}  // namespace

TEST_CASE("What is not UTF-8 is Windows-1252, whose undefined bytes are replaced") {
  CHECK(label_in("x\x80\x9F\xFF") == "x€Ÿÿ");
  CHECK(label_in("x\x81\x8D\x8F\x90\x9Dz") == "x\uFFFD\uFFFD\uFFFD\uFFFD\uFFFDz");
  // In UTF-8 these would be cut short, interrupted, overlong, a surrogate and beyond Unicode.
  CHECK(label_in("x\xC3") == "xÃ");
  CHECK(label_in("x\xC3z\xA9") == "xÃz©");
  CHECK(label_in("x\xC0\xAF") == "xÀ¯");
  CHECK(label_in("x\xED\xB0\x80") == "xí°€");
  CHECK(label_in("x\xF4\xB0\x80\x80") == "xô°€€");
  for (std::size_t length = 1; length < 140; ++length) {
    const std::string start(length, 'x');
    CHECK(label_in(start + "é€\U0001F600") == start + "é€\U0001F600");
    CHECK(label_in("x\xC3" + start + "\xA9") == "xÃ" + start + "©");
  }
}

TEST_CASE("The option `encoding` names any encoding that iconv knows") {
  CHECK(label_in("\xA3\xF3\x64\xBC", "ISO-8859-2") == "Łódź");
  CHECK(label_in("\x93\x8C\x8B\x9E", "SHIFT_JIS") == "東京");
  CHECK(label_in("x\xC3\xA9", "latin1") == "xÃ©");
  CHECK(label_in("tea", "CP1258") == "tea");  // its last letter could still get an accent
  CHECK_ERROR(InvalidParameter, "encoding \"Klingon\"", label_in("x", "Klingon"));
  CHECK_ERROR(FileError, "damaged UTF-8 from byte 8", label_in("x\xE9z", "UTF-8"));
  CHECK_ERROR(FileError, "cut short", label_in("x\x93", "SHIFT_JIS"));

  std::istringstream stream(widened(U"a,y\n1,é\n", 4));
  const DataFile file(stream, "wide");
  CHECK(file.read_csv({.encoding = "UTF-32LE"}).schema.labels.at(0) == "é");
  CHECK_ERROR(FileError, "zero bytes", file.read_csv());
}

TEST_CASE("UTF-16 is read with its surrogate pairs, and refused if damaged") {
  const auto label = [](const std::string& bytes) {
    std::istringstream stream(widened(U"a,y\n1,", 2) + bytes);
    return read_csv(stream).schema.labels.at(0);
  };
  CHECK(label(widened(U"\xD83D\xDE00", 2)) == "\U0001F600");
  CHECK_ERROR(FileError, "damaged UTF-16", label(widened(U"\xDE00x", 2)));
  CHECK_ERROR(FileError, "cut short", label("x"));
}

TEST_CASE("Batches are read in a named encoding, wherever their pieces end") {
  std::u32string codes = U"\uFEFFa,y\n";
  for (int row = 0; row < 150; ++row) codes += U"1,é\xD83D\xDE00\n22,\u0A0A\r\n";
  const Folder folder;
  const auto path = folder.write("t.csv", widened(codes, 2));
  const BatchSource source = csv_batches(path, {.encoding = "UTF-16"}, {.megabytes = 0.0003});
  CHECK(source.schema().labels == std::vector<std::string>{"é\U0001F600", "\u0A0A"});
  int batches = 0;
  double sum = 0;
  source.for_each([&](const Dataset& batch) {
    ++batches;
    sum += batch.features.sum();
  });
  CHECK(batches > 5);
  CHECK(sum == 150 * 23);
}

}  // namespace kmlp::test
