#pragma once
#include <algorithm>
#include <array>
#include <kmlp/detail/util/finite.hpp>
#include <kmlp/detail/util/labels.hpp>
#include <kmlp/io/detail/encoding.hpp>
#include <kmlp/io/detail/libsvm/format.hpp>
#include <kmlp/io/detail/libsvm/lines.hpp>

namespace kmlp::detail {

KMLP_INLINE Index LibsvmModel::count(const std::string& key) const {
  return static_cast<Index>(header.at(key)[0]);
}

KMLP_INLINE std::vector<double> LibsvmModel::line(const std::string& key) const {
  return header.contains(key) ? header.at(key) : std::vector<double>{};
}

/// LIBSVM's name, and ours.
inline constexpr std::array<std::pair<std::string_view, std::string_view>, 10> libsvm_names{
    {{"c_svc", "SVC"},
     {"nu_svc", "NuSVC"},
     {"one_class", "OneClassSVM"},
     {"epsilon_svr", "SVR"},
     {"nu_svr", "NuSVR"},
     {"linear", "linear"},
     {"polynomial", "polynomial"},
     {"rbf", "rbf"},
     {"sigmoid", "tanh"},
     {"precomputed", "precomputed"}}};

KMLP_INLINE std::string from_libsvm_name(std::string_view name) {
  for (const auto& [theirs, ours] : libsvm_names) {
    if (theirs == name) return std::string(ours);
  }
  return {};
}

KMLP_INLINE std::string to_libsvm_name(std::string_view name) {
  for (const auto& [theirs, ours] : libsvm_names) {
    if (ours == name) return std::string(theirs);
  }
  throw InvalidParameter(
      "LIBSVM's format cannot hold ", in_quotes(name),
      "; it has support vector machines with the linear, polynomial, rbf and tanh kernels");
}

/// In the order in which LIBSVM writes them.
inline constexpr std::array<std::string_view, 11> libsvm_keys{
    "degree", "gamma", "coef0", "nr_class",           "total_sv", "rho",
    "label",  "probA", "probB", "prob_density_marks", "nr_sv"};

KMLP_INLINE std::vector<std::string> libsvm_kernel_keys(const std::string& kernel) {
  if (kernel == "polynomial") return {"degree", "gamma", "coef0"};
  if (kernel == "sigmoid") return {"gamma", "coef0"};
  if (kernel == "rbf") return {"gamma"};
  return {};
}

/// Without its line end, a line's last number may have lost digits.
inline bool next_whole_line(WordLines& lines) {
  if (!lines.next_line()) return false;
  if (!lines.is_ended()) lines.fail("the line is cut short, with no final newline");
  return true;
}

inline void parse_libsvm_header(WordLines& lines, LibsvmModel& model) {
  while (next_whole_line(lines)) {
    const std::string key(lines.word());
    if (key == "SV") return;
    if (key == "svm_type") model.type = lines.word();
    if (key == "kernel_type") model.kernel = lines.word();
    if (key == "svm_type" || key == "kernel_type") continue;
    if (position_of(libsvm_keys, key) < 0)
      lines.fail(in_quotes(key), " is no key of a LIBSVM model");
    if (model.header.contains(key)) lines.fail(key, " is given twice");
    const bool is_whole =
        key == "degree" || key == "label" || key == "total_sv" || key.starts_with("nr_");
    std::vector<double>& values = model.header[key];
    while (lines.has_word())
      values.push_back(is_whole ? lines.number<int>(key) : lines.number(key));
  }
  throw FileError(lines.source(), " is cut short, or no LIBSVM model: it has no line \"SV\"");
}

inline void check_libsvm_header(const LibsvmModel& model, const std::string& source) {
  const auto require = [&](bool holds, const auto&... parts) {
    if (!holds) throw FileError(source, ": ", parts...);
  };
  const auto require_size = [&](const std::string& key, Index size, bool is_needed = true) {
    require(model.header.contains(key) || !is_needed, "the line ", key, " is missing");
    if (!model.header.contains(key)) return;
    require(std::ssize(model.header.at(key)) == size, key, " has ", model.header.at(key).size(),
            " values, but needs ", size);
  };
  const std::array types{"c_svc", "nu_svc", "one_class", "epsilon_svr", "nu_svr"};
  const std::array kernels{"linear", "polynomial", "rbf", "sigmoid", "precomputed"};
  require(position_of(types, model.type) >= 0, "svm_type is ", in_quotes(model.type),
          ", not one of ", comma_list(types));
  require(position_of(kernels, model.kernel) >= 0, "kernel_type is ", in_quotes(model.kernel),
          ", not one of ", comma_list(kernels));
  for (const std::string& key : libsvm_kernel_keys(model.kernel)) require_size(key, 1);
  require_size("nr_class", 1);
  require_size("total_sv", 1);
  const Index classes = model.count("nr_class");
  require(model.is_classifier() ? classes >= 1 : classes == 2, "nr_class cannot be ", classes);
  const Index pairs = classes * (classes - 1) / 2;
  require_size("rho", pairs);
  require_size("probA", pairs, model.header.contains("probB"));
  require_size("prob_density_marks", 10, false);
  if (!model.is_classifier()) return;
  require_size("probB", pairs, model.header.contains("probA"));
  require_size("label", classes);
  require_size("nr_sv", classes);
  double total = 0;
  for (const double size : model.header.at("nr_sv")) total += size;
  require(total == model.header.at("total_sv")[0], "nr_sv does not sum to total_sv");
}

/// Moves the columns of the support vectors so that the first has this index in the file.
inline void set_first_index(LibsvmModel& model, int first_index) {
  const int shift = model.first_index - first_index;
  for (Entry<double>& entry : model.vectors.entries) entry.column += shift;
  model.vectors.width = std::max<Index>(0, model.vectors.width + shift);
  model.first_index = first_index;
}

KMLP_INLINE void match_first_index(LibsvmModel& model, const LibsvmRange& range) {
  if (model.kernel == "precomputed") return;
  if (model.first_index < range.first_index) {
    throw FileError("the model has a feature 0, whose scaling svm-scale does not store in a range ",
                    "file; use the model without that file, on the scaled data");
  }
  set_first_index(model, range.first_index);
}

KMLP_INLINE LibsvmModel parse_libsvm_model(std::string_view text, const std::string& source) {
  WordLines lines(text, source);
  LibsvmModel model;
  parse_libsvm_header(lines, model);
  check_libsvm_header(model, source);
  const Index columns = model.count("nr_class") - 1;
  std::vector<double> coefficients;
  // LIBSVM takes any index as it is. So a model counts from 0 if, and only if, it uses that index.
  model.first_index = 0;
  bool uses_zero = model.kernel == "precomputed";
  while (next_whole_line(lines)) {
    for (Index j = 0; j < columns; ++j) coefficients.push_back(lines.number("a coefficient"));
    const std::string_view pair = lines.peek();
    uses_zero = uses_zero || parse_number<Index>(pair.substr(0, pair.find(':'))) == 0;
    lines.read_features(model.vectors, 0);
  }
  if (!uses_zero) set_first_index(model, 1);
  if (model.vectors.rows() != model.count("total_sv")) {
    throw FileError(source, " has ", model.vectors.rows(), " of ", model.count("total_sv"),
                    " support vectors");
  }
  model.coefficients = RowMatrix<double>(model.vectors.rows(), columns);
  std::copy(coefficients.begin(), coefficients.end(), model.coefficients.data());
  return model;
}

KMLP_INLINE std::string format_libsvm_model(const LibsvmModel& model) {
  std::string text = concat("svm_type ", model.type, "\nkernel_type ", model.kernel, "\n");
  for (const std::string_view key : libsvm_keys) {
    const auto found = model.header.find(std::string(key));
    if (found == model.header.end()) continue;
    text += key;
    for (const double value : found->second) text += concat(" ", plain_number(value));
    text += '\n';
  }
  text += "SV\n";
  const Index first_index = model.kernel == "precomputed" ? 0 : model.first_index;
  for (Index row = 0; row < model.vectors.rows(); ++row) {
    for (Index j = 0; j < model.coefficients.cols(); ++j)
      text += concat(j > 0 ? " " : "", model.coefficients(row, j));
    append_features(text, model.vectors[row], first_index);
    text += " \n";
  }
  return text;
}

KMLP_INLINE LibsvmRange parse_libsvm_range(std::string_view text, const std::string& source) {
  WordLines lines(text, source);
  const auto next = [&] {
    if (!next_whole_line(lines))
      throw FileError(source, " is cut short, or no range file of svm-scale");
  };
  const auto interval = [&](bool may_be_empty) {
    const std::pair bounds{lines.number("the lower end"), lines.number("the upper end")};
    if (lines.has_word()) lines.fail("text follows the upper end");
    if (bounds.first > bounds.second || (bounds.first == bounds.second && !may_be_empty))
      lines.fail("the lower end must lie below the upper end");
    return bounds;
  };
  const auto mapping = [&](std::pair<double, double> from, std::pair<double, double> to) {
    const double unit = (from.second - from.first) / (to.second - to.first);
    if (is_nan(unit)) lines.fail("the ranges are too wide to be compared");
    return ColumnScale{from.first, unit, to.first};
  };
  LibsvmRange range;
  next();
  if (lines.peek() == "y") {
    next();
    const auto to = interval(false);
    next();
    range.target = mapping(interval(false), to);
    next();
  }
  if (lines.word() != "x") lines.fail("a range file of svm-scale has \"x\" here");
  next();
  const auto to = interval(false);
  range.lower = to.first;
  range.upper = to.second;
  const ColumnScale dropped{.unit = std::numeric_limits<double>::infinity()};
  while (next_whole_line(lines)) {
    const auto index = lines.number<Index>("the index");
    if (index == 0 && range.features.empty()) range.first_index = 0;
    if (index < std::ssize(range.features) + range.first_index || index > max_dense_features)
      lines.fail("index ", index, " is out of order or above ", max_dense_features);
    range.features.resize(static_cast<std::size_t>(index + 1 - range.first_index), dropped);
    const auto from = interval(true);
    if (from.first < from.second) range.features.back() = mapping(from, to);
  }
  if (range.features.empty()) range.features.push_back(dropped);
  return range;
}

/// Any map x -> a x + b is written as the values that it takes to `lower` and `upper`.
KMLP_INLINE std::string format_libsvm_range(const LibsvmRange& range) {
  std::string text = concat("x\n", range.lower, " ", range.upper, "\n");
  for (std::size_t i = 0; i < range.features.size(); ++i) {
    const ColumnScale& column = range.features[i];
    if (!is_finite(column.unit)) continue;
    text += concat(i + range.first_index, " ", column.undo(range.lower), " ",
                   column.undo(range.upper), "\n");
  }
  return text;
}

KMLP_INLINE LibsvmModel parse_libsvm_model(std::istream& stream, const std::string& source) {
  return parse_libsvm_model(read_text(stream, source).view(), source);
}

KMLP_INLINE LibsvmModel parse_libsvm_model(const std::filesystem::path& path) {
  return parse_libsvm_model(read_text(path).view(), path.string());
}

KMLP_INLINE LibsvmRange parse_libsvm_range(const std::filesystem::path& path) {
  return parse_libsvm_range(read_text(path).view(), path.string());
}

}  // namespace kmlp::detail
