#pragma once
#include <sstream>
#include <string>

#include "support/plot.hpp"
#include "support/printable.hpp"

/// What the kinds of panel share.
namespace plot {

inline constexpr double left = 66;
inline constexpr double right = Panel::width - 18;
inline constexpr double top = 54;
inline constexpr double bottom = Panel::height - 50;

template <class... Parts>
std::string join(const Parts&... parts) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  (out << ... << parts);
  return out.str();
}

inline std::string escape(const std::string& text) {
  std::string safe;
  for (const char c : unicode::printable(text)) {
    if (c == '<' || c == '>' || c == '&' || c == '"' || c == '\'') {
      safe += join("&#", static_cast<int>(c), ";");
    } else {
      safe += c;
    }
  }
  return safe;
}

/// At most `most` characters of UTF-8.
inline std::string shortened(const std::string& label, int most) {
  std::string text = unicode::printable(label);
  for (std::size_t at = 0; at < text.size(); ++at) {
    if ((static_cast<unsigned char>(text[at]) & 0xC0U) != 0x80 && most-- == 0)
      return text.substr(0, at) + "…";
  }
  return text;
}

inline std::string text_at(double x, double y, const std::string& text,
                           const std::string& attributes) {
  return join("<text x='", x, "' y='", y, "' ", attributes, ">", escape(text), "</text>\n");
}

inline std::string titles(const Axes& axes) {
  const double middle = (top + bottom) / 2;
  return text_at(left, 22, axes.title, "font-size='14' font-weight='bold'") +
         text_at((left + right) / 2, Panel::height - 12, axes.x_label, "text-anchor='middle'") +
         text_at(14, middle, axes.y_label,
                 join("text-anchor='middle' transform='rotate(-90 14 ", middle, ")'"));
}

}  // namespace plot
