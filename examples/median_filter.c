/* A custom operator, com.example.MedianFilter, as a plug-in. It replaces each float by the median of the `size` around
 * it along the last axis, and repeats the edges.
 *
 *   linnet convert model.onnx --plugin libmedian_filter.so
 *   linnet run model.lnt --plugin libmedian_filter.so --input x.npy
 *
 * An application that compiles this file in calls NnaclRegisterCustom(NnaclPluginOperators()) instead. */
#include <stdio.h>
#include <stdlib.h>

#include "nnacl/custom_register.h"

static int64_t WindowSize(const OpParameter* parameter) {
  const NnaclAttribute* size = NnaclFindAttribute(parameter, "size");
  if (!size) return 3;
  return size->kind == NNACL_INTS && size->size == 1 ? *(const int64_t*)size->data : 0;
}

static int Refuse(OpParameter* parameter, const char* reason) {
  if (parameter->message_) snprintf(parameter->message_, NNACL_MESSAGE_SIZE, "%s", reason);
  return NNACL_ERR;
}

static int InferMedian(const TensorC* const* inputs, size_t inputs_size, TensorC** outputs, size_t outputs_size,
                       OpParameter* parameter) {
  if (inputs_size != 1 || outputs_size != 1 || !inputs[0] || inputs[0]->data_type_ != DataType_Float32 ||
      inputs[0]->shape_size_ == 0) {
    return Refuse(parameter, "MedianFilter takes one float32 tensor with at least one axis, and gives one");
  }
  const int64_t size = WindowSize(parameter);
  if (size < 1 || size > 1001 || size % 2 == 0) return Refuse(parameter, "size must be an odd number up to 1001");
  outputs[0]->data_type_ = DataType_Float32;
  outputs[0]->shape_size_ = inputs[0]->shape_size_;
  memcpy(outputs[0]->shape_, inputs[0]->shape_, sizeof outputs[0]->shape_);
  parameter->scratch_size_ = (size_t)size * sizeof(float);
  return NNACL_OK;
}

static int CompareFloats(const void* a, const void* b) {
  return (*(const float*)a > *(const float*)b) - (*(const float*)a < *(const float*)b);
}

static int Median(const TensorC* const* inputs, size_t inputs_size, TensorC** outputs, size_t outputs_size,
                  OpParameter* parameter, NnaclContext* context) {
  (void)inputs_size, (void)outputs_size;
  const TensorC* x = inputs[0];
  const int64_t size = WindowSize(parameter), length = x->shape_[x->shape_size_ - 1];
  int64_t count = 1;
  for (size_t axis = 0; axis < x->shape_size_; ++axis) count *= x->shape_[axis];
  float *window = context->scratch_, *y = outputs[0]->data_;
  for (int64_t i = 0; i < count; ++i) {
    const float* row = (const float*)x->data_ + (i - i % length);
    for (int64_t tap = 0; tap < size; ++tap) {
      const int64_t at = i % length + tap - size / 2;
      window[tap] = row[at < 0 ? 0 : at < length ? at : length - 1];
    }
    qsort(window, (size_t)size, sizeof *window, CompareFloats);
    y[i] = window[size / 2];
  }
  return NNACL_OK;
}

const NnaclCustomOperator* NnaclPluginOperators(void) {
  static const NnaclCustomOperator operators[] = {{"com.example.MedianFilter", InferMedian, Median, NULL}, {0}};
  return operators;
}
