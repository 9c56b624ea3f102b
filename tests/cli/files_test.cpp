// The command's care for the user's files, terminal and text.
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "cli/shell.hpp"

namespace kmlp::test {
namespace {

constexpr std::string_view four_rows = "x,y\n0,a\n1,a\n5,b\n6,b\n";
constexpr std::string_view four_predictions = "prediction\na\na\nb\nb\n";

/// Makes the data d.csv, and its model m.
void train_on_four_rows(const Shell& shell) {
  shell.write("d.csv", four_rows);
  REQUIRE(shell("kmlp train d.csv --out m") == 0);
}

/// Whether UTF-8 has a control character other than a line end, or one that XML forbids.
bool has_raw_control(const std::string& text) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if ((byte < ' ' && byte != '\n' && byte != '\r') || byte == 0x7F) return true;
    if (byte == 0xC2 && static_cast<unsigned char>(text[i + 1]) < 0xA0) return true;
  }
  return text.find("\xEF\xBF\xBE") != std::string::npos;
}

/// What a command shows when its standard output is a terminal. It must fit the terminal's buffer.
std::string shown_on_terminal(const Shell& shell, const std::string& command) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  REQUIRE((terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0));
  static_cast<void>(shell(command + " > " + ptsname(terminal)));
  std::string shown;
  for (char c = 0; read(terminal, &c, 1) == 1;) shown += c;
  close(terminal);
  return shown;
}

}  // namespace

TEST_CASE("An output that is an input, by any path, is refused") {
  const Shell shell;
  train_on_four_rows(shell);
  const std::string model = shell.read("m");
  REQUIRE(shell("ln d.csv hard; ln -s d.csv soft; ln -s . here; ln -s new dangling") == 0);
  for (const char* command :
       {"train - --out d.csv < d.csv", "train d.csv --out hard", "train soft --plot here/d.csv",
        "train hard --test - --out soft < d.csv", "tune - --checkpoint d.csv < d.csv",
        "predict m - --out d.csv < d.csv", "predict m d.csv --out here/m",
        "predict m d.csv >> d.csv", "predict m - < d.csv >> hard", "info m >> m"}) {
    shell.check_fails(std::string("kmlp ") + command, 2, "the same file as");
  }
  shell.check_fails("kmlp train d.csv --out new --plot dangling", 2, "named twice");
  shell.check_fails("kmlp train d.csv --out m >> m", 2, "also takes standard output");
  shell.check_fails("chmod a-w m; kmlp train d.csv --out m", 1, "read-only");
  CHECK(shell.read("d.csv") == four_rows);
  CHECK(shell.read("m") == model);
}

#ifdef __linux__
TEST_CASE("An output that is standard output is added to it, alone") {
  const Shell shell;
  train_on_four_rows(shell);
  shell.write("all.csv", "earlier\n");
  REQUIRE(shell("ln -s /proc/self/fd/1 out; kmlp predict m d.csv --out out >> all.csv") == 0);
  CHECK(shell.read("all.csv") == "earlier\n" + std::string(four_predictions));
  check_contains(shell.read("stderr"), "accuracy");
  CHECK(shell.out("kmlp train d.csv --out out > copy; kmlp predict copy d.csv") ==
        four_predictions);
}

TEST_CASE("A file that is a mount point is written in place") {
  const Shell shell;
  train_on_four_rows(shell);
  shell.write("outer", std::string(100, 'x'));
  shell.write("inner", "");
  // The mount lives only as long as the command's own namespace.
  const std::string mounted = "unshare -rm sh -c 'mount --bind outer inner";
  if (shell(mounted + "'") != 0) return;  // this system does not allow it
  CHECK(shell(mounted + " && kmlp predict m d.csv --out inner'") == 0);
  CHECK(shell.read("outer") == four_predictions);
}
#endif

TEST_CASE("Ctrl-C ends a write to a full pipe, by the signal itself") {
  const Shell shell;
  train_on_four_rows(shell);
  REQUIRE(shell("mkfifo pipe; (echo x; seq 100000) > many.csv") == 0);
  const std::string command = "cd '" + (shell / "").string() +
                              "' && exec '" KMLP_COMMAND_DIR
                              "/kmlp' predict m many.csv --out pipe 2> stderr";
  const int signal = GENERATE(SIGINT, SIGTERM);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);  // ends a command that ignores the signal
    execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
    _exit(1);
  }
  // Opening returns once the command has begun to write, and it has more than a pipe holds.
  const int pipe = open((shell / "pipe").c_str(), O_RDONLY);
  kill(child, signal);
  int status = 0;
  waitpid(child, &status, 0);
  close(pipe);
  CHECK((WIFSIGNALED(status) && WTERMSIG(status) == signal));
}

