#pragma once
#include <algorithm>
#include <bit>
#include <cmath>
#include <kmlp/detail/util/random.hpp>
#include <kmlp/detail/util/statistics.hpp>
#include <kmlp/preprocessing/data_warnings.hpp>
#include <limits>
#include <map>

namespace kmlp::detail {

/// Makes the checks of `data_warnings`, one kind in each function.
class DataInspector {
 public:
  DataInspector(const Dataset& data, Task task) : data_(data), task_(task) {}

  [[nodiscard]] std::vector<DataWarning> inspect() {
    Index first = 0;
    for (const Column& column : data_.schema.columns) {
      const std::string name = concat("column ", in_quotes(column.name));
      if (column.categories.empty()) inspect_feature(name, first);
      find_row_names(name, column);
      find_similar_text(name, column.categories);
      first += column.width();
    }
    for (; first < data_.features.cols(); ++first)
      inspect_feature(concat("feature ", first + 1), first);
    find_repeated_rows();
    find_small_weights();
    if (has_targets(task_) && data_.targets.size() > 0) inspect_target();
    return warnings_;
  }

 private:
  using Kind = DataWarning::Kind;
  using Numbers = std::vector<double>;

  /// In fewer rows, any of these patterns may be chance.
  static constexpr Index least_rows = 20;

  void warn(Kind kind, std::string message) { warnings_.push_back({kind, std::move(message)}); }

  void inspect_feature(const std::string& name, Index col) {
    Numbers values(static_cast<std::size_t>(data_.rows()));
    for (Index row = 0; row < data_.rows(); ++row)
      values[row] = data_.features.data()[row * data_.features.cols() + col];
    const Numbers sorted = in_order(values);
    // A lone feature that counts the rows is the time of a series.
    if (data_.features.cols() > 1) find_running_id(name, values, sorted);
    find_wild_cell(name, values, sorted);
  }

  void inspect_target() {
    const std::string name = data_.schema.target.empty()
                                 ? "the target"
                                 : concat("the target ", in_quotes(data_.schema.target));
    const Numbers values(data_.targets.data(), data_.targets.data() + data_.rows());
    find_similar_text(name, data_.schema.labels);
    find_sorted_rows(name, values);
    if (task_ != Task::regression) return;
    find_wild_cell(name, values, in_order(values));
    find_digits_beyond_float(name, values);
  }

  [[nodiscard]] static Numbers in_order(Numbers values) {
    std::sort(values.begin(), values.end());
    return values;
  }

  /// Whole numbers, all different, that either rise or fall through the file or leave few gaps.
  void find_running_id(const std::string& name, const Numbers& values, const Numbers& sorted) {
    if (std::ssize(values) < least_rows) return;
    for (std::size_t i = 0; i < sorted.size(); ++i) {
      if (sorted[i] != std::trunc(sorted[i]) || (i > 0 && sorted[i] == sorted[i - 1])) return;
    }
    const bool runs = values == sorted || std::equal(values.begin(), values.end(), sorted.rbegin());
    const bool has_few_gaps =
        sorted.back() - sorted.front() < 2 * static_cast<double>(values.size());
    if (!runs && !has_few_gaps) return;
    warn(Kind::row_identifier,
         concat(name,
                " looks like a running id, from which a model may learn the order of the file; "
                "if it only numbers the rows, use `ignore`"));
  }

  void find_row_names(const std::string& name, const Column& column) {
    if (data_.rows() < least_rows || 2 * column.width() < data_.rows()) return;
    warn(Kind::row_identifier, concat(name, " has ", column.width(), " categories in ",
                                      data_.rows(), " rows; if it only names them, use `ignore`"));
  }

