#include <kmlp/kmlp.hpp>

int main() {
  const Eigen::Vector2d w(1, 2);
  const Eigen::Vector2d x(3, 4);
  return kmlp::Polynomial{.degree = 2}.value(w, x) == 144 ? 0 : 1;
}
