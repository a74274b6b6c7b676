/* An application in C registers a custom operator, before main and afterwards. */
#include <stdio.h>

#include "nnacl/custom_register.h"

static int Infer(const TensorC* const* inputs, size_t inputs_size, TensorC** outputs, size_t outputs_size,
                 OpParameter* parameter) {
  (void)inputs, (void)inputs_size, (void)outputs, (void)outputs_size, (void)parameter;
  return NNACL_OK;
}

static int Kernel(const TensorC* const* inputs, size_t inputs_size, TensorC** outputs, size_t outputs_size,
                  OpParameter* parameter, NnaclContext* context) {
  (void)context;
  return Infer(inputs, inputs_size, outputs, outputs_size, parameter);
}

static const NnaclCustomOperator early = {"test.Op", Infer, Kernel, NULL}, late = {"test.Op", Infer, Kernel, NULL},
                                 broken = {"test.Op", Infer, NULL, NULL};
REG_CUSTOM(early)

int main(void) {
  const int found = NnaclFindCustom("test.Op", 7) == &early && !NnaclFindCustom("test.Op", 6);
  const int refused = NnaclRegisterCustom(&broken) == NNACL_ERR && NnaclRegisterCustom(NULL) == NNACL_ERR;
  const int replaced = NnaclRegisterCustom(&late) == NNACL_OK && NnaclFindCustom("test.Op", 7) == &late;
  printf("found %d, refused %d, replaced %d\n", found, refused, replaced);
  return found && refused && replaced ? 0 : 1;
}
