/* Reads rows of numbers from standard input, and prints what model_predict makes of each: its
 * result, and then its outputs. */
#include <stdio.h>

#include "model.h"

int main(void) {
  model_real features[model_COLUMNS];
  model_real outputs[model_OUTPUTS] = {0};
  for (;;) {
    for (int j = 0; j < model_COLUMNS; ++j) {
      double value = 0;
      if (scanf("%lf", &value) != 1) return 0;
      features[j] = (model_real)value;
    }
    printf("%d", model_predict(features, outputs));
    for (int i = 0; i < model_OUTPUTS; ++i) printf(" %.17g", (double)outputs[i]);
    printf("\n");
  }
}
