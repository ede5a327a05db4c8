/*
 * How one job is carried out: in stages, one after another. Most jobs have one. A transform too
 * large for the device, or for a core's cache, has one for each group of axes, with the
 * intermediate result in host memory. An average has three. What is derived from a window or a
 * filter has a stage before all others, which most jobs find already done.
 */
#ifndef WORKER_RECIPE_H
#define WORKER_RECIPE_H

#include "daemon/worker/stage.h"

struct recipe {
	uint64_t serial;
	struct fft_keys ffts;
	int64_t spill_bytes, sums_bytes;
	int64_t resident_bytes;             /* if there are any, stage 0 fills them */
	int64_t chunk_bytes, scratch_bytes; /* the most of any stage */
	bool express;
	int64_t jobs;       /* that have been done by it */
	int64_t compute_ns; /* of the latest that was timed */
	int stage_count;
	struct stage stages[];
};

struct recipe_options {
	const struct traits *traits;
	uint32_t flags;  /* the job's */
	bool aligned[2]; /* element 0 of the input, and of the output, is aligned to FFT_ALIGNMENT
	                  */
	int64_t chunk_bytes, transform_bytes;
};

/* NULL if memory ran out, or would. */
struct recipe *recipe_new(const struct fftd_description *description,
                          const struct recipe_options *options);
void recipe_free(struct recipe *recipe);

#endif
