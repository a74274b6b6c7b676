// Compilers turn loops and the standard library's templates into calls of these functions. Local symbols of their names
// answer those calls, so that the C library is asked for no more than memcpy, memset and maths.
#ifndef NNACL_STANDALONE_LIBC_H_
#define NNACL_STANDALONE_LIBC_H_

#include <cstddef>
#include <cstdint>
#include <cstring>

#if defined(__ELF__)
#define NNACL_LOCAL(name, declaration) \
  declaration asm(#name);              \
  [[gnu::used]] declaration

namespace nnacl::drivers {

// Or the compiler would turn the loop back into a call of itself.
inline void KeepLoop() { asm volatile(""); }

NNACL_LOCAL(memmove, static void* Move(void* to, const void* from, size_t size)) {
  auto* target = static_cast<unsigned char*>(to);
  const auto* source = static_cast<const unsigned char*>(from);
  const uintptr_t ahead = reinterpret_cast<uintptr_t>(to) - reinterpret_cast<uintptr_t>(from);
  if (ahead >= size && -ahead >= size) return std::memcpy(to, from, size);
  for (size_t i = 0; i < size; ++i, KeepLoop()) {
    const size_t at = ahead < size ? size - 1 - i : i;
    target[at] = source[at];
  }
  return to;
}

#if defined(NNACL_MICRO) && defined(__arm__)
// That of a small C library takes a byte at a time.
NNACL_LOCAL(memset, static void* Fill(void* to, int value, size_t size)) {
  auto* target = static_cast<unsigned char*>(to);
  const uint32_t word = static_cast<unsigned char>(value) * 0x0101'0101U;
  for (; size >= sizeof word; size -= sizeof word, target += sizeof word, KeepLoop())
    __builtin_memcpy(target, &word, sizeof word);
  for (; size > 0; --size, KeepLoop()) *target++ = static_cast<unsigned char>(value);
  return to;
}
#endif

NNACL_LOCAL(memcmp, static int Compare(const void* a, const void* b, size_t size)) {
  const auto *left = static_cast<const unsigned char*>(a), *right = static_cast<const unsigned char*>(b);
  for (size_t i = 0; i < size; ++i, KeepLoop()) {
    if (left[i] != right[i]) return left[i] - right[i];
  }
  return 0;
}

NNACL_LOCAL(bcmp, static int Differ(const void* a, const void* b, size_t size)) { return Compare(a, b, size); }

NNACL_LOCAL(memchr, static const void* FindByte(const void* from, int value, size_t size)) {
  for (const auto* at = static_cast<const unsigned char*>(from); size > 0; --size, ++at, KeepLoop()) {
    if (*at == static_cast<unsigned char>(value)) return at;
  }
  return nullptr;
}

NNACL_LOCAL(strlen, static size_t LengthOf(const char* text)) {
  size_t length = 0;
  for (; text[length] != 0; ++length) KeepLoop();
  return length;
}

NNACL_LOCAL(strcmp, static int CompareTexts(const char* a, const char* b)) {
  for (; *a != 0 && *a == *b; ++a, ++b) KeepLoop();
  return static_cast<unsigned char>(*a) - static_cast<unsigned char>(*b);
}

}  // namespace nnacl::drivers
#endif

#endif  // NNACL_STANDALONE_LIBC_H_
