// A libFuzzer target for each reader; KMLP_READER names which. A reader may refuse its input with a
// kmlp::Error. What it accepts must be usable.
#include <cstdlib>
#include <kmlp/io/data_file.hpp>
#include <kmlp/io/libsvm_model.hpp>
#include <sstream>

namespace {

using namespace kmlp;

void require(bool holds) {
  if (!holds) std::abort();
}

void check(const Dataset& data) {
  require(data.rows() > 0 && data.features.allFinite() && data.targets.allFinite());
  require(data.targets.size() == 0 || data.targets.size() == data.rows());
  require(data.schema.columns.empty() || data.schema.width() == data.features.cols());
}

void use(const AnyModel& model) {
  if (model.feature_count() > 1000) return;
  const RowMatrix<double> x = RowMatrix<double>::Constant(2, model.feature_count(), 0.5);
  require(model.predict(x).allFinite());
  static_cast<void>(model.predict_one(x.row(0)));
  if (model.has_probabilities()) require(model.predict_proba(x).allFinite());
  if (model.schema().width() < 1000)
    static_cast<void>(model.predict(Dataset{.features = x, .schema = model.schema()}));
  const std::string bytes = to_bytes(model);
  require(to_bytes(from_bytes<AnyModel>(bytes)) == bytes);
  static_cast<void>(detail::libsvm_text(detail::state_of(model), !model.summary().steps.empty()));
}

void read_table(const std::string& bytes) {
  std::istringstream stream(bytes);
  const DataFile file(stream, "input");
  static_cast<void>(file.format());
  CsvOptions options{.missing = static_cast<Missing>(bytes.size() % 3)};
  if (bytes.size() % 4 == 0) options.task = Task::classification;
  const Dataset data = file.read_csv(options);
  check(data);
  options.schema = data.schema;
  check(file.read_csv(options));
}

/// As data, as a range file and as a model.
void read_libsvm_text(const std::string& bytes) {
  std::istringstream stream(bytes);
  if (bytes.starts_with('s')) {
    const auto parsed = detail::parse_libsvm_model(bytes, "input");
    if (parsed.vectors.width < 1000) use(import_libsvm(stream));
  } else if (bytes.starts_with('x') || bytes.starts_with('y')) {
    require(!detail::parse_libsvm_range(bytes, "input").features.empty());
  } else {
    check(read_libsvm(stream, {.features = 1000}));
  }
}

/// The checksums are mended, so that changes reach the code behind them.
void read_model(const std::string& bytes) {
  const std::size_t frame = detail::archive_header_size + 4;
  use(from_bytes<AnyModel>(
      bytes.size() < frame
          ? bytes
          : detail::wrap_archive(std::string_view(bytes).substr(frame - 4, bytes.size() - frame))));
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const std::string reader =
      std::getenv("KMLP_READER") != nullptr ? std::getenv("KMLP_READER") : "csv";
  try {
    (reader == "csv"      ? read_table
     : reader == "libsvm" ? read_libsvm_text
                          : read_model)({data, size});
  } catch (const Error& error) {
    require(*error.what() != '\0');
  }
  return 0;
}
