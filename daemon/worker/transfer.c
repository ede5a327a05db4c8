/* How a chunk gets from the job's arrays into scratch memory, and back. */
#include <stdlib.h>

#include "daemon/worker/builder.h"

enum {
	MIN_COPY_WIDTH = 64 /* narrower rows cross the link faster in a move */
};

static struct location lowest_byte(const struct view *view)
{
	return (struct location){ view->at.place,
		                  view->at.offset - array_span(&view->array).origin };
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

/* ---- In ---- */

static bool has_sparse_frames(const struct fftd_description *d)
{
	return description_find_role(d, FFTD_AXIS_FRAMES) >= 0 &&
	       d->hop > 2 * d->axes[description_first_transformed(d)].extent;
}

/* Input with gaps is left to the first move, which reads it faster than a pitched copy does. */
void load(struct builder *b)
{
	bool split = b->data.at.place == PLACE_IN && (b->d->steps & FFTD_SPLIT_INPUT);
	struct array compact;
	struct copy rows;

	if (!b->options->copies || split || has_sparse_frames(b->d) ||
	    array_elements(&b->data.array) == 0 || !as_rows(&b->data.array, &rows, &compact) ||
	    rows.height > 1)
		return;

	struct view target = scratch_for(b, &compact);

	add_step(b, STEP_COPY, lowest_byte(&b->data), lowest_byte(&target))->copy = rows;
	b->data = target;
}

void clear(struct builder *b, struct view target)
{
	struct view nothing = { target.at,
		                { .type = target.array.type, .rank = target.array.rank } };

	add_move(b, nothing, target);
}

static void unpack(struct builder *b, struct view from, struct view to)
{
	const struct fftd_description *d = b->d;
	bool split = (d->steps & FFTD_SPLIT_INPUT) && type_is_complex(to.array.type);

	for (int part = 0; part <= split; part++) {
		struct move *move = add_move(b, from, split ? view_part(to, part) : to);

		move->offset = d->in_offset;
		move->scale = (d->in_scale ?: 1) * (part && b->conjugate_first ? -1 : 1);
		move->conjugate = b->conjugate_first;
		from.at.place = PLACE_IN_IMAG;
	}
}

/* Unpacks frames [first, first + count), from sample `skip` of each on, for `samples` samples. */
static void unpack_frames(struct builder *b, int axis, int64_t first, int64_t count, int64_t skip,
                          int64_t samples, struct view target)
{
	int inner = description_first_transformed(b->d);
	int64_t start = first * b->d->hop - b->d->axes[axis].lead + skip;
	struct view from = view_range(b->data, axis, start, count, b->d->hop);

	from.array.count[inner] = samples;
	from.array.stride[inner] = b->data.array.stride[axis];
	target = view_range(target, axis, first, count, 1);
	unpack(b, from, view_range(target, inner, skip, target.array.count[inner] - skip, 1));
}

/* Whole frames are a strided view of the signal. Those that hang over an end go one by one. */
static void gather_frames(struct builder *b, int axis, struct view target)
{
	const struct fftd_description *d = b->d;
	int64_t width = d->axes[description_first_transformed(d)].extent;
	int64_t frames = d->axes[axis].length, lead = d->axes[axis].lead,
		extent = b->data.array.count[axis];
	int64_t touching = min64(divide_up(lead + extent, d->hop), frames);
	int64_t first = min64(divide_up(lead, d->hop), frames);
	int64_t end =
		extent + lead < width ? 0 : min64((extent + lead - width) / d->hop + 1, frames);

	if (end - first < frames)
		clear(b, target);
	if (end > first)
		unpack_frames(b, axis, first, end - first, 0, width, target);
	for (int64_t frame = max64(lead - width, 0) / d->hop; frame < touching; frame++) {
		int64_t start = frame * d->hop - lead, skip = max64(-start, 0);
		int64_t samples = min64(width, extent - start) - skip;

		if (frame == first && end > first)
			frame = end - 1;
		else if (samples > 0)
			unpack_frames(b, axis, frame, 1, skip, samples, target);
	}
}

static void gather(struct builder *b, struct view target)
{
	const struct fftd_description *d = b->d;
	int framed = description_find_role(d, FFTD_AXIS_FRAMES);
	struct view after_lead = target;

	if (framed >= 0) {
		gather_frames(b, framed, target);
		return;
	}
	for (int i = 0; d->operation != FFTD_TRANSFORM && i < target.array.rank; i++)
		after_lead = view_range(after_lead, i, d->axes[i].lead,
		                        target.array.count[i] - d->axes[i].lead, 1);
	if (after_lead.at.offset != target.at.offset)
		clear(b, target);
	unpack(b, b->data, after_lead);
}

void arrange(struct builder *b, const struct array *wanted)
{
	if (!b->raw && !b->conjugate_first && !on_host(&b->data) &&
	    array_equal(&b->data.array, wanted))
		return;

	struct view target = scratch_for(b, wanted);

	if (b->raw)
		gather(b, target);
	else
		add_move(b, b->data, target)->conjugate = b->conjugate_first;
	b->raw = b->conjugate_first = false;
	b->data = target;
}

/* ---- Out ---- */

bool is_finished_as(const struct builder *b, const struct array *data, const struct array *wanted)
{
	return b->scale == 1 && !b->conjugate_last && array_equal(data, wanted);
}

static void finish_to(struct builder *b, struct view target)
{
	struct move *move = add_move(b, b->data, target);

	move->scale = b->scale;
	move->conjugate = b->conjugate_last;
	b->data = target;
}

static void store_to(struct builder *b, struct view out)
{
	struct array compact;
	struct copy rows;

	if (!b->options->copies || !as_rows(&out.array, &rows, &compact)) {
		finish_to(b, out);
		return;
	}
	if (on_host(&b->data) || !is_finished_as(b, &b->data.array, &compact))
		finish_to(b, scratch_for(b, &compact));
	rows.from_pitch = rows.width;
	add_step(b, STEP_COPY, lowest_byte(&b->data), lowest_byte(&out))->copy = rows;
}

void store(struct builder *b)
{
	bool split = b->d->steps & FFTD_SPLIT_OUTPUT;

	if (b->data.at.place == PLACE_OUT)
		return;
	/* With nothing to transform, the data is still the input. */
	if (b->raw || (on_host(&b->data) && b->options->in_place) ||
	    (split &&
	     (on_host(&b->data) || b->data.array.type != type_as(b->options->precision, true) ||
	      array_elements(&b->data.array) == 0))) {
		struct array packed = packed_with(b, NULL, 0, true);

		arrange(b, &packed);
	}
	if (!split) {
		store_to(b, b->out);
		return;
	}

	struct view both = b->data;
	double imaginary_scale = b->conjugate_last ? -b->scale : b->scale;

	b->data = view_part(both, 0);
	store_to(b, b->out);
	b->data = view_part(both, 1);
	b->scale = imaginary_scale;
	store_to(b, view_of_side(b, SIDE_OUT_IMAG));
}
