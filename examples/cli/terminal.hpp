#pragma once
#include <functional>
#include <kmlp/core/control.hpp>
#include <nlohmann/json.hpp>
#include <string>

#include "settings.hpp"

/// All that the command prints, and its care for the user's files.
namespace cli {

using Json = nlohmann::ordered_json;

/// As JSON or as lines for people. It goes to standard output, unless one of the files does.
void print_result(const Json& result, const Settings& settings);
void print_text(std::string_view text);

/// Whether the file `output`, or standard output if it is empty, is a terminal.
[[nodiscard]] bool is_terminal(const std::string& output);

/// To standard error. The library's "option `skip_lines`" becomes "option --skip-lines".
void print_message(const std::string& kind, std::string message);
void note(const Settings& settings, const std::string& message);

/// Shows progress while it lives, if standard error is a terminal.
class ProgressLine {
 public:
  explicit ProgressLine(const Settings& settings);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  [[nodiscard]] const kmlp::FitControl& control() const { return control_; }

 private:
  kmlp::FitControl control_;
  double shown_at_ = 0;
};

/// Ctrl-C ends the program at once, except while `write` replaces the files `outputs`.
void exit_on_interrupt();
void uninterrupted(std::initializer_list<std::string> outputs, const std::function<void()>& write);

/// Before any work, refuses outputs that cannot be written or would replace an input.
void check_outputs(const Settings& settings);

}  // namespace cli