  /// Cells are wild if they are few, and many times as far from the median as all the others.
  void find_wild_cell(const std::string& name, const Numbers& values, const Numbers& sorted) {
    constexpr double least_leap = 20;
    constexpr Index most_wild_in = 5;              // At most one cell in so many.
    constexpr Index least_ordinary_distances = 4;  // Fewer show no usual spread.
    if (std::ssize(values) < least_rows) return;
    const double median = sorted[sorted.size() / 2];
    Numbers distances = values;
    for (double& distance : distances) distance = std::abs(distance - median);
    distances = in_order(distances);
    const Index size = std::ssize(distances);
    Index distinct = 0;
    for (Index i = 1; i < size; ++i) {
      distinct += distances[i] > distances[i - 1] ? 1 : 0;
      const bool is_leap = distances[i] > least_leap * distances[i - 1];
      if (!is_leap || distinct <= least_ordinary_distances || (size - i) * most_wild_in > size)
        continue;
      const double wildest =
          sorted.back() - median > median - sorted.front() ? sorted.back() : sorted.front();
      warn(Kind::wild_cell,
           concat(name, " holds ", plain_number(wildest), " in data row ",
                  position_of(values, wildest) + 1,
                  size - i > 1 ? concat(" and ", size - i - 1, " more such values") : "",
                  ", far beyond its others; if that is an error or stands for a missing value, "
                  "correct or empty the cell"));
      return;
    }
  }

  /// Rows are compared by a hash of their features and target.
  void find_repeated_rows() {
    constexpr Index notable_one_in = 20;
    if (data_.rows() < least_rows || data_.features.cols() == 0) return;
    Numbers hashes;
    for (Index row = 0; row < data_.rows(); ++row) {
      Random hash;
      const auto mix = [&](double value) {
        hash.state = hash.next() ^ std::bit_cast<std::uint64_t>(value);
      };
      const double* features = data_.features.data() + row * data_.features.cols();
      std::for_each(features, features + data_.features.cols(), mix);
      if (data_.targets.size() > 0) mix(data_.targets.data()[row]);
      hashes.push_back(hash.uniform());
    }
    hashes = in_order(hashes);
    const Index repeats = hashes.end() - std::unique(hashes.begin(), hashes.end());
    if (repeats * notable_one_in < data_.rows()) return;
    warn(Kind::repeated_rows,
         concat(repeats, " of the ", data_.rows(),
                " rows are repeated, so folds test on rows that they have "
                "trained on and the score may be too high; if they are copies, remove them"));
  }

  /// Neighbouring rows differ far less in their targets than rows that are taken at random.
  void find_sorted_rows(const std::string& name, const Numbers& targets) {
    constexpr double least_ratio = 4;
    if (std::ssize(targets) < least_rows) return;
    const auto total_change = [this](const Numbers& y) {
      double sum = 0;
      for (std::size_t i = 1; i < y.size(); ++i) {
        const double change = std::abs(y[i] - y[i - 1]);
        sum += task_ == Task::regression ? change : std::min(change, 1.0);
      }
      return sum;
    };
    Numbers shuffled = targets;
    Random{}.shuffle(shuffled);
    if (least_ratio * total_change(targets) >= total_change(shuffled)) return;
    warn(Kind::sorted_rows, concat("the rows are sorted by ", name,
                                   ", so a model that learns them in this order forgets the early "
                                   "ones; shuffle the file"));
  }

  void find_small_weights() {
    constexpr double least_mean = 0.1;
    const auto counted = static_cast<double>(data_.weights.positive_rows(data_.rows()).size());
    if (data_.weights.empty() || data_.weights.total(data_.rows()) >= least_mean * counted) return;
    warn(Kind::small_weights,
         concat("the weights have the mean ",
                static_cast<float>(data_.weights.total(data_.rows()) / counted),
                ", and multiply an SVM's C, so they may switch it off; scale them to a mean of 1, "
                "or raise C"));
  }

