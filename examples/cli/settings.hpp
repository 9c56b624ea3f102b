#pragma once
#include <cstdint>
#include <kmlp/core/parameters.hpp>
#include <kmlp/io/csv_options.hpp>
#include <kmlp/selection/class_metrics.hpp>
#include <kmlp/selection/search_types.hpp>
#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace cli {

enum Exit { success = 0, bad_data = 1, bad_usage = 2, not_converged = 3, interrupted = 130 };

/// What the command line says. An empty string is an option that was not given.
struct Settings {
  std::string command;
  std::string data;
  std::string model_file;
  std::string out;
  std::string test;
  std::string plot;
  std::string libsvm;
  std::string c_header;
  std::string range;
  std::string checkpoint;

  kmlp::CsvOptions csv;
  std::optional<int> first_index;
  bool stream = false;

  std::string model;
  std::string kernel;
  std::string hidden_kernel;
  std::string scale;
  std::string precision;
  kmlp::Parameters parameters;           ///< By path.
  std::vector<std::string> assignments;  ///< Those of --set.
  bool is_resolved = false;              ///< Whether `resolve_parameters` has run.
  bool paper = false;
  bool accurate = false;
  bool probabilities = false;
  bool decision = false;
  bool vote = false;
  bool pre_images = false;

  std::vector<std::string> models;   ///< Those of compare.
  std::vector<std::string> kernels;  ///< Those of compare, or of a search.
  std::vector<std::string> columns;  ///< Those of explain.
  int shuffles = 5;
  std::optional<int> student_units;  ///< These three are those of distill.
  std::optional<int> student_epochs;
  std::optional<kmlp::Index> generated_rows;

  std::string metric;
  std::string positive;
  std::optional<kmlp::Average> average;
  bool balanced = false;
  bool calibrate = false;
  std::optional<double> threshold;
  std::optional<double> recall;
  std::string threshold_metric;
  std::optional<double> interval;
  bool log_target = false;

  std::optional<int> folds;
  int repeats = 1;
  bool forward = false;
  bool nested = false;
  std::vector<std::string> grid;
  std::vector<std::string> ranges;
  kmlp::SearchMethod method = kmlp::SearchMethod::automatic;
  std::optional<int> trials;
  int threads = 0;
  std::uint64_t seed = 0;
  double time_limit = std::numeric_limits<double>::infinity();
  bool json = false;
  bool quiet = false;

  [[nodiscard]] bool sets_threshold() const {
    return threshold || recall || !threshold_metric.empty();
  }
  [[nodiscard]] bool favours_rare_classes() const { return balanced || sets_threshold(); }

  /// Of the parameters that the command line sets or searches.
  [[nodiscard]] std::vector<std::string> given_paths() const;

  /// Whether a period is given, or is part of a formula, and so must be in the columns' own units.
  [[nodiscard]] bool gives_period() const;
};

/// The settings or, after help or a mistake, the exit status.
[[nodiscard]] std::optional<Exit> parse_arguments(int argc, char** argv, Settings& settings);

/// "kernel.gamma" for "gamma", "hidden_units" for "hidden-units", and the reverse.
[[nodiscard]] std::string path_of(std::string flag);
[[nodiscard]] std::string flag_of(std::string path);

/// The path in an argument such as "gamma=1,2".
[[nodiscard]] std::string path_in(const std::string& assignment);

}  // namespace cli
