/*
 * A program loads the chunk, makes one pass for each group of axes that a primitive FFT can take,
 * and stores the result. Each pass needs its axes innermost and packed, and gets a move to make
 * them so only if they are not. The data alternates between the two halves of the scratch memory.
 *
 * Real transforms of odd length run as complex ones: cuFFT lets their rows leak into each other,
 * and FFTW has no vector code for them.
 */
#include "daemon/worker/program.h"

#include <stdlib.h>
#include <string.h>

#include "proto/util.h"

enum {
	MIN_COPY_WIDTH = 64, /* narrower rows cross the link faster in a move */
	SCRATCH_ALIGNMENT = 512,
};

struct view {
	struct location at; /* of element 0 */
	struct array array;
};

struct builder {
	struct program *program;
	struct fft_keys *keys;
	const struct program_options *options;
	bool failed;
	struct step spare; /* written to once memory has run out */

	struct view data;   /* where the chunk is after the steps so far */
	struct array shape; /* the counts that it should have, padding included */
	struct view out;
	int memory_order[FFTD_MAX_AXES]; /* of the input, kept wherever there is a choice */
	/* Real primitives have one direction each; conjugating the complex side gives the other. */
	bool conjugate_first, conjugate_last;
	double scale;
};

struct pass {
	enum fft_kind kind;
	const int *axes; /* innermost first */
	int rank;
	bool edges; /* its rows are bins of real samples */
	bool last;
};

static bool on_host(const struct view *view)
{
	return view->at.place == PLACE_IN || view->at.place == PLACE_OUT;
}

static struct step *add_step(struct builder *b, enum step_kind kind, struct location from,
                             struct location to)
{
	struct program *program = b->program;
	struct step *steps = reallocarray(program->steps, program->count + 1, sizeof(*steps));

	if (!steps) {
		b->failed = true;
		return &b->spare;
	}
	program->steps = steps;
	steps[program->count] = (struct step){ .kind = kind, .from = from, .to = to };
	return &steps[program->count++];
}

static int add_key(struct builder *b, const struct fft_key *key)
{
	struct fft_keys *set = b->keys;

	for (int i = 0; i < set->count; i++)
		if (memcmp(&set->keys[i], key, sizeof(*key)) == 0)
			return i;

	struct fft_key *keys = reallocarray(set->keys, set->count + 1, sizeof(*keys));

	if (!keys) {
		b->failed = true;
		return 0;
	}
	set->keys = keys;
	keys[set->count] = *key;
	return set->count++;
}

/* Room for `array` in the half of the scratch memory that the data is not in. */
static struct view scratch_for(struct builder *b, const struct array *array)
{
	struct span span = array_span(array);

	b->program->half_bytes =
		max64(b->program->half_bytes, round_up(span.bytes, SCRATCH_ALIGNMENT));
	return (struct view){ { b->data.at.place == PLACE_A ? PLACE_B : PLACE_A, span.origin },
		              *array };
}

static struct location lowest_byte(const struct view *view)
{
	return (struct location){ view->at.place,
		                  view->at.offset - array_span(&view->array).origin };
}

static struct move *move_to(struct builder *b, struct view target)
{
	struct move *move = &add_step(b, STEP_MOVE, b->data.at, target.at)->move;
	bool reads_link = b->options->across_link && on_host(&b->data) && !on_host(&target);

	move_init(move, &b->data.array, &target.array, reads_link ? &b->data.array : &target.array);
	b->data = target;
	return move;
}

/*
 * Sees a host array as evenly spaced rows that hold nothing but its elements. `compact` is the
 * same array with the gaps between the rows closed. False if a pitched copy cannot do that.
 */
static bool as_rows(const struct array *array, struct copy *rows, struct array *compact)
{
	int64_t bytes = type_bytes(array->type), width = 1, height = 1, pitch = 0;
	int order[FFTD_MAX_AXES];

	*compact = *array;
	array_sort_axes(array, order);
	for (int i = 0; i < array->rank; i++) {
		int64_t count = array->count[order[i]], stride = llabs(array->stride[order[i]]);

		if (count == 1)
			continue;
		if (!pitch && stride <= width) {
			width += (count - 1) * stride;
			continue;
		}
		if (!pitch)
			pitch = stride;
		if (stride != pitch * height)
			return false;
		compact->stride[order[i]] = array->stride[order[i]] / pitch * width;
		height *= count;
	}
	pitch = max64(pitch, width);
	*rows = (struct copy){ width * bytes, height, pitch * bytes, pitch * bytes };
	return height == 1 || (rows->width >= MIN_COPY_WIDTH && rows->from_pitch <= INT32_MAX);
}

