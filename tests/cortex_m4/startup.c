/* The vector table of an MPS2 board with a Cortex-M4. Its reset handler turns the floating-point
 * unit on, and starts the C library. */
#include <stdint.h>

void _start(void);

static void reset(void) {
  volatile uint32_t* const coprocessor_access = (volatile uint32_t*)0xE000ED88;
  *coprocessor_access |= UINT32_C(0xF) << 20;
  __asm__ volatile("dsb; isb");
  _start();
}

__attribute__((section(".vectors"), used)) static const struct {
  uint32_t top_of_stack;
  void (*reset_handler)(void);
} vectors = {0x20400000, reset};
