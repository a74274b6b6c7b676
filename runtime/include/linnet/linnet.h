/* Linnet's C API: load a .lnt model, make a session, and run it.
 *
 * Errors. A function that can fail returns a linnet_status, and linnet_last_error() then says why. The library never
 * aborts, prints or throws. A null handle is an error where there is a status to return, and gives 0 or null elsewhere.
 *
 * Threads. A model is immutable, and any number of sessions on any threads may share it. A session belongs to one
 * thread at a time: while a call of it is under way, any other that has a status fails, but for linnet_session_cancel.
 *
 * Growth. Structs that the library hands out by pointer may gain fields at their end; never allocate or copy one.
 * Those that callers fill in are fixed. */
#ifndef LINNET_LINNET_H_
#define LINNET_LINNET_H_

#include <stddef.h>
#include <stdint.h>

#ifdef _WIN32
#define LINNET_API __declspec(dllexport)
#else
#define LINNET_API __attribute__((visibility("default")))
#endif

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
  /* Beyond a linnet_limit, which the message names. */
  LINNET_OVER_LIMIT = 8,
  /* On request, or at the time limit. */
  LINNET_CANCELLED = 9,
  /* The loss or a gradient of a training step. */
  LINNET_NOT_FINITE = 10,
} linnet_status;

/* The message of this thread's latest failure, valid until its next one. Never null. */
LINNET_API const char* linnet_last_error(void);
/* For a library on top of this one: makes that the message, and returns the status. */
LINNET_API linnet_status linnet_set_last_error(linnet_status status, const char* message);

/* "0.1.0" */
LINNET_API const char* linnet_version(void);

/* The tier of vector kernels that a new session would use: "baseline", "avx2", "avx512" and "vnni", or "neon",
 * "dotprod" and "i8mm", or "simd128". The environment variable LINNET_ISA caps it; the result is null if that names no
 * tier of this build. */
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
  /* For a quantised tensor, real = (stored - zero_point) * scale. The scale is 0 for any other, and for one with
   * several scales. */
  float scale;
  int32_t zero_point;
  /* A second name, such as a TFLite signature gives, or null. */
  const char* alias;
} linnet_value_info;

/* Maps and verifies a file. The weights run from the mapping, and the model keeps the file open. If the file is
 * rewritten in place, the next run fails with LINNET_FILE_ERROR; renaming another over it changes nothing. A file of up
 * to 512 KB is copied, so that nothing that happens to it matters. */
LINNET_API linnet_status linnet_model_load_file(const char* path, linnet_model** model);

/* Verifies a model in memory. The buffer must stay valid and unchanged until the model and its sessions are freed. One
 * that is not aligned to 4 bytes is copied, and so is one of up to 512 KB that is not aligned to 64. */
LINNET_API linnet_status linnet_model_load_buffer(const void* data, size_t size, linnet_model** model);

/* Maps and verifies `size` bytes of an open file, such as an asset in an APK. The descriptor may be closed at once, and
 * its position does not move. At an offset that is no multiple of 4, the model is copied. */
LINNET_API linnet_status linnet_model_load_descriptor(int descriptor, uint64_t offset, uint64_t size,
                                                      linnet_model** model);

/* Reads the whole file, and fails if it is not as it was written. A model's first session does this anyway; call it to
 * check a download, or to do the reading on another thread. Only the first call that succeeds takes time. */
LINNET_API linnet_status linnet_model_verify_checksum(const linnet_model* model);

/* Sessions keep their model alive, so the order of freeing does not matter. */
LINNET_API void linnet_model_free(linnet_model* model);

/* The inputs that every run needs. */
LINNET_API size_t linnet_model_input_count(const linnet_model* model);
/* So many more inputs have the indices after those. Each has a default, which holds until the input is set. */
LINNET_API size_t linnet_model_default_count(const linnet_model* model);
LINNET_API size_t linnet_model_output_count(const linnet_model* model);
/* Null if the index is out of range. */
LINNET_API const linnet_value_info* linnet_model_input(const linnet_model* model, size_t index);
LINNET_API const linnet_value_info* linnet_model_output(const linnet_model* model, size_t index);
/* By name or by alias. The message of a failure lists the names that there are. */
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

