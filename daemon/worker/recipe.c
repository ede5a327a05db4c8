#include "daemon/worker/recipe.h"

#include <math.h>
#include <stdlib.h>

#include "proto/util.h"

enum {
	MIN_CHUNKS = 8, /* so that filling and draining the pipeline is a small part of a job */
	THREADED_FFT_BYTES = 1024 * 1024,
	/* Neighbouring columns that make a pitched copy, or a fetched cache line, worth its cost.
	 */
	MIN_COLUMNS_ACROSS_LINK = 256,
	MIN_COLUMNS = 16,
};

static double scale_of(const struct fftd_description *d)
{
	double points = 1;

	for (uint32_t i = 0; i < d->rank; i++)
		if (d->axes[i].role != FFTD_AXIS_BATCH)
			points *= d->axes[i].length;
	if (d->scaling == FFTD_SCALE_ORTHO)
		return 1 / sqrt(points);
	if (d->scaling == (d->direction == FFTD_INVERSE ? FFTD_SCALE_BACKWARD : FFTD_SCALE_FORWARD))
		return 1 / points;
	return 1;
}

/* Roughly what one transform of the batch occupies while it is computed. */
static int64_t transform_bytes(const struct fftd_description *d)
{
	int64_t bytes = type_bytes(type_as(d->out_type, true));

	for (const struct fftd_axis *axis = d->axes; axis < d->axes + d->rank; axis++)
		if (axis->role != FFTD_AXIS_BATCH)
			bytes *= axis->role == FFTD_AXIS_HALVED && axis->length % 2 == 0
			                 ? axis->length / 2
			                 : axis->length;
	return bytes;
}

static int64_t batch_of(const struct fftd_description *d)
{
	int64_t batch = 1;

	for (uint32_t i = 0; i < d->rank; i++)
		if (d->axes[i].role == FFTD_AXIS_BATCH)
			batch *= d->axes[i].length;
	return batch;
}

/* Whether, on either side, neighbours in memory belong to different transforms. */
static bool has_columns(const struct fftd_description *d)
{
	for (const struct fftd_axis *axis = d->axes; axis < d->axes + d->rank; axis++)
		if (axis->role == FFTD_AXIS_BATCH && axis->length > 1 &&
		    (llabs(axis->in_stride) == 1 || llabs(axis->out_stride) == 1))
			return true;
	return false;
}

static int64_t transforms_per_chunk(const struct fftd_description *d,
                                    const struct recipe_options *options)
{
	const struct traits *traits = options->traits;
	int64_t each = transform_bytes(d);
	int64_t share = each * batch_of(d) / max64(traits->bulk_lanes, MIN_CHUNKS);
	int64_t count = min64(max64(share, traits->min_chunk_bytes), options->chunk_bytes) / each;

	if (has_columns(d))
		count = max64(count, min64(traits->discrete ? MIN_COLUMNS_ACROSS_LINK : MIN_COLUMNS,
		                           2 * options->chunk_bytes / each));
	return max64(count, 1);
}

/*
 * Narrows `d` to one chunk of at most `room` transforms. Inner batch axes stay whole, one is cut,
 * and the outer ones go an index at a time. Returns the cut axis, or -1 if everything fits.
 */
static int cut(struct stage *stage, struct fftd_description *d, int64_t room)
{
	struct array out = description_array(d, SIDE_OUT);
	int order[FFTD_MAX_AXES], cut_axis = -1;

	array_sort_axes(&out, order);
	for (int i = 0; i < out.rank; i++) {
		struct fftd_axis *axis = &d->axes[order[i]];

		if (axis->role != FFTD_AXIS_BATCH)
			continue;
		if (axis->length <= room) {
			room /= axis->length;
			continue;
		}

		int64_t taken = power_of_two_below(room);

		stage->loops[stage->loop_count++] = (struct loop){
			divide_up(axis->length, taken),
			{ taken * axis->in_stride * type_bytes(d->in_type),
			  taken * axis->out_stride * type_bytes(d->out_type) },
		};
		stage->chunks *= divide_up(axis->length, taken);
		axis->extent = axis->length = taken;
		cut_axis = cut_axis < 0 ? order[i] : cut_axis;
		room = 1;
	}
	return cut_axis;
}

