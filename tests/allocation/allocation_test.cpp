// A program of its own, since it replaces operator new and makes Eigen count its allocations.
#include <cstdlib>
#include <new>

namespace {
long allocations = 0;
void count_unless(bool allowed) { allocations += allowed ? 0 : 1; }
}  // namespace

#undef NDEBUG
#define EIGEN_RUNTIME_NO_MALLOC
#define eigen_assert(condition) count_unless(static_cast<bool>(condition))

#include <kmlp/kmlp.hpp>

#include "support/data.hpp"

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmismatched-new-delete"
#endif

void* operator new(std::size_t size, const std::nothrow_t&) noexcept {
  ++allocations;
  return std::malloc(size);
}
void* operator new(std::size_t size) {
  if (void* memory = operator new(size, std::nothrow)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

namespace kmlp::test {
namespace {

long allocations_in(const auto& action) {
  const long before = allocations;
  Eigen::internal::set_is_malloc_allowed(false);
  action();
  Eigen::internal::set_is_malloc_allowed(true);
  return allocations - before;
}

}  // namespace

TEST_CASE("The allocation counter sees both Eigen and the standard library") {
  Vector vector;
  std::string text;
  CHECK(allocations_in([&] { vector.resize(1000); }) > 0);
  CHECK(allocations_in([&] { text.resize(1000); }) > 0);
}

TEST_CASE("Training allocates nothing for a pattern") {
  const Dataset few = three_class_problem(50);
  const Dataset many = three_class_problem(500);
  const Eigen::MatrixXd by_columns = few.features;
  KernelMLPClassifier<AnyKernel, AnyKernel, float> net(RBF{}, Tanh{}, {.epochs = 1});
  net.fit(few);
  const auto stream = [&] {
    for (int i = 0; i < 100; ++i) net.train_pattern(by_columns.row(3), 7);
  };
  CHECK(allocations_in(stream) == 0);

  // An epoch's allocations do not grow with its rows.
  const long for_few = allocations_in([&] { net.partial_fit(few.features, few.targets); });
  CHECK(allocations_in([&] { net.partial_fit(many.features, many.targets); }) < for_few + 10);
}

TEST_CASE("predict_one allocates nothing in dual models") {
  const Dataset data = three_class_problem(80, GENERATE(3, 40));
  const auto check = [&](auto model) {
    model.fit(data);
    const auto x = data.features.row(3);
    CHECK(allocations_in([&] { static_cast<void>(model.predict_one(x)); }) == 0);
  };
  check(standardized(SVC<RBF, float>({.probabilities = true})));
  check(SVR<Linear, float>());
  check(KernelRidge<RBF, float>());
}

}  // namespace kmlp::test
