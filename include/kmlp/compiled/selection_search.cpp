#include <kmlp/selection/detail/evaluator.ipp>
#include <kmlp/selection/detail/search.ipp>
