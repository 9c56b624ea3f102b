#pragma once
// The header that the test programs share in precompiled form.
#include <fstream>
#include <kmlp/kmlp.hpp>
#include <sstream>
#include <thread>

#include "support/catch.hpp"
