#include "tests/support/bounds.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "daemon/worker/compile/kernel.h"

enum {
	MAX_STEPS = 5000,  /* in a chunk */
	SPREAD_CHUNKS = 4, /* that are checked, besides two at each end of a stage */
};

enum use {
	READS,
	WRITES
};

/* Bytes [low, high), counted from a step's location. */
struct stretch {
	int64_t low, high;
};

struct walk {
	const char *name;
	const struct signature *signature;
	const struct recipe_options *options;
	struct recipe *recipe;
	const struct stage *stage;
	int64_t chunk, offsets[ALL_PORTS];
	const struct steps *steps;
	const struct step *step;
	bool *intact; /* by slot: it has been written, and no other has been written over it */
};

static char first_fault[1280];

static void require_of_step(const struct walk *walk, bool condition, const char *fault)
{
	if (condition || *first_fault)
		return;
	snprintf(first_fault, sizeof(first_fault), "%s: stage %td, chunk %" PRId64 ", step %td %s",
	         walk->name, walk->stage - walk->recipe->stages, walk->chunk,
	         walk->steps && walk->step ? walk->step - walk->steps->list : -1, fault);
}

static int64_t bytes_at(const struct walk *walk, struct location at)
{
	if (at.space == SPACE_SCRATCH)
		return walk->steps->slots[at.slot].bytes;
	if (at.space == SPACE_BLOCK)
		return walk->recipe->block_bytes[at.slot];
	if (at.slot == PORT_SPILL)
		return walk->recipe->spill_bytes;
	return at.slot < walk->signature->port_count ? walk->signature->ports[at.slot].span.bytes
	                                             : 0;
}

/* A resident copy is laid out and aligned as its port is. */
static bool is_of_port(struct location at)
{
	return at.space == SPACE_HOST || at.space == SPACE_RESIDENT;
}

/* From the lowest byte of its memory. */
static int64_t offset_of(const struct walk *walk, struct location at)
{
	if (is_of_port(at))
		return walk->recipe->origin[at.slot] + walk->offsets[at.slot] + at.offset;
	if (at.space == SPACE_BLOCK && at.slot == BLOCK_SUMS)
		return walk->offsets[PORT_SUMS] + at.offset;
	return at.offset;
}

static bool is_writable(const struct walk *walk, struct location at)
{
	if (at.space == SPACE_HOST)
		return at.slot == PORT_SPILL || walk->signature->ports[at.slot].is_output;
	if (at.space == SPACE_RESIDENT)
		return false;
	return at.space == SPACE_SCRATCH || at.slot == BLOCK_SUMS ||
	       walk->stage == &walk->recipe->stages[SETUP_STAGE];
}

static bool slots_overlap(const struct walk *walk, int a, int b)
{
	const struct slot *slots = walk->steps->slots;

	return ranges_overlap(slots[a].offset, slots[a].bytes, slots[b].offset, slots[b].bytes);
}

static void touch_slot(const struct walk *walk, enum use access, int index)
{
	const struct slot *slot = &walk->steps->slots[index];

	require_of_step(walk,
	                slot->offset % SCRATCH_ALIGNMENT == 0 &&
	                        slot->offset + slot->bytes <= walk->steps->scratch_bytes,
	                "has a slot outside the scratch memory");
	if (access == READS) {
		require_of_step(walk, walk->intact[index], "reads a value that is not there");
		return;
	}
	for (int other = 0; other < walk->steps->slot_count; other++)
		walk->intact[other] &= !slots_overlap(walk, index, other);
	walk->intact[index] = true;
}

static void touch(const struct walk *walk, enum use access, struct location at,
                  struct stretch stretch, int64_t alignment)
{
	int64_t start = offset_of(walk, at);
	bool inside = start + stretch.low >= 0 && stretch.low < stretch.high &&
	              start + stretch.high <= bytes_at(walk, at);

	if (stretch.low == stretch.high)
		return;
	require_of_step(walk, inside,
	                access == READS ? "reads out of bounds" : "writes out of bounds");
	require_of_step(walk, access == READS || !inside || is_writable(walk, at),
	                "writes to what it may only read");
	require_of_step(walk, start % alignment == 0, "is not aligned for its type");
	if (at.space == SPACE_SCRATCH)
		touch_slot(walk, access, at.slot);
}

