/*
 * One sweep of an instant transform over its data, and the loops that run it. A sweep falls into
 * pieces that any threads may take in any order, without changing a bit of the result.
 */
#ifndef CPU_SWEEP_H
#define CPU_SWEEP_H

#include <stdbool.h>
#include <stdint.h>

enum {
	MAX_RADIX = 251,
	MAX_RADICES = 24,
	MAX_VECTOR_BYTES = 64,
	MAX_FINE_TWIDDLES = 128,
	/* Rows that lie a multiple of this apart push each other out of the caches. */
	COLLIDING_BYTES = 1024,
	/* So their columns are taken in strips as wide as what the memory delivers at once. */
	STRIP_BYTES = 128,
	CACHE_WAYS = 8, /* so many such rows do fit */
};

enum sweep_kind {
	/* Transforms short lines, as many side by side as a vector has elements. */
	SWEEP_LINES,
	/* The same from real samples, which it takes in pairs, and so to one more bin; or back. */
	SWEEP_FROM_REAL,
	SWEEP_TO_REAL,
	/* Multiplies each line by a row of factors. Zeros follow, up to `padded`. */
	SWEEP_PRODUCT,
	/* For longer lines, in place: from the spectrum of the pairs to the samples', or back. */
	SWEEP_UNPAIR,
	SWEEP_PAIR,
	/* From interleaved lines of real samples to lines of their pairs, or back. */
	SWEEP_ZIP,
	SWEEP_UNZIP,
	SWEEP_KINDS
};

/* Lines are counted along these. Only a long line that is folded into short ones has a middle. */
enum {
	OUTER,
	MIDDLE,
	INNER,
	LINE_AXES
};

enum region_of_fft {
	FFT_INPUT,
	FFT_OUTPUT,
	FFT_SPARE, /* in the work area */
};

/* Where the lines lie, in complex elements unless they are real. */
struct lines {
	enum region_of_fft region;
	int64_t step; /* along each */
	int64_t stride[LINE_AXES];
	bool is_real; /* and interleaved: the samples of a lone line are in pairs as they lie */
};

struct sweep {
	enum sweep_kind kind;
	int threads; /* at most */
	int64_t length, padded, count[LINE_AXES];
	struct lines from, to;
	const void *factors; /* of a product, or those that mix a real line's mirrored bins */

	/* The rest is for lines. */
	int64_t buffer_bytes;         /* for each thread */
	bool in_strips;               /* a piece is a strip wide, and not one vector */
	uint8_t radices[MAX_RADICES]; /* and then 0 */
	const void *roots;            /* of unity */
	const int32_t *order;         /* where the butterflies leave each bin */
	/*
	 * Unless `fine` is 0, bin k is multiplied by a twiddle from row k % fine and one from row
	 * fine + k / fine. The line's middle index is the column.
	 */
	int64_t fine;
	const void *twiddles;
};

static inline int64_t sweep_lines(const struct sweep *sweep)
{
	return sweep->count[OUTER] * sweep->count[MIDDLE] * sweep->count[INNER];
}

/* For one precision and instruction set. */
struct sweep_loops {
	int64_t (*pieces)(const struct sweep *sweep);
	/* For lines, `buffer` has room for `length` + 1 rows of a piece. */
	void (*run[SWEEP_KINDS])(const struct sweep *sweep, int64_t piece, void *from, void *to,
	                         void *buffer);
	/* Complex numbers in place, by as many others or by their conjugates. */
	void (*multiply)(void *data, const void *factors, int64_t count, bool by_conjugate);
};

extern const struct sweep_loops sweeps_single_avx512, sweeps_single_avx2, sweeps_single_baseline,
	sweeps_double_avx512, sweeps_double_avx2, sweeps_double_baseline;

#endif
