// Draws what C, epsilon and gamma do to support vector regression: svr_tube [FILE.svg]
#include <cstdio>
#include <kmlp/kmlp.hpp>
#include <random>

#include "support/plot.hpp"

namespace {

using namespace kmlp;
using plot::Values;

double sinc(double x) { return x == 0 ? 1 : std::sin(x) / x; }

plot::Panel draw(const std::string& title, SVR<RBF> model, const Values& x, const Values& y) {
  model.fit(x, y);
  Values grid;
  Values truth;
  Values fitted;
  Values low;
  Values high;
  for (int i = -200; i <= 200; ++i) {
    grid.push_back(i / 20.0);
    truth.push_back(sinc(grid.back()));
    fitted.push_back(model.predict_one({grid.back()}));
    low.push_back(fitted.back() - model.epsilon());
    high.push_back(fitted.back() + model.epsilon());
  }
  Values support_x;
  Values support_y;
  for (const Index row : model.support_rows()) {
    support_x.push_back(x[row]);
    support_y.push_back(y[row]);
  }
  std::printf("%-56s %2zu support vectors, error %.3f\n", title.c_str(), support_x.size(),
              rmse(truth, fitted));

  plot::Panel panel({.title = title, .x_label = "x", .y_label = "y"});
  panel.band(grid, low, high, {.label = "tube"});
  panel.line(grid, truth, {.colour = plot::grey, .label = "sin(x) / x", .dashed = true});
  panel.line(grid, fitted, {.label = "fit"});
  panel.points(x, y, {.colour = "black", .label = "data", .size = 1.6});
  panel.points(support_x, support_y,
               {.colour = plot::red, .label = "support vectors", .hollow = true, .size = 4.5});
  return panel;
}

}  // namespace

int main(int argc, char** argv) try {
  std::mt19937 engine(1);
  Values x;
  Values y;
  for (int i = 0; i <= 50; ++i) {
    x.push_back(-10 + 0.4 * i);
    y.push_back(sinc(x.back()) + 0.3 * (static_cast<double>(engine()) / 0x1p32 - 0.5));
  }
  const std::string path = argc > 1 ? argv[1] : "svr_tube.svg";
  plot::save_svg(
      {draw("Well chosen: C 3, epsilon 0.12, gamma 0.08", SVR(RBF{0.08}, {3, 0.12}), x, y),
       draw("Overfitted: C 1000, epsilon 0.01, gamma 4", SVR(RBF{4}, {1000, 0.01}), x, y),
       draw("Tube too wide: C 3, epsilon 0.5, gamma 0.08", SVR(RBF{0.08}, {3, 0.5}), x, y),
       draw("C too small: C 0.03, epsilon 0.12, gamma 0.08", SVR(RBF{0.08}, {0.03, 0.12}), x, y)},
      path, 2);
  std::printf("wrote %s\n", path.c_str());
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