static void touch_packed(const struct walk *walk, enum use access, struct location at,
                         int64_t count, uint32_t type)
{
	touch(walk, access, at, (struct stretch){ 0, count * type_bytes(type) },
	      type_part_bytes(type));
}

static void check_copy(const struct walk *walk, const struct copy *copy)
{
	int64_t last = copy->height - 1;

	require_of_step(walk, last >= 0 && min64(copy->from_pitch, copy->to_pitch) >= copy->width,
	                "copies rows that overlap");
	touch(walk, READS, walk->step->from,
	      (struct stretch){ 0, last * copy->from_pitch + copy->width }, 1);
	touch(walk, WRITES, walk->step->to,
	      (struct stretch){ 0, last * copy->to_pitch + copy->width }, 1);
}

static struct stretch stretch_of_move(const struct move *move, enum use access)
{
	struct stretch stretch = { 0,
		                   type_bytes(access == READS ? move->from_type : move->to_type) };

	for (const struct move_axis *axis = move->axes; axis < move->axes + move->rank; axis++) {
		int64_t count = access == READS ? axis->present : axis->count;

		if (count == 0)
			return (struct stretch){ 0 };

		int64_t far = (count - 1) * (access == READS ? axis->from_stride : axis->to_stride);

		*(far < 0 ? &stretch.low : &stretch.high) += far;
	}
	return stretch;
}

static void check_move(const struct walk *walk, const struct move *move)
{
	for (const struct move_axis *axis = move->axes; axis < move->axes + move->rank; axis++)
		require_of_step(walk, axis->present >= 0 && axis->present <= axis->count,
		                "moves a negative number of elements or of zeros");
	touch(walk, READS, walk->step->from, stretch_of_move(move, READS),
	      type_part_bytes(move->from_type));
	touch(walk, WRITES, walk->step->to, stretch_of_move(move, WRITES),
	      type_part_bytes(move->to_type));
}

/* Of a job's own arrays, all that may be known is that element 0 is aligned. */
static bool is_aligned_for_fft(const struct walk *walk, struct location at)
{
	if (!is_of_port(at) || at.slot == PORT_SPILL)
		return offset_of(walk, at) % FFT_ALIGNMENT == 0;
	return (walk->options->aligned & UINT64_C(1) << at.slot) &&
	       (offset_of(walk, at) - walk->signature->ports[at.slot].span.origin) %
	                       FFT_ALIGNMENT ==
	               0;
}

/* From the first byte that the step reads or writes to its last. */
static struct stretch stretch_of_fft(const struct fft *fft, const struct fft_key *key, bool written)
{
	int64_t last = (fft->repeats - 1) * fft_distance(fft, key, written);
	int64_t gap = fft->spacing[written] ? fft->spacing[written] - key->interleaved : 0;
	int64_t gap_bytes = (key->batch * key->length[0] - 1) * gap * type_bytes(key->type);

	return (struct stretch){ 0, last + fft_bytes(key, written) + gap_bytes };
}

static void check_fft(const struct walk *walk, const struct fft *fft)
{
	const struct keys *keys = &walk->recipe->keys;
	const struct step *step = walk->step;

	require_of_step(walk, fft->plan < keys->fft_count && fft->repeats > 0, "has no FFT to run");

	const struct fft_key *key = &keys->ffts[fft->plan];
	struct stretch source = stretch_of_fft(fft, key, false);
	bool is_discrete = walk->options->traits->discrete, of_columns = fft_is_of_columns(key);

	touch(walk, READS, step->from, source, type_part_bytes(key->type));
	if (key->kind == FFT_COMPLEX_TO_REAL)
		touch(walk, WRITES, step->from, source, 1);
	touch(walk, WRITES, step->to, stretch_of_fft(fft, key, true), type_part_bytes(key->type));
	require_of_step(walk,
	                !of_columns || (!is_discrete && min64(fft->spacing[0], fft->spacing[1]) >=
	                                                        key->interleaved),
	                "has columns that it cannot take");

	bool may_be_in_place = (is_discrete || key->in_place) && key->kind <= FFT_INVERSE &&
	                       step->from.offset == step->to.offset &&
	                       fft->spacing[0] == fft->spacing[1];

	require_of_step(walk,
	                step->from.space != step->to.space || step->from.slot != step->to.slot ||
	                        may_be_in_place,
	                "runs an FFT in place");
	require_of_step(walk,
	                of_columns || (is_aligned_for_fft(walk, step->from) &&
	                               is_aligned_for_fft(walk, step->to) &&
	                               (fft->repeats == 1 ||
	                                (fft->from_bytes | fft->to_bytes) % FFT_ALIGNMENT == 0)),
	                "is not aligned for an FFT");
}

