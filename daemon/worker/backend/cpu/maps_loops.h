/* The loops around elements.h. A file defines Real and RUN_MAP, and includes this once. */
#include <pthread.h>

#include "daemon/worker/backend/cpu/loops.h"
#include "daemon/worker/backend/cpu/maps.h"
#include "daemon/worker/backend/cpu/sweep.h"
#include "daemon/worker/backend/elements.h"

enum {
	SUMMED_BINS = 1024, /* at a time */
	/* So many terms are added plainly, which is quicker, before they join a struct sum. */
	PLAIN_SAMPLES = 16,
	PLAIN_FRAMES = 64,
};

#define for_each_element(map, i) for (int64_t i = 0; (i) < (map)->width; (i)++)

static void centre_row(const struct map *map, Real *row)
{
	int64_t parts = type_is_complex(map->type) ? 2 : 1;

	for (int part = 0; part < parts; part++) {
		struct sum sum = { 0 };

		for (int64_t first = 0; first < map->width; first += PLAIN_SAMPLES) {
			double few = 0;

			for (int64_t i = first; i < min64(first + PLAIN_SAMPLES, map->width); i++)
				few += row[parts * i + part];
			sum_add_like(row, &sum, few);
		}

		double mean = sum_total(sum) / map->width;

		for (int64_t i = 0; i < map->width; i++)
			row[parts * i + part] -= mean;
	}
}

/* A job has one precision, so this lock covers every thread that adds to its sums. */
static void accumulate_bins(const struct map *map, const Real *data, int64_t at, int64_t frames,
                            struct sum *sums, int64_t bins)
{
	static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
	double own[SUMMED_BINS];

	memset(own, 0, bins * sizeof(*own));
	for (int64_t frame = 0; frame < frames; frame++, at += map->width)
		for (int64_t i = 0; i < bins; i++)
			own[i] += measure_at(map, data, at + i, map->scale);
	pthread_mutex_lock(&lock);
	for (int64_t i = 0; i < bins; i++)
		sum_add_like(data, &sums[i], own[i]);
	pthread_mutex_unlock(&lock);
}

static void accumulate_row(const struct map *map, const Real *data, struct sum *sums, int64_t row)
{
	int64_t frames = map->measure.frames;
	int64_t step = sizeof(Real) == sizeof(double) ? PLAIN_FRAMES : frames;

	for (int64_t frame = 0; frame < frames; frame += step)
		for (int64_t bin = 0; bin < map->width; bin += SUMMED_BINS)
			accumulate_bins(map, data, (row * frames + frame) * map->width + bin,
			                min64(step, frames - frame), sums + row * map->width + bin,
			                min64(SUMMED_BINS, map->width - bin));
}

static void find_peak(const struct map *map, const Real *data, struct fftd_peak *peaks, int64_t row)
{
	double greatest = -1;
	int64_t best = 0;

	for (int64_t i = 0; i < map->width; i++) {
		double height = peak_height(map, data, row * map->width + i);

		if (height > greatest) {
			greatest = height;
			best = i;
		}
	}
	peak_write(map, data, peaks, row, best);
}

static void multiply_row(const struct map *map, const struct sweep_loops *sweeps, Real *to,
                         const Real *with, int64_t row)
{
	int64_t at = 2 * row * map->width, by = map->multiply.by_rows ? at : 0;

	if (!type_is_complex(map->type) || !map->multiply.by_complex || map->multiply.phase_only)
		for_each_element (map, i)
			multiply_element(map, to, with, row, i);
	else
		sweeps->multiply(to + at, with + by, map->width, map->multiply.by_conjugate);
}

static void run_on_row(const struct map *map, const struct sweep_loops *sweeps, const Real *from,
                       const Real *with, Real *to, int64_t row)
{
	switch (map->kind) {
	case MAP_EDGES:
		edges_element(map, to, row);
		break;
	case MAP_HERMITIAN:
		for (int64_t i = 0; i < hermitian_count(map); i++)
			hermitian_element(map, to, row, i);
		break;
	case MAP_CENTRE:
		centre_row(map, to + row * map->width * (type_is_complex(map->type) ? 2 : 1));
		break;
	case MAP_MULTIPLY:
		multiply_row(map, sweeps, to, with, row);
		break;
	case MAP_TWIDDLE:
		for_each_element (map, i)
			twiddle_element(map, to, i);
		break;
	case MAP_MEASURE:
		for_each_element (map, i)
			measure_element(map, from, to, row, i);
		break;
	case MAP_ACCUMULATE:
		accumulate_row(map, from, (struct sum *)to, row);
		break;
	case MAP_OVERLAP:
		for_each_element (map, i)
			overlap_element(map, from, with, to, row, i);
		break;
	case MAP_PEAK:
		find_peak(map, from, (struct fftd_peak *)to, row);
		break;
	}
}

void RUN_MAP(const struct map *given, const struct operands *operands, int64_t first_row,
             int64_t end_row)
{
	const struct map map = *given; /* which no store below can change */
	const struct sweep_loops *sweeps = loops_best()->sweeps[sizeof(Real) == sizeof(double)];

	for (int64_t row = first_row; row < end_row; row++)
		run_on_row(&map, sweeps, (Real *)operands->from, (Real *)operands->with,
		           (Real *)operands->to, row);
}
