/*
 * Each axis takes one sweep if its lines are short and many. Otherwise a line is folded into a
 * matrix, whose columns and then rows are transformed. A length with a large prime factor becomes a
 * convolution with a chirp, which is Bluestein's algorithm. Real samples are taken in pairs.
 */
#include "daemon/worker/backend/cpu/instant.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/worker/backend/cpu/roots.h"
#include "daemon/worker/backend/cpu/sweep.h"
#include "daemon/worker/backend/cpu/team.h"

enum {
	MAX_SWEEPS = 7 * FFT_MAX_RANK + 2,
	MAX_LINE = 8192,     /* whose vectors still fit in the second-level cache */
	MAX_LONE_LINE = 32,  /* a longer one is folded, if it would leave vectors half empty */
	MAX_LONE_RADIX = 61, /* likewise, a larger one is slower than a chirp */
	CLAIMS_PER_THREAD = 8,
};

/* It is laid out twice: first without memory, to learn how much its tables take. */
struct instant {
	struct fft_key key;
	const struct sweep_loops *loops;
	struct sweep sweeps[MAX_SWEEPS];
	int sweep_count;
	int64_t spare_bytes, buffers_bytes; /* the two parts of the work area */
	char *tables;
	int64_t table_bytes, working_bytes;
	bool failed;
};

/* Packed lines of one axis: `outer` blocks, `pitch` apart, in which `inner` lines interleave. */
struct axis {
	int64_t outer, length, inner;
};

struct place {
	enum region_of_fft region;
	int64_t pitch;
};

static int64_t element_bytes(const struct instant *t)
{
	return type_bytes(t->key.type);
}

/* ---- Running ---- */

struct shared_sweep {
	const struct instant *instant;
	const struct sweep *sweep;
	char *from, *to, *buffers;
	int64_t pieces, claim;
	_Atomic int64_t next;
};

static void take_pieces(void *context, int member)
{
	struct shared_sweep *s = context;
	char *buffer = s->buffers + member * s->sweep->buffer_bytes;

	for (int64_t first; (first = atomic_fetch_add(&s->next, s->claim)) < s->pieces;)
		for (int64_t piece = first; piece < min64(first + s->claim, s->pieces); piece++)
			s->instant->loops->run[s->sweep->kind](s->sweep, piece, s->from, s->to,
			                                       buffer);
}

static void run_sweep(const struct instant *t, const struct sweep *sweep, char *from, char *to,
                      char *buffers)
{
	struct shared_sweep s = { t, sweep, from, to, buffers, .pieces = t->loops->pieces(sweep) };
	int members = min64(sweep->threads, s.pieces);

	s.claim = members > 1 ? divide_up(s.pieces, members * CLAIMS_PER_THREAD) : s.pieces;
	team_run(take_pieces, &s, members);
}

static void space_out(struct lines *lines, int64_t columns, const int64_t spacing[2])
{
	int64_t wider = lines->region == FFT_SPARE ? columns : spacing[lines->region == FFT_OUTPUT];

	lines->step = lines->step / columns * wider;
	for (int axis = OUTER; axis < INNER; axis++)
		lines->stride[axis] = lines->stride[axis] / columns * wider;
}

void instant_run(const struct instant *t, char *in, char *out, char *work, const int64_t spacing[2])
{
	char *regions[] = { [FFT_INPUT] = in, [FFT_OUTPUT] = out, [FFT_SPARE] = work };

	for (int i = 0; i < t->sweep_count; i++) {
		const struct sweep *sweep = &t->sweeps[i];
		struct sweep spaced;

		if (*spacing) {
			spaced = *sweep;
			space_out(&spaced.from, t->key.interleaved, spacing);
			space_out(&spaced.to, t->key.interleaved, spacing);
			sweep = &spaced;
		}
		run_sweep(t, sweep, regions[sweep->from.region], regions[sweep->to.region],
		          work + t->spare_bytes);
	}
}

/* ---- Lengths ---- */

