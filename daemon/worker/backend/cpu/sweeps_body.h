/* The loops of sweep.h. A file defines SWEEPS and what vectors.h needs, and includes this once. */
#include "daemon/worker/backend/cpu/loops.h"
#include "daemon/worker/backend/cpu/sweep.h"
#include "daemon/worker/backend/cpu/vectors.h"
#include "proto/base/util.h"

enum {
	PIECE_ELEMENTS = 2048 /* or so, of a product or a pairing */
};

/* ---- Butterflies: forward transforms of a few vectors, in place ---- */

INLINE void butterfly_2(Vector *a, Vector *b)
{
	Vector sum = *a + *b;

	*b = *a - *b;
	*a = sum;
}

INLINE void butterfly_4(Vector x[4])
{
	Vector even = x[0] + x[2], odd = x[1] + x[3];
	Vector cosine = x[0] - x[2], sine = times_i(x[1] - x[3]);

	x[0] = even + odd;
	x[1] = cosine - sine;
	x[2] = even - odd;
	x[3] = cosine + sine;
}

INLINE void butterfly_8(Vector x[8])
{
	const Real root_half = (Real)0.70710678118654752440;
	Vector even[4] = { x[0], x[2], x[4], x[6] }, odd[4] = { x[1], x[3], x[5], x[7] };

	butterfly_4(even);
	butterfly_4(odd);
	odd[1] = (odd[1] - times_i(odd[1])) * root_half;
	odd[2] = -times_i(odd[2]);
	odd[3] = (odd[3] + times_i(odd[3])) * -root_half;
#pragma GCC unroll 8
	for (int k = 0; k < 4; k++) {
		x[k] = even[k] + odd[k];
		x[k + 4] = even[k] - odd[k];
	}
}

/* Mirror images share their cosines and sines. `pairs` is room for as many vectors as x has. */
INLINE void butterfly_odd(Vector *x, Vector *pairs, int radix, const Complex *roots)
{
	Vector first = x[0];

#pragma GCC unroll 8
	for (int j = 1; j <= radix / 2; j++) {
		pairs[j] = x[j] + x[radix - j];
		pairs[radix - j] = times_i(x[j] - x[radix - j]);
		x[0] += pairs[j];
	}
#pragma GCC unroll 3
	for (int k = 1; k <= radix / 2; k++) {
		Vector cosines = first + pairs[1] * roots[k].re,
		       sines = pairs[radix - 1] * roots[k].im;

#pragma GCC unroll 2
		for (int j = 2, turn = k; j <= radix / 2; j++) {
			turn += turn + k < radix ? k : k - radix;
			cosines += pairs[j] * roots[turn].re;
			sines += pairs[radix - j] * roots[turn].im;
		}
		x[k] = cosines + sines;
		x[radix - k] = cosines - sines;
	}
}

/*
 * Turns each block of `size` vectors into `radix` smaller ones, whose transforms make up its own.
 * `x` is room for twice `radix` vectors.
 */
INLINE void decimate(const struct sweep *sweep, Vector *data, int64_t size, int radix, Vector *x)
{
	const Complex *roots = sweep->factors;
	int64_t length = sweep->length, span = size / radix, blocks = length / size;
	Complex own_roots[MAX_RADIX];

	for (int k = 0; radix % 2 && k < radix; k++)
		own_roots[k] = roots[k * span * blocks];
	for (Vector *block = data; block < data + length; block += size) {
		for (int64_t j = 0; j < span; j++) {
#pragma GCC unroll 8
			for (int k = 0; k < radix; k++)
				x[k] = block[j + k * span];
			if (radix % 2)
				butterfly_odd(x, x + radix, radix, own_roots);
			else if (radix == 8)
				butterfly_8(x);
			else if (radix == 4)
				butterfly_4(x);
			else
				butterfly_2(&x[0], &x[1]);
#pragma GCC unroll 8
			for (int k = 0; k < radix; k++)
				block[j + k * span] =
					j && k ? times_number(x[k], roots[j * k * blocks]) : x[k];
		}
	}
}

