// Forecasts the CO2 at Mauna Loa with a Gaussian process. Usage: co2_forecast [FILE.svg]
#include <cstdio>
#include <kmlp/io/csv.hpp>
#include <kmlp/kernels/periodic.hpp>
#include <kmlp/kernels/rational_quadratic.hpp>
#include <kmlp/regression/gaussian_process.hpp>
#include <kmlp/selection/metrics.hpp>

#include "support/plot.hpp"

int main(int argc, char** argv) try {
  using kmlp::RBF;
  using Vector = kmlp::ColumnVector<double>;
  const kmlp::Dataset data = kmlp::read_csv(KMLP_EXAMPLE_DATA "/co2.csv");
  const Vector years = data.features;
  constexpr double first_unknown_year = 1990;
  const kmlp::Index known = (years.array() < first_unknown_year).count();
  const kmlp::Index ahead = years.size() - known;
  const double level = data.targets.head(known).mean();

  // A slow trend, a yearly cycle whose shape may drift, and irregularities of a few years.
  const auto kernel = 2500.0 * RBF::from_sigma(50) +
                      4.0 * RBF::from_sigma(100) * kmlp::Periodic{.length = 1, .period = 1} +
                      0.25 * kmlp::RationalQuadratic{};
  kmlp::GaussianProcess gp(kernel, {.noise = 0.05, .learn = kmlp::Learn::all, .fixed = {"period"}});
  const kmlp::FitReport report =
      gp.fit(years.head(known), data.targets.head(known).array() - level);

  const Vector mean = gp.predict(years).array() + level;
  const Vector margin = 2 * gp.predict_std(years, kmlp::Noise::included);
  std::printf("log likelihood %.2f in %.2f s; RMSE of the forecast for 1990-1997: %.2f ppm\n",
              gp.log_marginal_likelihood(), report.seconds,
              kmlp::rmse(data.targets.tail(ahead), mean.tail(ahead)));

  constexpr int months_shown = 240;
  const auto shown = [](const Vector& values) {
    return plot::Values(values.end() - months_shown, values.end());
  };
  plot::Panel panel({"CO2 at Mauna Loa, learned from 1959 to 1989", "year", "ppm"});
  panel.band(shown(years), shown(mean - margin), shown(mean + margin), {.label = "2 deviations"});
  panel.line(shown(years), shown(mean), {.label = "mean"});
  panel.points(shown(years), shown(data.targets),
               {.colour = plot::red, .label = "measured", .size = 1.3});
  const double lowest = data.targets.tail(months_shown).minCoeff();
  panel.line({first_unknown_year, first_unknown_year}, {lowest, (mean + margin).maxCoeff()},
             {.colour = plot::grey, .label = "end of training", .dashed = true});
  plot::save_svg({panel}, argc > 1 ? argv[1] : "co2_forecast.svg");
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
