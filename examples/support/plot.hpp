#pragma once
#include <limits>
#include <optional>
#include <string>
#include <vector>

/// Just enough plotting for the example programs, written as SVG.
namespace plot {

using Values = std::vector<double>;

inline constexpr const char* blue = "#1f6fb4";
inline constexpr const char* red = "#d1402f";
inline constexpr const char* green = "#2e8b57";
inline constexpr const char* grey = "#777777";

/// A colour for any number of classes. Neighbouring numbers get very different ones.
[[nodiscard]] std::string class_colour(std::size_t number);

enum class Scale { linear, logarithmic };

struct Axes {
  std::string title{};
  std::string x_label{};
  std::string y_label{};
  Scale x_scale = Scale::linear;
  Scale y_scale = Scale::linear;
  bool is_map = false;  ///< Whether a unit is as long on both axes.
  /// Names for y = 0, 1, 2 and so on, from the top down, in the place of numbers.
  std::vector<std::string> rows{};
};

struct Style {
  std::string colour = blue;
  std::string label{};  ///< Shown in the legend unless empty.
  bool dashed = false;  ///< For lines.
  bool hollow = false;  ///< For points.
  double size = 3;      ///< The radius of a point.
};

struct Cell {
  double shade = 0;  ///< From 0 to 1.
  std::string text{};
  bool is_marked = false;
};

/// A heat map.
struct Table {
  std::vector<std::string> rows{};
  std::vector<std::string> columns{};
  std::vector<Cell> cells{};  ///< Row by row, from the top.
};

/// One chart. Its axes grow to hold what is drawn.
class Panel {
 public:
  explicit Panel(Axes axes) : axes_(std::move(axes)) {}
  Panel(Axes axes, Table table) : axes_(std::move(axes)), table_(std::move(table)) {}

  void line(const Values& x, const Values& y, const Style& style = {});
  void points(const Values& x, const Values& y, const Style& style = {});
  /// A shaded area between two curves.
  void band(const Values& x, const Values& low, const Values& high, const Style& style = {});
  /// From x = 0 to `length`, in one of the `rows`.
  void bar(double length, double row, const Style& style = {});

  /// The SVG elements, for a box of `width` x `height`.
  [[nodiscard]] std::string render() const;

  static constexpr int width = 520;
  static constexpr int height = 380;

 private:
  enum class Shape { line, points, area, bar };
  struct Series {
    Shape shape;
    Values x;
    Values y;
    Style style;
  };

  [[nodiscard]] std::string render_table() const;
  /// Its SVG elements, and the width that it takes from the right of the chart.
  [[nodiscard]] std::pair<std::string, double> render_legend() const;
  [[nodiscard]] static std::string render_shape(Shape shape, const Values& x, const Values& y,
                                                const Style& style);

  Axes axes_;
  std::optional<Table> table_;
  std::vector<Series> series_;
};

/// Lays the panels out in rows of `columns`.
[[nodiscard]] std::string to_svg(const std::vector<Panel>& panels, int columns = 1);
void save_svg(const std::vector<Panel>& panels, const std::string& path, int columns = 1);

}  // namespace plot
