#pragma once
// The whole library. Each of these headers also works alone.
#include <kmlp/io/csv.hpp>
#include <kmlp/kernels/any_kernel.hpp>
#include <kmlp/kernels/check_kernel.hpp>
#include <kmlp/neural/kernel_mlp.hpp>
#include <kmlp/neural/kernel_mlp_classifier.hpp>
#include <kmlp/preprocessing/pipeline.hpp>
#include <kmlp/selection/cross_validate.hpp>
