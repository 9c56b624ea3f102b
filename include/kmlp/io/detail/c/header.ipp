#pragma once
#include <algorithm>
#include <kmlp/io/detail/c/header.hpp>
#include <kmlp/io/detail/c/models.hpp>
#include <set>

namespace kmlp::detail {

/// `model` on the raw columns of `schema`. A categorical column holds the index of its category,
/// which this stage expands to the one-hot code. The stage returns -1 for any other value there.
template <class Text>
[[nodiscard]] CStage c_on_columns(CSource<Text>& c, const CStage& model, const Schema& schema) {
  if (schema.columns.empty()) return model;
  CStage shape = c_with_inputs(c, model, schema.width());
  shape.inputs = std::ssize(schema.columns);
  // The number of categories in each column, which is 0 for a column of numbers.
  std::vector<Index> counts;
  counts.reserve(schema.columns.size());
  for (const Column& column : schema.columns) counts.push_back(std::ssize(column.categories));
  if (std::count(counts.begin(), counts.end(), 0) == shape.inputs) return shape;
  return c.stage("one_hot", shape, R"(
  @real coded[$width];
  @real* next = coded;
  for (long j = 0; j < $columns; ++j) {
    int is_known = $counts[j] == 0;
    if (is_known) *next++ = x[j];
    for (long category = 0; category < $counts[j]; ++category) {
      *next++ = x[j] == (@real)category ? 1 : 0;
      is_known |= x[j] == (@real)category;
    }
    if (!is_known) return -1;
  }
  return $model(coded, y);)",
                 {{"width", schema.width()},
                  {"columns", shape.inputs},
                  {"counts", c.integers("category_counts", counts)},
                  {"model", shape.name}});
}

/// The body of a function that returns element `index` of `texts`, or null if there is none.
template <class Text>
[[nodiscard]] Text c_look_up(const std::vector<Text>& texts, std::string_view indent) {
  const auto quoted = [&](Index i) { return CSource<Text>::string_literal(texts[i]); };
  return concat(indent, "static const char* const texts[] = ",
                CSource<Text>::list(std::ssize(texts), quoted, concat(indent, "  ")), ";\n", indent,
                "return index >= 0 && index < ", texts.size(), " ? texts[index] : 0;");
}

/// The functions that give the names of the columns, categories and classes. The user's texts stand
/// only in string literals, so that none can be read as code.
template <class Text>
[[nodiscard]] Text c_names(const CSource<Text>& c, const CStage& model, const Schema& schema) {
  std::vector<Text> columns;
  Text categories;
  for (Index j = 0; j < model.inputs; ++j) {
    // Without a schema, the columns are named by their numbers from 1.
    columns.push_back(schema.columns.empty() ? concat(j + 1) : schema.columns[j].name);
    if (schema.columns.empty() || schema.columns[j].categories.empty()) continue;
    categories += concat("  if (column == ", j, ") {\n",
                         c_look_up(schema.columns[j].categories, "    "), "\n  }\n");
  }
  std::vector<Text> labels;
  labels.reserve(model.classes.size());
  for (const int label : model.classes) labels.push_back(schema.label_text(label));
  return c.fill(R"(
/* The texts are in UTF-8. These three return a null pointer for an index that is out of range. */
static inline const char* @column_name(int index) {
$columns
}

static inline const char* @category_name(int column, int index) {
$categories  (void)column;
  (void)index;
  return 0;
}

static inline const char* @label(int index) {
$labels
}
)",
                {{"columns", c_look_up(columns, "  ")},
                 {"categories", categories},
                 {"labels", c_look_up(labels, "  ")}});
}

template <class Arrays>
std::string c_header_text(const Arrays& state, const std::string& name) {
  // `Text` is `std::string`. Taking it from `Arrays` defers compiling the writers until a call.
  using Text = typename Arrays::key_type;
  // A reader notes here what it has read. An export needs only a part, so nothing checks the rest.
  std::set<Text> seen;
  const StateReader in(state, seen, Text(state_root));
  const Schema schema = in.has("schema") ? in.get<Schema>("schema") : Schema{};
  CSource<Text> c(name, CModelWriter<Text>::computes_in_float(in));
  const CStage model = c_on_columns(c, CModelWriter<Text>(c).write(in), schema);
  const Text outputs =
      model.has_probabilities ? "the probability of each class"
      : !model.pairs.empty() && model.outputs > 1
          ? "the decision value of each pair of classes, as decision_function gives them"
      : model.outputs == 1 && !model.classes.empty() ? "the decision value"
      : !model.classes.empty()                       ? "the decision value of each class"
                                                     : "the predictions";
  return c.fill(
      R"(/* A model that kmlp has exported. It is C99 and C++, and needs nothing but <math.h>.
 * Include it in one source file, since each such file gets its own copy of the tables. */
#ifndef @H_FROM_KMLP
#define @H_FROM_KMLP

#include <math.h>

typedef $real @real;

#define @COLUMNS $columns
#define @OUTPUTS $outputs
#define @CLASSES $classes

/* Takes the @COLUMNS raw values of one row, in the order of @column_name. The value of a
 * category is its index in @category_name.
 *
 * It writes @OUTPUTS values: $meaning.
 *
 * It returns the index of the class in @label, or 0 if the model has no classes. It returns -1,
 * and the outputs mean nothing, if a value is not finite or is no category's index, or if the
 * prediction overflows. It keeps no state, so threads and interrupts may call it at once. */
static inline int @predict(const @real* features, @real* outputs);
$names
/* All that follows is private. */
$stages
/* Infinity and NaN have all bits of the exponent set, and those are the bits of 1 and 2 together.
 * Unlike isfinite, this test survives -ffast-math. */
static inline int @are_finite(const @real* values, long count) {
  static const @real one_and_two[] = {1, 2};
  const unsigned char* mask = (const unsigned char*)one_and_two;
  const volatile unsigned char* byte = (const volatile unsigned char*)values;
  for (long i = 0; i < count; ++i) {
    int clear_bits = 0;
    for (unsigned at = 0; at < sizeof(@real); ++at) clear_bits |= (mask[at] | mask[at + sizeof(@real)]) & ~*byte++;
    if (clear_bits == 0) return 0;
  }
  return 1;
}

static inline int @predict(const @real* features, @real* outputs) {
  if (!@are_finite(features, @COLUMNS)) return -1;
  const int result = $model(features, outputs);
  return result >= 0 && @are_finite(outputs, @OUTPUTS) ? result : -1;
}

#endif
)",
      {{"real", Text(c.is_float() ? "float" : "double")},
       {"columns", model.inputs},
       {"outputs", model.outputs},
       {"classes", std::ssize(model.classes)},
       {"meaning", outputs},
       {"names", c_names(c, model, schema)},
       {"stages", c.text()},
       {"model", model.name}});
}

}  // namespace kmlp::detail
