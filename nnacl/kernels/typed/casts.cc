// Conversions between the common types. Floats saturate at the limits of int32 or int64, and narrower integers wrap.
#include "nnacl/kernels/typed/loop.h"

namespace nnacl::NNACL_TIER {
namespace {

template <typename From, typename To, bool kIsFlag = false>
struct Conversion {
  NNACL_INLINE To operator()(From x, From /*unused*/) const {
    if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>) {
      using Wide = std::common_type_t<To, int32_t>;
      constexpr From kLimit = sizeof(Wide) == 4 ? 0x1p31F : 0x1p63F;
      constexpr auto kMax = static_cast<Wide>(~std::make_unsigned_t<Wide>{} >> 1);
      if constexpr (sizeof(To) < sizeof(Wide)) {
        // The low bits of the two limits are those of -1 and of 0.
        const From high = x >= kLimit ? -1 : x;
        return static_cast<To>(static_cast<Wide>(high > -kLimit ? high : 0));
      }
      const From low = x < -kLimit ? -kLimit : x;
      const auto whole = static_cast<Wide>(low < kLimit ? low : 0);
      return static_cast<To>(whole | (x >= kLimit ? kMax : 0));
    } else {
      return kIsFlag ? static_cast<To>(x != 0) : static_cast<To>(x);
    }
  }
};

void FromFloat16(const Chunks& chunks) {
  ForEachChunk<uint16_t, uint16_t, float>(chunks, [](const uint16_t* x, auto, auto, float* y) {
    for (int i = 0; i < kChunk; i += kLanes) Store(y + i, LoadFloat16(x + i));
  });
}

void ToFloat16(const Chunks& chunks) {
  ForEachChunk<float, float, uint16_t>(chunks, [](const float* x, auto, auto, uint16_t* y) {
    for (int i = 0; i < kChunk; i += kLanes) StoreFloat16(y + i, Load(x + i));
  });
}

// Between `Hub` and another type, which is `kType` and is read as `Other`, and written as `Written`.
template <typename Hub, DataType kType, typename Other, typename Written = Other>
ElementLoop Spoke(DataType other, bool to_hub) {
  if constexpr (Enabled(kType) || kType == DataType_Int32) {
    if (other == kType)
      return to_hub ? LoopOf<Other, Conversion<Other, Hub, kType == DataType_Bool>>
                    : LoopOf<Hub, Conversion<Hub, Written>>;
  }
  return nullptr;
}

template <typename Hub>
ElementLoop IntegerSpoke(DataType other, bool to_hub) {
  for (const ElementLoop loop :
       {Spoke<Hub, DataType_Bool, uint8_t, bool>(other, to_hub), Spoke<Hub, DataType_UInt8, uint8_t>(other, to_hub),
        Spoke<Hub, DataType_Int8, int8_t, uint8_t>(other, to_hub),
        Spoke<Hub, DataType_Int16, int16_t, uint16_t>(other, to_hub),
        Spoke<Hub, DataType_UInt16, uint16_t>(other, to_hub), Spoke<Hub, DataType_Int64, int64_t>(other, to_hub)}) {
    if (loop) return loop;
  }
  return nullptr;
}

}  // namespace

ElementLoop CastLoop(DataType from, DataType to) {
  if (from != DataType_Float32 && to != DataType_Float32)
    return IntegerSpoke<int32_t>(to == DataType_Int32 ? from : to, to == DataType_Int32);
  const bool to_hub = to == DataType_Float32;
  const DataType other = to_hub ? from : to;
  if (Enabled(DataType_Float16) && other == DataType_Float16) return to_hub ? FromFloat16 : ToFloat16;
  if (Enabled(DataType_UInt32) && from == DataType_UInt32) return LoopOf<uint32_t, Conversion<uint32_t, float>>;
  if (other == DataType_Float64) return Spoke<float, DataType_Float64, double>(other, to_hub);
  return other == DataType_Int32 ? Spoke<float, DataType_Int32, int32_t>(other, to_hub)
                                 : IntegerSpoke<float>(other, to_hub);
}

}  // namespace nnacl::NNACL_TIER
