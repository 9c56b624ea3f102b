#include "models.hpp"

template std::unique_ptr<cli::Learner> cli::make_learner<float>(const cli::Settings&, kmlp::Task);
