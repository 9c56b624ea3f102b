#include <algorithm>
#include <cmath>

#include "support/svg.hpp"

namespace plot {
namespace {

/// From white to dark blue.
std::string colour(double shade) {
  const auto channel = [&](double dark) { return std::lround(250 + shade * (dark - 250)); };
  return join("rgb(", channel(20), ",", channel(90), ",", channel(160), ")");
}

}  // namespace

std::string Panel::render_table() const {
  const Table& table = *table_;
  const double start = left + 24;
  const double wide = (right - start) / static_cast<double>(table.columns.size());
  const double tall = (bottom - top) / static_cast<double>(table.rows.size());
  const std::string font = join("font-size='", std::min({12.0, wide / 3, tall * 0.8}), "' ");
  const std::string label_font = join("font-size='", std::min({12.0, wide * 0.8, tall}), "' ");
  std::string svg = titles(axes_);
  std::string marks;
  for (std::size_t i = 0; i < table.cells.size(); ++i) {
    const std::size_t row = i / table.columns.size();
    const std::size_t col = i % table.columns.size();
    const double x = start + static_cast<double>(col) * wide;
    const double y = top + static_cast<double>(row) * tall;
    const double baseline = y + tall / 2 + std::min(4.0, tall / 4);
    const Cell& cell = table.cells[i];
    const std::string box =
        join("<rect x='", x, "' y='", y, "' width='", wide, "' height='", tall, "' ");
    svg += join(box, "stroke='white' fill='", colour(cell.shade), "'/>\n");
    svg += text_at(
        x + wide / 2, baseline, cell.text,
        join(font, "text-anchor='middle' fill='", cell.shade > 0.6 ? "white" : "black", "'"));
    if (cell.is_marked) marks += join(box, "fill='none' stroke-width='2.5' stroke='", red, "'/>\n");
    if (col == 0)
      svg += text_at(start - 5, baseline, shortened(table.rows[row], 8),
                     label_font + "text-anchor='end'");
    if (row > 0) continue;
    svg += text_at(x + wide / 2, bottom + 16,
                   shortened(table.columns[col], std::max(2, static_cast<int>(wide / 6.5))),
                   label_font + "text-anchor='middle'");
  }
  return svg + marks;
}

}  // namespace plot
