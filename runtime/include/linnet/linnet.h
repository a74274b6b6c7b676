/* Linnet's C API: load a .lnt model, make a session, and run it.
 *
 * Errors. A function that can fail returns a linnet_status, and linnet_last_error() then says why. The library never
 * aborts, prints or throws. A null handle is an error where there is a status to return, and gives 0 or null elsewhere.
 *
 * Threads. A model is immutable, and any number of sessions on any threads may share it. A session belongs to one
 * thread at a time.
 *
 * Growth. Structs that the library hands out by pointer may gain fields at their end; never allocate or copy one.
 * linnet_tensor and linnet_string are fixed. */
#ifndef LINNET_LINNET_H_
#define LINNET_LINNET_H_

#include <stddef.h>
#include <stdint.h>

#define LINNET_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef enum linnet_status {
  LINNET_OK = 0,
  /* A null pointer, an index out of range, or a call out of order. */
  LINNET_INVALID_ARGUMENT = 1,
  LINNET_FILE_ERROR = 2,
  LINNET_INVALID_MODEL = 3,
  LINNET_INVALID_INPUT = 4,
  /* The model needs something that this build lacks. */
  LINNET_UNSUPPORTED = 5,
  LINNET_OUT_OF_MEMORY = 6,
  LINNET_INTERNAL_ERROR = 7,
} linnet_status;

/* The message of this thread's latest failure, valid until its next one. Never null. */
LINNET_API const char* linnet_last_error(void);

/* "0.1.0" */
LINNET_API const char* linnet_version(void);

/* The tier of vector kernels that a new session would use: "baseline", then "avx2", "avx512" and "vnni", or "neon",
 * "dotprod" and "i8mm". The environment variable LINNET_ISA caps it; the result is null if that names no tier of this
 * build. */
LINNET_API const char* linnet_isa(void);

/* Loads a shared library and registers its custom operators (nnacl/custom_register.h), for the rest of the process.
 * That runs the library's code, so trust it as you do the application. */
LINNET_API linnet_status linnet_load_plugin(const char* path);

/* ---- Tensors ---- */

/* ONNX's numbers. Types narrower than a byte take one byte an element, in its low bits, and the high bits are zero. */
typedef enum linnet_dtype {
  LINNET_FLOAT32 = 1,
  LINNET_UINT8 = 2,
  LINNET_INT8 = 3,
  LINNET_UINT16 = 4,
  LINNET_INT16 = 5,
  LINNET_INT32 = 6,
  LINNET_INT64 = 7,
  /* Each element is a linnet_string. */
  LINNET_STRING = 8,
  /* One byte, 0 or 1. */
  LINNET_BOOL = 9,
  LINNET_FLOAT16 = 10,
  LINNET_FLOAT64 = 11,
  LINNET_UINT32 = 12,
  LINNET_UINT64 = 13,
  LINNET_BFLOAT16 = 16,
  LINNET_FLOAT8_E4M3FN = 17,
  LINNET_FLOAT8_E4M3FNUZ = 18,
  LINNET_FLOAT8_E5M2 = 19,
  LINNET_FLOAT8_E5M2FNUZ = 20,
  LINNET_UINT4 = 21,
  LINNET_INT4 = 22,
  LINNET_FLOAT4_E2M1 = 23,
  LINNET_FLOAT8_E8M0 = 24,
  LINNET_UINT2 = 25,
  LINNET_INT2 = 26,
  /* A list or an optional: rank 1, and each element is a linnet_tensor. An optional has no element or one. */
  LINNET_LIST = 63,
} linnet_dtype;

/* "float32", as NumPy and ml_dtypes name it; "undefined" for a number that is no type. */
LINNET_API const char* linnet_dtype_name(linnet_dtype dtype);
/* The bytes of one element; 0 for a number that is no type. */
LINNET_API size_t linnet_dtype_size(linnet_dtype dtype);

#define LINNET_MAX_RANK 8

