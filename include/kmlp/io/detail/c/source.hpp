#pragma once
#include <initializer_list>
#include <kmlp/core/error.hpp>
#include <kmlp/core/model_outputs.hpp>
#include <kmlp/core/views.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kmlp::detail {

/// One step of an exported model: a generated function `int f(const real* x, real* y)`, which reads
/// `inputs` values from x and writes `outputs` values to y. A stage that picks a class returns its
/// index in `classes`, and any other returns 0. Stages call earlier stages, and the last one is the
/// whole model.
struct CStage {
  std::string name{};
  Index inputs = 0;
  Index outputs = 0;
  std::vector<int> classes{};      ///< Empty unless it classifies.
  bool has_probabilities = false;  ///< Whether y holds a probability for each of `classes`.
  ClassPairs pairs{};  ///< Set if the outputs are the decision values of pairs of classes.
};

/// The text of a C header's tables and functions, as it grows. `Text` is `std::string`: this and
/// the code that uses it are templates so that they are compiled only where they are used.
///
/// In a piece of code, `@` stands for the model's name and an underscore, and `$word` for the value
/// that is given for that word. `$exp` and the like are the maths functions for the type `@real`.
/// For the model "pump" in float, with the double 2 given for "gamma",
///
///     @real k = $exp(-$gamma * s);    becomes    pump_real k = expf(-2.0f * s);
///
/// Definitions stand in the order in which they were added, so each precedes the code that uses it.
template <class Text>
class CSource {
 public:
  /// What replaces `$word`: an integer, a number of the type `@real`, or code.
  struct Value {
    Value(std::string_view key, Index integer) : word(key), text(concat(integer)) {}
    Value(std::string_view key, double real) : word(key), number(real) {}
    Value(std::string_view key, Text code) : word(key), text(std::move(code)) {}

    std::string_view word;
    Text text;
    std::optional<double> number;  ///< Formatted by `fill`, which knows what `@real` is.
  };
  using Values = std::initializer_list<Value>;

  CSource(Text name, bool is_float) : name_(std::move(name)), is_float_(is_float) {}

  [[nodiscard]] bool is_float() const { return is_float_; }
  [[nodiscard]] const Text& text() const { return text_; }

  /// `code` with each `@` and `$word` replaced. A value is inserted as it is, so one that has
  /// placeholders of its own must be filled first.
  [[nodiscard]] Text fill(std::string_view code, Values values = {}) const {
    Text filled;
    for (std::size_t at = 0; at < code.size(); ++at) {
      if (code[at] == '@') {
        filled += name_ + "_";
      } else if (code[at] != '$') {
        filled += code[at];
      } else {
        const std::size_t end =
            code.find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789", at + 1);
        const std::string_view word = code.substr(at + 1, end - at - 1);
        filled += text_for(word, values);
        at += word.size();
      }
    }
    return filled;
  }

  /// Defines an array of `@real` with the numbers row by row, and returns its name. `role` is the
  /// readable part of that name, as in `pump_weights_3`.
  [[nodiscard]] Text table(std::string_view role, const MatrixView<double>& numbers) {
    return add_table(fill("@real"), role, numbers.size(),
                     [&](Index i) { return literal(numbers.data()[i]); });
  }

  /// The same for an array of `long`.
  [[nodiscard]] Text integers(std::string_view role, const std::vector<Index>& numbers) {
    return add_table("long", role, std::ssize(numbers),
                     [&](Index i) { return concat(numbers[i]); });
  }

  /// Defines a function with the return type `type`, and returns its name. `body` has been filled.
  [[nodiscard]] Text function(std::string_view role, std::string_view type,
                              std::string_view arguments, const Text& body) {
    Text name = new_name(role);
    text_ += concat("\nstatic inline ", fill(type), " ", name, "(", fill(arguments), ") {", body,
                    "\n}\n");
    return name;
  }

  /// Adds a stage's function, and returns `shape` with its name.
  [[nodiscard]] CStage stage(std::string_view role, CStage shape, std::string_view body,
                             Values values = {}) {
    shape.name = function(role, "int", "const @real* x, @real* y", fill(body, values));
    return shape;
  }

  /// The name of a function that all stages share. The first call defines it.
  [[nodiscard]] Text shared(std::string_view name, std::string_view definition) {
    if (position_of(shared_, name) < 0) {
      shared_.push_back(name);
      text_ += fill(definition);
    }
    return concat(name_, "_", name);
  }

  /// `bytes` as a C string. Every byte but printable ASCII is escaped, and so are quotes,
  /// backslashes and question marks, the last because they could begin a trigraph.
  [[nodiscard]] static Text string_literal(std::string_view bytes) {
    constexpr std::size_t longest = 4095;  // In C99.
    if (bytes.size() > longest) {
      throw InvalidParameter("the text ", in_quotes(bytes), " has more than the ", longest,
                             " bytes that a string in C may have");
    }
    Text quoted = "\"";
    for (const char c : bytes) {
      const auto byte = static_cast<unsigned char>(c);
      if (c == '"' || c == '\\' || c == '?') {
        quoted += {'\\', c};
      } else if (c >= ' ' && c <= '~') {
        quoted += c;
      } else {
        // An octal escape ends after three digits, so it cannot swallow a digit that follows.
        quoted += concat("\\", byte / 64, byte / 8 % 8, byte % 8);
      }
    }
    return quoted + "\"";
  }

  /// "{a, b, ...}", in lines of about a hundred characters.
  [[nodiscard]] static Text list(Index size, const auto& item, std::string_view indent = "  ") {
    constexpr std::size_t line_length = 88;
    if (size == 0) return "{0}";  // C has no empty arrays.
    Text items = "{";
    std::size_t line = 0;
    for (Index i = 0; i < size; ++i) {
      if (i == 0 || items.size() - line > line_length) {
        line = items.size();
        items += concat("\n", indent);
      } else {
        items += ' ';
      }
      items += item(i) + (i + 1 < size ? "," : "}");
    }
    return items;
  }

 private:
  [[nodiscard]] Text new_name(std::string_view role) {
    return concat(name_, "_", role, "_", ++definitions_);
  }

  [[nodiscard]] Text add_table(std::string_view type, std::string_view role, Index size,
                               const auto& item) {
    Text name = new_name(role);
    text_ += concat("\nstatic const ", type, " ", name, "[] = ", list(size, item), ";\n");
    return name;
  }

  /// With the fewest digits that read back as the same number.
  [[nodiscard]] Text literal(double number) const {
    const double largest =
        is_float_ ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
    if (!is_finite(number) || std::abs(number) > largest) {
      throw InvalidParameter("the model has the number ", number, ", which a C header in ",
                             is_float_ ? "float" : "double", " cannot hold");
    }
    Text digits = is_float_ ? concat(static_cast<float>(number)) : concat(number);
    // C would read "1" as an integer, and reject "1f".
    if (digits.find_first_of(".e") == Text::npos) digits += ".0";
    return is_float_ ? digits + "f" : digits;
  }

  [[nodiscard]] Text text_for(std::string_view word, Values values) const {
    for (const Value& value : values) {
      if (value.word == word) return value.number ? literal(*value.number) : value.text;
    }
    // A word without a value names a function of <math.h>.
    return concat(word, is_float_ ? "f" : "");
  }

  Text name_;
  bool is_float_;
  Text text_;
  int definitions_ = 0;
  std::vector<std::string_view> shared_;
};

}  // namespace kmlp::detail
