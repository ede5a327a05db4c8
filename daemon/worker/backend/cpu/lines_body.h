/*
 * The sweeps that transform lines. Each piece is gathered into a buffer, with one line in each
 * place of its vectors, transformed there and scattered. A part of sweeps_body.h.
 */
#include "daemon/worker/backend/cpu/butterflies.h"
#include "proto/base/util.h"

static int64_t piece_lines(const struct sweep *sweep)
{
	return sweep->in_strips ? STRIP_BYTES / sizeof(Complex) : WIDTH;
}

#define EACH_PLACE _Pragma("GCC unroll 8") for (int place = 0; place < WIDTH; place++)

/* Where the line for each place in a vector begins. */
struct starts {
	int64_t from[WIDTH], to[WIDTH], twiddles[WIDTH];
};

static int64_t start_of(const struct lines *lines, const int64_t index[LINE_AXES])
{
	return index[OUTER] * lines->stride[OUTER] + index[MIDDLE] * lines->stride[MIDDLE] +
	       index[INNER] * lines->stride[INNER];
}

/* Places that are left over do the last line again. */
static void find_starts(const struct sweep *sweep, int64_t line, struct starts *starts)
{
	const int64_t *count = sweep->count, rest = line / count[INNER];
	int64_t index[LINE_AXES] = { rest / count[MIDDLE], rest % count[MIDDLE],
		                     line % count[INNER] };

	for (int place = 0; place < WIDTH; place++) {
		starts->from[place] = start_of(&sweep->from, index);
		starts->to[place] = start_of(&sweep->to, index);
		starts->twiddles[place] = index[MIDDLE];
		if (++line < sweep_lines(sweep))
			for (int axis = INNER; ++index[axis] == count[axis]; axis--)
				index[axis] = 0;
	}
}

INLINE bool are_neighbours(const int64_t starts[WIDTH])
{
	for (int place = 1; place < WIDTH; place++)
		if (starts[place] != starts[0] + place)
			return false;
	return true;
}

/* Along packed lines it moves squares, of which the last may overlap the one before. */
static TARGET void gather(Vector *restrict to, const Complex *from, const int64_t starts[WIDTH],
                          int64_t step, int64_t length)
{
	if (are_neighbours(starts)) {
		for (int64_t i = 0; i < length; i++)
			to[i] = load(from + starts[0] + i * step, WIDTH);
	} else if (step == 1 && length >= WIDTH) {
		for (int64_t next = 0; next < length; next += WIDTH) {
			int64_t i = min64(next, length - WIDTH);
			Vector square[WIDTH];

			EACH_PLACE
				square[place] = load(from + starts[place] + i, WIDTH);
			transpose(square);
			EACH_PLACE
				to[i + place] = square[place];
		}
	} else {
		for (int64_t i = 0; i < length; i++, from += step)
			EACH_PLACE
				memcpy((Complex *)&to[i] + place, from + starts[place],
				       sizeof(Complex));
	}
}

static TARGET void scatter(Complex *restrict to, const Vector *from, const int32_t *order,
                           const int64_t starts[WIDTH], int64_t step, int64_t length)
{
	if (are_neighbours(starts)) {
		for (int64_t k = 0; k < length; k++)
			store(to + starts[0] + k * step, from[order[k]], WIDTH);
	} else if (step == 1 && length >= WIDTH) {
		for (int64_t next = 0; next < length; next += WIDTH) {
			int64_t k = min64(next, length - WIDTH);
			Vector square[WIDTH];

			EACH_PLACE
				square[place] = from[order[k + place]];
			transpose(square);
			EACH_PLACE
				store(to + starts[place] + k, square[place], WIDTH);
		}
	} else {
		for (int64_t k = 0; k < length; k++, to += step) {
			const Complex *bins = (const Complex *)&from[order[k]];

			EACH_PLACE
				memcpy(to + starts[place], bins + place, sizeof(Complex));
		}
	}
}

/* The samples of a pair lie `apart`, and so does the next pair after them. */
static TARGET void gather_pairs(Vector *restrict to, const Real *from, const int64_t starts[WIDTH],
                                int64_t apart, int64_t length)
{
	bool together = are_neighbours(starts);

	for (int64_t i = 0; i < length; i++, from += 2 * apart) {
		Real *pairs = (Real *)&to[i];

		if (together) {
#pragma omp simd
			for (int place = 0; place < WIDTH; place++) {
				pairs[2 * place] = from[starts[0] + place];
				pairs[2 * place + 1] = from[starts[0] + place + apart];
			}
		} else {
			EACH_PLACE {
				pairs[2 * place] = from[starts[place]];
				pairs[2 * place + 1] = from[starts[place] + apart];
			}
		}
	}
}

