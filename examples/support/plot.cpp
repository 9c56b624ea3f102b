#include "support/plot.hpp"

#include <algorithm>
#include <cmath>
#include <kmlp/detail/util/finite.hpp>
#include <kmlp/io/files.hpp>

#include "support/svg.hpp"

namespace plot {
namespace {

/// Maps values to pixels.
class Axis {
 public:
  Axis(Scale scale, double from, double to)
      : logarithmic_(scale == Scale::logarithmic), from_(from), to_(to) {}

  void include(const Values& values) {
    for (const double value : values) {
      if (!kmlp::detail::is_finite(position(value))) continue;
      least_ = std::min(least_, position(value));
      most_ = std::max(most_, position(value));
    }
  }

  /// Called once, after all values are included.
  void add_margins() {
    if (least_ > most_) least_ = most_ = 0;
    const double margin = most_ > least_ ? (most_ - least_) / 25 : std::max(1.0, std::abs(most_));
    least_ -= margin;
    most_ += margin;
  }

  [[nodiscard]] double pixel(double value) const {
    const double share = (std::max(position(value), least_) - least_) / (most_ - least_);
    return std::round(10 * (from_ + share * (to_ - from_))) / 10;
  }

  /// Four to eight round values.
  [[nodiscard]] Values ticks() const {
    const double range = most_ - least_;
    double step = std::pow(10, std::floor(std::log10(range / 8)));
    for (const double factor : {2.0, 2.5, 2.0}) step *= range / step > 8 ? factor : 1;
    if (logarithmic_ && range >= 1) step = std::ceil(step);
    Values values;
    for (int i = 0; i < 12; ++i) {
      const double at = (std::ceil(least_ / step) + i) * step + 0.0;
      if (at > most_) break;
      // Between powers of ten, a tick moves to the nearest number of few digits.
      const double unit = std::pow(10, std::floor(at + std::log10(step)));
      values.push_back(!logarithmic_ ? at
                       : range >= 1  ? std::pow(10, at)
                                     : std::round(std::pow(10, at) / unit) * unit);
    }
    return values;
  }

 private:
  [[nodiscard]] double position(double value) const {
    return logarithmic_ ? std::log10(value) : value;
  }

  bool logarithmic_;
  double from_;
  double to_;
  double least_ = std::numeric_limits<double>::infinity();
  double most_ = -std::numeric_limits<double>::infinity();
};

std::string grid(const Axis& x, const Axis& y) {
  std::string svg;
  for (const double tick : x.ticks()) {
    svg += join("<path d='M", x.pixel(tick), " ", top, "V", bottom, "' stroke='#e8e8e8'/>\n");
    svg += text_at(x.pixel(tick), bottom + 16, join(tick), "text-anchor='middle'");
  }
  for (const double tick : y.ticks()) {
    svg += join("<path d='M", left, " ", y.pixel(tick), "H", right, "' stroke='#e8e8e8'/>\n");
    svg += text_at(left - 6, y.pixel(tick) + 4, join(tick), "text-anchor='end'");
  }
  return svg + join("<path d='M", left, " ", top, "V", bottom, "H", right,
                    "' fill='none' stroke='#444'/>\n");
}

std::string circle(double x, double y, const Style& style) {
  return join("<circle cx='", x, "' cy='", y, "' r='", style.size, "' stroke='", style.colour,
              "' fill='", style.hollow ? "none" : style.colour, "'/>\n");
}

std::string polyline(const std::string& points, const Style& style) {
  return join("<polyline points='", points, "' fill='none' stroke-width='1.8' stroke='",
              style.colour, style.dashed ? "' stroke-dasharray='6 4" : "", "'/>\n");
}

std::string polygon(const std::string& points, const Style& style) {
  return join("<polygon points='", points, "' opacity='0.2' fill='", style.colour, "'/>\n");
}

}  // namespace

void Panel::line(const Values& x, const Values& y, const Style& style) {
  series_.push_back({Shape::line, x, y, style});
}

void Panel::points(const Values& x, const Values& y, const Style& style) {
  series_.push_back({Shape::points, x, y, style});
}

void Panel::band(const Values& x, const Values& low, const Values& high, const Style& style) {
  Series outline{Shape::area, x, low, style};
  outline.x.insert(outline.x.end(), x.rbegin(), x.rend());
  outline.y.insert(outline.y.end(), high.rbegin(), high.rend());
  series_.push_back(outline);
}

std::string Panel::render() const {
  if (table_) return render_table();
  Axis x(axes_.x_scale, left, right);
  Axis y(axes_.y_scale, bottom, top);
  for (const Series& series : series_) {
    x.include(series.x);
    y.include(series.y);
  }
  x.add_margins();
  y.add_margins();

  std::string svg = grid(x, y) + titles(axes_);
  double legend = left;
  for (const auto& [shape, xs, ys, style] : series_) {
    std::string points;
    for (std::size_t i = 0; i < xs.size(); ++i) {
      if (shape == Shape::points) svg += circle(x.pixel(xs[i]), y.pixel(ys[i]), style);
      points += join(x.pixel(xs[i]), ",", y.pixel(ys[i]), " ");
    }
    if (shape == Shape::line) svg += polyline(points, style);
    if (shape == Shape::area) svg += polygon(points, style);
    if (style.label.empty()) continue;

    const double end = legend + 16;
    if (shape == Shape::points) svg += circle(legend + 8, 39, style);
    if (shape == Shape::line) svg += polyline(join(legend, ",39 ", end, ",39"), style);
    if (shape == Shape::area) {
      svg += polygon(join(legend, ",34 ", end, ",34 ", end, ",44 ", legend, ",44"), style);
    }
    svg += text_at(end + 4, 43, style.label, "");
    legend += 34 + 6.3 * static_cast<double>(style.label.size());
  }
  return svg;
}

std::string to_svg(const std::vector<Panel>& panels, int columns) {
  const int count = static_cast<int>(panels.size());
  const int width = columns * Panel::width;
  const int height = (count + columns - 1) / columns * Panel::height;
  std::string svg = join("<svg xmlns='http://www.w3.org/2000/svg' width='", width, "' height='",
                         height, "' viewBox='0 0 ", width, " ", height,
                         "' font-family='sans-serif' font-size='12'>\n"
                         "<rect width='100%' height='100%' fill='white'/>\n");
  for (int i = 0; i < count; ++i) {
    svg += join("<g transform='translate(", i % columns * Panel::width, " ",
                i / columns * Panel::height, ")'>\n", panels[i].render(), "</g>\n");
  }
  return svg + "</svg>\n";
}

void save_svg(const std::vector<Panel>& panels, const std::string& path, int columns) {
  kmlp::replace_file(path, to_svg(panels, columns));
}

}  // namespace plot
