// Element types: their sizes and names, sets of them, and the step from a DataType to a C++ type.
#ifndef NNACL_CORE_DTYPE_H_
#define NNACL_CORE_DTYPE_H_

#include <cstdint>
#include <type_traits>

#include "nnacl/core/crop.h"
#include "nnacl/op_base.h"

namespace nnacl {

// Bytes an element takes in memory; 0 for a number that is no type.
size_t SizeOf(DataType dtype);

// NumPy's name, or that of ml_dtypes: "float32", "float8_e4m3fn".
const char* NameOf(DataType dtype);

struct TypeSet {
  uint64_t bits = 0;

  constexpr TypeSet() = default;
  constexpr TypeSet(DataType dtype) : bits(uint64_t{1} << dtype) {}
  constexpr bool empty() const { return bits == 0; }
  constexpr bool contains(DataType dtype) const { return dtype < DataType_END && (bits >> dtype & 1) != 0; }
  constexpr TypeSet without(TypeSet others) const {
    others.bits = bits & ~others.bits;
    return others;
  }
};

constexpr TypeSet operator|(TypeSet a, TypeSet b) {
  a.bits |= b.bits;
  return a;
}

template <typename... Types>
constexpr TypeSet SetOf(Types... dtypes) {
  return (TypeSet(dtypes) | ...);
}

// Operators compute in these few types. The converter widens the others, which keeps the library small.
inline constexpr TypeSet kFloats = SetOf(DataType_Float32, DataType_Float64);
inline constexpr TypeSet kIndices = SetOf(DataType_Int32, DataType_Int64);
inline constexpr TypeSet kNumbers = kFloats | kIndices;
// Weights may be stored in these.
inline constexpr TypeSet k16BitFloats = SetOf(DataType_Float16, DataType_BFloat16);
// What whole models are quantised to.
inline constexpr TypeSet kInt8Types = SetOf(DataType_Int8, DataType_UInt8);
// For operators that only move elements.
#define NNACL_ADD_TYPE(name) | (DataType_##name == DataType_Undefined ? TypeSet() : TypeSet(DataType_##name))
inline constexpr TypeSet kAnyType = TypeSet() NNACL_EACH_DATATYPE(NNACL_ADD_TYPE);
#undef NNACL_ADD_TYPE

// Calls `function(T{})` with the C++ type of `dtype`, which is one of kTypes. Bool is uint8_t, holding 0 or 1.
//   return WithType<kFloats>(x.dtype(), [&]<typename T>(T) { ...; return NNACL_OK; });
template <TypeSet kTypes, typename Function>
NnaclStatus WithType([[maybe_unused]] DataType dtype, [[maybe_unused]] Function&& function) {
#define NNACL_TRY_TYPE(name, Type)                                              \
  if constexpr (kTypes.contains(DataType_##name) && Enabled(DataType_##name)) { \
    if (dtype == DataType_##name) return function(Type{});                      \
  }
  NNACL_TRY_TYPE(Float32, float)
  NNACL_TRY_TYPE(Float64, double)
  NNACL_TRY_TYPE(Int8, int8_t)
  NNACL_TRY_TYPE(Int16, int16_t)
  NNACL_TRY_TYPE(Int32, int32_t)
  NNACL_TRY_TYPE(Int64, int64_t)
  NNACL_TRY_TYPE(UInt8, uint8_t)
  NNACL_TRY_TYPE(UInt16, uint16_t)
  NNACL_TRY_TYPE(UInt32, uint32_t)
  NNACL_TRY_TYPE(UInt64, uint64_t)
  NNACL_TRY_TYPE(Bool, uint8_t)
  NNACL_TRY_TYPE(String, NnaclString)
#undef NNACL_TRY_TYPE
  return NNACL_ERR;
}

// Calls `function(T{})` with a plain type of the size of `dtype`, so that data movement is written once.
template <typename Function>
decltype(auto) WithElementSize(DataType dtype, Function&& function) {
  switch (SizeOf(dtype)) {
    case 1:
      return function(uint8_t{});
    case 2:
      return function(uint16_t{});
    case 4:
      return function(uint32_t{});
    case 8:
      return function(uint64_t{});
    default:
      return function(NnaclString{});
  }
}

}  // namespace nnacl

#endif  // NNACL_CORE_DTYPE_H_
