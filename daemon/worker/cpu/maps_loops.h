/* The loops around elements.h. A file defines Real and RUN_MAP, and includes this once. */
#include <pthread.h>

#include "daemon/worker/cpu/maps.h"
#include "daemon/worker/elements.h"

enum {
	SUMMED_BINS = 1024 /* at a time */
};

#define for_each_element(map, row, i)                       \
	for (int64_t row = 0; (row) < (map)->rows; (row)++) \
		for (int64_t i = 0; (i) < (map)->width; (i)++)

static void centre_row(const struct map *map, Real *row)
{
	int64_t parts = type_is_complex(map->type) ? 2 : 1;

	for (int part = 0; part < parts; part++) {
		double sum = 0;

		for (int64_t i = 0; i < map->width; i++)
			sum += row[parts * i + part];
		sum /= map->width;
		for (int64_t i = 0; i < map->width; i++)
			row[parts * i + part] -= sum;
	}
}

/* A job has one precision, so this lock covers every thread that adds to its sums. */
static void accumulate_row(const struct map *map, const Real *data, double *sums, int64_t row)
{
	static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;

	for (int64_t first = 0; first < map->width; first += SUMMED_BINS) {
		int64_t count = min64(SUMMED_BINS, map->width - first);
		double own[SUMMED_BINS] = { 0 };

		for (int64_t frame = 0; frame < map->measure.frames; frame++)
			for (int64_t i = 0; i < count; i++)
				own[i] += measure_at(map, data,
				                     (row * map->measure.frames + frame) *
				                                     map->width +
				                             first + i);
		pthread_mutex_lock(&lock);
		for (int64_t i = 0; i < count; i++)
			sums[row * map->width + first + i] += own[i];
		pthread_mutex_unlock(&lock);
	}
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

static void run_on_row(const struct map *map, const Real *from, void *to, int64_t row)
{
	if (map->kind == MAP_EDGES)
		edges_element(map, to, row);
	else if (map->kind == MAP_CENTRE)
		centre_row(map,
		           (Real *)to + row * map->width * (type_is_complex(map->type) ? 2 : 1));
	else if (map->kind == MAP_ACCUMULATE)
		accumulate_row(map, from, to, row);
	else
		find_peak(map, from, to, row);
}

void RUN_MAP(const struct map *given, const struct operands *operands)
{
	const struct map copy = *given, *map = &copy; /* which no store below can change */
	const Real *from = (Real *)operands->from, *with = (Real *)operands->with;
	Real *to = (Real *)operands->to;

	switch (map->kind) {
	case MAP_MULTIPLY:
		for_each_element (map, row, i)
			multiply_element(map, to, with, row, i);
		break;
	case MAP_TWIDDLE:
		for_each_element (map, row, i)
			twiddle_element(map, to, i);
		break;
	case MAP_MEASURE:
		for_each_element (map, row, i)
			measure_element(map, from, to, row, i);
		break;
	case MAP_OVERLAP:
		for_each_element (map, row, i)
			overlap_element(map, from, with, to, row, i);
		break;
	default:
		for (int64_t row = 0; row < map->rows; row++)
			run_on_row(map, from, to, row);
	}
}
