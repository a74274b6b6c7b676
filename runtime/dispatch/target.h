// What kernels are chosen and sized for: the provider, the CPU and the threads.
#ifndef RUNTIME_DISPATCH_TARGET_H_
#define RUNTIME_DISPATCH_TARGET_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "nnacl/kernels/kernels.h"
#include "runtime/dispatch/thread_pool.h"

namespace linnet {

// In the order in which they are tried: a session starts at its own, and falls through to the rest.
enum class Provider : uint8_t { kXnnpack, kNative, kReference };

const char* NameOf(Provider provider);
Result<Provider> ParseProvider(std::string_view name);

// The tiers that this CPU can run, narrowest first.
std::vector<const nnacl::Kernels*> AvailableTiers();

// The widest of them that LINNET_ISA allows.
Result<const nnacl::Kernels*> ChooseTier();

// Native where it has a vector tier for the CPU; otherwise XNNPACK, if this build has it.
Provider DefaultProvider();

// The bytes of data cache that one core has for itself.
struct Caches {
  int64_t l1 = 32 << 10;
  int64_t l2 = 256 << 10;
};

Caches DetectCaches();

struct Target {
  Provider provider;
  const nnacl::Kernels* kernels;
  Caches caches;
  int threads;
  ThreadPool* pool;
  // Whether layers multiply in float16. The tier has the kernels for it.
  bool float16_arithmetic = false;
  // Handing over a task and hearing back moves a few cache lines between cores, and the task's operands follow them. A
  // thread repays that with about 3 microseconds of work.
  double cycles_per_thread = 12'000;
};

}  // namespace linnet

#endif  // RUNTIME_DISPATCH_TARGET_H_