typedef struct linnet_string {
  const char* data;
  size_t size;
} linnet_string;

/* A view of row-major elements. They need only the alignment of their type, and no padding. */
typedef struct linnet_tensor {
  linnet_dtype dtype;
  int32_t rank;
  int64_t shape[LINNET_MAX_RANK];
  const void* data;
  /* The bytes at `data`. */
  size_t size;
} linnet_tensor;

/* ---- Models ---- */

typedef struct linnet_model linnet_model;

typedef enum linnet_container { LINNET_CONTAINER_LIST = 0, LINNET_CONTAINER_OPTIONAL = 1 } linnet_container;

/* What a model declares of an input or an output. It lives as long as the model. */
typedef struct linnet_value_info {
  const char* name;
  /* Of the tensor, or of the tensors in a list. */
  linnet_dtype dtype;
  /* -1 if unknown, as it is for a list. */
  int32_t rank;
  /* -1 where the size may vary. */
  int64_t shape[LINNET_MAX_RANK];
  /* The name of such a size, as in "batch", or null. */
  const char* symbols[LINNET_MAX_RANK];
  /* 0 for a tensor. Otherwise the value is a LINNET_LIST, and these are its containers from the outside in. */
  size_t container_count;
  const linnet_container* containers;
} linnet_value_info;

/* Maps and verifies a file. The weights run from the mapping, so the file must not be changed in place meanwhile. */
LINNET_API linnet_status linnet_model_load_file(const char* path, linnet_model** model);

/* Verifies a model in memory. The buffer must stay valid and unchanged until the model and its sessions are freed. One
 * that is not aligned to 64 bytes is copied. */
LINNET_API linnet_status linnet_model_load_buffer(const void* data, size_t size, linnet_model** model);

/* Sessions keep their model alive, so the order of freeing does not matter. */
LINNET_API void linnet_model_free(linnet_model* model);

LINNET_API size_t linnet_model_input_count(const linnet_model* model);
LINNET_API size_t linnet_model_output_count(const linnet_model* model);
/* Null if the index is out of range. */
LINNET_API const linnet_value_info* linnet_model_input(const linnet_model* model, size_t index);
LINNET_API const linnet_value_info* linnet_model_output(const linnet_model* model, size_t index);
/* The message of a failure lists the names that there are. */
LINNET_API linnet_status linnet_model_find_input(const linnet_model* model, const char* name, size_t* index);
LINNET_API linnet_status linnet_model_find_output(const linnet_model* model, const char* name, size_t* index);

/* The same for the model's state: the tensors that a session keeps from run to run. */
LINNET_API size_t linnet_model_state_count(const linnet_model* model);
LINNET_API const linnet_value_info* linnet_model_state(const linnet_model* model, size_t index);
LINNET_API linnet_status linnet_model_find_state(const linnet_model* model, const char* name, size_t* index);

LINNET_API size_t linnet_model_metadata_count(const linnet_model* model);
/* Null if the index is out of range. */
LINNET_API const char* linnet_model_metadata_key(const linnet_model* model, size_t index);
LINNET_API const char* linnet_model_metadata_value(const linnet_model* model, size_t index);

/* ---- Options ---- */

typedef struct linnet_options linnet_options;

LINNET_API linnet_status linnet_options_create(linnet_options** options);
LINNET_API void linnet_options_free(linnet_options* options);

#define LINNET_MAX_THREADS 64

/* The most threads that a run uses, the caller's included. The default is 1, and 0 means one for each CPU that the
 * process may use. Results do not depend on it. */
LINNET_API linnet_status linnet_options_set_threads(linnet_options* options, int threads);

/* "native", "xnnpack" or "reference". What XNNPACK cannot run goes to native, and what native cannot run goes to
 * reference. The default is native on x86-64 and AArch64, and XNNPACK elsewhere. */
LINNET_API linnet_status linnet_options_set_provider(linnet_options* options, const char* provider);

