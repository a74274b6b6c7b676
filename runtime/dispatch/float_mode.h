// The floating-point mode of a thread. Only x86 needs another than the caller's: many of its cores take a hundred
// cycles and more for a product with a subnormal number, which Arm's do in hardware.
#ifndef RUNTIME_DISPATCH_FLOAT_MODE_H_
#define RUNTIME_DISPATCH_FLOAT_MODE_H_

#include <cstdint>

namespace linnet {

#ifdef __x86_64__
// MXCSR's bits "denormals are zero" and "flush to zero".
inline constexpr uint32_t kFlushSubnormals = 0x8040;

inline uint32_t FloatRegister() { return __builtin_ia32_stmxcsr(); }
inline void SetFloatRegister(uint32_t bits) { __builtin_ia32_ldmxcsr(bits); }
#else
inline constexpr uint32_t kFlushSubnormals = 0;

inline uint32_t FloatRegister() { return 0; }
inline void SetFloatRegister(uint32_t /*bits*/) {}
#endif

inline constexpr uint32_t kExceptionFlags = 0x3F;

inline uint32_t FloatMode() { return FloatRegister() & ~kExceptionFlags; }

#ifdef __aarch64__
// Sets FPSR's sticky flag for overflow, and returns what it was.
inline bool ExchangeOverflowFlag(bool value) {
  constexpr uint64_t kOverflow = 1 << 2;
  uint64_t status = 0;
  asm volatile("mrs %0, fpsr" : "=r"(status) : : "memory");
  const bool was_set = (status & kOverflow) != 0;
  if (was_set != value) asm volatile("msr fpsr, %0" : : "r"(status ^ kOverflow) : "memory");
  return was_set;
}
#else
// No other CPU computes in float16.
inline bool ExchangeOverflowFlag(bool /*value*/) { return false; }
#endif

// Compilers do not order arithmetic against a change of mode, so the scope should hold an opaque call.
class ScopedFloatMode {
 public:
  // The mode becomes `bits`, with those of the present one that are `kept`. The register is slow, and is read once.
  explicit ScopedFloatMode(uint32_t bits, uint32_t kept = 0) : during_((before_ & (kept | kExceptionFlags)) | bits) {
    if (during_ != before_) SetFloatRegister(during_);
  }
  ScopedFloatMode(const ScopedFloatMode&) = delete;
  ScopedFloatMode& operator=(const ScopedFloatMode&) = delete;
  ~ScopedFloatMode() {
    if (during_ != before_) SetFloatRegister(before_);
  }

 private:
  const uint32_t before_ = FloatRegister(), during_;
};

}  // namespace linnet

#endif  // RUNTIME_DISPATCH_FLOAT_MODE_H_
