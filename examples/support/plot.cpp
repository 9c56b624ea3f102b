#include "support/plot.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <kmlp/io/files.hpp>
#include <numbers>

#include "support/svg.hpp"

namespace plot {
namespace {

constexpr int longest_row_name = 30;

/// Maps values to pixels.
class Axis {
 public:
  Axis(Scale scale, double from, double to)
      : logarithmic_(scale == Scale::logarithmic), from_(from), to_(to) {}

  void include(const Values& values) {
    for (const double value : values) {
      if (!std::isfinite(position(value))) continue;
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

  /// For named rows, which have the height 1.
  void set_range(double least, double most) {
    least_ = least;
    most_ = most;
  }

  [[nodiscard]] double units_per_pixel() const { return (most_ - least_) / std::abs(to_ - from_); }

  /// Grows about its middle.
  void widen_to(double units_per_pixel) {
    const double extra = (units_per_pixel * std::abs(to_ - from_) - (most_ - least_)) / 2;
    set_range(least_ - extra, most_ + extra);
  }

  [[nodiscard]] double from() const { return from_; }
  [[nodiscard]] double to() const { return to_; }

  [[nodiscard]] Values pixels(const Values& values) const {
    Values result;
    for (const double value : values) result.push_back(pixel(value));
    return result;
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

std::string grid(const Axis& x, const Axis& y, const std::vector<std::string>& rows) {
  std::string svg;
  for (const double tick : x.ticks()) {
    svg += join("<path d='M", x.pixel(tick), " ", top, "V", bottom, "' stroke='#e8e8e8'/>\n");
    svg += text_at(x.pixel(tick), bottom + 16, join(tick), "text-anchor='middle'");
  }
  const auto add_row = [&](double at, const std::string& name) {
    svg += join("<path d='M", x.from(), " ", y.pixel(at), "H", x.to(), "' stroke='#e8e8e8'/>\n");
    svg += text_at(x.from() - 6, y.pixel(at) + 4, name, "text-anchor='end'");
  };
  for (std::size_t row = 0; row < rows.size(); ++row)
    add_row(static_cast<double>(row), shortened(rows[row], longest_row_name));
  for (const double tick : rows.empty() ? y.ticks() : Values{}) add_row(tick, join(tick));
  return svg + join("<path d='M", x.from(), " ", top, "V", bottom, "H", x.to(),
                    "' fill='none' stroke='#444'/>\n");
}

/// About what so much text takes, in pixels.
double width_of(const std::string& text, int most_characters) {
  constexpr double character_width = 6.6;
  const std::string shown = shortened(text, most_characters);
  const auto is_start = [](unsigned char byte) { return (byte & 0xC0U) != 0x80; };
  return character_width * static_cast<double>(std::count_if(shown.begin(), shown.end(), is_start));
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

void Panel::bar(double length, double row, const Style& style) {
  constexpr double half = 0.35;
  series_.push_back({Shape::bar,
                     {0, length, length, 0},
                     {row - half, row - half, row + half, row + half},
                     style});
}

std::string Panel::render_shape(Shape shape, const Values& x, const Values& y, const Style& style) {
  std::string svg;
  std::string points;
  for (std::size_t i = 0; i < x.size(); ++i) {
    points += join(x[i], ",", y[i], " ");
    if (shape != Shape::points) continue;
    svg += join("<circle cx='", x[i], "' cy='", y[i], "' r='", style.size, "' stroke='",
                style.colour, "' fill='", style.hollow ? "none" : style.colour, "'/>\n");
  }
  if (shape == Shape::points) return svg;
  if (shape == Shape::line) {
    return join("<polyline points='", points, "' fill='none' stroke-width='1.8' stroke='",
                style.colour, style.dashed ? "' stroke-dasharray='6 4" : "", "'/>\n");
  }
  return join("<polygon points='", points, "' opacity='", shape == Shape::bar ? 0.7 : 0.2,
              "' fill='", style.colour, "'/>\n");
}

/// One line above the chart if that has room, and else columns at its right.
std::pair<std::string, double> Panel::render_legend() const {
  constexpr double key_width = 20;
  constexpr double gap = 12;
  constexpr std::size_t rows = 20;
  constexpr std::size_t most_entries = 2 * rows;
  std::vector<const Series*> entries;
  double line_width = 0;
  for (const Series& series : series_) {
    if (series.style.label.empty()) continue;
    entries.push_back(&series);
    line_width += key_width + width_of(series.style.label, width) + gap;
  }
  if (entries.size() > most_entries) return {"", 0};
  const bool is_one_line = left + line_width <= width + gap;
  const int longest = is_one_line ? width : entries.size() > rows ? 9 : 18;
  double column_width = 0;
  for (const Series* entry : entries)
    column_width = std::max(column_width, key_width + width_of(entry->style.label, longest) + 2);
  const double taken = is_one_line ? 0 : column_width * (entries.size() > rows ? 2 : 1);

  std::string svg;
  double x = is_one_line ? left : right + gap - taken;
  double y = is_one_line ? 39 : top + 6;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    Style style = entries[i]->style;
    style.size = std::max(style.size, 3.0);
    const Shape shape = entries[i]->shape;
    svg += shape == Shape::points ? render_shape(shape, {x + 8}, {y}, style)
           : shape == Shape::line
               ? render_shape(shape, {x, x + 16}, {y, y}, style)
               : render_shape(shape, {x, x + 16, x + 16, x}, {y - 5, y - 5, y + 5, y + 5}, style);
    svg += text_at(x + key_width, y + 4, shortened(style.label, longest), "");
    x += is_one_line     ? key_width + width_of(style.label, longest) + gap
         : i + 1 == rows ? column_width
                         : 0;
    if (!is_one_line) y = i + 1 == rows ? top + 6 : y + (bottom - top) / rows;
  }
  return {svg, taken};
}

std::string Panel::render() const {
  if (table_) return render_table();
  const auto [legend, legend_width] = render_legend();
  double start = left;
  for (const std::string& row : axes_.rows)
    start = std::max(start, 16 + width_of(row, longest_row_name));
  Axis x(axes_.x_scale, start, right - legend_width);
  Axis y(axes_.y_scale, axes_.rows.empty() ? bottom : top, axes_.rows.empty() ? top : bottom);
  for (const Series& series : series_) {
    x.include(series.x);
    y.include(series.y);
  }
  x.add_margins();
  y.add_margins();
  if (!axes_.rows.empty()) y.set_range(-0.5, static_cast<double>(axes_.rows.size()) - 0.5);
  if (axes_.is_map) {
    const double units = std::max(x.units_per_pixel(), y.units_per_pixel());
    x.widen_to(units);
    y.widen_to(units);
  }

  std::string svg = grid(x, y, axes_.rows) + titles(axes_) + legend;
  for (const auto& [shape, xs, ys, style] : series_)
    svg += render_shape(shape, x.pixels(xs), y.pixels(ys), style);
  return svg;
}

std::string class_colour(std::size_t number) {
  constexpr std::array first{blue, red, green, "#e08a00", "#8e44ad", "#17a2b8", "#8c564b", grey};
  if (number < first.size()) return first[number];
  // Steps of the golden angle never come back to a hue. Light and dark take turns.
  constexpr double golden_angle = 2.399963;
  const double hue = golden_angle * static_cast<double>(number);
  const double lightness = number % 2 == 0 ? 175 : 85;
  const auto channel = [&](double phase) {
    return std::lround(lightness + 78 * std::cos(hue - phase));
  };
  constexpr double third = 2 * std::numbers::pi / 3;
  return join("rgb(", channel(0), ",", channel(third), ",", channel(2 * third), ")");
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
