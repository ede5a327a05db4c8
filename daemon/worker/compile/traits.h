/* What the compiler and the engine know of a device. */
#ifndef COMPILE_TRAITS_H
#define COMPILE_TRAITS_H

#include <limits.h>

#include "control.pb-c.h"
#include "daemon/control/board.h"
#include "proto/base/util.h"

/* Of the host's memory, one part in so many is for recipes, and one for what malloc() keeps. */
enum {
	SET_ASIDE_PARTS = 32
};

/*
 * A client, fftd and the engine each keep a core busy during a short job, and a thread that has to
 * share one holds up the rest. So on a large machine, that many are called only for large chunks.
 */
enum {
	RESERVES = 3,
	MIN_THREADS_FOR_RESERVES = 12,
};

struct traits {
	char device[128];
	int gpu_count; /* that it could have chosen from */
	/* Across a link: memory is pinned, chunks are copied, and planning may stall everything. */
	bool discrete;
	char no_programs[96]; /* why it cannot run kernels, if it cannot */
	char lacks[64]; /* libraries that cuFFT loads for some lengths, and that are not there */
	bool tunes;     /* backend_tune() is worth calling */

	/* A lane runs one chunk at a time. The express lanes come first, for small jobs alone. */
	int express_lanes, bulk_lanes;
	bool engine_has_lane; /* the first lane runs on the thread that commits it */
	int polled_lanes;     /* those after so many raise the wake descriptor when they are done */
	int threads;          /* that one FFT may use */
	int reserves;         /* among those */
	int64_t memory_bytes; /* the most that the worker may hold there */

	int64_t express_bytes; /* the largest small job */
	int min_chunks;        /* so that filling and draining the lanes is a small part of a job */
	int64_t min_chunk_bytes; /* below this, cutting a batch does not pay */
	int64_t transform_bytes; /* a larger transform is done a few axes at a time */
	int64_t fft_bytes;       /* the most that one FFT call should take */
};

static inline struct traits gpu_traits(const Control__Setup *setup)
{
	return (struct traits){
		.discrete = true,
		.express_lanes = 12,
		.bulk_lanes = setup->streams,
		.polled_lanes = INT_MAX,
		.threads = 1,
		.memory_bytes = setup->memory_bytes, /* if 0, the backend fills in its device's */
		.express_bytes = EXPRESS_BYTES,
		.min_chunks = 32,
		.min_chunk_bytes = MIB,
		/* Two halves and a work area must fit. */
		.transform_bytes =
			setup->memory_bytes ? (int64_t)setup->memory_bytes / 4 : INT64_MAX,
		.fft_bytes = INT64_MAX,
	};
}

static inline struct traits cpu_traits(const Control__Setup *setup)
{
	int threads = setup->streams;

	/* With three lanes for each thread, none waits for the engine between chunks. */
	return (struct traits){
		.tunes = true,
		.express_lanes = threads >= MIN_SHARING_THREADS ? 1 + threads : 1,
		.bulk_lanes = 3 * threads,
		.engine_has_lane = true,
		.threads = threads,
		.reserves = setup->poll_ns && threads >= MIN_THREADS_FOR_RESERVES ? RESERVES : 0,
		.memory_bytes = setup->memory_bytes,
		.express_bytes = EXPRESS_BYTES,
		.min_chunks = 8 * threads,
		.min_chunk_bytes = 64 * KIB,
		.transform_bytes = setup->chunk_bytes,
		.fft_bytes = 32 * KIB,
	};
}

#endif