/* The product of its prime factors above `largest`. */
static int64_t without_factors(int64_t n, int largest)
{
	for (int factor = 2; factor <= largest && n > 1; factor++)
		while (n % factor == 0)
			n /= factor;
	return n;
}

/* Interleaved lines are slow to fold, so more than half a vector of them is enough. */
static bool has_few_lines(const struct instant *t, struct axis axis)
{
	if (axis.inner == 1)
		return axis.outer < VECTOR_LINES;
	return axis.outer * axis.inner * element_bytes(t) <= MAX_VECTOR_BYTES / 2;
}

/* The rows of the matrix that a line is folded into: about as many as its columns, or 1. */
static int64_t rows_of_fold(const struct instant *t, struct axis axis)
{
	int64_t n = axis.length, rows = 1, columns = 1;

	if (n <= (has_few_lines(t, axis) ? MAX_LONE_LINE : MAX_LINE))
		return 1;
	for (int factor = MAX_RADIX; n > 1; factor--)
		for (; n % factor == 0 && without_factors(factor, factor - 1) > 1; n /= factor)
			*(rows < columns ? &rows : &columns) *= factor;
	return min64(rows, columns);
}

static int64_t convolution_length(int64_t length)
{
	int64_t step = power_of_two_below((2 * length - 1) / 8);
	int64_t padded = round_up(2 * length - 1, step);

	while (without_factors(padded, 7) > 1)
		padded += step;
	return padded;
}

static void choose_radices(int64_t length, uint8_t *radices)
{
	for (; length % 8 == 0 && length % 32 != 16; length /= 8)
		*radices++ = 8;
	for (; length % 4 == 0; length /= 4)
		*radices++ = 4;
	for (int factor = 2; length > 1; factor++)
		for (; length % factor == 0; length /= factor)
			*radices++ = factor;
}

/* ---- Tables ---- */

/* NULL while it is only being measured. */
static void *add_table(struct instant *t, int64_t bytes)
{
	char *table = t->tables ? t->tables + t->table_bytes : NULL;

	t->table_bytes += round_up(bytes, MAX_VECTOR_BYTES);
	return table;
}

static void write_roots(struct instant *t, struct roots roots, void *table)
{
	t->working_bytes = max64(t->working_bytes, roots_working_bytes(roots.period));
	if (table && !roots_write(&roots, t->key.type, t->key.threads, table))
		t->failed = true;
}

static void *add_roots(struct instant *t, struct roots roots)
{
	void *table = add_table(t, roots.rows * roots.columns * element_bytes(t));

	write_roots(t, roots, table);
	return table;
}

/* The butterflies reverse the digits of an index. An inverse is the same with its bins mirrored. */
static const int32_t *add_order(struct instant *t, const struct sweep *sweep, bool inverse)
{
	int32_t *order = add_table(t, (sweep->length + 1) * sizeof(*order));
	int64_t known = 1, span = sweep->length;

	if (!order)
		return NULL;
	order[0] = 0;
	order[sweep->length] = sweep->length; /* the last bin of real samples */
	for (const uint8_t *radix = sweep->radices; *radix; known *= *radix++) {
		span /= *radix;
		for (int64_t k = known; k < known * *radix; k++)
			order[k] = order[k - known] + span;
	}
	for (int64_t k = 1, mirror = known - 1; inverse && k < mirror; k++, mirror--) {
		int32_t kept = order[k];

		order[k] = order[mirror];
		order[mirror] = kept;
	}
	return order;
}

static void add_twiddles(struct instant *t, struct sweep *sweep, bool inverse)
{
	int64_t fine = min64(sqrt(sweep->length), MAX_FINE_TWIDDLES),
		columns = sweep->count[MIDDLE];
	int64_t coarse = divide_up(sweep->length, fine);
	char *table = add_table(t, (fine + coarse) * columns * element_bytes(t));
	struct roots roots = { sweep->length * columns, fine, columns, .slope_per_row = 1,
		               .conjugate = inverse };

	write_roots(t, roots, table);
	roots.rows = coarse;
	roots.slope_per_row = fine;
	write_roots(t, roots, table ? table + fine * columns * element_bytes(t) : NULL);
	sweep->fine = fine;
	sweep->twiddles = table;
}

