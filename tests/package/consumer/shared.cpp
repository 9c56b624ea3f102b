#ifdef WHOLE_LIBRARY
#include <kmlp/kernels/rbf.hpp>
#include <kmlp/svm/svc.hpp>
#endif
#include <kmlp/core/folds.hpp>

#include "probe.hpp"

bool shared_library_works() {
  // The target passes on its macro, and keeps its optimisation to itself.
#if defined(KMLP_COMPILED) && !defined(__OPTIMIZE__) && !defined(NDEBUG)
  bool works = true;
#else
  bool works = false;
#endif
#ifdef WHOLE_LIBRARY
  kmlp::SVC<kmlp::RBF> svc;
  svc.fit(kmlp::RowMatrix<double>{{-2}, {-1}, {1}, {2}}, {4, 4, 9, 9});
  works = works && svc.predict_one({-1.5}) == 4 && svc.predict_one({1.5}) == 9;
#endif
  return works && library_has_its_flags() && kmlp::plain_folds(6, 3, 0).size() == 3;
}
