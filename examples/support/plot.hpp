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

enum class Scale { linear, logarithmic };

struct Axes {
  std::string title{};
  std::string x_label{};
  std::string y_label{};
  Scale x_scale = Scale::linear;
  Scale y_scale = Scale::linear;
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

  /// The SVG elements, for a box of `width` x `height`.
  [[nodiscard]] std::string render() const;

  static constexpr int width = 520;
  static constexpr int height = 380;

 private:
  enum class Shape { line, points, area };
  struct Series {
    Shape shape;
    Values x;
    Values y;
    Style style;
  };

  [[nodiscard]] std::string render_table() const;

  Axes axes_;
  std::optional<Table> table_;
  std::vector<Series> series_;
};

/// Lays the panels out in rows of `columns`.
[[nodiscard]] std::string to_svg(const std::vector<Panel>& panels, int columns = 1);
void save_svg(const std::vector<Panel>& panels, const std::string& path, int columns = 1);

}  // namespace plot
