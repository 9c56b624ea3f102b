#pragma once
#include <algorithm>
#include <cctype>
#include <charconv>
#include <initializer_list>
#include <kmlp/detail/model/fitting.hpp>

namespace kmlp::detail {

KMLP_INLINE void check_dataset_targets(const Schema& schema, Index rows, Index targets, Task task) {
  if (has_targets(task) && targets == 0 && rows > 0)
    throw InvalidData("the Dataset has no targets to learn");
  if ((task == Task::regression || task == Task::correlation) && !schema.labels.empty()) {
    throw InvalidData("the target ", in_quotes(schema.target),
                      " holds text labels; use a classifier, not a regression model");
  }
}

KMLP_INLINE void throw_one_target_only(std::string_view model) {
  throw InvalidData(model, " learns one target, but the data has several");
}

KMLP_INLINE FitControl with_dataset_rows(FitControl control, const SampleWeights& weights,
                                         const std::vector<double>& groups) {
  if (!weights.empty() && !control.sample_weights.empty())
    throw InvalidData("sample weights are given twice, in the Dataset and in the FitControl");
  if (!groups.empty() && !control.groups.empty())
    throw InvalidData("groups are given twice, in the Dataset and in the FitControl");
  if (!weights.empty()) control.sample_weights = weights;
  if (!groups.empty()) control.groups = groups;
  return control;
}

/// A label as a message shows it: a plain word as it is, and other text in quotes.
inline std::string shown_label(int label, const Schema& schema) {
  constexpr std::size_t longest_word = 30;
  const std::string text = schema.label_text(label);
  const bool is_word =
      !text.empty() && text.size() <= longest_word &&
      std::all_of(text.begin(), text.end(), [](unsigned char c) { return std::isalpha(c) != 0; });
  return is_word || schema.labels.empty() ? text : in_quotes(text);
}

/// Moves the first of the `starts` that `text` has to the end of `out`.
inline bool move_start(std::string_view& text, std::string& out,
                       std::initializer_list<std::string_view> starts) {
  for (const std::string_view start : starts) {
    if (!text.starts_with(start)) continue;
    out += start;
    text.remove_prefix(start.size());
    return true;
  }
  return false;
}

KMLP_INLINE std::string with_labels(std::string_view message, const Schema& schema) {
  // The keys of that option are the numbers, so its messages keep them too.
  const bool keeps_numbers = message.find("class_weights") != std::string_view::npos;
  std::string result;
  const auto move_class = [&] {
    int label = 0;
    const auto [end, error] =
        std::from_chars(message.data(), message.data() + message.size(), label);
    const std::string_view number(message.data(), end);
    const std::string_view rest = message.substr(number.size());
    const bool goes_on = rest.starts_with('.') || rest.starts_with('e') || rest.starts_with(" (");
    if (error != std::errc{} || goes_on) return false;
    if (schema.label_text(label) == concat(label)) {
      result += number;
    } else {
      const std::string shown = shown_label(label, schema);
      result += keeps_numbers ? concat(number, " (", shown, ")") : shown;
    }
    message = rest;
    return true;
  };
  while (!message.empty()) {
    if (move_start(message, result,
                   {"class ", "classes are ", "classes (", "classes ", "the label "})) {
      while (move_class() && move_start(message, result, {", ", " and "})) {
      }
    } else {
      result += message.front();
      message.remove_prefix(1);
    }
  }
  return result;
}

KMLP_INLINE void rethrow_with_labels(const Error& error, const Schema& schema) {
  const std::string message = with_labels(error.what(), schema);
  if (message == error.what()) throw;
  Errors::raise(Errors::kind_of(error), message);
}

KMLP_INLINE FeatureView<double> dense_rows(const FeatureView<double>& samples) {
  if (!samples.is_sparse()) return samples;
  return FeatureView<double>::owning(samples.sparse().dense("this model takes dense rows only"));
}

}  // namespace kmlp::detail
