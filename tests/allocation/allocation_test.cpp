#include <kmlp/kmlp.hpp>

#include "allocation/heap.hpp"
#include "support/data.hpp"

namespace kmlp::test {

using heap::allocations_in;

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

}  // namespace kmlp::test
