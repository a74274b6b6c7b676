/* A tensor, as shape rules and kernels see it. It owns nothing. */
#ifndef NNACL_TENSOR_C_H_
#define NNACL_TENSOR_C_H_

#include <stddef.h>
#include <stdint.h>

#include "nnacl/enums.h"

#define MAX_SHAPE_SIZE 8

/* One element of a string tensor. The bytes need not end with a zero, and outlive the run. */
typedef struct NnaclString {
  const char* data;
  size_t size;
} NnaclString;

typedef struct TensorC {
  DataType data_type_;
  Format format_;
  /* Null while only the shape is known, and perhaps for an empty tensor. */
  void* data_;
  size_t shape_size_;
  int64_t shape_[MAX_SHAPE_SIZE];
  /* In elements. Row-major, unless the operator declares that this input may be strided. */
  int64_t strides_[MAX_SHAPE_SIZE];

#ifdef __cplusplus
  DataType dtype() const { return data_type_; }
  int rank() const { return static_cast<int>(shape_size_); }
  /* A negative axis counts from the end. */
  int64_t dim(int axis) const { return shape_[axis < 0 ? axis + rank() : axis]; }
  int64_t stride(int axis) const { return strides_[axis < 0 ? axis + rank() : axis]; }
  /* The number of elements in the axes from `first` up to, and not including, `last`. */
  int64_t count(int first, int last) const {
    int64_t product = 1;
    for (int axis = first; axis < last; ++axis) product *= shape_[axis];
    return product;
  }
  int64_t count() const { return count(0, rank()); }
  template <typename T>
  const T* data() const {
    return static_cast<const T*>(data_);
  }
  template <typename T>
  T* data() {
    return static_cast<T*>(data_);
  }
#endif
} TensorC;

#endif /* NNACL_TENSOR_C_H_ */
