#include "exif.h"

#include <string.h>

struct Span {
  const uint8_t* data;
  size_t size;
};

/* Both stop at the end of the bytes. */
static struct Span after(struct Span bytes, size_t count) {
  return count < bytes.size ? (struct Span){bytes.data + count, bytes.size - count} : (struct Span){NULL, 0};
}

static struct Span first(struct Span bytes, size_t count) {
  return (struct Span){bytes.data, count < bytes.size ? count : bytes.size};
}

static bool starts_with(struct Span bytes, const char* prefix, size_t size) {
  return bytes.size >= size && memcmp(bytes.data, prefix, size) == 0;
}

/* 0 if it lies beyond the bytes. */
static size_t number_at(struct Span bytes, size_t offset, size_t size, bool big_endian) {
  bytes = after(bytes, offset);
  size_t number = 0;
  for (size_t i = 0; size <= bytes.size && i < size; ++i)
    number = number << 8 | bytes.data[big_endian ? i : size - 1 - i];
  return number;
}

static const char kExifPrefix[6] = {'E', 'x', 'i', 'f', 0, 0};

/* A segment is a marker, which more bytes of FF may precede, and a length that counts itself. The pixels begin at the
 * marker FF DA. */
static struct Span find_in_jpeg(struct Span rest) {
  while (rest.size >= 4 && rest.data[0] == 0xff && rest.data[1] != 0xda) {
    const size_t end = rest.data[1] == 0xff ? 1 : 2 + number_at(rest, 2, 2, true);
    const struct Span body = after(first(rest, end), 4);
    if (rest.data[1] == 0xe1 && starts_with(body, kExifPrefix, sizeof kExifPrefix)) return body;
    rest = after(rest, end);
  }
  return (struct Span){NULL, 0};
}

/* A chunk is a length, a type, that many bytes and a checksum. */
static struct Span find_in_png(struct Span rest) {
  while (rest.size > 0) {
    const size_t length = number_at(rest, 0, 4, true);
    if (starts_with(after(rest, 4), "eXIf", 4)) return first(after(rest, 8), length);
    rest = after(after(rest, 12), length);
  }
  return rest;
}

/* The note has the structure of a TIFF file. */
static struct Span find_exif(struct Span file) {
  struct Span exif = {NULL, 0};
  if (starts_with(file, "\xff\xd8", 2)) exif = find_in_jpeg(after(file, 2));
  if (starts_with(file, "\x89PNG", 4)) exif = find_in_png(after(file, 8));
  /* Some programs carry the prefix over into a PNG. */
  return starts_with(exif, kExifPrefix, sizeof kExifPrefix) ? after(exif, sizeof kExifPrefix) : exif;
}

struct Orientation read_orientation(const uint8_t* file, size_t size) {
  enum { kOrientationTag = 0x112, kEntrySize = 12, kTypeUint32 = 4 };
  static const struct Orientation kByValue[] = {{0, false}, {0, false},  {0, true},   {180, false}, {180, true},
                                                {90, true}, {90, false}, {270, true}, {270, false}};
  const struct Span tiff = find_exif((struct Span){file, size});
  const bool big_endian = starts_with(tiff, "MM", 2);
  const struct Span directory = after(tiff, number_at(tiff, 4, 4, big_endian));
  for (size_t i = 0; i < number_at(directory, 0, 2, big_endian); ++i) {
    const struct Span entry = after(directory, 2 + i * kEntrySize);
    const size_t value = number_at(entry, 8, number_at(entry, 2, 2, big_endian) == kTypeUint32 ? 4 : 2, big_endian);
    if (number_at(entry, 0, 2, big_endian) == kOrientationTag && value <= 8) return kByValue[value];
  }
  return kByValue[0];
}
