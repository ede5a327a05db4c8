/*
 * A Fourier transform makes one pass for each group of axes that a primitive FFT can take.
 *
 * Real transforms of odd length run as complex ones: cuFFT lets their rows leak into each other,
 * and FFTW has no vector code for them.
 */
#include "daemon/worker/builder.h"

struct pass {
	enum fft_kind kind;
	const int *axes; /* innermost first */
	int rank;
	bool edges; /* its rows are bins of real samples */
	bool last;
};

/* Across a link, only the FFTs that touch each element once may work on host memory. */
static bool may_touch_host(const struct builder *b, const struct pass *pass, enum side side)
{
	if (!b->options->aligned[side] || b->options->copies)
		return false;
	return !b->options->across_link ||
	       (pass->rank == 1 && (pass->kind == FFT_FORWARD || pass->kind == FFT_INVERSE));
}

static bool may_read_input(const struct builder *b, const struct pass *pass,
                           const struct array *source)
{
	return b->data.at.place == PLACE_IN && !b->raw && !b->conjugate_first && !pass->edges &&
	       array_equal(&b->data.array, source) && may_touch_host(b, pass, SIDE_IN);
}

static bool may_write_output(const struct builder *b, const struct pass *pass,
                             const struct array *result)
{
	const struct fftd_description *d = b->d;

	return pass->last && d->result == FFTD_VALUES && !(d->steps & FFTD_SPLIT_OUTPUT) &&
	       description_find_flag(d, FFTD_SHIFT) < 0 &&
	       description_find_role(d, FFTD_AXIS_OVERLAP_ADD) < 0 &&
	       is_finished_as(b, result, &b->out.array) && may_touch_host(b, pass, SIDE_OUT) &&
	       !(b->options->in_place && on_host(&b->data));
}

/*
 * As a complex transform, the bins stand for their missing mirror images too: the samples are
 * twice the real part of the result, provided that the first bin, which has none, is halved.
 */
static void add_edges(struct builder *b, const struct pass *pass)
{
	int64_t bins = b->shape.count[pass->axes[0]];
	struct map *map = &add_map(b, MAP_EDGES, bins, b->data)->map;

	if (pass->kind == FFT_COMPLEX_TO_REAL) {
		map->edges.nyquist = bins - 1;
	} else {
		map->scale = 0.5;
		b->scale *= 2;
	}
}

static void add_pass(struct builder *b, const struct pass *pass)
{
	struct array source =
		packed_with(b, pass->axes, pass->rank, pass->kind != FFT_REAL_TO_COMPLEX);
	int64_t lengths[FFTD_MAX_AXES], inner_length = b->d->axes[pass->axes[0]].length;

	for (int i = 0; i < pass->rank; i++)
		lengths[pass->axes[i]] = b->d->axes[pass->axes[i]].length;
	if (!may_read_input(b, pass, &source))
		arrange(b, &source);
	if (pass->edges)
		add_edges(b, pass);
	b->shape.count[pass->axes[0]] =
		pass->kind == FFT_REAL_TO_COMPLEX ? inner_length / 2 + 1 : inner_length;

	struct array result =
		packed_with(b, pass->axes, pass->rank, pass->kind != FFT_COMPLEX_TO_REAL);

	add_fft(b, pass->kind, pass->axes, pass->rank, lengths,
	        may_write_output(b, pass, &result) ? b->out : scratch_for(b, &result));
}

/* Real samples are halved first, and are made last. An axis of one point needs no pass. */
void add_fourier_passes(struct builder *b)
{
	const struct fftd_description *d = b->d;
	int axes[FFTD_MAX_AXES], listed = program_axis_order(d, axes), count = 0, halved = -1;

	for (int i = 0; i < listed; i++)
		if (d->axes[axes[i]].length > 1)
			axes[count++] = axes[i];
	for (int i = 0; i < count; i++)
		if (d->axes[axes[i]].role == FFTD_AXIS_HALVED)
			halved = axes[i];

	bool to_real = halved >= 0 && type_is_complex(d->in_type);
	bool from_real = halved >= 0 && !to_real;
	bool inverse = halved >= 0 ? to_real : d->direction == FFTD_INVERSE;
	int64_t samples = halved >= 0 ? d->axes[halved].length : 0;

	b->conjugate_first = to_real && d->direction == FFTD_FORWARD;
	b->conjugate_last = from_real && d->direction == FFTD_INVERSE;
	if (halved >= 0)
		b->shape.count[halved] = to_real ? samples / 2 + 1 : samples;
	for (int done = 0; done < count - to_real; done += FFT_MAX_RANK) {
		struct pass pass = { .kind = inverse ? FFT_INVERSE : FFT_FORWARD,
			             .axes = axes + done,
			             .rank = min64(count - to_real - done, FFT_MAX_RANK) };

		pass.last = done + pass.rank == count;
		if (from_real && done == 0 && samples % 2 == 0)
			pass.kind = FFT_REAL_TO_COMPLEX;
		add_pass(b, &pass);
		if (from_real)
			b->data.array.count[halved] = b->shape.count[halved] = samples / 2 + 1;
	}
	if (to_real) {
		struct pass pass = { .kind = samples % 2 ? FFT_INVERSE : FFT_COMPLEX_TO_REAL,
			             .axes = &halved,
			             .rank = 1,
			             .edges = true,
			             .last = true };

		if (samples % 2)
			b->shape.count[halved] = samples;
		add_pass(b, &pass);
	}
}