/* ---- Sweeps ---- */

static struct lines lines_at(struct place place, struct axis axis, int64_t step, int64_t middle)
{
	return (struct lines){ place.region, step * axis.inner,
		               .stride = { place.pitch, middle * axis.inner, 1 } };
}

static struct sweep *add_sweep(struct instant *t, enum sweep_kind kind, struct axis axis,
                               struct place from, struct place to)
{
	t->sweeps[t->sweep_count] = (struct sweep){
		.kind = kind,
		.threads = t->key.threads,
		.length = axis.length,
		.padded = axis.length,
		.count = { axis.outer, 1, axis.inner },
		.from = lines_at(from, axis, 1, 0),
		.to = lines_at(to, axis, 1, 0),
	};
	return &t->sweeps[t->sweep_count++];
}

/* Columns may be given any spacing. */
static bool rows_may_collide(const struct instant *t, const struct sweep *sweep)
{
	if (fft_is_of_columns(&t->key) && t->key.interleaved * element_bytes(t) >= STRIP_BYTES)
		return true;
	return sweep->from.step * element_bytes(t) % COLLIDING_BYTES == 0;
}

/* One for each thread that can have a piece, where those are widest. */
static void add_buffers(struct instant *t, struct sweep *sweep)
{
	int64_t piece_bytes = sweep->in_strips ? STRIP_BYTES : MAX_VECTOR_BYTES;
	int64_t pieces = divide_up(sweep_lines(sweep) * element_bytes(t), piece_bytes);

	sweep->threads = min64(sweep->threads, pieces);
	sweep->buffer_bytes = (sweep->length + 1) * piece_bytes;
	t->buffers_bytes = max64(t->buffers_bytes, sweep->threads * sweep->buffer_bytes);
}

/* Which lines of the matrix that each line of the axis is folded into. */
enum course {
	COLUMNS,
	ROWS,
};

static struct sweep *add_lines(struct instant *t, struct axis axis, int64_t rows,
                               enum course course, struct place from, struct place to, bool inverse)
{
	struct sweep *sweep = add_sweep(t, SWEEP_LINES, axis, from, to);
	int64_t columns = axis.length / rows;
	int64_t step = course == COLUMNS ? columns : 1, middle = course == COLUMNS ? 1 : columns;

	sweep->length = course == COLUMNS ? rows : columns;
	sweep->count[MIDDLE] = axis.length / sweep->length;
	sweep->from = lines_at(from, axis, step, middle);
	sweep->to = lines_at(to, axis, step, middle);
	choose_radices(sweep->length, sweep->radices);
	sweep->roots = add_roots(t, (struct roots){ sweep->length, 1, sweep->length, .slope = 1 });
	sweep->order = add_order(t, sweep, inverse);
	sweep->in_strips = sweep->length > CACHE_WAYS && rows_may_collide(t, sweep);
	add_buffers(t, sweep);
	return sweep;
}

static struct place add_spare(struct instant *t, struct axis axis)
{
	int64_t pitch = axis.length * axis.inner;

	t->spare_bytes = max64(t->spare_bytes,
	                       round_up(axis.outer * pitch * element_bytes(t), MAX_VECTOR_BYTES));
	return (struct place){ FFT_SPARE, pitch };
}

/* The first sweep transposes the matrix, so that the second leaves the bins in their order. */
static void add_smooth_axis(struct instant *t, struct axis axis, struct place from, struct place to,
                            bool inverse)
{
	int64_t rows = rows_of_fold(t, axis);

	if (rows == 1) {
		add_lines(t, axis, 1, ROWS, from, to, inverse);
		return;
	}

	struct place between =
		from.region == to.region || t->key.in_place ? add_spare(t, axis) : to;
	struct sweep *first = add_lines(t, axis, rows, COLUMNS, from, between, inverse);

	first->to = lines_at(between, axis, 1, rows);
	add_twiddles(t, first, inverse);
	add_lines(t, axis, axis.length / rows, COLUMNS, between, to, inverse);
}