static int64_t overlapped_elements(const struct map *map)
{
	if (!map->rows || !map->overlap.frames)
		return 0;
	return (map->rows - 1) * map->overlap.row_pitch +
	       (map->overlap.frames - 1) * map->overlap.frame_pitch + map->overlap.window;
}

/* As daemon/worker/backend/elements.h has them. */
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
	case MAP_HERMITIAN:
	case MAP_CENTRE:
		touch_packed(walk, READS, step->to, all, map->type);
		/* fall through */
	case MAP_TWIDDLE:
		touch_packed(walk, WRITES, step->to, all, map->type);
		break;
	case MAP_MULTIPLY:
		touch_packed(walk, READS, step->to, all, map->type);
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
		touch_packed(walk, WRITES, step->to, all, FFTD_COMPLEX128);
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

/* ---- Kernels ---- */

/* One of a kernel's arrays over the kernel's box, without the axes that are `skipped`. */
static struct array array_of(const struct kernel *kernel, int access, uint32_t skipped)
{
	struct array array = { .type = kernel->expression.accesses[access].type,
		               .rank = kernel->expression.rank };

	for (int axis = 0; axis < array.rank; axis++) {
		array.count[axis] = skipped >> axis & 1 ? 1 : kernel->count[axis];
		array.stride[axis] = kernel->arrays[access].stride[axis];
	}
	return array;
}

static struct stretch stretch_of_access(const struct kernel *kernel, int access)
{
	struct stretch stretch = { 0, type_bytes(kernel->expression.accesses[access].type) };
	int64_t bytes = stretch.high;

	for (int axis = 0; axis < kernel->expression.rank; axis++) {
		int64_t far =
			(kernel->count[axis] - 1) * kernel->arrays[access].stride[axis] * bytes;

		*(far < 0 ? &stretch.low : &stretch.high) += far;
	}
	return stretch;
}

static void touch_access(const struct walk *walk, enum use use, const struct kernel *kernel,
                         int index)
{
	const struct access *access = &kernel->expression.accesses[index];
	const struct kernel_array *array = &kernel->arrays[index];
	struct stretch stretch = stretch_of_access(kernel, index);

	for (int axis = 0; axis < kernel->expression.rank; axis++)
		require_of_step(walk,
		                (!(access->still >> axis & 1) || array->stride[axis] == 0) &&
		                        (!(access->unit >> axis & 1) || array->stride[axis] == 1),
		                "has strides that its expression does not");
	require_of_step(walk,
	                kernel->expression.is_large ||
	                        (stretch.high - stretch.low) / type_bytes(access->type) <=
	                                INT32_MAX,
	                "has a large array, but does not say so");
	require_of_step(walk,
	                !type_is_complex(access->type) || access->loosely_aligned ||
	                        !is_of_port(array->at) ||
	                        (walk->options->aligned >> array->at.slot & 1),
	                "counts on an alignment that its port may lack");
	touch(walk, use, array->at, stretch,
	      access->loosely_aligned ? type_part_bytes(access->type) : type_bytes(access->type));
}

/* Slots are all in one memory. */
static int64_t address_of(const struct walk *walk, struct location at)
{
	return offset_of(walk, at) +
	       (at.space == SPACE_SCRATCH ? walk->steps->slots[at.slot].offset : 0);
}

