#include "nnacl/core/dtype.h"

#include <array>

namespace nnacl {
namespace {

struct Facts {
  const char* name = "undefined";
  size_t size = 0;
};

constexpr auto kFacts = [] {
  std::array<Facts, DataType_Int2 + 1> facts{};
  facts[DataType_Float32] = {"float32", 4};
  facts[DataType_UInt8] = {"uint8", 1};
  facts[DataType_Int8] = {"int8", 1};
  facts[DataType_UInt16] = {"uint16", 2};
  facts[DataType_Int16] = {"int16", 2};
  facts[DataType_Int32] = {"int32", 4};
  facts[DataType_Int64] = {"int64", 8};
  facts[DataType_String] = {"string", sizeof(NnaclString)};
  facts[DataType_Bool] = {"bool", 1};
  facts[DataType_Float16] = {"float16", 2};
  facts[DataType_Float64] = {"float64", 8};
  facts[DataType_UInt32] = {"uint32", 4};
  facts[DataType_UInt64] = {"uint64", 8};
  facts[DataType_BFloat16] = {"bfloat16", 2};
  facts[DataType_Float8E4M3FN] = {"float8_e4m3fn", 1};
  facts[DataType_Float8E4M3FNUZ] = {"float8_e4m3fnuz", 1};
  facts[DataType_Float8E5M2] = {"float8_e5m2", 1};
  facts[DataType_Float8E5M2FNUZ] = {"float8_e5m2fnuz", 1};
  facts[DataType_UInt4] = {"uint4", 1};
  facts[DataType_Int4] = {"int4", 1};
  facts[DataType_Float4E2M1] = {"float4_e2m1fn", 1};
  facts[DataType_Float8E8M0] = {"float8_e8m0fnu", 1};
  facts[DataType_UInt2] = {"uint2", 1};
  facts[DataType_Int2] = {"int2", 1};
  return facts;
}();

Facts FactsOf(DataType dtype) {
  if (dtype == DataType_Handle) return {"list", sizeof(int64_t)};
  return static_cast<size_t>(dtype) < kFacts.size() ? kFacts[dtype] : Facts{};
}

}  // namespace

size_t SizeOf(DataType dtype) { return FactsOf(dtype).size; }

const char* NameOf(DataType dtype) { return FactsOf(dtype).name; }

}  // namespace nnacl
