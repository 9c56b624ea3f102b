#include "support/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <kmlp/io/detail/line_limit.hpp>

namespace kmlp::test {

TEST_CASE("replace_file follows links, also those that lead to no file yet") {
  const Folder folder;
  REQUIRE(folder.run("mkdir sub && ln -s sub/next link && ln -s ../file sub/next && "
                     "ln -s loop loop && ln -s nowhere/file lost") == 0);
  for (const char* content : {"first", "second"}) {
    replace_file(folder / "link", content);
    CHECK(folder.read("file") == content);
    CHECK(folder.run("test -L link && test -L sub/next") == 0);
  }
  CHECK_ERROR(FileError, "loop", replace_file(folder / "loop", "x"));
  CHECK_ERROR(FileError, "folder is missing", replace_file(folder / "lost", "x"));
  CHECK_ERROR(FileError, "it is a folder", replace_file(folder / "sub", "x"));
}

TEST_CASE("A destination can be checked without writing to it") {
  const Folder folder;
  REQUIRE(folder.run("ln -s file link && mkfifo pipe") == 0);
  CHECK(destination_of(folder / "link").file == std::filesystem::weakly_canonical(folder / "file"));
  CHECK_FALSE(destination_of(folder / "link").is_stream);
  CHECK(destination_of(folder / "pipe").is_stream);
  check_writable(folder / "link");
  CHECK_FALSE(std::filesystem::exists(folder / "file"));
  CHECK_ERROR(FileError, "folder is missing", check_writable(folder / "nowhere/file"));
}

TEST_CASE("replace_file refuses a read-only file, and keeps permissions and the owner") {
  const Folder folder;
  const auto path = folder.write("file", "old");
  REQUIRE(chmod(path.c_str(), 0444) == 0);
  CHECK_ERROR(FileError, "it is read-only", replace_file(path, "new"));
  CHECK(folder.read("file") == "old");

  REQUIRE(chmod(path.c_str(), 0640) == 0);
  const bool is_given_away = chown(path.c_str(), 1234, 5678) == 0;
  replace_file(path, "new");
  struct stat status{};
  REQUIRE(stat(path.c_str(), &status) == 0);
  CHECK((status.st_mode & 0777U) == 0640);
  if (is_given_away) CHECK((status.st_uid == 1234 && status.st_gid == 5678));
  CHECK(folder.run("test \"$(ls -A)\" = file") == 0);
}

#ifdef __linux__
TEST_CASE("replace_file goes on from the position of an open descriptor") {
  const Folder folder;
  const int descriptor = open(folder.write("file", "").c_str(), GENERATE(0, O_APPEND) | O_WRONLY);
  std::filesystem::create_symlink(detail::concat("/proc/self/fd/", descriptor), folder / "link");
  CHECK(write(descriptor, "one ", 4) == 4);
  replace_file(folder / "link", "two");
  CHECK(write(descriptor, " three", 6) == 6);
  close(descriptor);
  CHECK(folder.read("file") == "one two three");
}
#endif

TEST_CASE("A line may have exactly as many bytes as the limit, wherever its pieces end") {
  const std::string million(1'000'000, 'x');
  const auto add_line = [&](const std::string& start, const std::string& end) {
    detail::LineLimit limit;
    limit.add(start, "text");
    for (int i = 0; i < 99; ++i) limit.add(million, "text");
    limit.add(million + end, "text");
  };
  for (const std::string line_end : {"\n", "\r\n", "\r"}) {
    CHECK_NOTHROW(add_line("a" + line_end, line_end + "b"));
    CHECK_ERROR(FileError, "limit of 100000000", add_line("a" + line_end, "x" + line_end + "b"));
    CHECK_ERROR(FileError, "limit of 100000000", add_line("a" + line_end + "x", ""));
  }
}

}  // namespace kmlp::test