/* For a convolution, whose bins may lie in any order: the inverse finds them as they were left. */
static void add_in_place(struct instant *t, struct axis axis, int64_t rows, struct place at,
                         bool inverse)
{
	if (rows > 1)
		add_twiddles(t, add_lines(t, axis, rows, inverse ? ROWS : COLUMNS, at, at, inverse),
		             inverse);
	add_lines(t, axis, rows, inverse && rows > 1 ? COLUMNS : ROWS, at, at, inverse);
}

/* The conjugate chirp, from 0 on and from 1 - length up to 0, with the convolution's scale. */
static void write_kernel(struct instant *t, struct roots chirp, char *kernel, int64_t padded)
{
	int64_t length = chirp.columns, gap = padded - (2 * length - 1);

	chirp.conjugate = !chirp.conjugate;
	chirp.divisor = padded;
	write_roots(t, chirp, kernel);
	memset(kernel + length * element_bytes(t), 0, gap * element_bytes(t));
	/* (j + 1 - length)^2, less whole turns. */
	chirp.first = 1 + length % 2 * length;
	chirp.slope = 2;
	chirp.columns = length - 1;
	write_roots(t, chirp, kernel + (length + gap) * element_bytes(t));
}

/* By the sweeps from `first` on, which are those that the data will take. */
static void transform_kernel(struct instant *t, int first, char *kernel)
{
	char *buffers = malloc(t->buffers_bytes);

	t->failed |= !buffers;
	for (int i = first; i < t->sweep_count && !t->failed; i++) {
		struct sweep alone = t->sweeps[i];
		int64_t inner = alone.count[INNER];

		alone.count[OUTER] = alone.count[INNER] = 1;
		alone.from.step /= inner;
		alone.from.stride[MIDDLE] /= inner;
		alone.to = alone.from;
		run_sweep(t, &alone, kernel, kernel, buffers);
	}
	free(buffers);
}

static void add_rough_axis(struct instant *t, struct axis axis, struct place from, struct place to,
                           bool inverse)
{
	struct axis padded = { axis.outer, convolution_length(axis.length), axis.inner };
	struct place spare = add_spare(t, padded);
	int64_t rows = rows_of_fold(t, padded);
	struct roots roots = { 2 * axis.length, 1, axis.length, .curve = 1, .conjugate = inverse };
	char *chirp = add_roots(t, roots);
	char *kernel = add_table(t, padded.length * element_bytes(t));
	struct sweep *padding = add_sweep(t, SWEEP_PRODUCT, axis, from, spare);
	int first = t->sweep_count;

	padding->factors = chirp;
	padding->padded = padded.length;
	add_in_place(t, padded, rows, spare, false);
	if (kernel) {
		write_kernel(t, roots, kernel, padded.length);
		transform_kernel(t, first, kernel);
	}
	add_sweep(t, SWEEP_PRODUCT, padded, spare, spare)->factors = kernel;
	add_in_place(t, padded, rows, spare, true);
	add_sweep(t, SWEEP_PRODUCT, axis, spare, to)->factors = chirp;
}

static bool is_rough(struct axis axis)
{
	bool fills_vectors = axis.outer * axis.length * axis.inner >= VECTOR_LINES * MAX_RADIX;

	return without_factors(axis.length, fills_vectors ? MAX_RADIX : MAX_LONE_RADIX) > 1;
}

static void add_axis(struct instant *t, struct axis axis, struct place from, struct place to)
{
	bool inverse = t->key.kind == FFT_INVERSE || t->key.kind == FFT_COMPLEX_TO_REAL;

	(is_rough(axis) ? add_rough_axis : add_smooth_axis)(t, axis, from, to, inverse);
}

/* All but the last, in place. That one has `width` elements. */
static void add_outer_axes(struct instant *t, struct axis last, struct place at)
{
	struct axis axis = { last.outer, .inner = at.pitch };

	for (int i = t->key.rank - 2; i >= 0; i--, axis.inner *= axis.length) {
		axis.length = t->key.length[i];
		axis.outer /= axis.length;
		at.pitch = axis.length * axis.inner;
		add_axis(t, axis, at, at);
	}
}

