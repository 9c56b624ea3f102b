#include <kmlp/selection/baseline.ipp>
#include <kmlp/selection/detail/calibration_fit.ipp>
#include <kmlp/selection/detail/out_of_fold.ipp>
#include <kmlp/selection/explain.ipp>
#include <kmlp/selection/paired_difference.ipp>
