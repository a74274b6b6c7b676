/* Custom operators that show what the ABI gives a kernel, and what becomes of a careless one. */
#include "nnacl/custom_register.h"

static int InferLater(const TensorC* const* inputs, size_t inputs_size, TensorC** outputs, size_t outputs_size,
                      OpParameter* parameter) {
  (void)inputs, (void)inputs_size, (void)outputs_size, (void)parameter;
  outputs[0]->data_type_ = DataType_UInt8;
  return NNACL_INFER_INVALID;
}

/* Gives the bytes of the attribute that its user data names, and then one for each input: whether it is there. */
static int Describe(const TensorC* const* inputs, size_t inputs_size, TensorC** outputs, size_t outputs_size,
                    OpParameter* parameter, NnaclContext* context) {
  (void)outputs_size;
  const NnaclAttribute* attribute = NnaclFindAttribute(parameter, parameter->user_data_);
  if (!attribute) return NnaclFindAttribute(parameter, "forget") ? NNACL_OK : 77;
  const size_t size = attribute->size * (attribute->kind == NNACL_INTS ? 8 : attribute->kind == NNACL_FLOATS ? 4 : 1);
  outputs[0]->shape_size_ = 1;
  outputs[0]->shape_[0] = (int64_t)(size + inputs_size);
  unsigned char* bytes = context->allocate_output_(context, 0);
  if (!bytes) return NNACL_OUT_OF_MEMORY;
  memcpy(bytes, attribute->data, size);
  for (size_t i = 0; i < inputs_size; ++i) bytes[size + i] = inputs[i] != NULL;
  return NNACL_OK;
}

const NnaclCustomOperator* NnaclPluginOperators(void) {
  static const NnaclCustomOperator operators[] = {
      {"test.Describe", InferLater, Describe, "value"}, {"test.DescribeOptions", InferLater, Describe, "options"}, {0}};
  return operators;
}
