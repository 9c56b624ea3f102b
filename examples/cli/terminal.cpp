#include "terminal.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <kmlp/io/files.hpp>

#include "support/printable.hpp"

namespace cli {
namespace {

using kmlp::destination_of;
using unicode::printable;

std::string for_people(const Json& value, bool is_inner = false, int precision = 6) {
  if (value.is_string()) return printable(value.get<std::string>());
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  if (value.is_number_float()) {
    const double number = value.get<double>();
    std::array<char, 32> digits{};
    std::snprintf(digits.data(), digits.size(), "%.*g", std::abs(number) < 1000 ? precision : 6,
                  number);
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

/// In a terminal's columns, where each character takes one.
std::size_t length_of(const std::string& text) {
  return std::count_if(text.begin(), text.end(),
                       [](unsigned char c) { return (c & 0xC0U) != 0x80; });
}

/// Whether `value` has named rows, each of named cells.
bool is_table(const Json& value) {
  return value.is_object() && !value.empty() && value.front().is_object();
}

/// The names of the rows stand at the left, under `corner`, and all other cells at the right.
std::string table_for_people(const std::string& corner, const Json& rows) {
  if (is_table(rows.front())) {
    std::string text;
    for (const auto& part : rows.items())
      text += table_for_people(corner + " on " + printable(part.key()), part.value());
    return text;
  }
  constexpr std::size_t most_rows = 100;
  std::vector<std::vector<std::string>> lines{{corner}};
  for (const auto& cell : rows.front().items()) lines[0].push_back(printable(cell.key()));
  for (const auto& row : rows.items()) {
    if (lines.size() > most_rows) break;
    auto& line = lines.emplace_back(1, printable(row.key()));
    for (const Json& cell : row.value()) line.push_back(for_people(cell, true, 4));
  }
  std::vector<std::size_t> widths(lines[0].size());
  for (const auto& line : lines) {
    for (std::size_t i = 0; i < widths.size(); ++i)
      widths[i] = std::max(widths[i], length_of(line.at(i)));
  }
  std::string text = "\n";
  for (const auto& line : lines) {
    text += line[0] + std::string(widths[0] - length_of(line[0]), ' ');
    for (std::size_t i = 1; i < widths.size(); ++i)
      text += std::string(2 + widths[i] - length_of(line[i]), ' ') + line[i];
    text += '\n';
  }
  return text +
         (rows.size() > most_rows ? "... (" + std::to_string(rows.size()) + " in all)\n" : "");
}

std::string duration(double seconds) {
  return seconds < 100 ? std::to_string(std::lround(std::ceil(seconds))) + " s"
                       : std::to_string(std::lround(seconds / 60)) + " min";
}

/// `idle`, `replacing` while a file is replaced, or the signal that arrived meanwhile.
constexpr int idle = 0;
constexpr int replacing = -1;
std::atomic<int> signal_state = idle;

/// Ends the program by `signal` itself, since only then does a shell stop the script that ran it.
[[noreturn]] void die_of(int signal) {
  std::signal(signal, SIG_DFL);
  pollfd errors{STDERR_FILENO, POLLOUT, 0};  // a full pipe must not hold up the end
  if (signal == SIGINT && poll(&errors, 1, 0) == 1 && errors.revents == POLLOUT) {
    constexpr std::string_view message = "\nkmlp: interrupted\n";
    [[maybe_unused]] const auto written = write(STDERR_FILENO, message.data(), message.size());
  }
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, signal);
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  std::raise(signal);
  _exit(128 + signal);  // the first process of a container is immune to its own signals
}

/// Runs on any thread. A second signal does not wait.
extern "C" void on_signal(int signal) {
  if (signal_state.exchange(signal) != replacing) die_of(signal);
}

/// The device and inode of a regular file, which are the same by every path and link.
using FileId = std::optional<std::pair<dev_t, ino_t>>;

FileId id_of(const struct stat& status) {
  return S_ISREG(status.st_mode) ? FileId({status.st_dev, status.st_ino}) : std::nullopt;
}

FileId id_of(int descriptor) {
  struct stat status{};
  return fstat(descriptor, &status) == 0 ? id_of(status) : std::nullopt;
}

/// "-" is standard input.
FileId id_of(const std::string& path) {
  if (path == "-") return id_of(STDIN_FILENO);
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? id_of(status) : std::nullopt;
}

bool is_same(const FileId& a, const FileId& b) { return a && a == b; }

/// The files that the command was asked to write.
std::vector<std::string> outputs_of(const Settings& s) {
  std::vector<std::string> outputs{s.out, s.plot, s.checkpoint, s.libsvm, s.c_header};
  if (s.command == "export") outputs.push_back(s.range);
  std::erase(outputs, "");
  return outputs;
}

/// Standard output, unless one of the files goes there, which the result would spoil.
std::FILE* stream_for_result(const Settings& settings) {
  for (const std::string& output : outputs_of(settings)) {
    if (destination_of(output).descriptor == STDOUT_FILENO) return stderr;
  }
  return stdout;
}

void print_to(std::FILE* stream, std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stream) != text.size() || std::fflush(stream) != 0)
    throw kmlp::FileError("cannot write to standard ", stream == stdout ? "output" : "error");
}

/// Refuses an output that is one of the `inputs`, or that the shell appends to.
void check_loses_nothing(const std::string& output, const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    if (!is_same(id_of(output), id_of(input))) continue;
    throw kmlp::InvalidParameter(
        output, " is ",
        input == output ? "named twice"
                        : "the same file as " + (input == "-" ? "standard input" : input),
        ", and would be overwritten");
  }
  if (destination_of(output).is_stream) return;
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    if (is_same(id_of(output), id_of(descriptor)) && std::filesystem::file_size(output) > 0) {
      throw kmlp::InvalidParameter(output, " also takes standard ",
                                   descriptor == STDOUT_FILENO ? "output" : "error",
                                   ", and what it holds would be overwritten");
    }
  }
}

}  // namespace

