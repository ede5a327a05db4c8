/* The order of the steps. builder.h says which file writes each. */
#include "daemon/worker/program.h"

#include "daemon/worker/builder.h"

int program_axis_order(const struct fftd_description *d, int order[FFTD_MAX_AXES])
{
	struct array in = description_array(d, SIDE_IN);
	int halved = description_find_role(d, FFTD_AXIS_HALVED), by_stride[FFTD_MAX_AXES],
	    count = 0;
	bool halved_last = type_is_complex(d->in_type);

	array_sort_axes(&in, by_stride);
	if (halved >= 0 && !halved_last)
		order[count++] = halved;
	for (int i = 0; i < in.rank; i++)
		if (axis_is_transformed(&d->axes[by_stride[i]]) && by_stride[i] != halved)
			order[count++] = by_stride[i];
	if (halved >= 0 && halved_last)
		order[count++] = halved;
	return count;
}

static bool is_trigonometric(const struct fftd_description *d)
{
	int first = description_first_transformed(d);

	return first >= 0 && axis_is_trigonometric(&d->axes[first]);
}

static bool has_raw_input(const struct fftd_description *d)
{
	for (uint32_t i = 0; i < d->rank; i++)
		if (d->axes[i].role == FFTD_AXIS_FRAMES ||
		    (d->axes[i].role == FFTD_AXIS_FFT && d->axes[i].lead))
			return true;
	return d->in_offset != 0 || (d->in_scale ?: 1) != 1 || (d->steps & FFTD_SPLIT_INPUT);
}

/* The counts that go into the transform. */
static struct array shape_of(const struct fftd_description *d,
                             const struct program_options *options)
{
	struct array shape = { .rank = d->rank };

	for (uint32_t i = 0; i < d->rank; i++)
		shape.count[i] = d->axes[i].role == FFTD_AXIS_OVERLAP_ADD ? options->fixed[i]
		                                                          : d->axes[i].length;
	return shape;
}

static void add_transform(struct builder *b)
{
	add_mean_and_window(b);
	if (is_trigonometric(b->d))
		add_cosine_passes(b);
	else
		add_fourier_passes(b);
}

static void add_constants(struct builder *b)
{
	if (b->d->operation != FFTD_TRANSFORM) {
		add_filter_spectrum(b);
		return;
	}
	if (b->d->second_type)
		add_resident_window(b);
	if (is_trigonometric(b->d))
		add_cosine_tables(b);
}

static void add_whole(struct builder *b)
{
	const struct fftd_description *d = b->d;

	if (d->result == FFTD_VALUES)
		b->scale *= d->gain ?: 1;
	load(b);
	if (d->operation != FFTD_TRANSFORM)
		add_filter(b);
	else
		add_transform(b);
	if (description_find_role(d, FFTD_AXIS_OVERLAP_ADD) >= 0)
		add_overlap(b);
	if (d->result != FFTD_VALUES)
		add_measure(b);
	add_shifts(b);
	store(b);
}

bool program_build(struct program *program, struct fft_keys *keys,
                   const struct fftd_description *chunk, const struct program_options *options)
{
	struct builder b = {
		.d = chunk,
		.options = options,
		.program = program,
		.keys = keys,
		.shape = shape_of(chunk, options),
		.raw = has_raw_input(chunk),
		.scale = options->scale,
	};

	*program = (struct program){ 0 };
	b.data = view_of_side(&b, SIDE_IN);
	b.out = view_of_side(&b, SIDE_OUT);
	array_sort_axes(options->phase == PHASE_ACCUMULATE ? &b.out.array : &b.data.array,
	                b.memory_order);
	switch (options->phase) {
	case PHASE_WHOLE:
		add_whole(&b);
		break;
	case PHASE_CONSTANTS:
		add_constants(&b);
		break;
	case PHASE_CLEAR:
		clear(&b, b.out);
		break;
	case PHASE_ACCUMULATE:
		load(&b);
		add_transform(&b);
		add_accumulate(&b);
		break;
	case PHASE_REPORT:
		b.shape = b.out.array;
		add_measure(&b);
		add_shifts(&b);
		store(&b);
		break;
	}
	return !b.failed;
}
