/* Runs the compiled model `net` once for each set of inputs in the file "inputs", and writes the file "outputs". Each
 * line of its own output is a run's result and, on a microcontroller, its stack. INPUT_SIZES and OUTPUT_SIZES list the
 * tensors' bytes. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "net.h"

enum { kGuard = 64, kPaint = 0xA5, kMaxStack = 7000 };

/* The first is a stand-in, since a model may have no inputs. The byte that it reads announces a run. */
static const size_t kInputs[] = {1, INPUT_SIZES}, kOutputs[] = {OUTPUT_SIZES};
enum { kInputCount = sizeof kInputs / sizeof *kInputs, kOutputCount = sizeof kOutputs / sizeof *kOutputs };

static _Alignas(64) unsigned char arena[NET_ARENA_BYTES + kGuard];

/* count_plugin.c knows it by its name. */
__attribute__((noinline)) void run_once(void** inputs, void** outputs) {
  int stack = 0;
#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
  volatile unsigned char* top = NULL;
  __asm__ volatile("mov %0, sp" : "=r"(top));
  for (int i = 1; i <= kMaxStack; ++i) top[-i] = kPaint;
#endif
  const int result = net_run(arena, (const void* const*)inputs, outputs);
#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
  for (stack = kMaxStack; top[-stack] == kPaint;) --stack;
#endif
  printf("%d %d\n", result, stack);
}

int main(void) {
  static void *inputs[kInputCount], *outputs[kOutputCount];
  for (int i = 0; i < kInputCount; ++i) inputs[i] = malloc(kInputs[i]);
  for (int i = 0; i < kOutputCount; ++i) outputs[i] = malloc(kOutputs[i]);
  memset(arena, kPaint, sizeof arena);
#if NET_STATE_BYTES > 0
  net_reset(arena);
#endif
  FILE *given = fopen("inputs", "rb"), *made = fopen("outputs", "wb");
  while (fread(inputs[0], 1, 1, given) == 1) {
    for (int i = 1; i < kInputCount; ++i) {
      if (fread(inputs[i], 1, kInputs[i], given) != kInputs[i]) abort();
    }
    /* As another model would, which shares the arena. As floats, these are NaN. */
    memset(arena + NET_STATE_BYTES, 0xFF, NET_ARENA_BYTES - NET_STATE_BYTES);
    run_once(inputs + 1, outputs);
    for (int i = 0; i < kOutputCount; ++i) fwrite(outputs[i], 1, kOutputs[i], made);
  }
  for (int i = 0; i < kGuard; ++i) {
    if (arena[NET_ARENA_BYTES + i] != kPaint) abort();
  }
  return fclose(given) | fclose(made);
}
