#include <kmlp/io/libsvm_data.hpp>
#include <sstream>

#include "support/data.hpp"

namespace kmlp::test {

TEST_CASE("LIBSVM's dialects give the same rows") {
  const Matrix expected{{0.5, 0, 2}, {0, -1.5, 0}, {1, 0.25, 1}, {0, 0, 0}};
  for (const Dataset& data :
       {read_libsvm(hard_case("12-plain.libsvm")), read_libsvm(hard_case("12-dialect.libsvm")),
        read_libsvm(hard_case("12-zero-based.libsvm"), {.first_index = 0})}) {
    CHECK(distance(data.features, expected) == 0);
    CHECK(distance(data.targets, column({1, -1, 1, -1})) == 0);
  }
  const Dataset test =
      read_libsvm(hard_case("12-zero-based-test.libsvm"), {.features = 3, .first_index = 0});
  CHECK(distance(test.features, Matrix{{0, -1.5, 0}}) == 0);
}

TEST_CASE("A bad LIBSVM line is named with its cause") {
  CHECK_ERROR(FileError, "index 0", read_libsvm(hard_case("12-zero-based.libsvm")));
  CHECK_ERROR(FileError, "line 2: a value must be a finite",
              read_libsvm(hard_case("12-bad-nan.libsvm")));
  CHECK_ERROR(FileError, "line 2: index", read_libsvm(hard_case("12-bad-order.libsvm")));
  CHECK_ERROR(FileError, "line 2: ", read_libsvm(hard_case("12-bad-token.libsvm")));
  CHECK_ERROR(FileError, "beyond the 2 features",
              read_libsvm(hard_case("12-plain.libsvm"), {.features = 2}));
}

TEST_CASE("LIBSVM data is written with every digit") {
  Dataset data = smooth_problem(20);
  std::stringstream file;
  write_libsvm(data, file);
  const Dataset again = read_libsvm(file);
  CHECK(distance(again.features, data.features) == 0);
  CHECK(distance(again.targets, data.targets) == 0);
  data.weights = Vector::Ones(20);
  CHECK_ERROR(InvalidData, "cannot hold sample weights", write_libsvm(data, file));
}

}  // namespace kmlp::test
