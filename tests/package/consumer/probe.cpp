#include "probe.hpp"

bool library_has_its_flags() {
#if defined(KMLP_COMPILED) && defined(__OPTIMIZE__) && defined(NDEBUG) && defined(__PIC__) && \
    !defined(__PIE__)
  return true;
#else
  return false;
#endif
}
