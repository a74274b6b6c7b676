/* The orientation that a camera notes in a JPEG or PNG file, whose pixels it leaves as the sensor saw them. The
 * `linnet` command is built with this file too. */
#ifndef EXAMPLES_EXIF_H_
#define EXAMPLES_EXIF_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What turns the stored pixels upright, as linnet_frame_options takes it: degrees clockwise, and then a swap of left
 * and right. */
struct Orientation {
  int rotation;
  bool mirror;
};

/* Zeros for a file that has no such note. */
struct Orientation read_orientation(const uint8_t* file, size_t size);

#ifdef __cplusplus
}
#endif

#endif /* EXAMPLES_EXIF_H_ */
