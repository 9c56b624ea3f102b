// Loads a model of any type, and predicts.
#include <kmlp/kmlp.hpp>

int main() try {
  const auto model = kmlp::load<kmlp::AnyModel>("model.kmlp");
  const kmlp::RowMatrix<double> x = kmlp::RowMatrix<double>::Zero(1, model.feature_count());
  return model.predict(x)(0, 0) > 0 ? 0 : 1;
} catch (const std::exception&) {
  return 1;
}
