#include "kernel_search.hpp"

#include <algorithm>

#include "describe.hpp"
#include "text.hpp"

namespace cli {
namespace {

using namespace kmlp;

class KernelSearch final : public TunableLearner {
 public:
  explicit KernelSearch(std::vector<KernelCandidate> candidates)
      : candidates_(std::move(candidates)) {}

  [[nodiscard]] std::string fit(const Rows& rows, const FitControl& control) const override {
    return candidates_[0].learner->fit(rows, control);
  }

  [[nodiscard]] SearchReport search(const Rows& rows, const SearchOptions& options,
                                    const FitControl& control) const override {
    const Stopwatch watch;
    const double sign = options.metric && options.metric->goal == Goal::minimize ? -1 : 1;
    SearchReport all;
    for (std::size_t i = 0; i < candidates_.size(); ++i) {
      SearchReport own = candidates_[i].learner->search(rows, options_for(i, options),
                                                        share_of(i, control, watch.seconds()));
      if (i == 0 || sign * own.best_score() > sign * all.best_score()) {
        all.winner = std::ssize(all.candidates) + own.winner;
        all.at_edge = own.at_edge;
      }
      for (Candidate& candidate : own.candidates) {
        candidate.parameters["kernel"] = static_cast<double>(i);
        all.candidates.push_back(std::move(candidate));
      }
      all.metric = own.metric;
      all.status = std::max(all.status, own.status);
    }
    all.seconds = watch.seconds();
    return all;
  }

  [[nodiscard]] std::vector<Parameter> parameters() const override {
    std::vector<Parameter> all = candidates_[0].learner->parameters();
    all.push_back({.path = "kernel", .is_integer = true});
    for (const KernelCandidate& candidate : candidates_)
      all.back().choices.push_back(candidate.kernel);
    return all;
  }

  [[nodiscard]] TunablePtr with(const Parameters& values) const override {
    Parameters others = values;
    others.erase("kernel");
    return candidates_.at(static_cast<std::size_t>(values.at("kernel"))).learner->with(others);
  }

 private:
  [[nodiscard]] SearchOptions options_for(std::size_t i, SearchOptions options) const {
    const SearchOptions& own = candidates_[i].options;
    options.grid = own.grid;
    options.ranges = own.ranges;
    options.fixed = own.fixed;
    if (!options.checkpoint.empty()) options.checkpoint += "." + text_of(i + 1);
    return options;
  }

  /// Each kernel gets an equal share of the progress, and of the time that is left.
  [[nodiscard]] FitControl share_of(std::size_t i, const FitControl& control,
                                    double seconds_used) const {
    const auto count = static_cast<double>(candidates_.size());
    const auto done = static_cast<double>(i);
    FitControl own = control;
    own.time_limit = std::chrono::duration<double>(
        std::max(0.0, control.time_limit.count() - seconds_used) / (count - done));
    if (!control.progress) return own;
    own.progress = [&control, count, done](Progress progress) {
      progress.fraction = (done + progress.fraction) / count;
      control.progress(progress);
    };
    return own;
  }

  std::vector<KernelCandidate> candidates_;
};

}  // namespace

TunablePtr among_kernels(std::vector<KernelCandidate> candidates) {
  return std::make_shared<KernelSearch>(std::move(candidates));
}

}  // namespace cli
