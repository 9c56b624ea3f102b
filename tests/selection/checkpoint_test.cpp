#include <sys/wait.h>

#include <csignal>
#include <kmlp/kmlp.hpp>

#include "support/data.hpp"
#include "support/files.hpp"

namespace kmlp::test {

TEST_CASE("A killed search resumes from its checkpoint, to the same result") {
  const Dataset data = smooth_problem(120);
  const Folder folder;
  const SVR<AnyKernel> model;
  SearchOptions options{.grid = {{"c", {-1, 1, 10}}, {"gamma", {0.1, 1}}}, .threads = 1};
  const auto expected = tune(model, data, options);
  options.checkpoint = folder / "search";
  const auto fits_of = [&](const SVR<AnyKernel>& searched, const Dataset& rows) {
    int fits = 0;
    static_cast<void>(
        tune(searched, rows, options, {.progress = [&](const Progress&) { ++fits; }}));
    return fits;
  };

  // The 30 fits come in regularisation paths of 3. The process dies within the fifth.
  const pid_t child = fork();
  if (child == 0) {
    const auto die = [](const Progress& p) { p.iterations == 14 ? _exit(raise(SIGKILL)) : void(); };
    static_cast<void>(tune(model, data, options, {.progress = die}));
  }
  waitpid(child, nullptr, 0);
  const std::string kept = folder.read("search");
  folder.write("search", kept.substr(0, kept.size() - 5));  // as if torn while writing the fourth
  CHECK(fits_of(model, data) == 21);
  CHECK(fits_of(model, data) == 0);
  const auto resumed = tune(model, data, options);
  for (std::size_t i = 0; i < expected.candidates.size(); ++i) {
    CHECK(resumed.candidates[i].scores == expected.candidates[i].scores);
    CHECK(resumed.candidates[i].error == expected.candidates[i].error);
  }
  CHECK((to_bytes(resumed.best) == to_bytes(expected.best)));

  // Nothing is taken over from another search.
  CHECK(fits_of(model, smooth_problem(120, 3, 2)) == 30);
  CHECK(fits_of(SVR<AnyKernel>(from_data(Laplacian{})), data) == 30);
  CHECK(fits_of(SVR<AnyKernel>({.epsilon = 0.3}), data) == 30);

  options.checkpoint = folder.write("data.csv", "a,b\n");
  CHECK_ERROR(FileError, "is no checkpoint", tune(model, data, options));
  CHECK(folder.read("data.csv") == "a,b\n");
}

}  // namespace kmlp::test
