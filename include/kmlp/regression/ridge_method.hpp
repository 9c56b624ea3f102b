#pragma once
// Release 0.1 declared `KernelRidgeOptions` here.
#include <kmlp/regression/kernel_ridge.hpp>
