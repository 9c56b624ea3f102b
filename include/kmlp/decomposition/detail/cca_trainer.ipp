#pragma once
#include <cmath>
#include <kmlp/decomposition/detail/cca_solver.hpp>
#include <kmlp/decomposition/detail/cca_trainer.hpp>
#include <kmlp/decomposition/kernel_cca.hpp>

namespace kmlp::detail {

template <class Scalar>
void CcaTrainer<Scalar>::check_views(const AnySamples<Scalar>& first, SampleKind first_kind,
                                     const AnySamples<Scalar>& second, SampleKind second_kind) {
  first.check_for_training(first_kind);
  if (second.rows() != first.rows()) {
    throw InvalidData("the first view has ", first.rows(), " rows, but the second has ",
                      second.rows());
  }
  try {
    second.check_for_training(second_kind);
  } catch (const Error& error) {
    error.rethrow_within("the second view");
  }
}

template <class Scalar>
CcaFit CcaTrainer<Scalar>::train(const KernelCCAOptions& options, const GramSource<Scalar>& first,
                                 const GramSource<Scalar>& second, const SampleWeights& weights,
                                 const Monitor& monitor) {
  // R has the eigenvalues lambda^2 + kappa lambda (ridge), or (lambda + kappa)^2 (squared).
  const auto damping = [&](double lambda) {
    const double share = lambda / (lambda + options.kappa);
    return options.regularization == CCARegularization::ridge ? std::sqrt(share) : share;
  };
  ThreadTeam team(options.threads);
  const Heartbeat check(monitor, "the eigendecomposition");
  const auto view_of = [&](const GramSource<Scalar>& gram) {
    const ComponentFinder<Scalar> finder(gram, weights, team, check);
    return CcaView<Wide<Scalar>>(finder.find(gram.size()), damping);
  };
  const auto x = view_of(first);
  const auto y = view_of(second);
  return correlate(x, y, options.components, check);
}

}  // namespace kmlp::detail
