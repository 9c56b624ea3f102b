/* With MEASURE_STACK, a program that prints how much stack one prediction takes. Without it, the
 * least program that predicts, whose size is the flash that the model needs. */
#include "model.h"

model_real features[model_COLUMNS];
model_real outputs[model_OUTPUTS];

__attribute__((noinline)) int predict(void) { return model_predict(features, outputs); }

#ifdef MEASURE_STACK
#include <stdio.h>

int main(void) {
  enum { most_bytes = 32768, paint = 0xA5 };
  volatile unsigned char* top = 0;
  __asm__ volatile("mov %0, sp" : "=r"(top));
  for (int i = 1; i <= most_bytes; ++i) top[-i] = paint;
  for (int j = 0; j < model_COLUMNS; ++j) features[j] = 1;
  const int result = predict();
  int used = most_bytes;
  while (top[-used] == paint) --used;
  printf("%d\n", used);
  return result < 0;
}
#endif
