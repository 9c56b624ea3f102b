#pragma once
#include <kmlp/io/csv.hpp>
#include <nlohmann/json.hpp>
#include <string>

#include "support/files.hpp"

namespace kmlp::test {

/// A folder in which `kmlp` is the program, and $D, $R and $H are folders of data.
class Shell : public Folder {
 public:
  int operator()(const std::string& command) const {
    return run("PATH='" KMLP_COMMAND_DIR "':$PATH; D='" KMLP_SOURCE_DIR
               "/examples/data'; R=$D/../../tests/data/reference/inputs; "
               "H=$D/../../tests/data/hard-cases; { " +
               command + "\n} >stdout 2>stderr");
  }

  [[nodiscard]] std::string out(const std::string& command) const {
    const int status = (*this)(command);
    INFO(command << "\n" << read("stderr"));
    REQUIRE(status == 0);
    return read("stdout");
  }
  [[nodiscard]] nlohmann::json json(const std::string& command) const {
    return nlohmann::json::parse(out(command + " --json"));
  }

  [[nodiscard]] Matrix table(const std::string& command) const {
    return read_csv(write("table.csv", out(command)), {.target = ""}).features;
  }

  void check_fails(const std::string& command, int status, const std::string& words) const {
    CAPTURE(command);
    CHECK((*this)(command) == status);
    check_contains(read("stderr"), words);
  }
};

}  // namespace kmlp::test
