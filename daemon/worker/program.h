/* Turns one chunk of a transform into steps. This is plain arithmetic, and knows no backend. */
#ifndef WORKER_PROGRAM_H
#define WORKER_PROGRAM_H

#include "daemon/worker/step.h"
#include "proto/description.h"

struct program {
	struct step *steps;
	int count;
	int64_t half_bytes; /* needed at each of PLACE_A and PLACE_B */
};

/* The distinct primitive FFTs of some programs. */
struct fft_keys {
	struct fft_key *keys;
	int count;
};

struct program_options {
	double scale;
	bool across_link;    /* host memory is slow to reach, */
	bool copies;         /* and the chunk is large enough to be worth copying */
	bool aligned[SIDES]; /* to FFT_ALIGNMENT, at element 0 of every chunk */
	bool in_place;       /* the output lies over the input */
	int threads;
	int64_t fft_bytes;
};

/* False if memory ran out. Either way the caller frees `program->steps`. */
bool program_build(struct program *program, struct fft_keys *keys,
                   const struct fftd_description *chunk, const struct program_options *options);

/* Lists the transformed axes in the order in which they are done, and returns their number. */
int program_axis_order(const struct fftd_description *description, int order[FFTD_MAX_AXES]);

#endif