/* A file that travels with a model, such as its labels. It lives as long as the model. */
typedef struct linnet_attachment {
  const char* name;
  const void* data;
  size_t size;
} linnet_attachment;

/* Null if the index is out of range. */
LINNET_API const linnet_attachment* linnet_model_attachment(const linnet_model* model, size_t index);

/* ---- Threads ---- */

#define LINNET_MAX_THREADS 64

/* Workers for several sessions, which take turns with them. Small runs need none, and never wait. */
typedef struct linnet_thread_pool linnet_thread_pool;

/* The arguments mean what they do in the options. Sessions keep their pool alive. */
LINNET_API linnet_status linnet_thread_pool_create(int threads, int big_cores, linnet_thread_pool** pool);
LINNET_API void linnet_thread_pool_free(linnet_thread_pool* pool);

/* Keeps the calling thread off the slowest kind of core from now on, on Linux, Android and Windows. */
LINNET_API linnet_status linnet_use_big_cores(void);

/* ---- Options ---- */

typedef struct linnet_options linnet_options;

LINNET_API linnet_status linnet_options_create(linnet_options** options);
LINNET_API void linnet_options_free(linnet_options* options);

/* The most threads that a run uses, the caller's included. The default is 1, and 0 means one for each CPU that the
 * affinity mask and the control group's quota allow, or on Apple's systems for each performance core. Results do not
 * depend on it. */
LINNET_API linnet_status linnet_options_set_threads(linnet_options* options, int threads);

/* Keeps the workers off the slowest kind of core, and counts only the others for 0 threads. The thread that calls
 * linnet_session_run stays where it is: see linnet_use_big_cores. */
LINNET_API linnet_status linnet_options_set_big_cores(linnet_options* options, int enabled);

/* Takes the place of those two, unless it is null. A callback of one session must not run another of the same pool. */
LINNET_API linnet_status linnet_options_set_thread_pool(linnet_options* options, const linnet_thread_pool* pool);

/* "native", "xnnpack" or "reference". What XNNPACK cannot run goes to native, and what native cannot run goes to
 * reference. The default is native where it has vector kernels, and XNNPACK elsewhere. */
LINNET_API linnet_status linnet_options_set_provider(linnet_options* options, const char* provider);

/* Lets the native provider compute in float16, on Armv8.2 CPUs that can. Results are then off by about 1e-3; inputs,
 * outputs and state keep their types. A run that overflows is redone in float32, which the session then keeps to. It
 * is off by default. */
LINNET_API linnet_status linnet_options_set_float16_arithmetic(linnet_options* options, int enabled);

/* Makes the random operators that have no seed of their own repeat their numbers. By default, each session draws a
 * seed from the system. A trainer has a setting instead. */
LINNET_API linnet_status linnet_options_set_seed(linnet_options* options, uint64_t seed);

/* With 0, a session does not wait for linnet_model_verify_checksum, and a damaged weight gives wrong results. It is for
 * a large file that the app has verified before. */
LINNET_API linnet_status linnet_options_set_verify_checksum(linnet_options* options, int enabled);

/* Times each call of a run: see linnet_session_profile. */
LINNET_API linnet_status linnet_options_set_profiling(linnet_options* options, int enabled);

/* Sees each named tensor of the main graph that a run computes, on the running thread. The tensor is valid during the
 * call. Tensors that live only inside a fused call are not seen. An observed session is slower, and allocates. */
typedef void (*linnet_observer)(void* user_data, const char* name, const linnet_tensor* tensor);
LINNET_API linnet_status linnet_options_set_observer(linnet_options* options, linnet_observer observer,
                                                     void* user_data);

/* Gets the message and the tensor of each Print node, in the same way. Without a printer those nodes do nothing. */
LINNET_API linnet_status linnet_options_set_printer(linnet_options* options, linnet_observer printer, void* user_data);

typedef enum linnet_log_level { LINNET_LOG_INFO = 0, LINNET_LOG_WARNING = 1, LINNET_LOG_ERROR = 2 } linnet_log_level;

/* Hears, on the calling thread, of the session's kernels, of each new plan, of large nodes that run slowly, and of runs
 * that fail. A steady run logs nothing. */
