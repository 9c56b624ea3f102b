#pragma once
#include <kmlp/core/chain.hpp>
#include <kmlp/gram/kernel_gram.hpp>
#include <kmlp/gram/stored.hpp>
#include <memory>
#include <optional>

namespace kmlp::detail {

/// The kernel matrix of all rows, for all the fits of a search that use one kernel. Its values are
/// stored if they fit in memory and are slower to compute than to fetch.
template <class Kernel, class Scalar>
class SharedGram {
  using Samples = typename Landmarks<Kernel, Scalar>::Samples;

 public:
  SharedGram(Kernel kernel, const Samples& samples, double cache_mb)
      : kernel_(std::move(kernel)), computed_(kernel_, samples) {
    if (Landmarks<Kernel, Scalar>::is_worth_storing(kernel_, samples) && !is_linear(kernel_) &&
        StoredGram<Scalar>::fits(samples.rows(), cache_mb)) {
      stored_.emplace(computed_);
    }
  }

  /// The one that another fold left on the chain's shelf, or a new one. `kernel` is the same on all
  /// folds unless it `varies` with their rows.
  [[nodiscard]] static std::shared_ptr<const SharedGram> of(const Chain& chain,
                                                            const Kernel& kernel, bool varies,
                                                            const Samples& samples) {
    const auto make = [&] { return std::make_shared<SharedGram>(kernel, samples, chain.cache_mb); };
    if (chain.shelf == nullptr || varies) return make();
    const std::scoped_lock lock(chain.shelf->mutex);
    if (!chain.shelf->item) chain.shelf->item = make();
    return std::static_pointer_cast<SharedGram>(chain.shelf->item);
  }

  [[nodiscard]] const GramSource<Scalar>& source() const {
    if (stored_) return *stored_;
    return computed_;
  }

 private:
  Kernel kernel_;
  KernelGram<Kernel, Scalar> computed_;
  std::optional<StoredGram<Scalar>> stored_;
};

}  // namespace kmlp::detail
