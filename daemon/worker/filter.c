/*
 * Convolution and correlation: transform, multiply, transform back, and keep the part that did not
 * wrap round. A long input is overlap-save with no more code, since each chunk is a tile of the
 * output, which description_narrow() has given all the input that it draws on.
 */
#include "daemon/worker/builder.h"

struct spectrum {
	int axes[FFTD_MAX_AXES], rank; /* innermost first */
	bool real;
	struct array samples, bins;
	int64_t row_bins;
};

static struct spectrum spectrum_of(struct builder *b)
{
	const struct fftd_description *d = b->d;
	const int64_t *lengths = b->options->fixed;
	struct spectrum s = { .row_bins = 1 };

	s.rank = program_axis_order(d, s.axes);
	s.real = !type_is_complex(d->in_type) && !type_is_complex(d->second_type) &&
	         lengths[s.axes[0]] % 2 == 0;
	for (int i = 0; i < s.rank; i++)
		b->shape.count[s.axes[i]] = lengths[s.axes[i]];
	s.samples = packed_with(b, s.axes, s.rank, !s.real);
	if (s.real)
		b->shape.count[s.axes[0]] = lengths[s.axes[0]] / 2 + 1;
	s.bins = packed_with(b, s.axes, s.rank, true);
	for (int i = 0; i < s.rank; i++)
		s.row_bins *= s.bins.count[s.axes[i]];
	return s;
}

static void transform(struct builder *b, const struct spectrum *s, bool resident)
{
	arrange(b, &s->samples);
	add_fft(b, s->real ? FFT_REAL_TO_COMPLEX : FFT_FORWARD, s->axes, s->rank, b->options->fixed,
	        resident ? resident_at(b, 0, &s->bins) : scratch_for(b, &s->bins));
}

void add_filter_spectrum(struct builder *b)
{
	b->data = view_of_side(b, SIDE_SECOND);
	b->shape = b->data.array;
	b->raw = false;

	struct spectrum s = spectrum_of(b);

	load(b);
	transform(b, &s, true);
}

/* Both inputs cross the link before any arithmetic, which would otherwise hold it up. */
static struct location transform_second_input(struct builder *b, const struct spectrum *s)
{
	struct view first = b->data;
	bool raw = b->raw;

	b->held = first.at.place;
	b->data = view_of_side(b, SIDE_SECOND);
	b->raw = false;
	load(b);
	transform(b, s, false);

	struct location second = b->data.at;

	b->held = second.place;
	b->data = first;
	b->raw = raw;
	return second;
}

static void add_peak(struct builder *b)
{
	int axes[FFTD_MAX_AXES], rank = 0;
	struct map peak = { .width = 1 };

	for (int i = b->shape.rank - 1; i >= 0; i--)
		if (axis_is_transformed(&b->d->axes[i]))
			axes[rank++] = i;
	for (int i = 0; i < rank; i++)
		peak.width *= peak.peak.counts[rank - 1 - i] = b->shape.count[axes[i]];
	peak.peak.rank = rank;

	struct array row_major = packed_with(b, axes, rank, type_is_complex(b->data.array.type));

	arrange(b, &row_major);
	b->shape = b->out.array;

	struct array records = packed_with(b, axes, rank, false);

	records.type = FFTD_FLOAT64;

	struct map *map = &add_map(b, MAP_PEAK, peak.width, scratch_for(b, &records))->map;

	map->peak = peak.peak;
	map->scale = b->scale;
	b->scale = 1;
}

void add_filter(struct builder *b)
{
	const struct fftd_description *d = b->d;
	bool two_inputs = d->steps & FFTD_TWO_INPUTS, correlates = d->operation == FFTD_CORRELATE;
	struct spectrum s = spectrum_of(b);
	struct location second =
		two_inputs ? transform_second_input(b, &s) : (struct location){ PLACE_RESIDENT, 0 };

	transform(b, &s, false);

	struct step *product = add_map(b, MAP_MULTIPLY, s.row_bins, b->data);

	product->with = second;
	product->map.multiply.by_complex = true;
	product->map.multiply.by_conjugate = correlates;
	product->map.multiply.by_rows = two_inputs;
	product->map.multiply.phase_only = d->steps & FFTD_PHASE_ONLY;
	b->held = PLACE_IN;
	add_fft(b, s.real ? FFT_COMPLEX_TO_REAL : FFT_INVERSE, s.axes, s.rank, b->options->fixed,
	        scratch_for(b, &s.samples));
	if (!s.real && !type_is_complex(d->in_type) && !type_is_complex(d->second_type))
		b->data = view_part(b->data, 0);
	for (int i = 0; i < s.rank; i++) {
		const struct fftd_axis *axis = &d->axes[s.axes[i]];
		int64_t wrapped =
			correlates || (d->steps & FFTD_CIRCULAR) ? 0 : axis->second_extent - 1;

		b->data = view_range(b->data, s.axes[i], wrapped, axis->length, 1);
		b->shape.count[s.axes[i]] = axis->length;
		b->scale /= b->options->fixed[s.axes[i]];
	}
	if (d->steps & FFTD_PEAK_ONLY)
		add_peak(b);
}
