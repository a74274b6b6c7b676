/* Preloaded, this makes cpuinfo fail as it does in a container without /sys. Its getters then abort. */
#include <stdbool.h>

__attribute__((visibility("default"))) bool cpuinfo_initialize(void) { return false; }
