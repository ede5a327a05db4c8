#include "daemon/worker/compile/builder.h"

#include <stdlib.h>

#define MIN_FFT_BYTES_PER_THREAD (32 * KIB)
#define MAX_REDONE_BYTES (2 * MIB) /* a GPU transforms that in the time of one more launch */

struct view view_of_port(const struct node *node)
{
	struct location sums = { SPACE_BLOCK, BLOCK_SUMS, 0 },
			host = { SPACE_HOST, node->port.index, 0 };

	return (struct view){ node->port.index == PORT_SUMS ? sums : host, node->shape };
}

struct view view_range(struct view view, int axis, int64_t first, int64_t count, int64_t step)
{
	view.at.offset += first * view.array.stride[axis] * type_bytes(view.array.type);
	view.array.count[axis] = count;
	view.array.stride[axis] *= count > 1 ? step : 1;
	return view;
}

struct view view_part(struct view view, int part)
{
	view.at.offset += part * type_part_bytes(view.array.type);
	view.array.type = type_part(view.array.type);
	for (int i = 0; i < view.array.rank; i++)
		view.array.stride[i] *= 2;
	return view;
}

struct array packed(const struct builder *b, struct array shape, const struct along *along,
                    int count)
{
	int order[FFTD_MAX_AXES], ordered = 0;
	uint32_t placed = 0;

	for (int i = 0; i < count + shape.rank; i++) {
		int axis = i < count                ? along[i].axis
		           : b->options->is_program ? shape.rank - 1 - (i - count)
		                                    : b->memory_order[i - count];

		if (!(placed & 1U << axis))
			order[ordered++] = axis;
		placed |= 1U << axis;
	}
	array_pack(&shape, order);
	return shape;
}

struct array array_as(struct array shape, bool is_complex)
{
	shape.type = type_as(shape.type, is_complex);
	return shape;
}

struct view scratch_for(struct builder *b, const struct array *array)
{
	struct span span = array_span(array);
	int slot = steps_add_slot(b->steps, span.bytes);

	b->failed |= slot < 0;
	return (struct view){ { SPACE_SCRATCH, slot, span.origin }, *array };
}

struct view begin_constant(struct builder *b, const struct array *array)
{
	int64_t offset = round_up(b->setup->bytes, FFT_ALIGNMENT);

	b->steps = &b->setup->steps;
	b->setup->bytes = offset + array_span(array).bytes;
	return (struct view){ { SPACE_BLOCK, BLOCK_CONSTANTS, offset }, *array };
}

void end_constant(struct builder *b)
{
	b->steps = b->chunk;
}

struct step *add_step(struct builder *b, enum step_kind kind, struct location from,
                      struct location to)
{
	struct step *step = steps_add(b->steps) ?: &b->spare;

	b->failed |= step == &b->spare;
	*step = (struct step){
		.kind = kind, .threads = b->options->threads, .from = from, .to = to, .with = to
	};
	return step;
}

struct move *add_move(struct builder *b, struct view from, struct view to)
{
	struct move *move = &add_step(b, STEP_MOVE, from.at, to.at)->move;
	bool reads_link = b->options->across_link && on_host(&from) && !on_host(&to);

	move_init(move, &from.array, &to.array, reads_link ? &from.array : &to.array);
	return move;
}

/* An array on the host stands for the others, since the step then crosses the link. */
void add_kernel(struct builder *b, const struct kernel *kernel)
{
	const struct expression *e = &kernel->expression;
	struct location to = kernel->arrays[e->results[0].access].at, from = to;
	struct kernel *copy = b->failed ? NULL : malloc(sizeof(*copy));

	for (int i = 0; i < e->access_count - e->result_count; i++)
		if (i == 0 || kernel->arrays[i].at.space == SPACE_HOST)
			from = kernel->arrays[i].at;
	b->failed |= !copy;
	if (!copy)
		return;
	*copy = *kernel;
	copy->key = keys_add_expression(b->keys, e);

	struct step *step = add_step(b, STEP_KERNEL, from, to);

	step->kernel = copy;
	b->failed |= copy->key < 0;
	if (step == &b->spare)
		free(copy);
}

