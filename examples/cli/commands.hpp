#pragma once
#include "settings.hpp"

namespace cli {

/// train, cv and tune.
[[nodiscard]] Exit learn(Settings settings);
[[nodiscard]] Exit compare_models(Settings settings);
[[nodiscard]] Exit explain(const Settings& settings);
[[nodiscard]] Exit predict(const Settings& settings);
[[nodiscard]] Exit show_info(const Settings& settings);
[[nodiscard]] Exit export_model(const Settings& settings);
[[nodiscard]] Exit distill_model(const Settings& settings);

}  // namespace cli
