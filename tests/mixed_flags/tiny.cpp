// This file is compiled twice, and only linked. Including kmlp is enough to compare the flags.
#include <kmlp/core/views.hpp>

#ifndef __AVX2__
int main() { return 0; }
#endif
