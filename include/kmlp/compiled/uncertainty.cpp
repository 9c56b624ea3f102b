#include <kmlp/detail/uncertainty/calibrator.ipp>
#include <kmlp/detail/uncertainty/interval_rule.ipp>

template class kmlp::detail::IntervalRule<double>;
