/* What comes before and after the transform itself. */
#include "daemon/worker/builder.h"

/* The elements of one transform in the builder's shape. */
static int64_t row_elements(const struct builder *b)
{
	int64_t elements = 1;

	for (int i = 0; i < b->shape.rank; i++)
		if (axis_is_transformed(&b->d->axes[i]))
			elements *= b->shape.count[i];
	return elements;
}

/* Packs the data with each transform in one row. `next`, unless it is -1, is the axis after that.
 */
static struct array as_rows_of_transforms(const struct builder *b, int next, bool is_complex)
{
	int axes[FFTD_MAX_AXES + 1], count = program_axis_order(b->d, axes);

	axes[count] = next;
	return packed_with(b, axes, count + (next >= 0), is_complex);
}

void add_resident_window(struct builder *b)
{
	struct view window = view_of_side(b, SIDE_SECOND);

	b->shape = window.array;

	struct array packed = as_rows_of_transforms(b, -1, false);

	add_move(b, window, resident_at(b, 0, &packed));
}

/* These see the samples before they are padded. */
void add_mean_and_window(struct builder *b)
{
	const struct fftd_description *d = b->d;
	bool framed = description_find_role(d, FFTD_AXIS_FRAMES) >= 0;
	bool windowed = d->second_type && description_find_role(d, FFTD_AXIS_OVERLAP_ADD) < 0;
	struct array padded = b->shape;

	if (!windowed && !(d->steps & FFTD_REMOVE_MEAN))
		return;
	for (int i = 0; i < b->shape.rank; i++)
		if (axis_is_transformed(&d->axes[i]))
			b->shape.count[i] = framed ? d->axes[i].extent : b->data.array.count[i];

	int64_t samples = row_elements(b);
	struct array rows = as_rows_of_transforms(b, -1, type_is_complex(d->in_type));

	b->shape = padded;
	if (samples == 0)
		return;
	arrange(b, &rows);
	if (d->steps & FFTD_REMOVE_MEAN)
		add_map(b, MAP_CENTRE, samples, b->data);
	if (windowed)
		add_map(b, MAP_MULTIPLY, samples, b->data)->with =
			(struct location){ PLACE_RESIDENT, 0 };
}

void add_overlap(struct builder *b)
{
	const struct fftd_description *d = b->d;
	int axis = description_find_role(d, FFTD_AXIS_OVERLAP_ADD),
	    inner = description_first_transformed(d);
	bool is_complex = type_is_complex(d->out_type);
	struct array frames = as_rows_of_transforms(b, axis, is_complex);

	arrange(b, &frames);
	b->shape.count[axis] = d->axes[axis].length;
	b->shape.count[inner] = 1;

	struct array signal = as_rows_of_transforms(b, axis, is_complex);
	struct step *step = add_map(b, MAP_OVERLAP, d->axes[axis].length, scratch_for(b, &signal));

	step->with = (struct location){ PLACE_RESIDENT, 0 };
	step->map.rows = array_elements(&signal) / step->map.width;
	step->map.overlap.frames = min64(d->axes[axis].extent, frames.count[axis]);
	step->map.overlap.frame_pitch = frames.count[inner];
	step->map.overlap.row_pitch = frames.count[inner] * frames.count[axis];
	step->map.overlap.window = d->axes[inner].second_extent;
	step->map.overlap.hop = d->hop;
	step->map.overlap.lead = d->axes[axis].lead;
}

/* A spectrum is scaled as an amplitude; sums come with their factor worked out. */
void add_measure(struct builder *b)
{
	const struct fftd_description *d = b->d;
	bool of_sums = b->options->phase == PHASE_REPORT;
	struct array rows = as_rows_of_transforms(b, -1, !of_sums), result = rows;
	int halved = d->steps & FFTD_FOLD ? description_find_role(d, FFTD_AXIS_HALVED) : -1;

	arrange(b, &rows);
	result.type = type_as(rows.type, false);

	/* The halved axis is the innermost. */
	int64_t width = halved >= 0 ? rows.count[halved] : array_elements(&rows);
	struct map *map = &add_map(b, MAP_MEASURE, width, scratch_for(b, &result))->map;

	map->scale =
		(d->gain ?: 1) * b->scale * (of_sums || d->result == FFTD_MAGNITUDE ? 1 : b->scale);
	map->measure.result = d->result;
	map->measure.fold_from = 1;
	map->measure.fold_to = halved >= 0 ? (d->axes[halved].length + 1) / 2 : 0;
	b->scale = 1;
	b->conjugate_last = false;
}

/* The sums lie in rows of transforms too, and the builder's memory order is theirs. */
void add_accumulate(struct builder *b)
{
	int averaged = description_find_flag(b->d, FFTD_AVERAGE);
	struct array rows = as_rows_of_transforms(b, averaged, true);

	arrange(b, &rows);

	struct map *map = &add_map(b, MAP_ACCUMULATE, row_elements(b), b->out)->map;

	map->measure.result = b->d->result;
	map->measure.frames = rows.count[averaged];
	map->rows /= map->measure.frames;
}

void add_shifts(struct builder *b)
{
	for (int axis = 0; axis < b->shape.rank; axis++) {
		int64_t n = b->shape.count[axis], negative = n / 2, rest = n - negative;

		if (!(b->d->axes[axis].flags & FFTD_SHIFT) || n == 1)
			continue;

		struct array packed = packed_with(b, NULL, 0, type_is_complex(b->data.array.type));
		struct view target = scratch_for(b, &packed);

		add_move(b, view_range(b->data, axis, rest, negative, 1),
		         view_range(target, axis, 0, negative, 1));
		add_move(b, view_range(b->data, axis, 0, rest, 1),
		         view_range(target, axis, negative, rest, 1));
		b->data = target;
	}
}
