#include <cmath>
#include <cstdio>

#include "half.hpp"

int main() {
  constexpr int skipped = 77;
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return skipped;

  const mixed_flags::Errors wide = mixed_flags::fit_with_avx2();
  const mixed_flags::Errors plain = mixed_flags::fit_without_avx2();
  std::printf("RMSE with AVX2: SVR %g, network %g\n", wide.svr, wide.network);
  std::printf("RMSE without:   SVR %g, network %g\n", plain.svr, plain.network);

  // The SVR's tube has the half-width 0.01, and the targets have a deviation of about 0.8.
  const bool are_right =
      wide.svr < 0.02 && plain.svr < 0.02 && wide.network < 0.05 && plain.network < 0.05;
  const bool agree =
      std::abs(wide.svr - plain.svr) < 1e-3 && std::abs(wide.network - plain.network) < 1e-3;
  return are_right && agree ? 0 : 1;
}
