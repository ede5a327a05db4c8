#include "tests/fuzz/bounds.h"

#include <inttypes.h>

#include "tests/fuzz/fuzz.h"

enum access {
	READS,
	WRITES
};

/* Bytes [low, high), counted from a step's location. */
struct reach {
	int64_t low, high;
};

struct walk {
	const struct placed_chunk *chunk;
	const struct step *step;
};

static void require_of_step(const struct walk *walk, bool condition, const char *fault)
{
	const struct placed_chunk *chunk = walk->chunk;
	char name[1024];

	if (condition)
		return;
	description_name(chunk->description, name, sizeof(name));
	report_finding(__FILE__, __LINE__, "%s: stage %td, chunk %" PRId64 ", step %td %s", name,
	               chunk->stage - chunk->recipe->stages, chunk->index,
	               walk->step - chunk->program->steps, fault);
}

static int64_t operand_bytes(const struct placed_chunk *chunk, enum operand operand)
{
	return operand == OPERAND_SPILL ? chunk->recipe->spill_bytes
	       : operand == OPERAND_SUMS
	               ? chunk->recipe->sums_bytes
	               : description_bytes(chunk->description, (enum side)operand);
}

static int64_t place_bytes(const struct placed_chunk *chunk, enum place place)
{
	if (place_is_side(place))
		return operand_bytes(chunk, chunk->stage->operand[place]);
	if (place == PLACE_RESIDENT)
		return chunk->recipe->resident_bytes;
	return (int)(place - PLACE_A) < chunk->program->parts ? chunk->program->part_bytes : 0;
}

static int64_t offset_in_place(const struct placed_chunk *chunk, struct location at)
{
	return at.offset + (place_is_side(at.place) ? chunk->offsets[at.place] : 0);
}

static bool is_writable(const struct placed_chunk *chunk, enum place place)
{
	if (!place_is_side(place))
		return place != PLACE_RESIDENT || chunk->stage->options.phase == PHASE_CONSTANTS;

	enum operand operand = chunk->stage->operand[place];

	return operand >= OPERAND_SPILL || side_is_output((enum side)operand);
}

static void touch(const struct walk *walk, enum access access, struct location at,
                  struct reach reach, int64_t alignment)
{
	int64_t start = offset_in_place(walk->chunk, at);

	if (reach.low == reach.high)
		return;
	require_of_step(walk,
	                start + reach.low >= 0 && reach.low < reach.high &&
	                        start + reach.high <= place_bytes(walk->chunk, at.place),
	                access == READS ? "reads out of bounds" : "writes out of bounds");
	require_of_step(walk, access == READS || is_writable(walk->chunk, at.place),
	                "writes to what it may only read");
	require_of_step(walk, start % alignment == 0, "is not aligned for its type");
}

static void touch_packed(const struct walk *walk, enum access access, struct location at,
                         int64_t count, uint32_t type)
{
	touch(walk, access, at, (struct reach){ 0, count * type_bytes(type) },
	      type_part_bytes(type));
}

static void check_copy(const struct walk *walk, const struct copy *copy)
{
	int64_t last = copy->height - 1;

	require_of_step(walk, last >= 0 && min64(copy->from_pitch, copy->to_pitch) >= copy->width,
	                "copies rows that overlap");
	touch(walk, READS, walk->step->from,
	      (struct reach){ 0, last * copy->from_pitch + copy->width }, 1);
	touch(walk, WRITES, walk->step->to,
	      (struct reach){ 0, last * copy->to_pitch + copy->width }, 1);
}

static struct reach reach_of_move(const struct move *move, enum access access)
{
	struct reach reach = { 0, type_bytes(access == READS ? move->from_type : move->to_type) };

	for (const struct move_axis *axis = move->axes; axis < move->axes + move->rank; axis++) {
		int64_t count = access == READS ? axis->present : axis->count;

		if (count == 0)
			return (struct reach){ 0 };

		int64_t far = (count - 1) * (access == READS ? axis->from_stride : axis->to_stride);

		*(far < 0 ? &reach.low : &reach.high) += far;
	}
	return reach;
}

static void check_move(const struct walk *walk, const struct move *move)
{
	for (const struct move_axis *axis = move->axes; axis < move->axes + move->rank; axis++)
		require_of_step(walk, axis->present >= 0 && axis->present <= axis->count,
		                "moves a negative number of elements or of zeros");
	touch(walk, READS, walk->step->from, reach_of_move(move, READS),
	      type_part_bytes(move->from_type));
	touch(walk, WRITES, walk->step->to, reach_of_move(move, WRITES),
	      type_part_bytes(move->to_type));
}