struct step *add_map(struct builder *b, enum map_kind kind, struct value *value, int64_t width,
                     struct view to)
{
	struct step *step = add_step(b, STEP_MAP, value->view.at, to.at);

	step->map = (struct map){
		.kind = kind,
		.type = value->view.array.type,
		.rows = array_elements(&value->view.array) / width,
		.width = width,
		.scale = 1,
	};
	value_moved(value, to);
	return step;
}

/*
 * On a GPU, the last rows of a batch take one call if it can start so many rows early, and do those
 * again. That needs their input, which a program or an FFT to real samples may have overwritten.
 */
static int64_t rows_to_redo(const struct builder *b, const struct fft_key *key, int64_t rows_left)
{
	int64_t rows = power_of_two_above(rows_left) - rows_left;
	int64_t from_bytes = rows * (fft_bytes(key, false) / key->batch);
	int64_t to_bytes = rows * (fft_bytes(key, true) / key->batch);
	bool can = b->options->copies && !b->options->is_program &&
	           key->kind != FFT_COMPLEX_TO_REAL && (from_bytes | to_bytes) % FFT_ALIGNMENT == 0;

	return can && to_bytes <= MAX_REDONE_BYTES ? rows : 0;
}

static int64_t lines_abreast(const struct array *array, int axis)
{
	int64_t lines = 1;

	for (int i = 0; i < array->rank; i++)
		if (array->stride[i] < array->stride[axis])
			lines *= array->count[i];
	return lines;
}

/*
 * Any number of rows is a sum of powers of two, so a few plans serve every batch. Rows are whole
 * multiples of 8 bytes, so calls of two or more rows keep the next one aligned.
 */
void add_fft(struct builder *b, enum fft_kind kind, struct value *value, const struct along *along,
             int rank, struct view to)
{
	const struct array *samples = kind == FFT_COMPLEX_TO_REAL ? &to.array : &value->view.array;
	struct fft_key key = { .kind = kind,
		               .rank = rank,
		               .batch = 1,
		               .threads = b->options->threads,
		               .type = type_as(samples->type, true),
		               .reproducible =
		                       b->options->reproducible && !b->options->across_link };
	struct location source = value->view.at, target = to.at;

	for (int i = 0; i < rank; i++)
		key.length[rank - 1 - i] = samples->count[along[i].axis];
	if (key.length[rank - 1] > 1 && samples->stride[along->axis] > 1)
		key.interleaved = lines_abreast(samples, along->axis);
	key.in_place = fft_is_of_columns(&key) && b->options->in_place;

	bool odd_rows = (fft_bytes(&key, false) | fft_bytes(&key, true)) % FFT_ALIGNMENT;
	int64_t most_bytes = key.threads > 1 ? INT64_MAX : b->options->fft_bytes;
	int64_t fewest = max64(key.interleaved ? VECTOR_LINES / key.interleaved : 1, 1 + odd_rows);
	int64_t most = max64(most_bytes / fft_bytes(&key, true), fewest);
	int64_t row_samples = fft_points(&key) * fft_abreast(&key);

	for (int64_t rows = array_elements(samples) / row_samples; rows;) {
		key.batch = power_of_two_below(min64(rows, most));
		if (b->options->is_program)
			key.threads =
				min64(b->options->threads,
			              divide_up(fft_bytes(&key, true), MIN_FFT_BYTES_PER_THREAD));

		struct fft fft = { keys_add_fft(b->keys, &key),
			           rows / key.batch,
			           fft_bytes(&key, false),
			           fft_bytes(&key, true),
			           { 0 } };

		if (fft_is_of_columns(&key)) {
			fft.spacing[false] = value->view.array.stride[along->axis];
			fft.spacing[true] = to.array.stride[along->axis];
		}
		b->failed |= fft.plan < 0;
		add_step(b, STEP_FFT, source, target)->fft = fft;

		int64_t left = rows % key.batch;

		left += left ? rows_to_redo(b, &key, left) : 0;
		source.offset += (rows - left) * (fft_distance(&fft, &key, false) / key.batch);
		target.offset += (rows - left) * (fft_distance(&fft, &key, true) / key.batch);
		rows = left;
	}
	value_moved(value, to);
}
