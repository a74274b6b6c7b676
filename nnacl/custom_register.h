/* The registry of custom operators, keyed by name. docs/custom-operators.md has an example. */
#ifndef NNACL_CUSTOM_REGISTER_H_
#define NNACL_CUSTOM_REGISTER_H_

#include "nnacl/op_base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Both functions may run on several threads at once, for different sessions. They do not throw. */
typedef struct NnaclCustomOperator {
  /* The ONNX domain and operator: "com.example.Warp". */
  const char* name_;
  /* Checks the operands, and sets data_type_, shape_size_ and shape_ of each output. In a session the inputs have their
   * data; in the converter only constants do. If it cannot tell a shape, it sets the types and returns
   * NNACL_INFER_INVALID, and the kernel then sets each shape and calls allocate_output_. */
  InferShape infer_;
  /* All tensors are row-major. */
  NnaclKernel kernel_;
  /* Both functions get this in their parameter. */
  void* user_data_;
} NnaclCustomOperator;

#define NNACL_MAX_CUSTOM_OPERATORS 1024

/* `op` and its name must last as long as any session may use them. A later one of the same name takes its place.
 * Returns NNACL_ERR if a name or a function is null, and NNACL_OUT_OF_MEMORY if the registry is full. Thread-safe. */
NNACL_API int NnaclRegisterCustom(const NnaclCustomOperator* op);

/* Null if there is none. */
NNACL_API const NnaclCustomOperator* NnaclFindCustom(const char* name, size_t name_size);

/* A plug-in library defines this function, and links nothing of Linnet's. It returns an array that ends with an entry
 * whose name is null. linnet_load_plugin registers the others. */
NNACL_API const NnaclCustomOperator* NnaclPluginOperators(void);

#ifdef __cplusplus
}
#endif

/* Registers the NnaclCustomOperator variable `op` before main. */
#define REG_CUSTOM(op) \
  __attribute__((constructor(102))) static void Reg##op##Custom(void) { NnaclRegisterCustom(&(op)); }

#endif /* NNACL_CUSTOM_REGISTER_H_ */
