/*
 * What each map does to one element, written once for both backends and both precisions. CUDA
 * compiles these as templates; a C file defines Real before it includes them.
 */
#ifndef WORKER_ELEMENTS_H
#define WORKER_ELEMENTS_H

#include "daemon/worker/step.h"

#ifdef __CUDACC__
#define ELEMENT template <typename Real> static inline __device__
#else
#define ELEMENT static inline __attribute__((always_inline))
#endif

ELEMENT void edges_element(const struct map *map, Real *data, int64_t row)
{
	Real *bins = data + 2 * row * map->width;

	bins[0] *= (Real)map->scale;
	bins[1] = bins[2 * map->edges.nyquist + 1] = 0;
}

ELEMENT void multiply_element(const struct map *map, Real *data, const Real *with, int64_t row,
                              int64_t i)
{
	int64_t at = row * map->width + i, from = map->multiply.by_rows ? at : i;

	if (!type_is_complex(map->type)) {
		data[at] *= with[from];
		return;
	}

	Real *z = data + 2 * at, re = z[0], im = z[1];

	if (!map->multiply.by_complex) {
		z[0] = re * with[from];
		z[1] = im * with[from];
		return;
	}

	Real by_re = with[2 * from],
	     by_im = map->multiply.by_conjugate ? -with[2 * from + 1] : with[2 * from + 1];

	z[0] = re * by_re - im * by_im;
	z[1] = re * by_im + im * by_re;
	if (map->multiply.phase_only && (z[0] != 0 || z[1] != 0)) {
		Real size = hypot(z[0], z[1]);

		z[0] /= size;
		z[1] /= size;
	}
}

ELEMENT void twiddle_element(const struct map *map, Real *table, int64_t i)
{
	double angle =
		-M_PI * (map->twiddle.slope * i + map->twiddle.intercept) / map->twiddle.period;
	double weight = map->scale * (i == 0 ? map->twiddle.first : 1) *
	                (i == map->twiddle.last_index ? map->twiddle.last : 1);

	table[2 * i] = weight * cos(angle);
	table[2 * i + 1] = weight * sin(angle);
}

/* In float64, where the square of a float32 neither overflows nor vanishes. */
ELEMENT double power_at(const struct map *map, const Real *data, int64_t at)
{
	if (!type_is_complex(map->type))
		return (double)data[at] * data[at];
	return (double)data[2 * at] * data[2 * at] + (double)data[2 * at + 1] * data[2 * at + 1];
}

ELEMENT double measure_at(const struct map *map, const Real *data, int64_t at)
{
	if (!type_is_complex(map->type))
		return data[at];
	if (map->measure.result == FFTD_MAGNITUDE)
		return hypot(data[2 * at], data[2 * at + 1]);
	return power_at(map, data, at);
}

ELEMENT void measure_element(const struct map *map, const Real *data, Real *result, int64_t row,
                             int64_t i)
{
	double value = map->scale * measure_at(map, data, row * map->width + i);

	if (i >= map->measure.fold_from && i < map->measure.fold_to)
		value *= 2;
	result[row * map->width + i] =
		map->measure.result == FFTD_DECIBELS ? 10 * log10(value) : value;
}

ELEMENT void overlap_element(const struct map *map, const Real *data, const Real *window,
                             Real *result, int64_t row, int64_t i)
{
	int64_t parts = type_is_complex(map->type) ? 2 : 1, position = i + map->overlap.lead;
	int64_t frame = position / map->overlap.hop;
	double sum[2] = { 0, 0 }, norm = 0;

	if (frame >= map->overlap.frames)
		frame = map->overlap.frames - 1;
	for (int64_t at = position - frame * map->overlap.hop;
	     frame >= 0 && at < map->overlap.window; frame--, at += map->overlap.hop) {
		const Real *sample = data + parts * (row * map->overlap.row_pitch +
		                                     frame * map->overlap.frame_pitch + at);
		double weight = window[at];

		sum[0] += weight * sample[0];
		sum[1] += weight * sample[parts - 1];
		norm += weight * weight;
	}
	for (int part = 0; part < parts; part++)
		result[parts * (row * map->width + i) + part] =
			sum[part] / (norm > 1e-10 ? norm : 1);
}

/* A NaN wins, so that it shows in the result. */
ELEMENT double peak_height(const struct map *map, const Real *data, int64_t at)
{
	double power = power_at(map, data, at);

	return power == power ? power : INFINITY; // NOLINT(misc-redundant-expression)
}

ELEMENT void peak_write(const struct map *map, const Real *data, struct fftd_peak *peaks,
                        int64_t row, int64_t i)
{
	bool is_complex = type_is_complex(map->type);
	const Real *value = data + (is_complex ? 2 : 1) * (row * map->width + i);
	struct fftd_peak peak = { { 0, 0, 0 },
		                  map->scale * value[0],
		                  is_complex ? map->scale * value[1] : 0 };

	for (int axis = map->peak.rank - 1; axis >= 0; i /= map->peak.counts[axis--])
		peak.index[axis] = i % map->peak.counts[axis];
	peaks[row] = peak;
}

#endif
