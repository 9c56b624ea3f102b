#pragma once
// Release 0.1 declared `NystroemRidgeOptions` here.
#include <kmlp/regression/nystroem_ridge.hpp>