typedef void (*linnet_logger)(void* user_data, linnet_log_level level, const char* message);
LINNET_API linnet_status linnet_options_set_logger(linnet_options* options, linnet_logger logger, void* user_data);

typedef enum linnet_limit {
  /* The bytes of linnet_session_memory. The default is half of the device's memory. */
  LINNET_LIMIT_MEMORY = 0,
  /* In the model, with its bodies: 10 million. */
  LINNET_LIMIT_NODES = 1,
  /* Of bodies within bodies: 64, which is also the most that loads. */
  LINNET_LIMIT_NESTING = 2,
  /* Of all loops together, in one run: 100 million. */
  LINNET_LIMIT_LOOP_TRIPS = 3,
  /* Of one run. By default there is none. */
  LINNET_LIMIT_MILLISECONDS = 4,
} linnet_limit;

/* 0 stands for the default. */
LINNET_API linnet_status linnet_options_set_limit(linnet_options* options, linnet_limit limit, uint64_t value);

/* Is asked now and then during a long run, on the running thread. Any result but 0 cancels the run. */
typedef int (*linnet_interrupter)(void* user_data);
LINNET_API linnet_status linnet_options_set_interrupter(linnet_options* options, linnet_interrupter interrupter,
                                                        void* user_data);

/* For linnet/trainer.h: replaces each number with its sum over all devices, and returns 0 unless that fails. */
typedef int (*linnet_collective)(void* user_data, float* data, size_t count);

/* ---- Sessions ---- */

typedef struct linnet_session linnet_session;

/* `options` may be null, and is not kept. It fails if the model's checksum is wrong, or if it has a custom operator
 * that is not registered. */
LINNET_API linnet_status linnet_session_create(const linnet_model* model, const linnet_options* options,
                                               linnet_session** session);
LINNET_API void linnet_session_free(linnet_session* session);

/* Checks a tensor against the model and makes it an input of the coming runs. Its data is read in place by each run, so
 * it must be valid then. Strings, lists and the session's own outputs are copied here instead. The shape may change
 * from run to run. After a failure the input is unset. */
LINNET_API linnet_status linnet_session_set_input(linnet_session* session, size_t index, const linnet_tensor* tensor);

/* Gives an input its default again. */
LINNET_API linnet_status linnet_session_use_default(linnet_session* session, size_t index);

/* Has the coming runs put an output of numbers into the caller's memory, which needs only the alignment of an element.
 * It may be an input's memory too. A run fails if the output does not fit, and one that fails may have written to it.
 * Null goes back to the session's own memory. */
LINNET_API linnet_status linnet_session_set_output(linnet_session* session, size_t index, void* data, size_t size);

/* The same for an output whose size varies: where it does not fit, the run puts it into the session's memory instead.
 * linnet_session_output tells which. */
LINNET_API linnet_status linnet_session_offer_output(linnet_session* session, size_t index, void* data, size_t size);

/* For real-time threads. It runs the model on the inputs that are set, leaves the state as it was, and makes the
 * weights and the session's memory resident. A later run with those shapes, along the same branches and on one thread,
 * makes no allocation, lock or system call. So that it need not look at the file, a mapped model's weights are copied
 * into the process's memory, once for all its sessions. With `lock_memory` the system cannot take those pages back, and
 * the weights stay locked until they are unmapped. */
LINNET_API linnet_status linnet_session_prepare(linnet_session* session, int lock_memory);

/* The first run with a set of input shapes makes a plan for them. Later ones allocate nothing. After a failure the
 * session is usable, and has no outputs. */
LINNET_API linnet_status linnet_session_run(linnet_session* session);

/* From any thread: makes the run that is under way fail soon, with LINNET_CANCELLED. Without one it does nothing. */
LINNET_API linnet_status linnet_session_cancel(linnet_session* session);

/* An output of the latest run. Unless the caller has lent memory for it, the session owns its data, which is valid
 * until the next run begins, and may be an input of that run. */
LINNET_API linnet_status linnet_session_output(const linnet_session* session, size_t index, linnet_tensor* tensor);