/* Lets the native provider multiply in float16 in fully connected layers and in convolutions, on Armv8.2 CPUs that can.
 * Their results are then off by about 1e-3, and overflow beyond 65,504. Elsewhere it changes nothing. It is off by
 * default. */
LINNET_API linnet_status linnet_options_set_float16_arithmetic(linnet_options* options, int enabled);

/* Times each call of a run: see linnet_session_profile. */
LINNET_API linnet_status linnet_options_set_profiling(linnet_options* options, int enabled);

/* Sees each named tensor of the main graph that a run computes, on the running thread. The tensor is valid during the
 * call. Tensors that live only inside a fused call are not seen. An observed session is slower, and allocates. */
typedef void (*linnet_observer)(void* user_data, const char* name, const linnet_tensor* tensor);
LINNET_API linnet_status linnet_options_set_observer(linnet_options* options, linnet_observer observer,
                                                     void* user_data);

/* Gets the message and the tensor of each Print node, in the same way. Without a printer those nodes do nothing. */
LINNET_API linnet_status linnet_options_set_printer(linnet_options* options, linnet_observer printer, void* user_data);

/* ---- Sessions ---- */

typedef struct linnet_session linnet_session;

/* `options` may be null, and is not kept. It fails if the model has a custom operator that is not registered. */
LINNET_API linnet_status linnet_session_create(const linnet_model* model, const linnet_options* options,
                                               linnet_session** session);
LINNET_API void linnet_session_free(linnet_session* session);

/* Checks a tensor against the model and makes it an input of the coming runs. Its data is read in place by each run, so
 * it must be valid then. Strings, lists and the session's own outputs are copied here instead. The shape may change
 * from run to run. After a failure the input is unset. */
LINNET_API linnet_status linnet_session_set_input(linnet_session* session, size_t index, const linnet_tensor* tensor);

/* The first run with a set of input shapes makes a plan for them. Later ones allocate nothing. After a failure the
 * session is usable, and has no outputs. */
LINNET_API linnet_status linnet_session_run(linnet_session* session);

/* An output of the latest run. The session owns its data, which is valid until the next run begins, and may be an input
 * of that run. */
LINNET_API linnet_status linnet_session_output(const linnet_session* session, size_t index, linnet_tensor* tensor);

/* Gives the state its first values again. Only a run that succeeds changes them. Like linnet_session_set_state, it ends
 * the life of the latest outputs. */
LINNET_API linnet_status linnet_session_reset_state(linnet_session* session);
/* The session owns the data, which is valid until the state changes. */
LINNET_API linnet_status linnet_session_get_state(linnet_session* session, size_t index, linnet_tensor* tensor);
/* Checks the tensor against the model, and copies it. */
LINNET_API linnet_status linnet_session_set_state(linnet_session* session, size_t index, const linnet_tensor* tensor);

/* The bytes that the session holds for tensors and scratch memory. The model's weights are not among them. */
LINNET_API size_t linnet_session_memory(const linnet_session* session);

/* One call of a kernel. It may cover several nodes. */
typedef struct linnet_profile_entry {
  /* The name of the source model's node, and its PrimType's. */
  const char* node;
  const char* op;
  const char* provider;
  const char* kernel;
  /* Since the run began, and the length of the call. */
  double start_seconds;
  double seconds;
  /* The arithmetic of the direct algorithm, and the bytes of the operands. */
  double flops;
  double bytes;
  int32_t threads;
} linnet_profile_entry;

/* The calls of the latest run, in order, if profiling is on. Entries are valid until the next run begins. */
LINNET_API size_t linnet_session_profile_count(const linnet_session* session);
/* Null if the index is out of range. */
LINNET_API const linnet_profile_entry* linnet_session_profile(const linnet_session* session, size_t index);

/* Measures the float32 operations a second that one thread of the current tier can reach. It takes about 20 ms. */
LINNET_API double linnet_measure_peak_flops(void);

#ifdef __cplusplus
}
#endif

#endif /* LINNET_LINNET_H_ */
