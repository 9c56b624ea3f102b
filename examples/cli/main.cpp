// The kmlp command. docs/command.md is its manual.
#include <new>

#include "commands.hpp"
#include "terminal.hpp"

namespace cli {
namespace {

Exit run_training(const Settings& settings) try {
  if (settings.command == "distill") return distill_model(settings);
  return settings.command == "compare" ? compare_models(settings) : learn(settings);
} catch (const kmlp::NumericalError& error) {
  print_message("error", error.what());
  return not_converged;
} catch (const kmlp::Interrupted& error) {
  print_message("error", std::string(error.what()) + "; raise --time-limit");
  return not_converged;
}

}  // namespace
}  // namespace cli

int main(int argc, char** argv) try {
  cli::exit_on_interrupt();
  cli::Settings settings;
  if (const auto exit = cli::parse_arguments(argc, argv, settings)) return *exit;
  cli::check_outputs(settings);
  if (settings.command == "predict") return cli::predict(settings);
  if (settings.command == "info") return cli::show_info(settings);
  if (settings.command == "export") return cli::export_model(settings);
  if (settings.command == "explain") return cli::explain(settings);
  return cli::run_training(settings);
} catch (const kmlp::InvalidParameter& error) {
  cli::print_message("error", error.what());
  return cli::bad_usage;
} catch (const std::bad_alloc&) {
  std::fputs("kmlp: error: out of memory; use fewer rows or columns, or --precision float\n",
             stderr);
  return cli::bad_data;
} catch (const std::exception& error) {
  cli::print_message("error", error.what());
  return cli::bad_data;
}
