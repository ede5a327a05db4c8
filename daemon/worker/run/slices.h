/* The chunks of a job with loops: one slice after another, each on whichever lane is free. */
#ifndef RUN_SLICES_H
#define RUN_SLICES_H

#include "daemon/worker/run/supplies.h"

struct slices;

/* For supplies that are all there, and stay so until it is freed. NULL if memory ran out. */
struct slices *slices_new(struct supplies *supplies);
void slices_free(struct slices *slices); /* allows NULL */

/* Whether the next slice has all that it needs. If it never will, the supplies say why. */
bool slices_are_ready(struct slices *slices);

/* Makes the chunk the next slice, which is about to start on that lane. */
void slices_fill_in(struct slices *slices, struct lane *lane, struct chunk *chunk);

/* Says that it is done. Returns whether there is another. */
bool slices_advance(struct slices *slices, const struct lane *lane);

#endif
