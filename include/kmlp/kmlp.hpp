#pragma once
// The whole library. Each of these headers also works alone.
#include <kmlp/io/csv.hpp>
#include <kmlp/io/data_file.hpp>
#include <kmlp/io/libsvm_data.hpp>
#include <kmlp/io/libsvm_model.hpp>
#include <kmlp/kernels/any_kernel.hpp>
#include <kmlp/kernels/check_kernel.hpp>
#include <kmlp/kernels/function_kernel.hpp>
#include <kmlp/neural/kernel_mlp.hpp>
#include <kmlp/neural/kernel_mlp_classifier.hpp>
#include <kmlp/preprocessing/pipeline.hpp>
#include <kmlp/regression/kernel_ridge.hpp>
#include <kmlp/selection/cross_validate.hpp>
#include <kmlp/selection/tune.hpp>
#include <kmlp/svm/one_class_svm.hpp>
#include <kmlp/svm/svc.hpp>
#include <kmlp/svm/svr.hpp>
