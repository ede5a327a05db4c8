/* Finding out, without crashing, whether the CPU can use a caller's pointer. */
#ifndef LIB_REACH_H
#define LIB_REACH_H

#include <stdbool.h>
#include <stdint.h>

/* Tests the first and the last byte. A CUDA device pointer lies in a range that allows no access.
 */
bool is_reachable(const char *memory, int64_t bytes, bool for_writing);

#endif
