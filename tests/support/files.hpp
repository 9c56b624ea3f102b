#pragma once
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <kmlp/io/files.hpp>
#include <locale>
#include <string>

#include "support/catch.hpp"

namespace kmlp::test {

/// A new folder, which goes with this object.
class Folder {
 public:
  Folder() : path_((std::filesystem::temp_directory_path() / "kmlp-test-XXXXXX").string()) {
    REQUIRE(mkdtemp(path_.data()) != nullptr);
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] std::filesystem::path operator/(const std::string& name) const {
    return path_ + "/" + name;
  }
  [[nodiscard]] std::string read(const std::string& name) const {
    return detail::read_file(*this / name);
  }
  // NOLINTNEXTLINE(*-nodiscard)
  std::filesystem::path write(const std::string& name, std::string_view bytes) const {
    std::ofstream(*this / name, std::ios::binary) << bytes;
    return *this / name;
  }

  /// Runs a shell command in the folder, and returns its exit status.
  [[nodiscard]] int run(const std::string& command) const {
    const int status = std::system(("cd '" + path_ + "' && " + command).c_str());
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }

 private:
  std::string path_;
};

/// While it lives, the global locale writes 1.234,5.
class CommaLocale {
 public:
  CommaLocale()
      : before_(std::locale::global(std::locale(std::locale::classic(), new Punctuation))) {}
  CommaLocale(const CommaLocale&) = delete;
  CommaLocale& operator=(const CommaLocale&) = delete;
  ~CommaLocale() { std::locale::global(before_); }

 private:
  struct Punctuation : std::numpunct<char> {
    [[nodiscard]] char do_decimal_point() const override { return ','; }
    [[nodiscard]] char do_thousands_sep() const override { return '.'; }
    [[nodiscard]] std::string do_grouping() const override { return "\3"; }
  };
  std::locale before_;
};

}  // namespace kmlp::test