/* Conservative: arrays that interleave count as overlapping. */
static bool may_collide(const struct walk *walk, const struct kernel *kernel, int a, int b)
{
	struct location x = kernel->arrays[a].at, y = kernel->arrays[b].at;
	struct stretch of_x = stretch_of_access(kernel, a), of_y = stretch_of_access(kernel, b);

	return x.space == y.space && (x.space == SPACE_SCRATCH || x.slot == y.slot) &&
	       ranges_overlap(address_of(walk, x) + of_x.low, of_x.high - of_x.low,
	                      address_of(walk, y) + of_y.low, of_y.high - of_y.low);
}

static void check_result(const struct walk *walk, const struct kernel *kernel, int result,
                         uint32_t loaded)
{
	const struct expression *e = &kernel->expression;
	struct array array = array_of(kernel, result, e->reduced);

	require_of_step(walk, !array_may_overlap_itself(&array), "writes an element twice");
	for (int i = 0; i < e->access_count; i++) {
		struct array other = array_of(kernel, i, 0);
		bool in_place = !e->reduced && array_equal(&array, &other) &&
		                address_of(walk, kernel->arrays[i].at) ==
		                        address_of(walk, kernel->arrays[result].at);

		require_of_step(walk,
		                !(loaded >> i & 1) || in_place ||
		                        !may_collide(walk, kernel, result, i),
		                "writes over what it reads");
	}
	touch_access(walk, WRITES, kernel, result);
}

static void check_kernel(const struct walk *walk, const struct kernel *kernel)
{
	const struct expression *e = &kernel->expression;
	uint32_t loaded = 0;

	require_of_step(walk,
	                e->rank >= 1 && e->rank <= KERNEL_RANK && e->access_count <= MAX_ACCESSES &&
	                        e->constant_count <= MAX_CONSTANTS && e->result_count >= 1 &&
	                        e->result_count <= MAX_RESULTS &&
	                        e->instruction_count <= MAX_INSTRUCTIONS,
	                "is a kernel beyond the limits");
	for (int axis = 0; axis < e->rank; axis++)
		require_of_step(walk, kernel->count[axis] >= 1, "has an empty box");
	for (int i = 0; i < e->instruction_count && !*first_fault; i++) {
		const struct instruction *instruction = &e->instructions[i];
		int limit = instruction->opcode == OP_LOAD       ? e->access_count
		            : instruction->opcode == OP_CONSTANT ? e->constant_count
		                                                 : i;

		require_of_step(walk, instruction->a < limit, "has an instruction with no operand");
		if (instruction->opcode == OP_LOAD && instruction->a < limit)
			loaded |= 1U << instruction->a;
	}
	for (int i = 0; i < e->access_count && !*first_fault; i++)
		if (loaded >> i & 1)
			touch_access(walk, READS, kernel, i);
	for (int i = 0; i < e->result_count && !*first_fault; i++)
		check_result(walk, kernel, e->results[i].access, loaded);
}

/* ---- Recipes ---- */

/* What a step writes must not lie over what it reads, unless it works in place. */
static void check_step(const struct walk *walk)
{
	const struct step *step = walk->step;

	switch (step->kind) {
	case STEP_COPY:
		check_copy(walk, &step->copy);
		break;
	case STEP_MOVE:
		check_move(walk, &step->move);
		break;
	case STEP_FFT:
		check_fft(walk, &step->fft);
		break;
	case STEP_KERNEL:
		check_kernel(walk, step->kernel);
		return;
	case STEP_MAP:
		check_map(walk, &step->map);
		break;
	}
	for (int i = 0; i < 2; i++) {
		struct location read = i ? step->with : step->from;

		require_of_step(walk,
		                read.space != SPACE_SCRATCH || step->to.space != SPACE_SCRATCH ||
		                        read.slot == step->to.slot ||
		                        !slots_overlap(walk, read.slot, step->to.slot),
		                "writes over what it reads");
	}
}

static void check_steps(struct walk walk, int first, int end)
{
	for (int i = first; i < end && !*first_fault; i++) {
		walk.step = &walk.steps->list[i];
		check_step(&walk);
	}
}

static void check_range(struct walk walk, int loop, int first, int end);

