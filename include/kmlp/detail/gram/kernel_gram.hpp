#pragma once
#include <kmlp/detail/gram/landmarks.hpp>
#include <kmlp/detail/gram/source.hpp>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace kmlp::detail {

/// The kernel matrix of some samples, computed as it is asked for. It borrows the samples.
template <class Scalar>
class KernelGram final : public GramSource<Scalar> {
 public:
  KernelGram(BlockKernelPtr<Scalar> kernel, const AnySamples<Scalar>& samples);
  ~KernelGram() override;

  [[nodiscard]] Index size() const override { return samples_.rows(); }
  [[nodiscard]] Scalar diagonal(Index row) const override { return diagonal_[row]; }
  [[nodiscard]] bool is_cheap() const override;
  [[nodiscard]] const GramFactor<Scalar>* factor() const override {
    return factor_ ? &*factor_ : nullptr;
  }
  [[nodiscard]] std::unique_ptr<GramColumns<Scalar>> columns(Rows chosen) const override;
  [[nodiscard]] RoughGram rough() const override;

  /// The columns may also be other samples of the same form.
  [[nodiscard]] std::unique_ptr<GramColumns<Scalar>> columns(LandmarksPtr<Scalar> landmarks) const;

  /// A copy of some of the samples.
  [[nodiscard]] LandmarksPtr<Scalar> landmarks(Rows chosen) const;

  [[nodiscard]] bool is_worth_storing() const override;

  /// Null unless the samples are rows of features.
  [[nodiscard]] const FeatureView<Scalar>* features() const;

 private:
  /// Whether a value takes at most so many vector operations.
  [[nodiscard]] bool costs_at_most(Index operations) const;

  BlockKernelPtr<Scalar> kernel_;
  AnySamples<Scalar> samples_;
  Queries<Scalar> queries_;
  std::vector<Scalar> diagonal_;
  std::optional<GramFactor<Scalar>> factor_;
  bool is_binary_ = false;  ///< Whether `BinaryColumns` suit the samples.
  mutable std::mutex mutex_;
  mutable std::optional<RoughGram> rough_;  ///< Made when it is first asked for.
};

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/detail/gram/kernel_gram.ipp>
#endif
