#pragma once
// Release 0.1 declared `sample_rows` here.
#include <kmlp/io/sample_rows.hpp>
