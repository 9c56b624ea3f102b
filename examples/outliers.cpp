// Shows that SVR resists outliers better than least squares: outliers [FILE.svg]
#include <cstdio>
#include <kmlp/kmlp.hpp>

#include "support/plot.hpp"

namespace {

using namespace kmlp;

plot::Values values_of(const ColumnVector<double>& column) {
  return {column.begin(), column.end()};
}

}  // namespace

int main(int argc, char** argv) try {
  constexpr Index rows = 80;
  constexpr Index rows_per_outlier = 10;
  extend::Random random{1};
  const ColumnVector<double> x = ColumnVector<double>::LinSpaced(rows, 0, 10);
  const ColumnVector<double> truth = x.array().sin();
  ColumnVector<double> y = truth;
  for (Index row = 0; row < rows; ++row)
    y[row] += row % rows_per_outlier == 4 ? random.uniform(3, 6) : 0.1 * random.normal();

  // The loss of SVR grows only linearly, so a row's pull is at most C. That of ridge has no limit.
  const RBF kernel{.gamma = 0.3};
  SVR svr(kernel, {.c = 3, .epsilon = 0.1});
  KernelRidge ridge(kernel);
  svr.fit(x, y);
  ridge.fit(x, y);
  std::printf("RMSE from the true curve: SVR %.2f, least squares %.2f\n",
              rmse(truth, svr.predict(x)), rmse(truth, ridge.predict(x)));

  plot::Panel panel({.title = "One row in ten is an outlier", .x_label = "x", .y_label = "y"});
  panel.points(values_of(x), values_of(y), {.colour = "black", .label = "data", .size = 1.6});
  panel.line(values_of(x), values_of(truth),
             {.colour = plot::grey, .label = "sin(x)", .dashed = true});
  panel.line(values_of(x), values_of(svr.predict(x)), {.label = "SVR"});
  panel.line(values_of(x), values_of(ridge.predict(x)),
             {.colour = plot::red, .label = "kernel ridge"});
  plot::save_svg({panel}, argc > 1 ? argv[1] : "outliers.svg");
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
