// The scripts read and write the C API's structs at these offsets.
#include <cstddef>

#include "linnet/linnet.h"
#include "linnet/text.h"

static_assert(offsetof(linnet_tensor, rank) == 4 && offsetof(linnet_tensor, shape) == 8 &&
              offsetof(linnet_tensor, data) == 72 && offsetof(linnet_tensor, size) == 76 &&
              sizeof(linnet_tensor) == 80);
static_assert(offsetof(linnet_value_info, dtype) == 4 && offsetof(linnet_value_info, rank) == 8 &&
              offsetof(linnet_value_info, shape) == 16 && offsetof(linnet_value_info, symbols) == 80 &&
              offsetof(linnet_value_info, container_count) == 112 && offsetof(linnet_value_info, containers) == 116 &&
              offsetof(linnet_value_info, scale) == 120 && offsetof(linnet_value_info, zero_point) == 124 &&
              offsetof(linnet_value_info, alias) == 128);
static_assert(offsetof(linnet_attachment, data) == 4 && offsetof(linnet_attachment, size) == 8);
static_assert(offsetof(linnet_string, size) == 4 && sizeof(linnet_string) == 8);
static_assert(offsetof(linnet_message, content) == 4 && sizeof(linnet_message) == 12);
static_assert(offsetof(linnet_piece, start) == 8 && offsetof(linnet_piece, end) == 16);
static_assert(offsetof(linnet_answer, prompt_count) == 4 && offsetof(linnet_answer, reused_count) == 8 &&
              offsetof(linnet_answer, ids) == 12 && offsetof(linnet_answer, count) == 16 &&
              offsetof(linnet_answer, prompt_seconds) == 24 && offsetof(linnet_answer, decoding_seconds) == 32 &&
              offsetof(linnet_answer, language) == 40 && offsetof(linnet_answer, is_cut_off) == 44);
static_assert(LINNET_LIST == 63 && LINNET_CONTAINER_LIST == 0 && LINNET_CONTAINER_OPTIONAL == 1 &&
              sizeof(linnet_container) == 4);
static_assert(LINNET_CANCELLED == 9 && LINNET_ENCODE_BARE == 1 && LINNET_ENCODE_LITERAL == 2);
