#pragma once
// Release 0.1 declared `ModelSummary` here.
#include <kmlp/io/any_model.hpp>
