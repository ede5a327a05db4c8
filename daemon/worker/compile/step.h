/* The steps of which every job is made. They name locations, not addresses, so jobs share them. */
#ifndef COMPILE_STEP_H
#define COMPILE_STEP_H

#include "proto/problem/move.h"
#include "proto/problem/signature.h"

/* An FFT reads and writes only at multiples of this, unless it is of columns. */
enum {
	FFT_ALIGNMENT = 16,
	FFT_MAX_RANK = 3,
};

enum fft_kind {
	FFT_FORWARD,
	FFT_INVERSE,
	FFT_REAL_TO_COMPLEX, /* forward; the last length is even */
	FFT_COMPLEX_TO_REAL, /* its inverse, for Hermitian input, which it may destroy */
};

/*
 * One primitive FFT: unscaled, on packed arrays unless a step spaces them out. It is out of place,
 * except where it says so, and for a complex one on a GPU. It has no padding, for memcmp().
 */
struct fft_key {
	int64_t length[FFT_MAX_RANK]; /* outermost first */
	int64_t batch;                /* a power of two */
	int32_t kind, rank, threads;
	uint16_t type;        /* the complex one */
	uint8_t reproducible; /* 1: the same bits from every plan for this key, on this machine */
	uint8_t in_place;     /* 1: it is of columns, which it may read and write in one array */
	/* Unless 0, which it is on a GPU: each of the batch is so many, element by element. */
	int64_t interleaved;
};

static inline int64_t fft_points(const struct fft_key *key)
{
	int64_t points = 1;

	for (int i = 0; i < key->rank; i++)
		points *= key->length[i];
	return points;
}

/* So many lines fill the CPU's widest vectors, with one element of each. */
enum {
	VECTOR_LINES = 8
};

/* The transforms that lie side by side in each of the batch. */
static inline int64_t fft_abreast(const struct fft_key *key)
{
	return key->interleaved ?: 1;
}

/* Interleaved complex lines, which may have gaps between their rows, and need not be aligned. */
static inline bool fft_is_of_columns(const struct fft_key *key)
{
	return key->interleaved && key->rank == 1 && key->kind <= FFT_INVERSE;
}

/* The bytes that one call reads, or writes, without gaps. */
static inline int64_t fft_bytes(const struct fft_key *key, bool written)
{
	int64_t points = fft_points(key), last = key->length[key->rank - 1];
	int64_t transforms = key->batch * fft_abreast(key);

	if (key->kind == FFT_FORWARD || key->kind == FFT_INVERSE)
		return transforms * points * type_bytes(key->type);
	if (written == (key->kind == FFT_COMPLEX_TO_REAL))
		return transforms * points * type_part_bytes(key->type);
	return transforms * (points / last) * (last / 2 + 1) * type_bytes(key->type);
}

/* Runs a primitive FFT `repeats` times, on consecutive arrays. */
struct fft {
	int plan; /* among the recipe's keys */
	int64_t repeats, from_bytes, to_bytes;
	/* For columns, the elements from row to row in what is read and written. Otherwise 0. */
	int64_t spacing[2];
};

/* From one repeat's array to the next one's. */
static inline int64_t fft_distance(const struct fft *fft, const struct fft_key *key, bool written)
{
	int64_t bytes = written ? fft->to_bytes : fft->from_bytes;

	return fft->spacing[written] ? bytes / key->interleaved * fft->spacing[written] : bytes;
}

/* Rows of bytes, across the link. */
struct copy {
	int64_t width, height, from_pitch, to_pitch;
};

