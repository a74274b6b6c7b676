/* The C ABI of operators: what a shape rule and a kernel are given, and what they return. */
#ifndef NNACL_OP_BASE_H_
#define NNACL_OP_BASE_H_

#include <string.h>

#include "nnacl/tensor_c.h"

#ifdef _WIN32
#define NNACL_API __declspec(dllexport)
#else
#define NNACL_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef enum NnaclStatus {
  NNACL_OK = 0,
  /* The operands or attributes are wrong, and the parameter's message says how. */
  NNACL_ERR = 1,
  NNACL_OUT_OF_MEMORY = 2,
  /* The shape depends on data that is not there yet. The output types are set. */
  NNACL_INFER_INVALID = 4,
} NnaclStatus;

typedef enum NnaclAttributeKind { NNACL_INTS, NNACL_FLOATS, NNACL_TEXT } NnaclAttributeKind;

/* `size` values of int64_t, float or char. A scalar is a list of one. */
typedef struct NnaclAttribute {
  const char* key;
  NnaclAttributeKind kind;
  const void* data;
  size_t size;
} NnaclAttribute;

#define NNACL_MESSAGE_SIZE 512

typedef struct OpParameter {
  /* A PrimType. */
  int type_;
  const NnaclAttribute* attributes_;
  size_t attributes_size_;
  /* Set by the shape rule: the bytes of scratch memory that the reference kernel needs. */
  size_t scratch_size_;
  /* NNACL_MESSAGE_SIZE bytes for the reason of a failure, or null. */
  char* message_;
  /* What a custom operator was registered with. */
  void* user_data_;
} OpParameter;

/* What a kernel may ask of whoever runs it. Each function returns null when it fails. */
typedef struct NnaclContext {
  /* The parameter's scratch_size_ bytes, aligned to 64 and not cleared. */
  void* scratch_;
  /* Gives memory to output `index`, whose shape the kernel has just set, and returns it. Only for operators whose shape
   * rule cannot know that shape. */
  void* (*allocate_output_)(struct NnaclContext* context, size_t index);
  /* Memory for the bytes of new strings, or work space whose size depends on data. It lasts until the next run begins;
   * in a loop, only until the trip ends, and the strings that the trip returns are moved. */
  void* (*allocate_)(struct NnaclContext* context, size_t size);
  /* Keeps a copy of a tensor for as long, and stores a handle to it. Returns the copy. */
  const TensorC* (*box_)(struct NnaclContext* context, const TensorC* tensor, int64_t* handle);
  const TensorC* (*unbox_)(struct NnaclContext* context, int64_t handle);
  /* The state of the random operators' generator. It lasts from run to run. */
  uint64_t random_state_;
  /* Shows a tensor to the application, and returns an NnaclStatus. Null if the application does not listen. */
  int (*print_)(struct NnaclContext* context, NnaclString message, const TensorC* tensor);
  /* The same for summaries. */
  int (*summarize_)(struct NnaclContext* context, NnaclString tag, const TensorC* tensor);
  /* Replaces each number with its sum over all devices, and returns an NnaclStatus. Null if there is only this one. */
  int (*all_reduce_)(struct NnaclContext* context, float* data, size_t count);
  /* A kernel that can take long calls this now and then, with the operations that it has done since. Once it gives
   * other than 0, the results are thrown away, and the kernel may return at once. Null if nothing stops a run. */
  int (*should_stop_)(struct NnaclContext* context, int64_t operations);
  /* What a random operator without a seed of its own mixes into that generator. It differs from session to session. */
  uint64_t random_seed_;
} NnaclContext;

/* An optional operand that is left out is null, or missing from the end. Both return an NnaclStatus. */
typedef int (*InferShape)(const TensorC* const* inputs, size_t inputs_size, TensorC** outputs, size_t outputs_size,
                          OpParameter* parameter);
typedef int (*NnaclKernel)(const TensorC* const* inputs, size_t inputs_size, TensorC** outputs, size_t outputs_size,
                           OpParameter* parameter, NnaclContext* context);

/* Null if the node does not set that attribute. It is inline, so that a plug-in needs no symbol of its host. */
static inline const NnaclAttribute* NnaclFindAttribute(const OpParameter* parameter, const char* key) {
  for (size_t i = 0; i < parameter->attributes_size_; ++i) {
    if (strcmp(parameter->attributes_[i].key, key) == 0) return &parameter->attributes_[i];
  }
  return NULL; /* NOLINT(modernize-use-nullptr): this is C. */
}

#ifdef __cplusplus
}
#endif

#endif /* NNACL_OP_BASE_H_ */
