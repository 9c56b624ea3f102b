// The tuned loops for AVX2. cmake/compiled.cmake gives this file its flags.
#define KMLP_OWN_EIGEN Eigen_avx2
#include <kmlp/compiled/loops/sealed.hpp>

[[gnu::flatten]] kmlp::detail::LoopTable kmlp::detail::avx2_loops() {
  return LoopLister<Sealed>().list();
}
