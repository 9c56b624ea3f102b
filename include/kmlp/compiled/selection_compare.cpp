#include <kmlp/selection/compare.ipp>

namespace kmlp::detail {

template Comparison run_comparison(std::vector<Contender>, const FeatureView<double>&,
                                   const MatrixView<double>&, const Schema&,
                                   const ComparisonOptions&, const FitControl&);

}  // namespace kmlp::detail
