// The steps of docs/tutorial.md: from a table to a tuned, checked, saved and deployed model.
// It writes soil.kmlp and soil.h into the current folder.
#include <iostream>
#include <kmlp/kmlp.hpp>

int main() try {
  using namespace kmlp;
  std::cout.precision(3);

  // 1. Read the table.
  const Dataset train = read_csv(KMLP_EXAMPLE_DATA "/satimage_train.csv");
  const Dataset test = conform(read_csv(KMLP_EXAMPLE_DATA "/satimage_test.csv"), train.schema);
  std::cout << train.rows() << " rows, " << train.features.cols() << " features\n";
  for (const DataWarning& warning : data_warnings(train, Task::classification))
    std::cout << warning.message << '\n';

  // 2. Score two models with their defaults.
  const auto network = standardized(KernelMLPClassifier<RBF>{});
  const auto svm = standardized(SVC<RBF>{});
  std::cout << "Kernel MLP " << cross_validate(network, train).mean << '\n';
  std::cout << "SVC        " << cross_validate(svm, train).mean << '\n';

  // 3. Tune.
  const auto tuned = tune(svm, train);
  std::cout << "tuned SVC  " << tuned.best_score() << " with C = " << tuned.best.model().options().c
            << " and gamma = " << tuned.best.kernel().gamma << '\n';

  // 4. Check once, on rows that played no part.
  const ColumnVector<int> predicted = tuned.best.predict(test);
  std::cout << "test accuracy " << accuracy(test.targets, predicted) << ", balanced "
            << balanced_accuracy(test.targets, predicted) << '\n';

  // 5. Save, and load as a service would.
  save(tuned.best, "soil.kmlp");
  const auto loaded = load<AnyModel>("soil.kmlp");
  std::cout << "the first test row is of class " << loaded.predict(test)(0, 0) << '\n';

  // 6. Shrink it, and export it to C.
  const auto [student, on_training_rows] = distill(loaded, train, {.hidden_units = 64});
  const DistillationLoss loss = distillation_loss(loaded, student, test);
  std::cout << "the student has a test accuracy of " << loss.student_score.value_or(0)
            << ", and agrees with the SVC on " << loss.agreement << " of the rows\n";
  export_c(student, "soil.h");
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
