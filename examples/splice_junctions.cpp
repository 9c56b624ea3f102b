// Finds splice junctions in DNA, straight from the strings. Usage: splice_junctions [FILE.svg]
#include <cstdio>
#include <fstream>
#include <kmlp/kmlp.hpp>

#include "support/plot.hpp"

namespace {

struct Sequences {
  std::vector<std::string> letters;
  std::vector<int> classes;  ///< 0 for exon to intron, 1 for intron to exon, 2 for neither.
};

Sequences read_sequences() {
  std::ifstream file(KMLP_EXAMPLE_DATA "/splice.csv");
  Sequences all;
  std::string line;
  std::getline(file, line);
  while (std::getline(file, line)) {
    all.letters.push_back(line.substr(0, line.find(',')));
    all.classes.push_back(line.ends_with(",EI") ? 0 : line.ends_with(",IE") ? 1 : 2);
  }
  return all;
}

}  // namespace

int main(int argc, char** argv) try {
  using namespace kmlp;
  const Sequences data = read_sequences();
  std::printf(
      "Splice junctions (Towell, Noordewier and Shavlik, UCI), by 10-fold cross-validation\n");
  const auto score = [&](const char* name, const auto& model) {
    const CrossValidation result = cross_validate(model, data.letters, data.classes, {.folds = 10});
    std::printf("%-36s accuracy %.4f\n", name, result.mean);
  };
  const WeightedDegree kernel{.degree = 5};
  score("SVC, weighted degree", SVC(kernel));
  score("Kernel MLP on 1000 Nystroem features",
        Pipeline(Nystroem(WeightedDegree{.degree = 3}, {.centres = 1000}),
                 KernelMLPClassifier<Linear, Linear, float>()));

  KernelPCA pca(kernel, {.components = 4});
  pca.fit(data.letters);
  const RowMatrix<double> scores = pca.transform(data.letters);
  plot::Panel panel({"Kernel PCA of the sequences", "component 2", "component 3"});
  for (const int group : {2, 1, 0}) {
    plot::Values x;
    plot::Values y;
    for (Index row = 0; row < scores.rows(); row += 4) {
      if (data.classes[row] != group) continue;
      x.push_back(scores(row, 1));
      y.push_back(scores(row, 2));
    }
    panel.points(x, y,
                 {.colour = std::array{plot::red, plot::blue, plot::grey}[group],
                  .label = std::array{"exon to intron", "intron to exon", "neither"}[group],
                  .size = 2});
  }
  plot::save_svg({panel}, argc > 1 ? argv[1] : "splice_junctions.svg");
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