static bool stays_aligned(const struct stage *stage, enum side side,
                          const struct recipe_options *options)
{
	for (int i = 0; i < stage->loop_count; i++)
		if (stage->loops[i].step[side] % FFT_ALIGNMENT)
			return false;
	return stage->operand[side] == OPERAND_SPILL ||
	       options->aligned[stage->operand[side] == OPERAND_IN ? SIDE_IN : SIDE_OUT];
}

static bool stage_build(struct recipe *recipe, struct stage *stage,
                        const struct fftd_description *d, double scale,
                        const struct recipe_options *options)
{
	const struct traits *traits = options->traits;
	struct fftd_description chunk = *d;

	if (batch_of(d) == 0)
		return true;
	stage->chunks = 1;

	int axis = cut(stage, &chunk,
	               recipe->express ? batch_of(d) : transforms_per_chunk(d, options));
	bool threaded = transform_bytes(d) >= THREADED_FFT_BYTES;
	struct program_options program = {
		.scale = scale,
		.across_link = traits->discrete,
		.copies = traits->discrete && !recipe->express,
		.aligned = { stays_aligned(stage, SIDE_IN, options),
		             stays_aligned(stage, SIDE_OUT, options) },
		.in_place = stage->operand[SIDE_IN] == stage->operand[SIDE_OUT] ||
		            (options->flags & FFTD_OVERWRITE),
		.threads = threaded ? max64(traits->threads / stage->chunks, 1) : 1,
		.fft_bytes = traits->fft_bytes,
	};

	stage->chunk_bytes = transform_bytes(d) * batch_of(&chunk);
	recipe->chunk_bytes = max64(recipe->chunk_bytes, stage->chunk_bytes);
	if (!program_build(&stage->full, &recipe->ffts, &chunk, &program))
		return false;

	int64_t rest = axis < 0 ? 0 : d->axes[axis].length % chunk.axes[axis].length;

	if (!rest)
		return true;
	chunk.axes[axis].extent = chunk.axes[axis].length = rest;
	return program_build(&stage->rest, &recipe->ffts, &chunk, &program);
}

/* Says in which stage each transformed axis is done, and returns the number of stages. */
static int group_axes(const struct fftd_description *d, int64_t limit, int stage_of[FFTD_MAX_AXES])
{
	int order[FFTD_MAX_AXES], count = program_axis_order(d, order), stage = 0;
	int64_t element_bytes = type_bytes(type_as(d->out_type, true)), points = 1;

	for (int i = 0; i < count; i++) {
		int64_t length = d->axes[order[i]].length;

		if (points > 1 && length > 1 && points * length * element_bytes > limit) {
			stage++;
			points = 1;
		}
		points *= length;
		stage_of[order[i]] = stage;
	}
	return stage + 1;
}

/* The part of `d` that is stage `index`, reading `from` and writing with the layout of `to`. */
static struct fftd_description describe_stage(const struct fftd_description *d, const int *stage_of,
                                              int index, const struct array *from,
                                              const struct array *to)
{
	struct fftd_description part = *d;

	part.in_type = from->type;
	part.out_type = to->type;
	description_set_strides(&part, SIDE_IN, from);
	description_set_strides(&part, SIDE_OUT, to);
	for (uint32_t i = 0; i < d->rank; i++) {
		part.axes[i].extent = from->count[i];
		if (stage_of[i] != index) {
			part.axes[i].role = FFTD_AXIS_BATCH;
			part.axes[i].length = from->count[i];
		}
	}
	return part;
}