/* Bin k is mixed with its mirror image by -i exp(-i pi k / length), and back by the conjugate. */
static const void *add_mixing(struct instant *t, int64_t length)
{
	return add_roots(t,
	                 (struct roots){ 4 * length, 1, length / 2 + 1, .slope = 2, .first = length,
	                                 .conjugate = t->key.kind == FFT_COMPLEX_TO_REAL });
}

static void add_short_real_axis(struct instant *t, struct axis axis, struct place in,
                                struct place out)
{
	bool to_real = t->key.kind == FFT_COMPLEX_TO_REAL;
	struct sweep *sweep = add_lines(t, axis, 1, ROWS, in, out, to_real);
	struct lines *samples = to_real ? &sweep->to : &sweep->from;

	sweep->kind = to_real ? SWEEP_TO_REAL : SWEEP_FROM_REAL;
	sweep->factors = add_mixing(t, axis.length);
	samples->is_real = axis.inner > 1;
	samples->stride[OUTER] *= samples->is_real ? 2 : 1;
}

static void add_long_real_axis(struct instant *t, struct axis axis, struct place in,
                               struct place out)
{
	bool to_real = t->key.kind == FFT_COMPLEX_TO_REAL;

	if (to_real)
		add_sweep(t, SWEEP_PAIR, axis, in, in)->factors = add_mixing(t, axis.length);
	if (axis.inner == 1) {
		add_axis(t, axis, in, out);
	} else if (to_real) {
		add_axis(t, axis, in, in);
		add_sweep(t, SWEEP_UNZIP, axis, in, out);
	} else {
		add_sweep(t, SWEEP_ZIP, axis, in, out);
		add_axis(t, axis, out, out);
	}
	if (!to_real)
		add_sweep(t, SWEEP_UNPAIR, axis, out, out)->factors = add_mixing(t, axis.length);
}

static void add_real_axis(struct instant *t, struct axis axis, struct place in, struct place out)
{
	bool is_short = !is_rough(axis) && rows_of_fold(t, axis) == 1;

	(is_short ? add_short_real_axis : add_long_real_axis)(t, axis, in, out);
}

static void lay_out(struct instant *t)
{
	const struct fft_key *key = &t->key;
	int64_t length = key->length[key->rank - 1], inner = fft_abreast(key);
	bool is_real = key->kind >= FFT_REAL_TO_COMPLEX, to_real = key->kind == FFT_COMPLEX_TO_REAL;
	struct axis last = { key->batch * (fft_points(key) / length), is_real ? length / 2 : length,
		             inner };
	struct place in = { FFT_INPUT, (last.length + to_real) * inner };
	struct place out = { FFT_OUTPUT, (last.length + (is_real && !to_real)) * inner };

	if (to_real)
		add_outer_axes(t, last, in);
	(is_real ? add_real_axis : add_axis)(t, last, in, out);
	if (!to_real)
		add_outer_axes(t, last, out);
}

struct plan_size instant_size(const struct fft_key *key)
{
	struct instant t = { .key = *key };

	lay_out(&t);
	return (struct plan_size){ .held = sizeof(t) + t.table_bytes,
		                   .working = max64(t.working_bytes,
		                                    t.spare_bytes ? t.buffers_bytes : 0),
		                   .work_area = t.spare_bytes + t.buffers_bytes };
}

struct instant *instant_new(const struct fft_key *key, const struct loops *loops)
{
	struct instant *t = malloc(sizeof(*t));
	void *tables;

	if (!t || backend_alloc(instant_size(key).held - sizeof(*t), &tables)) {
		free(t);
		return NULL;
	}
	*t = (struct instant){ *key, loops->sweeps[type_is_double(key->type)], .tables = tables };
	lay_out(t);
	if (!t->failed)
		return t;
	instant_free(t);
	return NULL;
}

void instant_free(struct instant *t)
{
	if (t)
		backend_free(t->tables);
	free(t);
}
