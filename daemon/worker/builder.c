#include "daemon/worker/builder.h"

#include <stdlib.h>

enum {
	SCRATCH_ALIGNMENT = 512
};

struct view view_of_side(const struct builder *b, enum side side)
{
	return (struct view){ { (enum place)side, 0 }, description_array(b->d, side) };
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

struct array packed_with(const struct builder *b, const int *axes, int count, bool is_complex)
{
	struct array array = b->shape;
	int order[FFTD_MAX_AXES], ordered = 0;
	uint32_t placed = 0;

	for (int i = 0; i < count + array.rank; i++) {
		int axis = i < count ? axes[i] : b->memory_order[i - count];

		if (!(placed & 1U << axis))
			order[ordered++] = axis;
		placed |= 1U << axis;
	}
	array.type = type_as(b->options->precision, is_complex);
	array_pack(&array, order);
	return array;
}

struct view scratch_for(struct builder *b, const struct array *array)
{
	struct program *program = b->program;
	struct span span = array_span(array);
	enum place place = PLACE_A;

	while (place == b->data.at.place || place == b->held)
		place++;
	program->parts = max64(program->parts, place - PLACE_A + 1);
	program->part_bytes = max64(program->part_bytes, round_up(span.bytes, SCRATCH_ALIGNMENT));
	return (struct view){ { place, span.origin }, *array };
}

struct view resident_at(struct builder *b, int64_t offset, const struct array *array)
{
	b->program->resident_bytes =
		max64(b->program->resident_bytes, offset + array_span(array).bytes);
	return (struct view){ { PLACE_RESIDENT, offset }, *array };
}

struct step *add_step(struct builder *b, enum step_kind kind, struct location from,
                      struct location to)
{
	struct program *program = b->program;
	struct step *steps = program->steps;

	/* The room doubles whenever a power of two has been filled. */
	if ((program->count & (program->count - 1)) == 0)
		steps = reallocarray(steps, max64(2 * program->count, 1), sizeof(*steps));
	if (!steps) {
		b->failed = true;
		return &b->spare;
	}
	program->steps = steps;
	steps[program->count] = (struct step){ .kind = kind, .from = from, .to = to, .with = to };
	return &steps[program->count++];
}

struct move *add_move(struct builder *b, struct view from, struct view to)
{
	struct move *move = &add_step(b, STEP_MOVE, from.at, to.at)->move;
	bool reads_link = b->options->across_link && on_host(&from) && !on_host(&to);

	move_init(move, &from.array, &to.array, reads_link ? &from.array : &to.array);
	return move;
}

struct step *add_map(struct builder *b, enum map_kind kind, int64_t width, struct view to)
{
	struct step *step = add_step(b, STEP_MAP, b->data.at, to.at);

	step->map = (struct map){
		.kind = kind,
		.type = b->data.array.type,
		.rows = array_elements(&b->data.array) / width,
		.width = width,
		.scale = 1,
	};
	b->data = to;
	return step;
}

static int add_key(struct builder *b, const struct fft_key *key)
{
	struct fft_keys *set = b->keys;

	for (int i = 0; i < set->count; i++)
		if (memcmp(&set->keys[i], key, sizeof(*key)) == 0)
			return i;

	struct fft_key *keys =
		set->complete ? NULL : reallocarray(set->keys, set->count + 1, sizeof(*keys));

	if (!keys) {
		b->failed = true;
		return 0;
	}
	set->keys = keys;
	keys[set->count] = *key;
	return set->count++;
}

/*
 * Any number of rows is a sum of powers of two, so a few plans serve every batch. Rows are whole
 * multiples of 8 bytes, so calls of two or more rows keep the next one aligned.
 */
void add_fft(struct builder *b, enum fft_kind kind, const int *axes, int rank,
             const int64_t *lengths, struct view target)
{
	struct fft_key key = { .kind = kind,
		               .rank = rank,
		               .batch = 1,
		               .threads = b->options->threads,
		               .type = type_as(b->options->precision, true) };
	struct location from = b->data.at, to = target.at;
	int64_t rows = array_elements(&b->data.array);

	for (int i = 0; i < rank; i++) {
		key.length[rank - 1 - i] = lengths[axes[i]];
		rows /= b->data.array.count[axes[i]];
	}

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