enum map_kind {
	/*
	 * Prepares rows of bins, in place, for a transform to real samples: the first bin, and the
	 * Nyquist bin if there is one, lose the imaginary part that NumPy ignores and cuFFT does
	 * not. The first is also scaled.
	 */
	MAP_EDGES,
	/*
	 * The same for a transform of several axes, whose shape is `rows` of `hermitian.outer` x
	 * `width` bins: in the first plane and the Nyquist plane, each bin and the conjugate of its
	 * mirror image are replaced by their mean.
	 */
	MAP_HERMITIAN,
	MAP_CENTRE,     /* subtracts from each row, in place, its mean */
	MAP_MULTIPLY,   /* in place, by the rows or the one row at `with` */
	MAP_TWIDDLE,    /* writes a row of complex factors */
	MAP_MEASURE,    /* writes real magnitudes, powers or decibels */
	MAP_ACCUMULATE, /* adds magnitudes or powers to the struct sums, which other lanes share */
	MAP_OVERLAP,    /* adds up frames, with the window at `with` */
	MAP_PEAK,       /* writes a struct fftd_peak for each row */
};

/* A sum, and what rounding has taken from it so far. It has the layout of a complex128. */
struct sum {
	double value, error;
};

/* A pointwise step or a reduction, over packed rows in device memory. */
struct map {
	enum map_kind kind;
	uint32_t type; /* of the data */
	int64_t rows, width;
	double scale;
	union {
		struct {
			int64_t nyquist; /* its index, or 0 */
		} edges;
		struct {
			int64_t outer[FFT_MAX_RANK -
			              1]; /* outermost first; 1 where there is no such axis */
		} hermitian;
		struct {
			bool by_complex, by_conjugate, by_rows;
			bool phase_only;
		} multiply;
		/* scale * exp(-i pi (slope * k + intercept) / period), with the ends weighted
		 * further. */
		struct {
			double slope, intercept, period, first, last;
			int64_t last_index;
		} twiddle;
		struct {
			uint32_t result;
			bool in_order;              /* one thread adds all the frames of a bin */
			bool of_sums;               /* each complex element is a struct sum */
			int64_t fold_from, fold_to; /* the part of each row that is doubled */
			int64_t frames;             /* rows of data for each row of sums */
		} measure;
		/* Each row of the result comes from `frames` rows of data. */
		struct {
			int64_t frames, frame_pitch, row_pitch, window, hop, lead;
		} overlap;
		struct {
			int rank;
			int64_t counts[FFT_MAX_RANK]; /* outermost first */
		} peak;
	};
};

enum step_kind {
	STEP_COPY,
	STEP_MOVE,
	STEP_FFT,
	STEP_MAP,
	STEP_KERNEL,
};

enum space {
	/* The job's own arrays, by port, and its spill. An offset counts from the chunk's element
	 * 0. */
	SPACE_HOST,
	SPACE_BLOCK,    /* device memory that outlasts a chunk, by enum block_slot */
	SPACE_RESIDENT, /* the device's copy of a port that never changes */
	SPACE_SCRATCH,  /* of the lane, by the slots of struct steps */
};

/* A job's ports are followed by those that its recipe adds. */
enum {
	PORT_SPILL =
		MAX_PORTS, /* on the host, for intermediate results that the output cannot hold */
	HOST_PORTS,
	PORT_SUMS = HOST_PORTS, /* stands for BLOCK_SUMS */
	ALL_PORTS
};

enum block_slot {
	BLOCK_CONSTANTS, /* the same for every job: a window, a filter's spectrum, tables of factors
	                  */
	BLOCK_SUMS,      /* of an average */
	BLOCK_SCRATCH,   /* of steps with loops, which go from lane to lane */
	BLOCK_SPILL,     /* where the host is the device */
	BLOCKS
};

struct location {
	enum space space;
	int slot;
	int64_t offset;
};

static inline bool location_is_slot(struct location at, int slot)
{
	return at.space == SPACE_SCRATCH && at.slot == slot;
}

struct kernel;

struct step {
	enum step_kind kind;
	int threads; /* that it may use on a CPU */
	struct location from, to, with;
	union {
		struct copy copy;
		struct move move;
		struct fft fft;
		struct map map;
		struct kernel
			*kernel; /* its steps own it; `from` and `to` only stand for its arrays */
	};
};

static inline bool step_touches_host(const struct step *step)
{
	return step->from.space == SPACE_HOST || step->to.space == SPACE_HOST;
}

#endif