/* Gives the state its first values again. Only a run that succeeds changes them. Like linnet_session_set_state, it ends
 * the life of the latest outputs. */
LINNET_API linnet_status linnet_session_reset_state(linnet_session* session);
/* Rewinds a decoder to its first `length` tokens, without a copy. Caches of an encoder's tokens stay whole. It fails,
 * and changes nothing, if the model has state that does not grow in place. */
LINNET_API linnet_status linnet_session_truncate(linnet_session* session, size_t length);
/* The session owns the data, which is valid until the state changes. */
LINNET_API linnet_status linnet_session_get_state(linnet_session* session, size_t index, linnet_tensor* tensor);
/* Checks the tensor against the model, and copies it. */
LINNET_API linnet_status linnet_session_set_state(linnet_session* session, size_t index, const linnet_tensor* tensor);

/* The bytes that the session holds for tensors and scratch memory. The model's weights are not among them. */
LINNET_API size_t linnet_session_memory(const linnet_session* session);

/* Whether the next run computes in float16: it was asked for, the CPU can, and no run has overflowed. */
LINNET_API int linnet_session_uses_float16(const linnet_session* session);

/* Frees the plans, the scratch memory and the latest outputs, as when an app goes to the background. The inputs and the
 * state stay, and the next run plans again. */
LINNET_API linnet_status linnet_session_trim(linnet_session* session);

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

/* ---- Camera frames ---- */

typedef enum linnet_pixel_format {
  /* One plane, with four bytes a pixel in that order. Alpha is ignored. */
  LINNET_RGBA = 0,
  LINNET_BGRA = 1,
  /* The planes Y, U and V, the last two of half the width and height. BT.601 from 0 to 255, as in JPEG. */
  LINNET_YUV420 = 2,
  /* The same from 16 to 235, by BT.601 and by BT.709. */
  LINNET_YUV420_VIDEO = 3,
  LINNET_YUV420_HD = 4,
  /* BT.709 from 0 to 255. */
  LINNET_YUV420_HD_FULL = 5,
} linnet_pixel_format;

/* Strides count bytes. In NV12 and NV21, U and V lie one byte apart, and each has a pixel stride of 2. */
typedef struct linnet_plane {
  const void* data;
  size_t size;
  int32_t row_stride;
  int32_t pixel_stride;
} linnet_plane;

/* A side is at most 16,384. */
typedef struct linnet_frame {
  linnet_pixel_format format;
  int32_t width;
  int32_t height;
  linnet_plane planes[3];
} linnet_frame;

typedef enum linnet_fit {
  LINNET_FIT_STRETCH = 0,
  /* Both keep the proportions: the first adds bars, and the second takes the middle. */
  LINNET_FIT_LETTERBOX = 1,
  LINNET_FIT_COVER = 2,
} linnet_fit;

/* The steps in their order. Zeros leave a step out. */
typedef struct linnet_frame_options {
  int32_t crop_x, crop_y, crop_width, crop_height;
  /* Degrees clockwise, in steps of 90. */
  int32_t rotation;
  /* Swaps left and right. */
  int32_t mirror;
  /* For a model that leaves them open. */
  int32_t width, height;
  linnet_fit fit;
  /* The grey of the bars. */
  uint8_t padding;
  /* Whether the model takes blue first. */
  int32_t bgr;
  /* A float32 input gets (pixel - mean) / deviation, for pixels from 0 to 255, in the model's order of channels. */
  float mean[3], deviation[3];
} linnet_frame_options;

/* Takes a place in the input to that in the frame: (xx * x + xy * y + x0, yx * x + yy * y + y0). Both count pixels from
 * the outer corner of the top left one. */
typedef struct linnet_transform {
  float xx, xy, x0, yx, yy, y0;
} linnet_transform;

/* Converts a frame into the session's memory, and makes that an input. The model takes float32 or uint8, in 1 or 3
 * channels that come first or last. `options` and `to_frame` may be null. */
LINNET_API linnet_status linnet_session_set_input_frame(linnet_session* session, size_t index,
                                                        const linnet_frame* frame, const linnet_frame_options* options,
                                                        linnet_transform* to_frame);

#ifdef __cplusplus
}
#endif

#endif /* LINNET_LINNET_H_ */
