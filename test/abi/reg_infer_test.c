/* A C file registers a shape rule and finds it again, beside the library's own. It is linked shared and static. */
#include <stdio.h>

#include "nnacl/infer_register.h"

static int failures;

static void Check(int holds, const char* claim) {
  if (!holds) fprintf(stderr, "failed: %s\n", claim);
  failures += !holds;
}
#define CHECK(claim) Check(claim, #claim)

static int InferRepeat(const TensorC* const* inputs, size_t inputs_size, TensorC** outputs, size_t outputs_size,
                       OpParameter* parameter) {
  const NnaclAttribute* times = NnaclFindAttribute(parameter, "times");
  if (inputs_size != 1 || outputs_size != 1 || !times) return NNACL_ERR;
  *outputs[0] = *inputs[0];
  outputs[0]->shape_[0] *= *(const int64_t*)times->data;
  return NNACL_OK;
}

REG_INFER(Repeat, PrimType_Custom, InferRepeat)

/* The first size of the result of a rule on a [2, 5] input, or -1. */
static int64_t InferRows(int type) {
  const int64_t times = 3;
  const NnaclAttribute attribute = {"times", NNACL_INTS, &times, 1};
  OpParameter parameter = {.type_ = type, .attributes_ = &attribute, .attributes_size_ = 1};
  const TensorC x = {.data_type_ = DataType_Float32, .shape_size_ = 2, .shape_ = {2, 5}, .strides_ = {5, 1}};
  TensorC y = {.data_type_ = DataType_Float32};
  const TensorC* inputs[] = {&x};
  TensorC* outputs[] = {&y};
  const InferShape rule = GetInferFunc(type);
  return rule && rule(inputs, 1, outputs, 1, &parameter) == NNACL_OK ? y.shape_[0] : -1;
}

int main(void) {
  CHECK(GetInferFunc(PrimType_Custom) == InferRepeat);
  CHECK(InferRows(PrimType_Custom) == 6);
  /* Nothing here refers to the library's rules, so a static link that dropped constructors would lose them. */
  CHECK(InferRows(PrimType_Abs) == 2);
  CHECK(GetInferFunc(PrimType_Conv2DFusion) != NULL);

  RegInfer(-1, InferRepeat);
  RegInfer(PrimType_END, InferRepeat);
  CHECK(GetInferFunc(-1) == NULL);
  CHECK(GetInferFunc(PrimType_END) == NULL);
  CHECK(GetInferFunc(PrimType_NONE) == NULL);
  return failures;
}
