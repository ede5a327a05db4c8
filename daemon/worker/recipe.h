/*
 * How one job is carried out: in stages, one after another, each cut into chunks that may run at
 * once. Most jobs have one stage. A transform too large for the device, or for a core's cache,
 * has one for each group of axes, with the intermediate result in host memory.
 */
#ifndef WORKER_RECIPE_H
#define WORKER_RECIPE_H

#include "daemon/worker/backend.h"
#include "daemon/worker/program.h"

/* The host memory of a job. */
enum operand {
	OPERAND_IN,
	OPERAND_OUT,
	OPERAND_SPILL, /* for intermediate results that a real output has no room for */
	OPERANDS
};

struct loop {
	int64_t count;
	int64_t step[SIDES]; /* bytes */
};

struct stage {
	enum operand operand[SIDES];
	int64_t origin[SIDES]; /* bytes from the operand's lowest byte to element 0 */
	int64_t chunks, chunk_bytes;
	int loop_count;
	struct loop loops[FFTD_MAX_AXES];
	struct program full,
		rest; /* `rest` is empty unless the first loop ends in a shorter chunk */
};

struct recipe {
	struct fft_keys ffts;
	int64_t spill_bytes;
	int64_t chunk_bytes; /* the largest */
	int64_t half_bytes;  /* the most that any of its programs needs */
	bool express;
	int stage_count;
	struct stage stages[];
};

struct recipe_options {
	const struct traits *traits;
	uint32_t flags;      /* the job's */
	bool aligned[SIDES]; /* element 0 lies at a multiple of FFT_ALIGNMENT */
	int64_t chunk_bytes, transform_bytes;
};

/* NULL if memory ran out. */
struct recipe *recipe_new(const struct fftd_description *description,
                          const struct recipe_options *options);
void recipe_free(struct recipe *recipe);

/* Gives a chunk's program, and the distance of its element 0 from each operand's lowest byte. */
const struct program *stage_chunk(const struct stage *stage, int64_t index, int64_t offsets[SIDES]);

#endif
