// Every rank runs every test, under mpirun.
#include <cstdlib>
#include <kmlp/kmlp.hpp>
#include <kmlp/mpi/mpi.hpp>

#include "support/files.hpp"
#include "support/forms.hpp"

namespace kmlp::test {
namespace {

struct World {
  World() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(all, &rank);
    MPI_Comm_size(all, &size);
  }
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  /// No test can run after MPI_Finalize, so the refusal of a call then is checked here.
  ~World() {
    MPI_Finalize();
    try {
      mpi::together(MPI_COMM_WORLD, [] {});
      std::abort();
    } catch (const Error& error) {
      if (std::string_view(error.what()).find("MPI_Finalize") == std::string_view::npos)
        std::abort();
    }
  }

  [[nodiscard]] bool is_last() const { return rank == size - 1; }

  /// Shards of very different sizes. With four ranks, that of rank 0 is empty.
  [[nodiscard]] Dataset shard(const Dataset& data) const {
    const auto bound = [&](int r) {
      return r == 1 && size == 4 ? 0 : data.rows() * r * r / size / size;
    };
    const std::vector<Index> rows = detail::first_indices(bound(rank + 1));
    return subset(data, std::span(rows).subspan(bound(rank)));
  }

  MPI_Comm all = MPI_COMM_WORLD;
  int rank = 0;
  int size = 1;
};

const World& world() {
  static const World instance;
  return instance;
}

}  // namespace

TEST_CASE("A search over ranks gives the serial result exactly") {
  const Dataset data = smooth_problem(150);
  const SVR<RBF> model;
  for (const SearchOptions& options :
       {SearchOptions{.grid = {{"c", {-1, 1, 10}}, {"gamma", {0.1, 1, 3}}}},
        SearchOptions{.folds = 3},
        SearchOptions{.method = SearchMethod::evolutionary, .trials = 12, .folds = 2}}) {
    const auto serial = tune(model, data, options);
    const auto spread = mpi::tune(world().all, model, data, options);
    REQUIRE(spread.candidates.size() == serial.candidates.size());
    for (std::size_t i = 0; i < serial.candidates.size(); ++i) {
      CHECK(spread.candidates[i].scores == serial.candidates[i].scores);
      CHECK(spread.candidates[i].error == serial.candidates[i].error);
    }
    CHECK((to_bytes(spread.best) == to_bytes(serial.best)));
  }
  const CrossValidation serial = cross_validate(model, data, {.folds = 3});
  const CrossValidation spread = mpi::cross_validate(world().all, model, data, {.folds = 3});
  CHECK(spread.scores == serial.scores);
  CHECK(distance(spread.predictions, serial.predictions) == 0);
}

TEST_CASE("The ranks share the fits of a search, and resume from their own files") {
  const Dataset data = smooth_problem(100);
  const Folder folder;
  const SearchOptions options{
      .grid = {{"c", {1, 10}}, {"gamma", {0.1, 1}}}, .folds = 4, .checkpoint = folder / "search"};
  for (const int expected : {16 / world().size, 0}) {
    int fits = 0;
    const auto count = [&](const Progress&) { ++fits; };
    static_cast<void>(mpi::tune(world().all, SVR<RBF>{}, data, options, {.progress = count}));
    CHECK(fits == expected);
  }
}

TEST_CASE("A sharded Nyström fit equals the serial one") {
  Dataset data = three_class_problem(6000, 5);
  data.weights = (random_matrix(6000, 1, 4).array() + 0.9).max(0);
  auto serial = standardized(NystroemRidge<RBF>({.centres = 200, .lambda = 0.01}));
  auto sharded = serial;
  serial.fit(data);
  CHECK(mpi::fit(world().all, sharded, world().shard(data)).converged());
  const Matrix expected = serial.predict(data);
  CHECK((sharded.predict(data) - expected).norm() < 1e-6 * expected.norm());

  NystroemRidgeClassifier<RBF> whole({.centres = 100, .lambda = 0.01});
  auto spread = whole;
  whole.fit(data);
  mpi::fit(world().all, spread, batches_of(world().shard(data), 500));
  CHECK(distance(spread.decision_function(data.features), whole.decision_function(data.features)) <
        1e-6);
}

TEST_CASE("An error on one rank ends all with its message") {
  const Dataset data = smooth_problem(400);
  const bool is_last = world().is_last();
  Dataset shard = world().shard(data);
  if (is_last) shard.features(2, 1) = nan;
  NystroemRidge<RBF> model({.centres = 20, .lambda = 1});
  CHECK_ERROR(InvalidData, "NaN at row 2", mpi::fit(world().all, model, shard));

  CHECK_ERROR(FileError, "cannot open no/shard", mpi::together(world().all, [&] {
                if (is_last) shard = read_csv("no/shard");
              }));

  const FitControl failing{.progress = [&](const Progress& p) {
    if (is_last && p.iterations == 1) throw std::logic_error("the disk is full");
  }};
  CHECK_ERROR(std::exception, "disk is full",
              mpi::fit(world().all, model, world().shard(data), failing));
  CHECK_FALSE(model.is_fitted());
  CHECK_ERROR(std::exception, "disk is full",
              mpi::tune(world().all, SVR<RBF>{}, data, {}, failing));
  CHECK_ERROR(std::exception, "disk is full",
              mpi::cross_validate(world().all, SVR<RBF>{}, data, {}, failing));
  if (world().size == 1) return;

  const Dataset own = smooth_problem(400, is_last ? 4 : 3);
  CHECK_ERROR(InvalidData, "differ in their model, data", mpi::tune(world().all, SVR<RBF>{}, own));
  CHECK_ERROR(InvalidData, "differ in their model, data",
              mpi::cross_validate(world().all, SVR<RBF>{}, own));
  CHECK_ERROR(InvalidData, "numbers of columns", mpi::fit(world().all, model, own));
  shard = data;
  shard.schema.columns = {{"a"}, {"b"}, {is_last ? "c" : "d"}};
  CHECK_ERROR(InvalidData, "one schema", mpi::fit(world().all, model, shard));
  NystroemRidge<RBF> other({.centres = is_last ? 20 : 21});
  CHECK_ERROR(InvalidData, "differ in their model", mpi::fit(world().all, other, data));
}

TEST_CASE("A call on MPI_COMM_NULL throws") {
  REQUIRE(world().size > 0);
  CHECK_ERROR(InvalidParameter, "MPI_COMM_NULL", mpi::together(MPI_COMM_NULL, [] {}));
}

TEST_CASE("Cancelling one rank stops the search on all") {
  StopSource stop;
  const auto progress = [&](const Progress& p) {
    if (world().is_last() && p.iterations == 10) stop.request_stop();
  };
  const SearchOptions options{.splits = {{{0, 1, 2, 3, 4, 5}, {6, 7, 8, 9}}}, .threads = 1};
  const auto result = mpi::tune(world().all, SVR<RBF>{}, smooth_problem(10), options,
                                {.progress = progress, .stop_token = stop.get_token()});
  CHECK(result.status == FitStatus::cancelled);
  CHECK_FALSE(result.best.is_fitted());
}

}  // namespace kmlp::test