TEST_CASE("Every column of decisions has a name of its own") {
  const Shell shell;
  REQUIRE(shell("kmlp train $H/29-colliding-pairs.csv --out m") == 0);
  const std::string predict = "kmlp predict m $H/29-colliding-pairs.csv --decision";
  const auto result = shell.json(predict);
  for (const char* name : {"decision_a_a_b", "decision_(a)_(b_c)", "decision_(a_b)_(c)"})
    CHECK(result.at(name).size() == result.at("rows"));
  check_contains(shell.out(predict), "decision_(a)_(b_c),decision_a_c,");
}

TEST_CASE("No control character reaches a terminal, JSON or a figure") {
  const Shell shell;
  const std::string data = "$H/29-control-characters.csv";
  CHECK_FALSE(has_raw_control(shell.out("kmlp train " + data + " --out m --plot p.svg 2>&1")));
  CHECK_FALSE(has_raw_control(shell.read("p.svg")));
  CHECK_FALSE(has_raw_control(shell.out("kmlp predict m " + data + " --decision --json")));
  CHECK_FALSE(has_raw_control(shell.out("kmlp info m --json")));
  for (const char* mistake : {"train '\x1B[2J\xC2\x9B'", "info m '--\x1B[2J'"}) {
    CHECK(shell(std::string("kmlp ") + mistake) != 0);
    check_contains(shell.read("stderr"), "\\u001b[2J");
    CHECK_FALSE(has_raw_control(shell.read("stderr")));
  }

  // Programs still get the labels as they are.
  const std::string label = "\x1B[2J\xC2\x9B";
  shell.write("d.csv", "x,y\n0," + label + "\n5,b\n");
  REQUIRE(shell("kmlp train d.csv --out m") == 0);
  CHECK(shell.out("kmlp predict m d.csv") == "prediction\n" + label + "\nb\n");
  CHECK(shell.json("kmlp predict m d.csv")["prediction"][0] == label);
  CHECK(shown_on_terminal(shell, "kmlp predict m d.csv") ==
        "prediction\r\n\\u001b[2J\\u009b\r\nb\r\n");
}

TEST_CASE("The command learns from dates") {
  const Shell shell;
  CHECK(shell.json("kmlp train $H/25-dates-train.csv --test $H/25-dates-test.csv")["r2"] >= 0.98);
}

#ifdef KMLP_HAVE_LIBSVM_TOOLS
TEST_CASE("Indices from 0 survive the exchange with LIBSVM's programs") {
  const Shell shell;
  // In the second file feature 0 is always 0, so that no model shows where its indices start.
  const bool uses_zero = GENERATE(true, false);
  shell.write("d", uses_zero ? "1 0:0.5 2:2\n-1 1:-1.5\n2 0:1 1:0.25 2:1\n-3\n"
                             : "1 1:0.5 3:2\n-1 2:-1.5\n2 1:1 2:0.25 3:1\n-3\n");
  const auto check_agrees = [&](const std::string& ours, double tolerance) {
    CAPTURE(ours, uses_zero);
    CHECK(distance(shell.table("kmlp predict " + ours), shell.table("echo y; cat theirs")) <
          tolerance);
  };
  REQUIRE(shell("svm-train -s 3 d model && svm-predict d model theirs") == 0);
  check_agrees("model d", 1e-9);
  check_agrees("model d --first-index 0", 1e-9);

  const std::string train = "kmlp train d --first-index 0 --task regression --out m ";
  REQUIRE(shell(train +
                "--scale none && kmlp export m --libsvm model && svm-predict d model theirs") == 0);
  check_agrees("m d", 1e-9);

  // svm-scale writes six digits.
  for (const char* kernel : {"rbf", "polynomial"}) {
    REQUIRE(shell(train + "--kernel " + kernel +
                  " && kmlp export m --libsvm model --range range && "
                  "svm-scale -r range d > scaled && svm-predict scaled model theirs") == 0);
    check_agrees("m d", 1e-4);
    check_agrees("model d --range range", 1e-4);
  }
  if (!uses_zero) return;
  shell.check_fails(
      "svm-scale -s range d > scaled; svm-train scaled model; kmlp predict model d --range range",
      1, "svm-scale does not store");
}
#endif

}  // namespace kmlp::test