/* Of a job's own arrays, all that may be known is that element 0 is aligned. */
static bool is_aligned_for_fft(const struct placed_chunk *chunk, struct location at)
{
	int64_t offset = offset_in_place(chunk, at);
	enum operand operand =
		place_is_side(at.place) ? chunk->stage->operand[at.place] : OPERAND_SPILL;

	if (operand >= OPERAND_SPILL)
		return offset % FFT_ALIGNMENT == 0;

	struct array array = description_array(chunk->description, (enum side)operand);

	return operand <= OPERAND_OUT && chunk->options->aligned[operand] &&
	       (offset - array_span(&array).origin) % FFT_ALIGNMENT == 0;
}

static void check_fft(const struct walk *walk, const struct fft *fft)
{
	const struct fft_keys *keys = &walk->chunk->recipe->ffts;
	const struct step *step = walk->step;

	require_of_step(walk, fft->plan < keys->count && fft->repeats > 0, "has no FFT to run");

	const struct fft_key *key = &keys->keys[fft->plan];
	int64_t last = fft->repeats - 1;

	touch(walk, key->kind == FFT_COMPLEX_TO_REAL ? WRITES : READS, step->from,
	      (struct reach){ 0, last * fft->from_bytes + fft_bytes(key, false) }, 1);
	touch(walk, WRITES, step->to,
	      (struct reach){ 0, last * fft->to_bytes + fft_bytes(key, true) }, 1);
	require_of_step(walk, step->from.place != step->to.place, "runs an FFT in place");
	require_of_step(walk,
	                is_aligned_for_fft(walk->chunk, step->from) &&
	                        is_aligned_for_fft(walk->chunk, step->to) &&
	                        (!last || (fft->from_bytes | fft->to_bytes) % FFT_ALIGNMENT == 0),
	                "is not aligned for an FFT");
}

static int64_t overlapped_elements(const struct map *map)
{
	if (!map->rows || !map->overlap.frames)
		return 0;
	return (map->rows - 1) * map->overlap.row_pitch +
	       (map->overlap.frames - 1) * map->overlap.frame_pitch + map->overlap.window;
}

/* As daemon/worker/elements.h has them. */
static void check_map(const struct walk *walk, const struct map *map)
{
	const struct step *step = walk->step;
	int64_t all = map->rows * map->width;
	uint32_t real = type_part(map->type);

	require_of_step(walk, type_is_computed(map->type),
	                "computes in a type that is only stored");
	switch (map->kind) {
	case MAP_EDGES:
		require_of_step(walk, type_is_complex(map->type) && map->edges.nyquist < map->width,
		                "has no such bins");
		/* fall through */
	case MAP_CENTRE:
	case MAP_TWIDDLE:
		touch_packed(walk, WRITES, step->to, all, map->type);
		break;
	case MAP_MULTIPLY:
		touch_packed(walk, WRITES, step->to, all, map->type);
		touch_packed(walk, READS, step->with, map->multiply.by_rows ? all : map->width,
		             map->multiply.by_complex ? map->type : real);
		break;
	case MAP_MEASURE:
		touch_packed(walk, READS, step->from, all, map->type);
		touch_packed(walk, WRITES, step->to, all, real);
		break;
	case MAP_ACCUMULATE:
		touch_packed(walk, READS, step->from, all * map->measure.frames, map->type);
		touch_packed(walk, WRITES, step->to, all, FFTD_FLOAT64);
		break;
	case MAP_OVERLAP:
		touch_packed(walk, READS, step->from, overlapped_elements(map), map->type);
		touch_packed(walk, READS, step->with, map->overlap.window, real);
		touch_packed(walk, WRITES, step->to, all, map->type);
		break;
	case MAP_PEAK:
		touch_packed(walk, READS, step->from, all, map->type);
		touch_packed(walk, WRITES, step->to, map->rows * PEAK_FIELDS, FFTD_FLOAT64);
		break;
	}
}

void check_bounds(const struct placed_chunk *chunk)
{
	const struct program *program = chunk->program;

	for (int i = 0; i < program->count; i++) {
		const struct step *step = &program->steps[i];
		struct walk walk = { chunk, step };

		switch (step->kind) {
		case STEP_COPY:
			check_copy(&walk, &step->copy);
			break;
		case STEP_MOVE:
			check_move(&walk, &step->move);
			break;
		case STEP_FFT:
			check_fft(&walk, &step->fft);
			break;
		case STEP_MAP:
			check_map(&walk, &step->map);
			break;
		}
	}
}
