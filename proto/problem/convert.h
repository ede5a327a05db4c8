/* The loops that move a small rectangle of elements on the CPU, one for each pair of types. */
#ifndef PROBLEM_CONVERT_H
#define PROBLEM_CONVERT_H

#include "proto/problem/move.h"

/* Moves `y->present` rows of `x->present` elements. */
typedef void convert_loop(const struct move *move, const struct move_axis *x,
                          const struct move_axis *y, const char *from, char *to);

/* Whether both arrays are without gaps along its innermost axis. */
static inline bool move_has_packed_rows(const struct move *move)
{
	return move->axes[0].from_stride == type_bytes(move->from_type) &&
	       move->axes[0].to_stride == type_bytes(move->to_type);
}

/* If the move has packed rows, the loop must be given them as `x`. */
convert_loop *convert_loop_for(const struct move *move);

#endif
