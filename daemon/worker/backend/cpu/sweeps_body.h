/* The loops of sweep.h. A file defines SWEEPS and what vectors.h needs, and includes this once. */
#include "daemon/worker/backend/cpu/loops.h"

#include "daemon/worker/backend/cpu/lines_body.h"

enum {
	PIECE_ELEMENTS = 2048 /* or so, of a product or a pairing */
};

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
	if (sweep->kind <= SWEEP_TO_REAL)
		return divide_up(sweep_lines(sweep), piece_lines(sweep));
	return sweep->count[OUTER] * divide_up(positions_of(sweep), piece_length(sweep));
}

const struct sweep_loops SWEEPS = {
	.pieces = count_pieces,
	.run = { [SWEEP_LINES] = run_lines,
	         [SWEEP_FROM_REAL] = run_lines,
	         [SWEEP_TO_REAL] = run_lines,
	         [SWEEP_PRODUCT] = run_product,
	         [SWEEP_UNPAIR] = run_pairing,
	         [SWEEP_PAIR] = run_pairing,
	         [SWEEP_ZIP] = run_zip,
	         [SWEEP_UNZIP] = run_zip },
	.multiply = multiply,
};
