#include "terminal.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>

namespace cli {
namespace {

/// The user's text must not steer the terminal.
std::string printable(std::string text) {
  std::replace_if(
      text.begin(), text.end(),
      [](char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7F'; }, ' ');
  return text;
}

std::string for_people(const Json& value, bool is_inner = false) {
  if (value.is_string()) return printable(value.get<std::string>());
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  if (value.is_number_float()) {
    std::array<char, 32> digits{};
    std::snprintf(digits.data(), digits.size(), "%.6g", value.get<double>());
    return digits.data();
  }
  if (!value.is_structured()) return value.dump();
  constexpr std::size_t most = 30;
  std::string text;
  std::size_t count = 0;
  for (const auto& item : value.items()) {
    if (count++ == most) return text + ", ... (" + std::to_string(value.size()) + " in all)";
    text += (count > 1 ? ", " : "") + (value.is_object() ? printable(item.key()) + " = " : "") +
            for_people(item.value(), true);
  }
  return is_inner ? "(" + text + ")" : text;
}

std::string duration(double seconds) {
  return seconds < 100 ? std::to_string(std::lround(std::ceil(seconds))) + " s"
                       : std::to_string(std::lround(seconds / 60)) + " min";
}

extern "C" void on_interrupt(int /*signal*/) {
  constexpr std::string_view message = "\nkmlp: interrupted\n";
  [[maybe_unused]] const auto written = write(STDERR_FILENO, message.data(), message.size());
  _exit(interrupted);
}

}  // namespace

void print_text(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw kmlp::FileError("cannot write to standard output");
  }
}

void print_result(const Json& result, const Settings& settings) {
  if (settings.json)
    return print_text(result.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n");
  for (const auto& item : result.items()) {
    if (item.value().empty()) continue;
    std::string key = item.key();
    std::replace(key.begin(), key.end(), '_', ' ');
    key.resize(std::max<std::size_t>(key.size() + 1, 18), ' ');
    print_text(key + for_people(item.value()) + "\n");
  }
}

void print_message(const std::string& kind, std::string message) {
  for (const std::string option : {"missing", "categorical", "ignore", "delimiter", "decimal",
                                   "header", "skip_lines", "first_index", "centres"}) {
    const std::size_t at = message.rfind("`" + option + "`");
    if (at != std::string::npos) message.replace(at, option.size() + 2, "--" + flag_of(option));
  }
  const std::string_view call = "standardized()";
  if (const std::size_t at = message.rfind(call); at != std::string::npos)
    message.replace(at, call.size(), "--scale standard");
  std::fprintf(stderr, "kmlp: %s: %s\n", kind.c_str(), printable(message).c_str());
}

void note(const Settings& settings, const std::string& message) {
  if (!settings.quiet) print_message("note", message);
}

ProgressLine::ProgressLine(const Settings& settings) {
  control_.time_limit = std::chrono::duration<double>(settings.time_limit);
  if (settings.quiet || isatty(STDERR_FILENO) == 0) return;
  control_.progress = [this, limit = settings.time_limit](const kmlp::Progress& progress) {
    if (progress.seconds < shown_at_ + 0.1 || progress.fraction <= 0) return;
    shown_at_ = progress.seconds;
    const double left =
        std::max(0.0, std::min(limit, progress.seconds / progress.fraction) - progress.seconds);
    std::fprintf(stderr, "\r%3.0f%%, about %s left\033[K", 100 * progress.fraction,
                 duration(left).c_str());
  };
}

ProgressLine::~ProgressLine() {
  if (shown_at_ > 0) std::fputs("\r\033[K", stderr);
}

void exit_on_interrupt() { std::signal(SIGINT, on_interrupt); }

void uninterrupted(const std::function<void()>& write) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  write();
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

void check_outputs(const Settings& s) {
  namespace fs = std::filesystem;
  const bool exports = s.command == "export";
  std::vector<std::string> taken{s.data, s.test, s.model_file, exports ? "" : s.range};
  for (const std::string& output :
       {s.out, s.plot, s.checkpoint, s.libsvm, exports ? s.range : ""}) {
    std::error_code error;
    if (output.empty() || (fs::is_other(output, error) && fs::exists(output, error))) continue;
    if (output == "-")
      throw kmlp::InvalidParameter("only predictions can go to standard output; name a file");
    const fs::path path = fs::weakly_canonical(fs::absolute(output), error);
    for (const std::string& other : taken) {
      if (other.empty() || other == "-" || path != fs::weakly_canonical(fs::absolute(other), error))
        continue;
      throw kmlp::InvalidParameter(output, " is named twice, and would be overwritten");
    }
    if (fs::is_directory(path, error))
      throw kmlp::FileError("cannot write ", output, ": it is a folder");
    if (access(path.parent_path().c_str(), W_OK) != 0)
      throw kmlp::FileError("cannot write ", output, ": its folder is missing or read-only");
    taken.push_back(output);
  }
}

}  // namespace cli
