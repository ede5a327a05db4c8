/*
 * DCT and DST. Each axis is one complex FFT between two multiplications by tables, of which the
 * real part is kept. Types II to IV need only n points, because they first put the even samples in
 * order and then the odd ones in reverse (after Makhoul). Type I is padded to its period. A DST is
 * the DCT with one side reversed and every other sign changed on the other.
 */
#include "daemon/worker/builder.h"

struct method {
	int type; /* 1 to 4, with an inverse already turned into the type that it is */
	bool sine;
	int64_t n, period;
	double end; /* the weight that makes an end sample orthogonal, where that is asked for */
};

int64_t cosine_logical_length(const struct fftd_axis *axis)
{
	if (!axis_is_trigonometric(axis))
		return axis->length;
	return 2 * (axis->length - (axis->role == FFTD_AXIS_DCT1) + (axis->role == FFTD_AXIS_DST1));
}

static struct method method_of(const struct fftd_description *d, const struct fftd_axis *axis)
{
	int type = (axis->role - FFTD_AXIS_DCT1) % 4 + 1;

	return (struct method){
		.type = d->direction == FFTD_INVERSE && (type == 2 || type == 3) ? 5 - type : type,
		.sine = axis->role >= FFTD_AXIS_DST1,
		.n = axis->length,
		.period = cosine_logical_length(axis),
		.end = d->scaling == FFTD_SCALE_ORTHO ? M_SQRT2 : 1,
	};
}

static struct map factors(double scale, double slope, double intercept, double period, double first,
                          double last)
{
	return (struct map){ .kind = MAP_TWIDDLE,
		             .scale = scale,
		             .twiddle = { slope, intercept, period, first, last, 0 } };
}

/* The table before (0) or after (1) the FFT. Its scale is 0 if there is none. */
static struct map table_of(struct method m, int after)
{
	double n = m.n;

	if (m.type == 1 && m.sine)
		return after ? factors(2, 2, 1 - n, m.period, 1, 1)
		             : factors(1, 2, 0, m.period, 1, 1);
	if (m.type == 1)
		return after ? factors(1, 0, 0, 1, 1 / m.end, 1 / m.end)
		             : factors(2, 0, 0, 1, m.end / 2, m.end / 2);
	if (m.type == 2)
		return factors(after ? 2 : 0, 1, 0, 2 * n, 1 / m.end, 1);
	if (m.type == 3)
		return factors(after ? 0 : 2, 1, 0, 2 * n, m.end / 2, 1);
	return after ? factors(2, 2, 1, 4 * n, 1, 1) : factors(1, 1, 0, n, 1, 1);
}

static int64_t fft_length(struct method m)
{
	return m.type == 1 ? m.period : m.n;
}

/* Each table is as long as the FFT. Past n, it meets only zeros or results that are dropped. */
static int64_t table_bytes(const struct fftd_description *d, const struct fftd_axis *axis)
{
	return fft_length(method_of(d, axis)) * type_bytes(type_as(d->out_type, true));
}

void cosine_place_tables(const struct fftd_description *d, int64_t fixed[FFTD_MAX_AXES])
{
	struct array window = description_array(d, SIDE_SECOND); /* which lies before them */
	int64_t offset = round_up(array_elements(&window) * type_bytes(type_as(d->out_type, false)),
	                          FFT_ALIGNMENT);

	for (uint32_t i = 0; i < d->rank; i++) {
		if (axis_is_trigonometric(&d->axes[i])) {
			fixed[i] = offset;
			offset += 2 * table_bytes(d, &d->axes[i]);
		}
	}
}

static struct view table_view(struct builder *b, int axis, int after)
{
	const struct fftd_axis *a = &b->d->axes[axis];
	struct array row = {
		type_as(b->options->precision, true), 1, { fft_length(method_of(b->d, a)) }, { 1 }
	};

	return resident_at(b, b->options->fixed[axis] + after * table_bytes(b->d, a), &row);
}

void add_cosine_tables(struct builder *b)
{
	for (uint32_t i = 0; i < 2 * b->d->rank; i++) {
		if (!axis_is_trigonometric(&b->d->axes[i / 2]))
			continue;

		struct method m = method_of(b->d, &b->d->axes[i / 2]);
		struct view table = table_view(b, i / 2, i % 2);
		struct map map = table_of(m, i % 2);

		map.type = table.array.type;
		map.rows = 1;
		map.width = table.array.count[0];
		map.twiddle.last_index = m.n - 1;
		add_step(b, STEP_MAP, table.at, table.at)->map = map;
	}
}

static void multiply(struct builder *b, int axis, struct method m, int after)
{
	if (!table_of(m, after).scale)
		return;

	struct step *step = add_map(b, MAP_MULTIPLY, fft_length(m), b->data);

	step->with = table_view(b, axis, after).at;
	step->map.multiply.by_complex = true;
}

/* Between natural order and evens-then-odds-reversed, in either direction. */
static void reorder(struct builder *b, int axis, bool to_natural, double odd_sign,
                    const struct array *wanted)
{
	struct view target = scratch_for(b, wanted);
	struct view natural = to_natural ? target : b->data,
		    permuted = to_natural ? b->data : target;
	int64_t n = wanted->count[axis];
	struct view evens[] = { view_range(natural, axis, 0, n - n / 2, 2),
		                view_range(permuted, axis, 0, n - n / 2, 1) };
	struct view odds[] = { view_range(natural, axis, 1, n / 2, 2),
		               view_range(permuted, axis, n - 1, n / 2, -1) };

	add_move(b, evens[to_natural], evens[!to_natural]);
	if (n > 1)
		add_move(b, odds[to_natural], odds[!to_natural])->scale = odd_sign;
	b->data = target;
}

static void reverse(struct builder *b, int axis)
{
	int64_t n = b->data.array.count[axis];

	b->data = view_range(b->data, axis, n - 1, n, -1);
}

/* Reordering takes two strided looks at whole, unscaled rows, which should not cross the link. */
static bool must_arrange_first(const struct builder *b, int axis)
{
	return b->raw || b->data.array.count[axis] < b->shape.count[axis] ||
	       array_elements(&b->data.array) == 0 ||
	       (b->options->across_link && on_host(&b->data));
}

static void add_axis(struct builder *b, int axis)
{
	struct method m = method_of(b->d, &b->d->axes[axis]);
	struct array samples = packed_with(b, &axis, 1, false);
	int64_t lengths[FFTD_MAX_AXES];

	if (m.type != 1 && must_arrange_first(b, axis))
		arrange(b, &samples);
	lengths[axis] = b->shape.count[axis] = fft_length(m);

	struct array points = packed_with(b, &axis, 1, true);

	if (m.type == 3 && m.sine)
		reverse(b, axis);
	if (m.type == 2 || m.type == 4)
		reorder(b, axis, false, (m.type == 4) != m.sine ? -1 : 1, &points);
	else
		arrange(b, &points);
	multiply(b, axis, m, 0);
	if (fft_length(m) > 1)
		add_fft(b, FFT_FORWARD, &axis, 1, lengths, scratch_for(b, &points));
	multiply(b, axis, m, 1);
	b->shape.count[axis] = m.n;
	b->data = view_range(view_part(b->data, 0), axis, 0, m.n, 1);
	if (m.type == 3)
		reorder(b, axis, true, m.sine ? -1 : 1, &samples);
	else if (m.type != 1 && m.sine)
		reverse(b, axis);
}

void add_cosine_passes(struct builder *b)
{
	int axes[FFTD_MAX_AXES], count = program_axis_order(b->d, axes);

	for (int i = 0; i < count; i++)
		add_axis(b, axes[i]);
}
