/* The steps of which every job is made. They name places, not addresses, so jobs share them. */
#ifndef WORKER_STEP_H
#define WORKER_STEP_H

#include "proto/move.h"

/* An FFT reads and writes only at multiples of this. */
enum {
	FFT_ALIGNMENT = 16,
	FFT_MAX_RANK = 3,
};

enum fft_kind {
	FFT_FORWARD,
	FFT_INVERSE,
	FFT_REAL_TO_COMPLEX, /* forward; the last length is even */
	FFT_COMPLEX_TO_REAL, /* inverse; one axis, of even length; may destroy its input */
};

/* One primitive FFT: unscaled, out of place, on packed arrays. It has no padding, for memcmp(). */
struct fft_key {
	int64_t length[FFT_MAX_RANK]; /* outermost first */
	int64_t batch;                /* a power of two */
	int32_t kind, rank, threads;
	uint32_t type; /* the complex one */
};

static inline int64_t fft_points(const struct fft_key *key)
{
	int64_t points = 1;

	for (int i = 0; i < key->rank; i++)
		points *= key->length[i];
	return points;
}

/* The bytes that one call reads, or writes. */
static inline int64_t fft_bytes(const struct fft_key *key, bool written)
{
	int64_t points = fft_points(key), last = key->length[key->rank - 1];

	if (key->kind == FFT_FORWARD || key->kind == FFT_INVERSE)
		return key->batch * points * type_bytes(key->type);
	if (written == (key->kind == FFT_COMPLEX_TO_REAL))
		return key->batch * points * type_part_bytes(key->type);
	return key->batch * (points / last) * (last / 2 + 1) * type_bytes(key->type);
}

/* Runs a primitive FFT `repeats` times, on consecutive arrays. */
struct fft {
	int plan; /* among the recipe's keys */
	int64_t repeats, from_bytes, to_bytes;
};

/* Rows of bytes, across the link. */
struct copy {
	int64_t width, height, from_pitch, to_pitch;
};

/*
 * Prepares packed rows of bins, in place, for a transform to real samples: the first bin, and the
 * Nyquist bin if there is one, lose the imaginary part that NumPy ignores and cuFFT does not.
 */
struct edges {
	uint32_t type;
	int64_t rows, row_elements;
	int64_t nyquist;    /* its index, or 0 */
	double first_scale; /* for the first bin */
};

enum step_kind {
	STEP_COPY,
	STEP_MOVE,
	STEP_FFT,
	STEP_EDGES,
};

enum place {
	PLACE_IN, /* element 0 of the chunk, in host memory */
	PLACE_OUT,
	PLACE_A, /* the two halves of a lane's scratch memory */
	PLACE_B,
	PLACES
};

struct location {
	enum place place;
	int64_t offset;
};

struct step {
	enum step_kind kind;
	struct location from, to;
	union {
		struct copy copy;
		struct move move;
		struct fft fft;
		struct edges edges;
	};
};

#endif
