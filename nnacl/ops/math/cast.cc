#include "nnacl/ops/math/cast.h"

#include <charconv>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <optional>

#include "nnacl/core/operator.h"
#include "nnacl/ops/common/number.h"
#include "nnacl/ops/common/shortest_text.h"

namespace nnacl {
namespace {

constexpr TypeSet kCastable = kNumeric | DataType_String;

template <typename T>
std::optional<Number> ParseAs(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

#ifdef _LIBCPP_VERSION
// libc++ before version 20 has no from_chars for floats.
template <>
std::optional<Number> ParseAs<double>(std::string_view text) {
  std::array<char, 512> ended{};
  text.copy(ended.data(), ended.size() - 1);
  char* end = nullptr;
  const double value = std::strtod(ended.data(), &end);
  if (text.empty() || static_cast<size_t>(end - ended.data()) != text.size()) return std::nullopt;
  return value;
}
#endif

// Integers are read as such, since a double cannot hold them all.
std::optional<Number> Parse(std::string_view text, DataType target) {
  if (text.starts_with('+')) text.remove_prefix(1);
  if (kIntegers.contains(target)) {
    if (auto integer = text.starts_with('-') ? ParseAs<int64_t>(text) : ParseAs<uint64_t>(text)) return integer;
  }
  return ParseAs<double>(text);
}

template <typename T>
std::string_view ToChars(T value, std::span<char> buffer) {
  return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), value).ptr};
}

#ifdef __APPLE__
template <std::floating_point T>
std::string_view ToChars(T value, std::span<char> buffer) {
  return ShortestText(value, buffer);
}
#endif

// The shortest text that reads back as the same value, with ONNX's spellings of the special ones.
std::string_view Print(Number number, DataType source, std::span<char> buffer) {
  const auto print = [&](auto value) { return ToChars(value, buffer); };
  if (const double* real = std::get_if<double>(&number)) {
    if (std::isnan(*real)) return "NaN";
    if (std::isinf(*real)) return *real < 0 ? "-INF" : "INF";
    if (source != DataType_Float64) return print(static_cast<float>(*real));
  }
  return std::visit(print, number);
}

Status CastToStrings(const Call& call) {
  const Tensor& x = call.input(0);
  for (int64_t i = 0; i < x.count(); ++i) {
    std::array<char, 32> buffer{};
    const std::string_view text = Print(LoadNumber(x, i), x.dtype(), buffer);
    char* bytes = static_cast<char*>(call.context->allocate_(call.context, text.size()));
    if (!bytes) return NNACL_OUT_OF_MEMORY;
    call.output().data<NnaclString>()[i] = {bytes, text.copy(bytes, text.size())};
  }
  return NNACL_OK;
}

Status CastFromStrings(const Call& call, Narrowing narrowing) {
  const Tensor& x = call.input(0);
  Tensor& y = call.output();
  for (int64_t i = 0; i < x.count(); ++i) {
    const std::string_view text(x.data<NnaclString>()[i].data, x.data<NnaclString>()[i].size);
    if (call.Stopped(1 + std::ssize(text))) break;
    const std::optional<Number> number = Parse(text, y.dtype());
    if (!number) return call.Fail("element {} cannot be read as a number: \"{}\"", i, text);
    StoreNumber(y, i, *number, narrowing);
  }
  return NNACL_OK;
}

Status CopyBytes(const Call& call) {
  std::memmove(call.output().data_, call.input(0).data_, ByteSize(call.output()));
  return NNACL_OK;
}

Status InferCast(const Call& call) {
  NNACL_TRY(SetTargetType(call, kCastable));
  return InferLikeInput(call);
}

Status Cast(const Call& call) {
  const Tensor& x = call.input(0);
  Tensor& y = call.output();
  const Narrowing narrowing{call.Get(kSaturate), call.Get(kExponentRounding)};
  if (x.dtype() == y.dtype()) return CopyBytes(call);
  if constexpr (Enabled(DataType_String)) {
    if (y.dtype() == DataType_String) return CastToStrings(call);
    if (x.dtype() == DataType_String) return CastFromStrings(call, narrowing);
  }
  ConvertNumbers(x, y, narrowing);
  return NNACL_OK;
}

NNACL_OPERATOR(Cast, InferCast, Cast, .summary = "Converts each element to another type.", .types = kCastable,
               .inputs = {{"x"}}, .outputs = {{"y"}}, .attributes = {kTo, kSaturate, kExponentRounding},
               .fusion = Fusion::kElementwise);

Status InferBitCast(const Call& call) {
  NNACL_TRY(SetTargetType(call, kNumeric));
  const DataType from = call.input(0).dtype(), to = call.output().dtype();
  if (BitWidth(from) != BitWidth(to)) {
    return call.Fail("{} has {} bits, but {} has {}", from, BitWidth(from), to, BitWidth(to));
  }
  return InferLikeInput(call);
}

// Every other operator takes a Bool to be 0 or 1.
Status BitCast(const Call& call) {
  Tensor& y = call.output();
  if (y.dtype() != DataType_Bool) return CopyBytes(call);
  const uint8_t* x = call.input(0).data<uint8_t>();
  std::transform(x, x + y.count(), y.data<uint8_t>(), [](uint8_t byte) { return byte != 0; });
  return NNACL_OK;
}

NNACL_OPERATOR(BitCast, InferBitCast, BitCast, .summary = "Reads the same bits as another type of the same width.",
               .types = kNumeric, .inputs = {{"x"}}, .outputs = {{"y"}}, .attributes = {kTo},
               .fusion = Fusion::kElementwise);

}  // namespace

Status SetTargetType(const Call& call, TypeSet allowed) {
  const int64_t to = call.Get(kTo);
  if (to < 0 || to >= DataType_END || !allowed.contains(static_cast<DataType>(to))) {
    return call.Fail("the result cannot have the type with number {}, only {}", to, allowed);
  }
  call.SetType(static_cast<DataType>(to));
  return NNACL_OK;
}

}  // namespace nnacl