static TARGET void scatter_pairs(Real *restrict to, const Vector *from, const int32_t *order,
                                 const int64_t starts[WIDTH], int64_t apart, int64_t length)
{
	bool together = are_neighbours(starts);

	for (int64_t k = 0; k < length; k++, to += 2 * apart) {
		const Real *pairs = (const Real *)&from[order[k]];

		if (together) {
#pragma omp simd
			for (int place = 0; place < WIDTH; place++) {
				to[starts[0] + place] = pairs[2 * place];
				to[starts[0] + place + apart] = pairs[2 * place + 1];
			}
		} else {
			EACH_PLACE {
				to[starts[place]] = pairs[2 * place];
				to[starts[place] + apart] = pairs[2 * place + 1];
			}
		}
	}
}

static TARGET void twiddle(const struct sweep *sweep, Vector *data, const int64_t starts[WIDTH])
{
	int64_t columns = sweep->count[MIDDLE], fine_count = sweep->fine, length = sweep->length;
	const Complex *row = (const Complex *)sweep->twiddles + fine_count * columns;
	const int32_t *order = sweep->order;
	Vector fine[MAX_FINE_TWIDDLES], coarse = { 0 };

	gather(fine, sweep->twiddles, starts, columns, fine_count);
	for (int64_t first = 0; first < length; first += fine_count, row += columns) {
		gather(&coarse, row, starts, 0, 1);
		for (int64_t k = first ?: 1; k < min64(first + fine_count, length); k++)
			data[order[k]] = times(data[order[k]], times(fine[k - first], coarse));
	}
}

/* The imaginary parts of a real signal's first and last bins are zeros, whatever they hold. */
static TARGET void pair_bins(const struct sweep *sweep, Vector *data)
{
	const Complex *factors = sweep->factors;
	Vector first = data[0], last = data[sweep->length];

	data[0] = VECTOR_OF(REAL_TWICE, first) + conjugate(VECTOR_OF(REAL_TWICE, last));
	for (int64_t k = 1, mirror = sweep->length - 1; k <= mirror; k++, mirror--)
		mix(&data[k], &data[mirror], repeated(factors[k]), 1);
}

static TARGET void unpair_bins(const struct sweep *sweep, Vector *data)
{
	const Complex *factors = sweep->factors;
	const int32_t *order = sweep->order;
	Vector first = data[0], swapped = VECTOR_OF(SWAPPED, first);

	data[0] = real_parts(first + swapped);
	data[sweep->length] = real_parts(first - swapped);
	for (int64_t k = 1, mirror = sweep->length - 1; k <= mirror; k++, mirror--)
		mix(&data[order[k]], &data[order[mirror]], repeated(factors[k]), (Real)0.5);
}

INLINE void read_rows(const struct sweep *sweep, Vector *data, const void *from,
                      const struct starts *starts, int64_t first, int64_t count)
{
	int64_t step = sweep->from.step;

	if (sweep->from.is_real)
		gather_pairs(data + first, (const Real *)from + 2 * first * step, starts->from,
		             step, count);
	else
		gather(data + first, (const Complex *)from + first * step, starts->from, step,
		       count);
}

INLINE void write_rows(const struct sweep *sweep, const Vector *data, void *to,
                       const struct starts *starts, int64_t first, int64_t count)
{
	const int32_t *order = sweep->order + first;
	int64_t step = sweep->to.step;

	if (sweep->to.is_real)
		scatter_pairs((Real *)to + 2 * first * step, data, order, starts->to, step, count);
	else
		scatter((Complex *)to + first * step, data, order, starts->to, step, count);
}

static TARGET void run_lines(const struct sweep *sweep, int64_t piece, void *from, void *to,
                             void *buffer)
{
	int64_t line = piece * piece_lines(sweep), pitch = sweep->length + 1;
	int64_t read = sweep->length + (sweep->kind == SWEEP_TO_REAL);
	int64_t written = sweep->length + (sweep->kind == SWEEP_FROM_REAL);
	int vectors = divide_up(min64(piece_lines(sweep), sweep_lines(sweep) - line), WIDTH);
	int64_t rows = vectors > 1 ? CACHE_WAYS : pitch;
	struct starts starts[STRIP_BYTES / VECTOR_BYTES];
	Vector *data = buffer;

	for (int v = 0; v < vectors; v++)
		find_starts(sweep, line + v * WIDTH, &starts[v]);
	for (int64_t row = 0; row < read; row += rows)
		for (int v = 0; v < vectors; v++)
			read_rows(sweep, data + v * pitch, from, &starts[v], row,
			          min64(rows, read - row));
	for (int v = 0; v < vectors; v++) {
		if (sweep->kind == SWEEP_TO_REAL)
			pair_bins(sweep, data + v * pitch);
		transform(sweep, data + v * pitch);
		if (sweep->kind == SWEEP_FROM_REAL)
			unpair_bins(sweep, data + v * pitch);
		if (sweep->fine)
			twiddle(sweep, data + v * pitch, starts[v].twiddles);
	}
	for (int64_t row = 0; row < written; row += rows)
		for (int v = 0; v < vectors; v++)
			write_rows(sweep, data + v * pitch, to, &starts[v], row,
			           min64(rows, written - row));
}
