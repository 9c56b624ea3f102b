#ifdef WHOLE_LIBRARY
#include <kmlp/kmlp.hpp>
#else
#include <kmlp/kernels/polynomial.hpp>
#endif

int main() {
  const Eigen::Vector2d w(1, 2);
  const Eigen::Vector2d x(3, 4);
  return kmlp::Polynomial{.degree = 2}.value(w, x) == 144 ? 0 : 1;
}