  void find_digits_beyond_float(const std::string& name, const Numbers& targets) {
    constexpr double least_steps = 100;  // Of a float, within one standard deviation.
    const ColumnSummary y = summarize_columns<double>(targets)[0];
    const double step = std::abs(y.mean) * std::numeric_limits<float>::epsilon();
    if (y.is_constant() || y.deviation >= least_steps * step) return;
    warn(Kind::beyond_float, concat(name,
                                    " varies so little for its size that float cannot resolve it; "
                                    "use double, or subtract ",
                                    plain_number(std::round(y.mean)), " from it"));
  }

  /// Unicode writes an accented letter either as one character, or as a letter and a combining
  /// mark.
  struct Appearance {
    std::string
        letters;  ///< With every accented Latin letter as '*', and without invisible characters.
    bool has_hidden_parts = false;
  };

  [[nodiscard]] static Appearance appearance_of(std::string_view text) {
    Appearance seen;
    while (!text.empty()) {
      // UTF-8 keeps the order of characters, so these compare the first one with ranges.
      const auto within = [&](std::string_view first, std::string_view past) {
        return text >= first && text < past;
      };
      const std::size_t size = std::clamp<std::size_t>(
          std::countl_one(static_cast<unsigned char>(text[0])), 1, text.size());
      if (within("\xCC\x80", "\xCD\xB0")) {  // U+0300 to U+036F: combining marks
        if (!seen.letters.empty()) seen.letters.back() = '*';
        seen.has_hidden_parts = true;
      } else if (within("\xE2\x80\x8B", "\xE2\x80\x90") ||
                 text.starts_with("\xEF\xBB\xBF")) {  // U+200B to U+200F, and U+FEFF: no width
        seen.has_hidden_parts = true;
      } else if (text.starts_with("\xC2\xA0")) {  // U+00A0: a no-break space
        seen.letters += ' ';
        seen.has_hidden_parts = true;
      } else if (size == 3 && within("\xEF\xBC\x81", "\xEF\xBD\x9F")) {
        // U+FF01 to U+FF5E: the full-width forms of '!' to '~', 64 to a value of the second byte
        const int offset = (text[1] == '\xBD' ? 64 : 0) + (text[2] & 0x3F);
        seen.letters += static_cast<char>(' ' + offset);
        seen.has_hidden_parts = true;
      } else if (within("\xC3\x80", "\xC9\x90") ||
                 within(
                     "\xE1\xB8\x80",
                     "\xE1\xBC\x80")) {  // U+00C0 to U+024F, and U+1E00 to U+1EFF: accented letters
        seen.letters += '*';
      } else {
        seen.letters += text.substr(0, size);
      }
      text.remove_prefix(size);
    }
    return seen;
  }

  void find_similar_text(const std::string& name, const std::vector<std::string>& texts) {
    std::map<std::string, std::string> first_with_letters;
    for (const std::string& text : texts) {
      const Appearance seen = appearance_of(text);
      const auto [earlier, is_new] = first_with_letters.insert({seen.letters, text});
      if (is_new || seen.has_hidden_parts == appearance_of(earlier->second).has_hidden_parts)
        continue;
      warn(Kind::similar_text,
           concat(name, " has both ", in_quotes(earlier->second), " and ", in_quotes(text),
                  ", which look alike but differ in how letters, accents or blanks are encoded; "
                  "if they mean the same, spell them alike"));
      return;
    }
  }

  const Dataset& data_;
  Task task_;
  std::vector<DataWarning> warnings_;
};

}  // namespace kmlp::detail

namespace kmlp {

KMLP_INLINE std::vector<DataWarning> data_warnings(const Dataset& data, Task task) {
  if (data.rows() == 0) return {};
  detail::check_schema(data);
  detail::check_finite<double>("X", MatrixView<double>(data.features));
  if (data.targets.size() > 0) detail::check_targets<double>(data.targets, data.rows());
  data.weights.validate(data.rows());
  return detail::DataInspector(data, task).inspect();
}

}  // namespace kmlp
