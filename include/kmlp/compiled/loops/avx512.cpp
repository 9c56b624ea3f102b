// The tuned loops for AVX-512. cmake/compiled.cmake gives this file its flags.
#define KMLP_OWN_EIGEN Eigen_avx512
#include <kmlp/compiled/loops/sealed.hpp>

[[gnu::flatten]] kmlp::detail::LoopTable kmlp::detail::avx512_loops() {
  return LoopLister<Sealed>().list();
}