/* Complex and packed, in the input's order, and full length on all but the halved axis. */
static struct array spill_array(const struct fftd_description *d)
{
	struct array spill = description_array(d, SIDE_IN);
	int order[FFTD_MAX_AXES];

	array_sort_axes(&spill, order);
	spill.type = type_as(d->out_type, true);
	for (int i = 0; i < spill.rank; i++)
		if (d->axes[i].role != FFTD_AXIS_HALVED)
			spill.count[i] = d->axes[i].length;
	array_pack(&spill, order);
	return spill;
}

static bool add_stages(struct recipe *recipe, const struct fftd_description *d, const int *stage_of,
                       const struct recipe_options *options)
{
	struct array arrays[OPERANDS] = { description_array(d, SIDE_IN),
		                          description_array(d, SIDE_OUT) };
	enum operand between = type_is_complex(d->out_type) ? OPERAND_OUT : OPERAND_SPILL;
	struct array data = arrays[OPERAND_IN];

	if (recipe->stage_count > 1 && between == OPERAND_SPILL) {
		arrays[OPERAND_SPILL] = spill_array(d);
		recipe->spill_bytes = array_span(&arrays[OPERAND_SPILL]).bytes;
	}
	for (int i = 0; i < recipe->stage_count; i++) {
		struct stage *stage = &recipe->stages[i];
		bool last = i == recipe->stage_count - 1;

		stage->operand[SIDE_IN] = i == 0 ? OPERAND_IN : between;
		stage->operand[SIDE_OUT] = last ? OPERAND_OUT : between;
		for (int side = 0; side < SIDES; side++)
			stage->origin[side] = array_span(&arrays[stage->operand[side]]).origin;

		struct fftd_description part =
			describe_stage(d, stage_of, i, &data, &arrays[stage->operand[SIDE_OUT]]);

		if (!stage_build(recipe, stage, &part, last ? scale_of(d) : 1, options))
			return false;
		recipe->half_bytes = max64(recipe->half_bytes,
		                           max64(stage->full.half_bytes, stage->rest.half_bytes));
		data = description_array(&part, SIDE_OUT);
	}
	return true;
}

struct recipe *recipe_new(const struct fftd_description *description,
                          const struct recipe_options *options)
{
	struct fftd_description d = *description;
	int stage_of[FFTD_MAX_AXES] = { 0 };
	int stage_count = group_axes(&d, options->transform_bytes, stage_of);
	struct recipe *recipe = calloc(1, sizeof(*recipe) + stage_count * sizeof(struct stage));

	if (!recipe)
		return NULL;
	d.direction = options->flags & (FFTD_FORWARD | FFTD_INVERSE);
	recipe->stage_count = stage_count;
	recipe->express = stage_count == 1 &&
	                  transform_bytes(&d) * batch_of(&d) <=
	                          min64(options->traits->express_bytes, options->chunk_bytes);
	if (!add_stages(recipe, &d, stage_of, options)) {
		recipe_free(recipe);
		return NULL;
	}
	return recipe;
}

void recipe_free(struct recipe *recipe)
{
	if (!recipe)
		return;
	for (int i = 0; i < recipe->stage_count; i++) {
		free(recipe->stages[i].full.steps);
		free(recipe->stages[i].rest.steps);
	}
	free(recipe->ffts.keys);
	free(recipe);
}

const struct program *stage_chunk(const struct stage *stage, int64_t index, int64_t offsets[SIDES])
{
	bool is_rest = stage->rest.count && (index + 1) % stage->loops[0].count == 0;

	for (int side = 0; side < SIDES; side++)
		offsets[side] = stage->origin[side];
	for (const struct loop *loop = stage->loops; index; index /= loop++->count)
		for (int side = 0; side < SIDES; side++)
			offsets[side] += index % loop->count * loop->step[side];
	return is_rest ? &stage->rest : &stage->full;
}
