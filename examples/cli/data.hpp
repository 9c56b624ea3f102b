#pragma once
#include <kmlp/io/any_model.hpp>
#include <kmlp/io/data_file.hpp>

#include "rows.hpp"
#include "settings.hpp"

namespace cli {

/// `path` may be "-".
[[nodiscard]] kmlp::DataFile open_data(const std::string& path);
/// Also settles the scaling, and the model for a stream.
[[nodiscard]] Rows read_training_data(Settings& settings);
/// What a model asks of its input.
struct Input {
  const kmlp::Schema& schema;
  kmlp::Index features = 0;
  bool takes_any_width = false;
};

[[nodiscard]] Rows read_data_for(const Input& input, const kmlp::DataFile& file,
                                 const Settings& settings);

/// The file of --test.
[[nodiscard]] Rows read_test_data(const Rows& training, kmlp::Task task, const Settings& settings);

/// From the file `settings.model_file`, whether kmlp's or LIBSVM's.
[[nodiscard]] kmlp::AnyModel load_model(const Settings& settings);
[[nodiscard]] kmlp::AnyModel model_in(const std::string& bytes);

}  // namespace cli
