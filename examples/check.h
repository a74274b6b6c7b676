/* What the examples in C share. */
#ifndef EXAMPLES_CHECK_H_
#define EXAMPLES_CHECK_H_

#include <linnet/linnet.h>
#include <stdbool.h>
#include <stdio.h>

static inline bool fail(const char* message) {
  fprintf(stderr, "error: %s\n", message);
  return false;
}

static inline bool succeeded(linnet_status status) { return status == LINNET_OK || fail(linnet_last_error()); }

#endif /* EXAMPLES_CHECK_H_ */