static TARGET void decimate_by_any(const struct sweep *sweep, Vector *data, int64_t size, int radix)
{
	Vector x[2 * MAX_RADIX];

	decimate(sweep, data, size, radix | 1, x);
}

static TARGET void transform(const struct sweep *sweep, Vector *data)
{
	int64_t size = sweep->length;

	for (const uint8_t *radix = sweep->radices; *radix; size /= *radix++) {
		Vector x[2 * 8];

		/* With a constant radix, the vectors stay in registers. */
		switch (*radix) {
		case 2:
			decimate(sweep, data, size, 2, x);
			break;
		case 3:
			decimate(sweep, data, size, 3, x);
			break;
		case 4:
			decimate(sweep, data, size, 4, x);
			break;
		case 5:
			decimate(sweep, data, size, 5, x);
			break;
		case 7:
			decimate(sweep, data, size, 7, x);
			break;
		case 8:
			decimate(sweep, data, size, 8, x);
			break;
		default:
			decimate_by_any(sweep, data, size, *radix);
		}
	}
}

/* ---- Lines ---- */

static int64_t line_count(const struct sweep *sweep)
{
	return sweep->count[OUTER] * sweep->count[MIDDLE] * sweep->count[INNER];
}

static int64_t piece_lines(const struct sweep *sweep)
{
	return sweep->in_strips ? STRIP_BYTES / sizeof(Complex) : WIDTH;
}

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
		if (++line < line_count(sweep))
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

static TARGET void gather(Vector *restrict to, const Complex *from, const int64_t starts[WIDTH],
                          int64_t step, int64_t length)
{
	if (are_neighbours(starts)) {
		for (int64_t i = 0; i < length; i++)
			to[i] = load(from + starts[0] + i * step, WIDTH);
		return;
	}
	for (int64_t i = 0; i < length; i++, from += step) {
#pragma GCC unroll 8
		for (int place = 0; place < WIDTH; place++)
			memcpy((Complex *)&to[i] + place, from + starts[place], sizeof(Complex));
	}
}