bool is_terminal(const std::string& output) {
  if (output.empty()) return isatty(STDOUT_FILENO) != 0;
  if (const int own = destination_of(output).descriptor; own >= 0) return isatty(own) != 0;
  std::error_code ignored;
  if (!std::filesystem::is_character_file(output, ignored)) return false;
  const int descriptor = open(output.c_str(), O_WRONLY | O_NOCTTY | O_NONBLOCK);
  if (descriptor < 0) return false;
  const bool result = isatty(descriptor) != 0;
  close(descriptor);
  return result;
}

void print_text(std::string_view text) { print_to(stdout, text); }

void print_result(const Json& result, const Settings& settings) {
  std::FILE* stream = stream_for_result(settings);
  if (settings.json) {
    const std::string json = result.dump(-1, ' ', false, Json::error_handler_t::replace);
    return print_to(stream, printable(json) + "\n");
  }
  std::string tables;
  for (const auto& item : result.items()) {
    if (item.value().empty()) continue;
    std::string key = printable(item.key());
    std::replace(key.begin(), key.end(), '_', ' ');
    if (is_table(item.value())) {
      tables +=
          table_for_people(key == "confusion matrix" ? "true \\ predicted" : key, item.value());
      continue;
    }
    key.resize(std::max<std::size_t>(key.size() + 1, 18), ' ');
    print_to(stream, key + for_people(item.value()) + "\n");
  }
  print_to(stream, tables);
}

void print_message(const std::string& kind, std::string message) {
  for (const std::string option :
       {"missing", "categorical", "ignore", "delimiter", "decimal", "header", "skip_lines",
        "encoding", "first_index", "centres", "positive", "text", "inducing"}) {
    const std::size_t at = message.rfind("`" + option + "`");
    if (at != std::string::npos) message.replace(at, option.size() + 2, "--" + flag_of(option));
  }
  for (const auto& [name, flag] : {std::pair("standardized()", "--scale standard"),
                                   std::pair("`Calibrated`", "--calibrate")}) {
    if (const std::size_t at = message.rfind(name); at != std::string::npos)
      message.replace(at, std::string_view(name).size(), flag);
  }
  std::fprintf(stderr, "kmlp: %s: %s\n", kind.c_str(), printable(message).c_str());
}

void note(const Settings& settings, const std::string& message) {
  if (!settings.quiet) print_message("note", message);
}

ProgressLine::ProgressLine(const Settings& settings) {
  control_.time_limit = std::chrono::duration<double>(settings.time_limit);
  control_.in_time_order = settings.forward;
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

void exit_on_interrupt() {
  std::signal(SIGINT, on_signal);
  for (const int signal : {SIGTERM, SIGHUP}) {
    if (std::signal(signal, on_signal) == SIG_IGN) std::signal(signal, SIG_IGN);  // as by nohup
  }
}

void uninterrupted(std::initializer_list<std::string> outputs, const std::function<void()>& write) {
  for (const std::string& output : outputs) {
    // A pipe may wait for its reader for ever, and has no old content to protect.
    if (!output.empty() && destination_of(output).is_stream) return write();
  }
  const auto resume = [] {
    if (const int signal = signal_state.exchange(idle); signal > 0) die_of(signal);
  };
  signal_state = replacing;
  try {
    write();
  } catch (...) {
    resume();
    throw;
  }
  resume();
}

void check_outputs(const Settings& s) {
  std::vector<std::string> taken{s.data, s.test, s.model_file};
  if (s.command != "export") taken.push_back(s.range);
  for (const std::string& input : taken) {
    if (is_same(id_of(input), id_of(STDOUT_FILENO))) {
      throw kmlp::InvalidParameter("standard output is the same file as ",
                                   input == "-" ? "standard input" : input,
                                   ", which it would spoil");
    }
  }
  std::vector<std::filesystem::path> replaced;  // some of which do not exist yet
  for (const std::string& output : outputs_of(s)) {
    if (output == "-")
      throw kmlp::InvalidParameter("only predictions can go to standard output; name a file");
    check_loses_nothing(output, taken);
    taken.push_back(output);
    if (const auto to = destination_of(output); !to.is_stream) {
      if (std::find(replaced.begin(), replaced.end(), to.file) != replaced.end())
        throw kmlp::InvalidParameter(output, " is named twice, and would be overwritten");
      replaced.push_back(to.file);
    }
    kmlp::check_writable(output);
  }
  if (s.command != "predict" && s.command != "cv" && !s.out.empty() && is_terminal(s.out))
    throw kmlp::InvalidParameter(s.out, " is a terminal, and a model is no text; name a file");
}

}  // namespace cli
