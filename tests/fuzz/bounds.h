/* Which bytes each step touches, worked out from its own fields alone, and whether it may. */
#ifndef TESTS_FUZZ_BOUNDS_H
#define TESTS_FUZZ_BOUNDS_H

#include "daemon/worker/recipe.h"

/* One chunk of a job, whose buffers hold exactly what its description needs. */
struct placed_chunk {
	const struct fftd_description *description;
	const struct recipe_options *options;
	const struct recipe *recipe;
	const struct stage *stage;
	const struct program *program;
	int64_t index, offsets[SIDES];
};

/* A finding, if a step leaves its memory, writes to an input, or gives an FFT what it cannot take.
 */
void check_bounds(const struct placed_chunk *chunk);

#endif
