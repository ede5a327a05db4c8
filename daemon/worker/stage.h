/* One sweep over a job's data, cut into chunks that may run at once. */
#ifndef WORKER_STAGE_H
#define WORKER_STAGE_H

#include "daemon/worker/backend.h"
#include "daemon/worker/program.h"

/* The memory of a job. It starts with the job's own sides, numbered as in enum side. */
enum operand {
	OPERAND_IN,
	OPERAND_OUT,
	OPERAND_SPILL =
		SIDES, /* on the host, for intermediate results that the output cannot hold */
	OPERAND_SUMS,  /* on the device, for an average */
};

/* What decides how a job is cut. */
struct limits {
	const struct traits *traits;
	int64_t chunk_bytes;
	bool express; /* everything goes in one chunk */
};

struct stage {
	struct fftd_description description;
	struct program_options options;
	enum operand operand[SIDES];
	int64_t origin[SIDES]; /* bytes from the operand's lowest byte to element 0 */

	int64_t chunks, chunk_bytes;
	int cut_count;
	struct cut {
		int axis;
		int64_t step, pieces;
	} cuts[FFTD_MAX_AXES];

	/* The program of a typical chunk, and the cut axes as that chunk has them. */
	struct program usual;
	struct fftd_axis usual_axes[FFTD_MAX_AXES];
	int64_t scratch_bytes; /* enough for the first and the last chunk too */
};

/* Roughly what a job occupies while it is computed. */
double stage_work_bytes(const struct fftd_description *description, uint32_t precision);

/* Cuts a stage whose description, operands and options are set, and builds its usual program. */
bool stage_build(struct stage *stage, struct fft_keys *keys, const struct limits *limits);

/*
 * Gives a chunk's program, and the distance of its element 0 from each operand's lowest byte. A
 * chunk at an edge gets one of its own, in `own`, whose steps the caller frees. NULL if that fails.
 */
const struct program *stage_chunk(const struct stage *stage, int64_t index, struct fft_keys *keys,
                                  struct program *own, int64_t offsets[SIDES]);

#endif
