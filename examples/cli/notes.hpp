#pragma once
#include <kmlp/io/any_model.hpp>
#include <string>

#include "rows.hpp"
#include "settings.hpp"

/// Notes on what may make a result misleading.
namespace cli {

/// Those of the library's `data_warnings` that matter to this run. `settings` must name the model.
void note_training_data(const Rows& rows, kmlp::Task task, const Settings& settings);
void note_test_data(const Rows& rows, kmlp::Task task, const Settings& settings);

/// A model's own choices hold rows out one by one, whatever --groups or --forward say.
void note_choices_across_groups(const std::vector<kmlp::Parameter>& parameters,
                                const Settings& settings);

void note_unseen_labels(const kmlp::AnyModel& model, const kmlp::Dataset& data,
                        const Settings& settings);

/// Platt's sigmoids have too few rows to be sure of anything if the classes are small.
void note_timid_probabilities(const kmlp::AnyModel& model, const Rows& rows,
                              const Settings& settings);

/// The library's `message` on `rows`, which were read from `path`, with the file's line in place of
/// a row's number wherever that line is certain.
[[nodiscard]] std::string with_lines(std::string message, const Rows& rows, const std::string& path,
                                     const Settings& settings);

}  // namespace cli