static TARGET void scatter(const struct sweep *sweep, Complex *restrict to, const Vector *from,
                           const int64_t starts[WIDTH], int64_t first, int64_t length)
{
	int64_t step = sweep->to.step;
	const int32_t *order = sweep->order + first;

	to += first * step;

	if (are_neighbours(starts)) {
		for (int64_t k = 0; k < length; k++)
			store(to + starts[0] + k * step, from[order[k]], WIDTH);
		return;
	}
	for (int64_t k = 0; k < length; k++, to += step) {
		const Complex *bins = (const Complex *)&from[order[k]];

#pragma GCC unroll 8
		for (int place = 0; place < WIDTH; place++)
			memcpy(to + starts[place], bins + place, sizeof(Complex));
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

static TARGET void run_lines(const struct sweep *sweep, int64_t piece, void *from, void *to,
                             void *buffer)
{
	int64_t line = piece * piece_lines(sweep), length = sweep->length, step = sweep->from.step;
	int vectors = divide_up(min64(piece_lines(sweep), line_count(sweep) - line), WIDTH);
	int64_t rows = vectors > 1 ? CACHE_WAYS : length;
	struct starts starts[STRIP_BYTES / VECTOR_BYTES];
	Vector *data = buffer;

	for (int v = 0; v < vectors; v++)
		find_starts(sweep, line + v * WIDTH, &starts[v]);
	for (int64_t row = 0; row < length; row += rows)
		for (int v = 0; v < vectors; v++)
			gather(data + v * length + row, (Complex *)from + row * step,
			       starts[v].from, step, min64(rows, length - row));
	for (int v = 0; v < vectors; v++) {
		transform(sweep, data + v * length);
		if (sweep->fine)
			twiddle(sweep, data + v * length, starts[v].twiddles);
	}
	for (int64_t row = 0; row < length; row += rows)
		for (int v = 0; v < vectors; v++)
			scatter(sweep, to, data + v * length, starts[v].to, row,
			        min64(rows, length - row));
}

/* ---- Element by element ---- */

/* A pairing goes inward from both ends. */
static int64_t positions_of(const struct sweep *sweep)
{
	bool pairs = sweep->kind == SWEEP_PAIR || sweep->kind == SWEEP_UNPAIR;

	return pairs ? sweep->length / 2 + 1 : sweep->padded;
}

/* The positions along a line that make one piece. */
static int64_t piece_length(const struct sweep *sweep)
{
	return max64(PIECE_ELEMENTS / sweep->count[INNER], 1);
}

struct stretch {
	int64_t outer, first, end;
};

static struct stretch stretch_of(const struct sweep *sweep, int64_t piece)
{
	int64_t each = piece_length(sweep), pieces = divide_up(positions_of(sweep), each);
	int64_t first = piece % pieces * each;

	return (struct stretch){ piece / pieces, first, min64(first + each, positions_of(sweep)) };
}

INLINE void multiply_rows(Complex *to, const Complex *from, const Complex *factors, int64_t count,
                          bool by_conjugate)
{
	Vector signs = (Vector){ 0 } + 1;
	int64_t i = 0;

	if (by_conjugate)
		signs = conjugate(signs);
	for (; i + WIDTH <= count; i += WIDTH)
		store(to + i, times(load(from + i, WIDTH), load(factors + i, WIDTH) * signs),
		      WIDTH);
	for (; i < count; i++)
		store(to + i, times(load(from + i, 1), load(factors + i, 1) * signs), 1);
}

static TARGET void multiply(void *data, const void *factors, int64_t count, bool by_conjugate)
{
	multiply_rows(data, data, factors, count, by_conjugate);
}

INLINE void scale_row(Complex *to, const Complex *from, Complex factor, int64_t count)
{
	int64_t i = 0;

	for (; i + WIDTH <= count; i += WIDTH)
		store(to + i, times_number(load(from + i, WIDTH), factor), WIDTH);
	for (; i < count; i++)
		store(to + i, times_number(load(from + i, 1), factor), 1);
}

static TARGET void run_product(const struct sweep *sweep, int64_t piece, void *from, void *to,
                               void *unused)
{
	struct stretch s = stretch_of(sweep, piece);
	int64_t inner = sweep->count[INNER], zeros = min64(max64(sweep->length, s.first), s.end);
	const Complex *in = (Complex *)from + s.outer * sweep->from.stride[OUTER];
	const Complex *factors = sweep->factors;
	Complex *out = (Complex *)to + s.outer * sweep->to.stride[OUTER];

	(void)unused;
	if (inner == 1 && s.first < zeros)
		multiply_rows(out + s.first, in + s.first, factors + s.first, zeros - s.first,
		              false);
	for (int64_t j = s.first; inner > 1 && j < zeros; j++)
		scale_row(out + j * sweep->to.step, in + j * sweep->from.step, factors[j], inner);
	memset(out + zeros * inner, 0, (s.end - zeros) * inner * sizeof(*out));
}

INLINE void mix(Vector *bins, Vector *mirrors, Vector factors, Real scale)
{
	Vector a = *bins * scale, b = conjugate(*mirrors) * scale;
	Vector even = a + b, odd = times(a - b, factors);

	*bins = even + odd;
	*mirrors = conjugate(even - odd);
}

/* Mixes the bins of one line from k on with their mirror images. */
INLINE void mix_along(const struct sweep *sweep, Complex *row, int64_t k, Real scale, int width)
{
	Complex *mirror = row + sweep->length - k - (width - 1);
	Vector a = load(row + k, width), b = reversed(load(mirror, width), width);

	mix(&a, &b, load((const Complex *)sweep->factors + k, width), scale);
	store(row + k, a, width);
	store(mirror, reversed(b, width), width);
}

/* The same for bin k of interleaved lines, of which `row` is the first. */
INLINE void mix_across(const struct sweep *sweep, Complex *row, int64_t k, Real scale, int width)
{
	Complex *bin = row + k * sweep->count[INNER];
	Complex *mirror = row + (sweep->length - k) * sweep->count[INNER];
	Vector a = load(bin, width), b = load(mirror, width);

	mix(&a, &b, repeated(((const Complex *)sweep->factors)[k]), scale);
	store(bin, a, width);
	store(mirror, b, width);
}

/* The imaginary parts of a real signal's first and last bins are zeros, whatever they hold. */
static void mix_ends(const struct sweep *sweep, Complex *first)
{
	Complex *last = first + sweep->length * sweep->count[INNER];

	if (sweep->kind == SWEEP_UNPAIR) {
		*last = (Complex){ first->re - first->im, 0 };
		*first = (Complex){ first->re + first->im, 0 };
	} else {
		*first = (Complex){ first->re + last->re, first->re - last->re };
	}
}

static TARGET void run_pairing(const struct sweep *sweep, int64_t piece, void *from, void *to,
                               void *unused)
{
	struct stretch s = stretch_of(sweep, piece);
	Complex *row = (Complex *)to + s.outer * sweep->to.stride[OUTER];
	Real scale = sweep->kind == SWEEP_UNPAIR ? (Real)0.5 : 1;
	int64_t k = s.first ?: 1, inner = sweep->count[INNER];

	(void)from, (void)unused;
	for (int64_t i = 0; s.first == 0 && i < inner; i++)
		mix_ends(sweep, row + i);
	for (; inner == 1 && k + WIDTH <= s.end; k += WIDTH)
		mix_along(sweep, row, k, scale, WIDTH);
	for (; k < s.end; k++) {
		int64_t i = 0;

		for (; i + WIDTH <= inner; i += WIDTH)
			mix_across(sweep, row + i, k, scale, WIDTH);
		for (; i < inner; i++)
			mix_across(sweep, row + i, k, scale, 1);
	}
}

static TARGET void run_zip(const struct sweep *sweep, int64_t piece, void *from, void *to,
                           void *unused)
{
	struct stretch s = stretch_of(sweep, piece);
	int64_t inner = sweep->count[INNER], skipped = s.first * inner;
	const Real *in = (Real *)((Complex *)from + s.outer * sweep->from.stride[OUTER] + skipped);
	Real *out = (Real *)((Complex *)to + s.outer * sweep->to.stride[OUTER] + skipped);

	(void)unused;
	for (int64_t j = s.first; j < s.end; j++, in += 2 * inner, out += 2 * inner) {
		if (sweep->kind == SWEEP_ZIP) {
#pragma omp simd
			for (int64_t i = 0; i < inner; i++)
				out[2 * i] = in[i], out[2 * i + 1] = in[inner + i];
		} else {
#pragma omp simd
			for (int64_t i = 0; i < inner; i++)
				out[i] = in[2 * i], out[inner + i] = in[2 * i + 1];
		}
	}
}

static int64_t count_pieces(const struct sweep *sweep)
{
	if (sweep->kind == SWEEP_LINES)
		return divide_up(line_count(sweep), piece_lines(sweep));
	return sweep->count[OUTER] * divide_up(positions_of(sweep), piece_length(sweep));
}

const struct sweep_loops SWEEPS = {
	.pieces = count_pieces,
	.run = { [SWEEP_LINES] = run_lines,
	         [SWEEP_PRODUCT] = run_product,
	         [SWEEP_UNPAIR] = run_pairing,
	         [SWEEP_PAIR] = run_pairing,
	         [SWEEP_ZIP] = run_zip,
	         [SWEEP_UNZIP] = run_zip },
	.multiply = multiply,
};
