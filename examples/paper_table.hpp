#pragma once
#include <array>
#include <string_view>

/// One data set of Table III in T. W. Rauber and K. Berns, "Kernel Multilayer Perceptron". The
/// kernels are linear, polynomial, RBF, tanh and logistic, in that order.
struct PaperRow {
  std::string_view data_set;
  std::array<double, 5> parameter{};  ///< The degree for the polynomial, else gamma.
  std::array<double, 5> accuracy{};
  std::array<double, 5> training_error{};  ///< The mean squared error.
};

inline constexpr std::array paper_table{
    PaperRow{"breast_cancer",
             {0, 3, 0.009, 2.3, 1.3},
             {0.9754, 0.9736, 0.9754, 0.9754, 0.9736},
             {5.47e-2, 4.30e-3, 1.45e-2, 3.79e-3, 5.09e-3}},
    PaperRow{"glass",
             {0, 5, 0.2, 2.3, 1},
             {0.7009, 0.6682, 0.6122, 0.6916, 0.6729},
             {1.85e-2, 1.93e-2, 8.02e-2, 2.24e-2, 1.85e-2}},
    PaperRow{"haberman",
             {0, 7, 0.33, 2.3, 3},
             {0.6585, 0.6829, 0.7073, 0.6585, 0.6829},
             {2.25e-2, 4.40e-2, 1.46e-1, 5.16e-2, 5.92e-2}},
    PaperRow{"pendigits",
             {0, 5, 0.4, 3.2, 0.05},
             {0.9320, 0.9224, 0.9706, 0.9691, 0.9291},
             {3.58e-3, 3.63e-3, 4.50e-3, 9.45e-5, 3.72e-3}},
    PaperRow{"pima",
             {0, 5, 0.03, 0.02, 0.02},
             {0.7331, 0.7448, 0.7604, 0.7682, 0.7695},
             {6.66e-2, 7.69e-2, 1.69e-1, 1.50e-1, 1.62e-1}},
    PaperRow{"satimage",
             {0, 3, 0.7, 0.2, 0.075},
             {0.9060, 0.8900, 0.8905, 0.8945, 0.9105},
             {6.28e-3, 1.92e-3, 2.85e-2, 4.20e-3, 1.22e-2}},
    PaperRow{"shuttle",
             {0, 2, 0.3, 1.95, 0.6},
             {0.9990, 0.9986, 0.9826, 0.9994, 0.9980},
             {1.00e-4, 2.04e-4, 1.78e-2, 1.02e-4, 4.62e-4}},
    PaperRow{"sonar",
             {0, 3, 0.15, 2.2, 5},
             {0.8461, 0.8654, 0.8894, 0.9038, 0.8750},
             {2.14e-2, 3.75e-3, 5.71e-4, 1e-7, 1e-7}},
    PaperRow{"vehicle",
             {0, 3, 0.5, 2.3, 0.6},
             {0.8357, 0.8286, 0.7565, 0.8251, 0.8463},
             {3.00e-3, 1.40e-3, 8.53e-2, 8.53e-2, 1.81e-3}},
    PaperRow{"wine",
             {0, 2, 0.008, 1.9, 2},
             {0.9888, 0.9831, 0.9943, 0.9888, 0.9888},
             {1e-7, 1e-7, 6.91e-3, 2.22e-5, 1e-7}},
};
