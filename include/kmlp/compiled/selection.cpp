#include <kmlp/selection/cross_validate.ipp>
#include <kmlp/selection/detail/fold_scorer.ipp>
#include <kmlp/selection/detail/label_metrics.ipp>
#include <kmlp/selection/detail/score_metrics.ipp>
#include <kmlp/selection/metrics.ipp>
