#pragma once

namespace mixed_flags {

/// The root mean square errors of two models of one smooth function, on new samples.
struct Errors {
  double svr;
  double network;
};

/// half.cpp defines one of these, according to the flags that it is compiled with.
Errors fit_with_avx2();
Errors fit_without_avx2();

}  // namespace mixed_flags