/* Two rounds, each with a checkpoint in its own slot. What follows must also do with none. */
static void check_loop(struct walk walk, int index)
{
	const struct loop *loop = &walk.steps->loops[index];
	size_t slots = walk.steps->slot_count;
	bool *before = malloc(slots + 1);

	if (!before)
		abort();
	memcpy(before, walk.intact, slots);
	for (int round = 0; round < 2; round++) {
		struct walk saving = walk;

		saving.offsets[walk.options->checkpoint_port] = round * loop->checkpoint_bytes;
		check_range(walk, index, loop->body, loop->test);
		check_steps(walk, loop->test, loop->save);
		check_steps(saving, loop->save, loop->end);
		if (round)
			check_steps(saving, loop->restore, loop->body);
	}
	for (size_t i = 0; i < slots; i++)
		walk.intact[i] &= before[i];
	free(before);
}

/* Steps that are right in that loop, or in none if it is -1. */
static void check_range(struct walk walk, int loop, int first, int end)
{
	for (int i = 0; i < walk.steps->loop_count; i++) {
		if (walk.steps->loops[i].parent != loop)
			continue;
		check_steps(walk, first, walk.steps->loops[i].restore);
		check_loop(walk, i);
		first = walk.steps->loops[i].end;
	}
	check_steps(walk, first, end);
}

static void check_chunk(struct walk walk, int64_t index)
{
	struct steps own = { 0 };

	walk.chunk = index;
	walk.steps = stage_chunk(walk.stage, index, &walk.recipe->keys, &own, walk.offsets);
	require_of_step(&walk, walk.steps, "needs an FFT that was not planned");
	if (walk.steps && (walk.intact = calloc(walk.steps->slot_count + 1, sizeof(bool)))) {
		require_of_step(&walk, walk.steps->count <= MAX_STEPS || walk.options->is_program,
		                "is one of too many");
		check_range(walk, -1, 0, walk.steps->count);
	}
	free(walk.intact);
	steps_destroy(&own);
}

static void check_stage(struct walk walk, uint64_t spread)
{
	int64_t chunks = walk.stage->cuts.chunks;

	require_of_step(&walk, chunks >= 0, "is in a negative number of chunks");
	for (int64_t i = 0; i < chunks; i = i == 1 ? max64(chunks - 2, 2) : i + 1)
		check_chunk(walk, i);
	for (int n = 1; n <= SPREAD_CHUNKS && chunks > 4; n++)
		check_chunk(walk, (spread + n) * 0x9e3779b97f4a7c15 % chunks);
}

/* Takes over the graph and the signature. */
static const char *find_fault(const char *name, struct graph graph, struct signature *signature,
                              const struct recipe_options *options, uint64_t spread)
{
	struct walk walk = { name, signature, options,
		             .recipe = graph.failed ? NULL : recipe_new(&graph, options) };

	snprintf(first_fault, sizeof(first_fault), "%s",
	         signature && walk.recipe ? "" : "no recipe");
	for (int i = 0; walk.recipe && !*first_fault && i < walk.recipe->stage_count; i++) {
		walk.stage = &walk.recipe->stages[i];
		if (walk.recipe->chunk_bytes <= MAX_CHUNK_BYTES) /* or else it is refused */
			check_stage(walk, spread);
	}
	recipe_free(walk.recipe);
	free(signature);
	graph_destroy(&graph);
	return *first_fault ? first_fault : NULL;
}

const char *find_fault_in_steps(const struct fftd_description *description, uint32_t direction,
                                const struct recipe_options *options, uint64_t spread)
{
	char name[1024];

	description_name(description, name, sizeof(name));
	return find_fault(name, description_lower(description, direction),
	                  description_signature(description), options, spread);
}

const char *find_fault_in_program(const struct program *program, struct recipe_options options)
{
	struct signature *signature = program_signature(program);
	char name[256];

	program_name(program, name, sizeof(name));
	options.is_program = true;
	options.checkpoint_port = signature->loop_count ? signature->port_count - 1 : -1;
	for (int i = 0; i < signature->port_count; i++)
		if (signature->ports[i].is_output || !options.traits->discrete)
			options.resident &= ~(UINT64_C(1) << i);
	return find_fault(name, program_lower(program), signature, &options, 0);
}
