#pragma once
// Release 0.1 declared `GaussianProcessOptions` and `Learn` here.
#include <kmlp/regression/gaussian_process.hpp>
