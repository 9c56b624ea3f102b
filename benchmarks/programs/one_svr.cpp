// Fits and predicts with one model.
#include <kmlp/kmlp.hpp>

int main() try {
  const kmlp::RowMatrix<double> x{{0}, {1}, {2}, {3}};
  kmlp::SVR<kmlp::RBF> model;
  model.fit(x, {0.0, 1.0, 4.0, 9.0});
  return model.predict(x)[3] > 0 ? 0 : 1;
} catch (const std::exception&) {
  return 1;
}
