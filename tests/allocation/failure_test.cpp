// Each allocation of a call fails in turn. Then `std::bad_alloc` must come out, no block may be
// freed twice, and the model must be as it was.
#include <functional>

#include "allocation/heap.hpp"
#include "support/catch.hpp"
#include "support/every_model.hpp"

namespace kmlp::test {
namespace {

/// A model behind plain types, so that the check is compiled once.
struct FallibleModel {
  std::function<void()> restore;  ///< Destroys the model, and makes it anew as it first was.
  std::function<std::string()> file;
  std::function<std::vector<double>()> outputs;
};

/// Returns "" or "bad_alloc", or the message of any other exception.
std::string thrown_by(const std::function<void()>& call) {
  try {
    call();
    return "";
  } catch (const std::bad_alloc&) {
    return "bad_alloc";
  } catch (const std::exception& error) {
    return error.what();
  }
}

void check_each_failure(const std::string& what, const FallibleModel& model,
                        const std::function<void()>& call) {
  const auto state = [&] { return std::pair(model.file(), model.outputs()); };
  model.restore();
  const auto before = state();
  call();
  const auto after = state();
  model.restore();

  std::string fault;
  long successes = 0;
  for (bool has_failed = true; has_failed && fault.empty(); ++successes) {
    heap::hold_freed_blocks();
    heap::fail_after(successes);
    const std::string thrown = thrown_by(call);
    has_failed = heap::stop_failing();
    // A call may also do without the memory, as `std::stable_sort` does.
    if (state() != (thrown.empty() ? after : before)) fault = "the model has a wrong state";
    if (!thrown.empty() && thrown != "bad_alloc") fault = "it throws: " + thrown;
    model.restore();
    if (heap::release_freed_blocks()) fault = "a block is freed twice";
  }
  INFO(what << ", when allocation " << successes << " fails: " << fault);
  CHECK(fault.empty());
}

/// `model` starts as `first`, and is asked about `x`.
template <class M>
FallibleModel fallible(std::unique_ptr<M>& model, const M& first, const RowMatrix<double>& x) {
  return {[&] { model.reset(new M(first)); },  // NOLINT(modernize-make-unique): compiles faster
          [&] { return to_bytes(*model); }, [&] { return outputs_of_any_model(*model, x); }};
}

}  // namespace

TEST_CASE("The heap can make an allocation of Eigen's fail") {
  heap::fail_after(0);
  const std::string thrown =
      thrown_by([] { static_cast<void>(problem_for(Task::regression, 9, 1)); });
  CHECK(heap::stop_failing());
  CHECK(thrown == "bad_alloc");
}

TEST_CASE("A failed allocation leaves every model as it was") {
  for_every_model([]<class M>(const std::string& name, M first) {
    const Dataset few = problem_for(M::task, 9, 1);
    const Dataset more = problem_for(M::task, 15, 2);
    M other = first;
    first.fit(few);
    other.fit(more);
    const std::string file = to_bytes(other);

    std::unique_ptr<M> model;
    const FallibleModel subject = fallible(model, first, few.features);
    check_each_failure(name + "::fit", subject, [&] { model->fit(more); });
    check_each_failure(name + "::operator=", subject, [&] { *model = other; });
    check_each_failure("loading " + name, subject, [&] { *model = from_bytes<M>(file); });
    check_each_failure("using " + name, subject, [&] { subject.outputs(); });
    if constexpr (requires { first.partial_fit(more); })
      check_each_failure(name + "::partial_fit", subject, [&] { model->partial_fit(more); });
    if constexpr (requires { first.add_points(more.features, more.targets); }) {
      check_each_failure(name + "::add_points", subject,
                         [&] { model->add_points(more.features, more.targets); });
    }
  });
}

TEST_CASE("A failed allocation on either of two threads leaves the model as it was") {
  const Dataset few = problem_for(Task::classification, 9, 1);
  const Dataset many = problem_for(Task::classification, 900, 2);
  SVC<RBF> first({.threads = 2});
  first.fit(few);
  std::unique_ptr<SVC<RBF>> model;
  check_each_failure("SVC::fit", fallible(model, first, few.features), [&] { model->fit(many); });
}

}  // namespace kmlp::test