/* Input with gaps is left to the first move, which reads it faster than a pitched copy does. */
static void load(struct builder *b)
{
	struct array compact;
	struct copy rows;

	if (!b->options->copies || array_elements(&b->data.array) == 0 ||
	    !as_rows(&b->data.array, &rows, &compact) || rows.height > 1)
		return;

	struct view target = scratch_for(b, &compact);

	add_step(b, STEP_COPY, lowest_byte(&b->data), lowest_byte(&target))->copy = rows;
	b->data = target;
}

static bool is_finished_as(const struct builder *b, const struct array *data,
                           const struct array *wanted)
{
	return b->scale == 1 && !b->conjugate_last && array_equal(data, wanted);
}

static void finish_to(struct builder *b, struct view target)
{
	struct move *move = move_to(b, target);

	move->scale = b->scale;
	move->conjugate = b->conjugate_last;
}

static void store(struct builder *b)
{
	struct array compact;
	struct copy rows;

	if (b->data.at.place == PLACE_OUT)
		return;
	if (b->options->in_place && on_host(&b->data)) {
		struct array packed = b->data.array;

		array_pack(&packed, b->memory_order);
		move_to(b, scratch_for(b, &packed));
	}
	if (!b->options->copies || !as_rows(&b->out.array, &rows, &compact)) {
		finish_to(b, b->out);
		return;
	}
	if (on_host(&b->data) || !is_finished_as(b, &b->data.array, &compact))
		finish_to(b, scratch_for(b, &compact));
	rows.from_pitch = rows.width;
	add_step(b, STEP_COPY, lowest_byte(&b->data), lowest_byte(&b->out))->copy = rows;
}

/* The chunk's current shape, packed with the axes of the pass innermost. */
static struct array packed_for(const struct builder *b, const struct pass *pass, bool is_complex)
{
	struct array array = b->shape;
	int order[FFTD_MAX_AXES], count = 0;
	uint32_t placed = 0;

	for (int i = 0; i < pass->rank + array.rank; i++) {
		int axis = i < pass->rank ? pass->axes[i] : b->memory_order[i - pass->rank];

		if (!(placed & 1U << axis))
			order[count++] = axis;
		placed |= 1U << axis;
	}
	array.type = type_as(b->out.array.type, is_complex);
	array_pack(&array, order);
	return array;
}

/* Across a link, only the FFTs that touch each element once may work on host memory. */
static bool may_touch_host(const struct builder *b, const struct pass *pass, enum side side)
{
	if (!b->options->aligned[side] || b->options->copies)
		return false;
	return !b->options->across_link ||
	       (pass->rank == 1 && (pass->kind == FFT_FORWARD || pass->kind == FFT_INVERSE));
}

/*
 * Any number of rows is a sum of powers of two, so a few plans serve every batch. Rows are whole
 * multiples of 8 bytes, so calls of two or more rows keep the next one aligned.
 */
static void add_ffts(struct builder *b, struct fft_key key, int64_t rows, struct view target)
{
	struct location from = b->data.at, to = target.at;
	bool odd_rows = (fft_bytes(&key, false) | fft_bytes(&key, true)) % FFT_ALIGNMENT;
	int64_t most = max64(b->options->fft_bytes / fft_bytes(&key, true), odd_rows ? 2 : 1);

	while (rows) {
		key.batch = power_of_two_below(min64(rows, most));

		struct fft fft = { add_key(b, &key), rows / key.batch, fft_bytes(&key, false),
			           fft_bytes(&key, true) };

		add_step(b, STEP_FFT, from, to)->fft = fft;
		from.offset += fft.repeats * fft.from_bytes;
		to.offset += fft.repeats * fft.to_bytes;
		rows %= key.batch;
	}
	b->data = target;
}

/*
 * As a complex transform, the bins stand for their missing mirror images too: the samples are
 * twice the real part of the result, provided that the first bin, which has none, is halved.
 */
static void add_edges(struct builder *b, const struct pass *pass, int64_t rows)
{
	int64_t row_elements = b->shape.count[pass->axes[0]];
	bool as_complex = pass->kind != FFT_COMPLEX_TO_REAL;

	add_step(b, STEP_EDGES, b->data.at, b->data.at)->edges = (struct edges){
		.type = b->data.array.type,
		.rows = rows,
		.row_elements = row_elements,
		.nyquist = as_complex ? 0 : row_elements - 1,
		.first_scale = as_complex ? 0.5 : 1,
	};
	if (as_complex)
		b->scale *= 2;
}

