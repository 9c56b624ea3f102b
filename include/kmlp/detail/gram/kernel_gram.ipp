#pragma once
#include <array>
#include <kmlp/detail/gram/binary_columns.hpp>
#include <kmlp/detail/gram/kernel_gram.hpp>
#include <kmlp/detail/gram/rough.hpp>
#include <kmlp/detail/simd/dispatch.hpp>
#include <mutex>
#include <utility>

namespace kmlp::detail {

/// Columns that are computed from landmarks each time that they are asked for.
template <class Scalar>
class ComputedColumns final : public GramColumns<Scalar> {
 public:
  ComputedColumns(const Queries<Scalar>& queries, LandmarksPtr<Scalar> landmarks)
      : GramColumns<Scalar>(landmarks->size(), landmarks->cost_per_value(), landmarks->stretch()),
        queries_(queries),
        landmarks_(std::move(landmarks)) {}

  [[nodiscard]] Index rows_at_once() const override {
    return landmarks_->is_wide() ? tile_rows / 2 : 1;
  }

  void values(Rows rows, Index first, Index last, Scalar* out, Index stride) const override {
    std::array<Query<Scalar>, tile_rows> queries;  // NOLINT(*-member-init)
    for (std::size_t i = 0; i < rows.size(); ++i) queries[i] = queries_[rows[i]];
    landmarks_->values({std::span(queries).first(rows.size()), first, last, out, stride});
  }

 private:
  const Queries<Scalar>& queries_;
  LandmarksPtr<Scalar> landmarks_;
};

/// Columns of K = F F'. A weighted sum of rows is the row of the weighted sum of samples, so a copy
/// of the samples is made only if single values are asked for.
template <class Scalar>
class FactoredColumns final : public GramColumns<Scalar> {
 public:
  FactoredColumns(const KernelGram<Scalar>& gram, Rows chosen)
      : GramColumns<Scalar>(std::ssize(chosen), cost_per_value, max_stretch),
        gram_(gram),
        factor_(*gram.factor()),
        chosen_(chosen.begin(), chosen.end()) {}

  void values(Rows rows, Index first, Index last, Scalar* out, Index stride) const override {
    std::call_once(is_made_, [this] { plain_ = gram_.columns(gram_.landmarks(chosen_)); });
    plain_->values(rows, first, last, out, stride);
  }

  [[nodiscard]] bool is_factored() const override { return true; }

  void add_rows(Rows rows, std::span<const Scalar> weights, double* sums,
                ThreadTeam& team) const override {
    // sum_r w_r K(r, c) = F_c . (sum_r w_r F_r)
    std::vector<double> total = factor_.origin();
    for (std::size_t i = 0; i < rows.size(); ++i) factor_.add(factor_[rows[i]], weights[i], total);
    team.for_each_range(this->size(), dots_per_task, [&](Index first, Index last) {
      for (Index col = first; col < last; ++col)
        sums[col] += factor_.dot(factor_[chosen_[col]], total);
    });
  }

 private:
  static constexpr Index cost_per_value = 128;
  static constexpr Index dots_per_task = 2048;

  const KernelGram<Scalar>& gram_;
  const GramFactor<Scalar>& factor_;
  std::vector<Index> chosen_;
  mutable std::once_flag is_made_;
  mutable std::unique_ptr<GramColumns<Scalar>> plain_;
};

template <class Scalar>
KernelGram<Scalar>::KernelGram(BlockKernelPtr<Scalar> kernel, const AnySamples<Scalar>& samples)
    : kernel_(std::move(kernel)),
      samples_(samples),
      queries_(kernel_->traits().samples, samples_, 0, samples.rows()),
      diagonal_(static_cast<std::size_t>(samples.rows())) {
  kernel_->diagonal(samples_, 0, samples.rows(), diagonal_.data());
  if (kernel_->traits().form == Form::general) return;
  const FeatureView<Scalar>& x = samples_.numbers();
  if (kernel_->traits().is_linear) {
    if (!x.is_sparse() || is_worth_unpacking(x.cols(), x.sparse()))
      factor_.emplace(queries_, x.cols());
  } else {
    is_binary_ = BinaryColumns<Scalar>::suit(queries_, x.cols());
  }
}

template <class Scalar>
KernelGram<Scalar>::~KernelGram() = default;

template <class Scalar>
bool KernelGram<Scalar>::costs_at_most(Index operations) const {
  if (kernel_->traits().samples == SampleKind::kernel_values || is_binary_) return true;
  if (kernel_->traits().form == Form::general) return false;
  const FeatureView<Scalar>& x = samples_.numbers();
  // A dense row is read a register at a time. Six nonzeros cost about as much as one of those.
  const Index dense_features =
      x.is_sparse() ? tuned_lanes<Scalar>() * std::ssize(x.sparse().entries) / (6 * x.rows() + 1)
                    : x.cols();
  return dense_features <= operations * tuned_lanes<Scalar>();
}

template <class Scalar>
bool KernelGram<Scalar>::is_cheap() const {
  constexpr Index cost_of_cached_value = 16;  // Measured.
  return factor_ || costs_at_most(cost_of_cached_value);
}

template <class Scalar>
bool KernelGram<Scalar>::is_worth_storing() const {
  // Measured. Reading waits for memory, so a double costs twice as much.
  constexpr Index cost_of_stored_value = 3 * sizeof(Scalar) / sizeof(float);
  return !kernel_->traits().is_linear && !costs_at_most(cost_of_stored_value);
}

template <class Scalar>
RoughGram KernelGram<Scalar>::rough() const {
  if constexpr (std::same_as<Scalar, double>) {
    constexpr Index least_rows = 1000;  // A smaller fit takes no time worth saving.
    if (size() < least_rows || features() == nullptr || features()->is_sparse()) return {};
    const std::scoped_lock lock(mutex_);
    if (!rough_) {
      const FloatKernel kernel = kernel_->in_float();
      rough_ = kernel.kernel ? make_rough_gram(kernel, features()->dense()) : RoughGram{};
    }
    return *rough_;
  } else {
    return {};
  }
}

template <class Scalar>
const FeatureView<Scalar>* KernelGram<Scalar>::features() const {
  return kernel_->traits().samples == SampleKind::features ? &samples_.numbers() : nullptr;
}

template <class Scalar>
LandmarksPtr<Scalar> KernelGram<Scalar>::landmarks(Rows chosen) const {
  return Landmarks<Scalar>::make(kernel_, samples_, chosen);
}

template <class Scalar>
std::unique_ptr<GramColumns<Scalar>> KernelGram<Scalar>::columns(Rows chosen) const {
  using Owner = std::unique_ptr<GramColumns<Scalar>>;
  if (factor_) return Owner(new FactoredColumns<Scalar>(*this, chosen));
  if (!is_binary_) return columns(landmarks(chosen));
  return Owner(new BinaryColumns<Scalar>(*kernel_, queries_, chosen, samples_.numbers().cols()));
}

template <class Scalar>
std::unique_ptr<GramColumns<Scalar>> KernelGram<Scalar>::columns(
    LandmarksPtr<Scalar> landmarks) const {
  return std::unique_ptr<GramColumns<Scalar>>(
      new ComputedColumns<Scalar>(queries_, std::move(landmarks)));
}

}  // namespace kmlp::detail