static void add_pass(struct builder *b, const struct fftd_description *d, const struct pass *pass)
{
	struct array source = packed_for(b, pass, pass->kind != FFT_REAL_TO_COMPLEX);
	struct fft_key key = { .kind = pass->kind,
		               .rank = pass->rank,
		               .batch = 1,
		               .threads = b->options->threads,
		               .type = type_as(d->out_type, true) };
	int64_t rows = array_elements(&source), inner_length = d->axes[pass->axes[0]].length;

	for (int i = 0; i < pass->rank; i++) {
		key.length[pass->rank - 1 - i] = d->axes[pass->axes[i]].length;
		rows /= source.count[pass->axes[i]];
	}
	if (b->conjugate_first || !array_equal(&b->data.array, &source) ||
	    (on_host(&b->data) && (pass->edges || !may_touch_host(b, pass, SIDE_IN))))
		move_to(b, scratch_for(b, &source))->conjugate = b->conjugate_first;
	b->conjugate_first = false;
	if (pass->edges)
		add_edges(b, pass, rows);
	b->shape.count[pass->axes[0]] =
		pass->kind == FFT_REAL_TO_COMPLEX ? inner_length / 2 + 1 : inner_length;

	struct array result = packed_for(b, pass, pass->kind != FFT_COMPLEX_TO_REAL);
	bool direct = pass->last && is_finished_as(b, &result, &b->out.array) &&
	              may_touch_host(b, pass, SIDE_OUT) &&
	              !(b->options->in_place && on_host(&b->data));

	add_ffts(b, key, rows, direct ? b->out : scratch_for(b, &result));
}

/* Real samples are halved first, and are made last. An axis of one point needs no pass. */
static void add_passes(struct builder *b, const struct fftd_description *d)
{
	int axes[FFTD_MAX_AXES], listed = program_axis_order(d, axes), count = 0, halved = -1;

	for (int i = 0; i < listed; i++)
		if (d->axes[axes[i]].length > 1)
			axes[count++] = axes[i];
	for (int i = 0; i < count; i++)
		if (d->axes[axes[i]].role == FFTD_AXIS_HALVED)
			halved = axes[i];

	bool to_real = halved >= 0 && !type_is_complex(d->out_type);
	bool from_real = halved >= 0 && !to_real;
	bool inverse = halved >= 0 ? to_real : d->direction == FFTD_INVERSE;
	int64_t samples = halved >= 0 ? d->axes[halved].length : 0;

	b->conjugate_first = to_real && d->direction == FFTD_FORWARD;
	b->conjugate_last = from_real && d->direction == FFTD_INVERSE;
	if (halved >= 0)
		b->shape.count[halved] = to_real ? samples / 2 + 1 : samples;
	for (int done = 0; done < count - to_real; done += FFT_MAX_RANK) {
		struct pass pass = { .kind = inverse ? FFT_INVERSE : FFT_FORWARD,
			             .axes = axes + done,
			             .rank = min64(count - to_real - done, FFT_MAX_RANK) };

		pass.last = done + pass.rank == count;
		if (from_real && done == 0 && samples % 2 == 0)
			pass.kind = FFT_REAL_TO_COMPLEX;
		add_pass(b, d, &pass);
		if (from_real)
			b->data.array.count[halved] = b->shape.count[halved] = samples / 2 + 1;
	}
	if (to_real) {
		struct pass pass = { .kind = samples % 2 ? FFT_INVERSE : FFT_COMPLEX_TO_REAL,
			             .axes = &halved,
			             .rank = 1,
			             .edges = true,
			             .last = true };

		if (samples % 2)
			b->shape.count[halved] = samples;
		add_pass(b, d, &pass);
	}
}

int program_axis_order(const struct fftd_description *d, int order[FFTD_MAX_AXES])
{
	struct array in = description_array(d, SIDE_IN);
	bool halved_first = type_is_complex(d->out_type);
	const uint32_t roles[] = { halved_first ? FFTD_AXIS_HALVED : FFTD_AXIS_FFT,
		                   halved_first ? FFTD_AXIS_FFT : FFTD_AXIS_HALVED };
	int by_stride[FFTD_MAX_AXES], count = 0;

	array_sort_axes(&in, by_stride);
	for (size_t turn = 0; turn < ARRAY_SIZE(roles); turn++)
		for (int i = 0; i < in.rank; i++)
			if (d->axes[by_stride[i]].role == roles[turn])
				order[count++] = by_stride[i];
	return count;
}

bool program_build(struct program *program, struct fft_keys *keys,
                   const struct fftd_description *chunk, const struct program_options *options)
{
	struct builder b = {
		.program = program,
		.keys = keys,
		.options = options,
		.data = { { PLACE_IN, 0 }, description_array(chunk, SIDE_IN) },
		.out = { { PLACE_OUT, 0 }, description_array(chunk, SIDE_OUT) },
		.shape = description_array(chunk, SIDE_OUT),
		.scale = options->scale,
	};

	*program = (struct program){ 0 };
	array_sort_axes(&b.data.array, b.memory_order);
	load(&b);
	add_passes(&b, chunk);
	store(&b);
	return !b.failed;
}
