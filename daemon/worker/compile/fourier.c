/*
 * A Fourier transform makes one pass for each group of axes that a primitive FFT can take.
 *
 * Real transforms of odd length run as complex ones: cuFFT lets their rows leak into each other,
 * and FFTW has no vector code for them.
 */
#include "daemon/worker/compile/emitters.h"

struct transform {
	const struct node *node;
	struct value value;
	struct array shape; /* that the value has after the passes so far, padding included */
	bool conjugate_last;
};

struct pass {
	enum fft_kind kind;
	const struct along *along;
	int rank;
	bool edges; /* its rows are bins of real samples */
	bool last;
};

/* Whether its key will be, as fft_is_of_columns() has it. */
static bool is_of_columns(const struct pass *pass, const struct array *layout)
{
	return pass->rank == 1 && pass->kind <= FFT_INVERSE &&
	       layout->stride[pass->along->axis] > 1;
}

/* Whether the array has that layout of columns, except that its rows may lie further apart. */
static bool is_strip_of(const struct array *array, struct array layout, int axis)
{
	int64_t width = layout.stride[axis], spacing = max64(array->stride[axis], width);

	for (int i = 0; i < layout.rank; i++)
		if (layout.stride[i] >= width &&
		    __builtin_mul_overflow(layout.stride[i] / width, spacing, &layout.stride[i]))
			return false;
	return array_equal(array, &layout);
}

/* Across a link, only the FFTs that touch each element once may work on host memory. */
static bool may_touch(const struct builder *b, const struct pass *pass, const struct view *view,
                      const struct array *layout)
{
	if (is_of_columns(pass, layout))
		return on_host(view) && is_strip_of(&view->array, *layout, pass->along->axis);
	if (!on_host(view) || view->at.offset || !port_is_aligned(b, view->at.slot) ||
	    b->options->copies || !array_equal(&view->array, layout))
		return false;
	return !b->options->across_link ||
	       (pass->rank == 1 && (pass->kind == FFT_FORWARD || pass->kind == FFT_INVERSE));
}

static bool may_read_input(const struct builder *b, const struct value *value,
                           const struct pass *pass, const struct array *source)
{
	return !value_is_raw(value) && !value->conjugate && !pass->edges &&
	       may_touch(b, pass, &value->view, source);
}

/* A later group of axes reads the output itself, and then its columns can stay where they are. */
static bool output_is_in_the_way(const struct builder *b, const struct view *input,
                                 const struct node *output, bool of_columns)
{
	return b->options->in_place && on_host(input) &&
	       !(of_columns && input->at.slot == output->port.index);
}

/*
 * Where the pass puts its result: straight into the output, if nothing else is left to do. An FFT
 * also keeps unfinished values there, so it must have that part of the output to itself.
 */
static struct view target_of(struct builder *b, struct transform *t, const struct pass *pass,
                             const struct array *result)
{
	const struct node *next = t->node + 1;
	bool finished = pass->last && t->value.scale == 1 && !t->conjugate_last;

	if (finished && !b->options->shares_rows && next == graph_sink(b->graph) &&
	    node_operand(b->graph, next, 0) == t->node && next->kind == NODE_OUTPUT &&
	    !output_is_in_the_way(b, &t->value.view, next, is_of_columns(pass, result))) {
		struct view output = view_of_port(next);

		t->value.stored = may_touch(b, pass, &output, result);
		if (t->value.stored)
			return output;
	}
	return scratch_for(b, result);
}

/*
 * As a complex transform, the bins stand for their missing mirror images too: the samples are
 * twice the real part of the result, provided that the first bin, which has none, is halved.
 */
static void add_edges(struct builder *b, struct transform *t, const struct pass *pass)
{
	int64_t bins = t->shape.count[pass->along->axis];
	struct map *map = &add_map(b, MAP_EDGES, &t->value, bins, t->value.view)->map;

	if (pass->rank > 1) {
		int64_t *outer = map->hermitian.outer;

		map->kind = MAP_HERMITIAN;
		outer[0] = pass->rank > 2 ? pass->along[2].length : 1;
		outer[1] = pass->along[1].length;
		map->rows /= outer[0] * outer[1];
	} else if (pass->kind == FFT_COMPLEX_TO_REAL) {
		map->edges.nyquist = bins - 1;
	} else {
		map->scale = 0.5;
		t->value.scale *= 2;
	}
}

/*
 * The axes of a pass, in the order that they are to have in memory, and how many there are. Where
 * lines lie interleaved, the CPU takes them so, and their axes come first.
 */
static int order_axes(const struct builder *b, const struct transform *t, const struct pass *pass,
                      struct along order[FFTD_MAX_AXES])
{
	bool may_interleave = !b->options->across_link && !b->options->is_program &&
	                      (!pass->edges || pass->kind == FFT_COMPLEX_TO_REAL);
	uint32_t own = 0;
	int64_t lines = 1;
	int count = 0;

	for (int i = 0; i < pass->rank; i++)
		own |= 1U << pass->along[i].axis;
	for (; may_interleave && !(own >> b->memory_order[count] & 1); count++) {
		order[count].axis = b->memory_order[count];
		lines *= t->shape.count[order[count].axis];
	}
	count = lines > 1 ? count : 0;
	memcpy(order + count, pass->along, pass->rank * sizeof(*order));
	return count + pass->rank;
}

static void add_pass(struct builder *b, struct transform *t, const struct pass *pass)
{
	struct along order[FFTD_MAX_AXES];
	int ordered = order_axes(b, t, pass, order);
	struct array source =
		packed(b, array_as(t->shape, pass->kind != FFT_REAL_TO_COMPLEX), order, ordered);
	int64_t length = pass->along->length;

	if (pass->edges) {
		arrange_own(b, &t->value, &source);
		if (ordered == pass->rank) /* instant transforms do without */
			add_edges(b, t, pass);
	} else if (!may_read_input(b, &t->value, pass, &source)) {
		arrange(b, &t->value, &source);
	}
	t->shape.count[pass->along->axis] =
		pass->kind == FFT_REAL_TO_COMPLEX ? length / 2 + 1 : length;

	struct array result =
		packed(b, array_as(t->shape, pass->kind != FFT_COMPLEX_TO_REAL), order, ordered);

	add_fft(b, pass->kind, &t->value, pass->along, pass->rank, target_of(b, t, pass, &result));
}

/* All passes but one that makes real samples. `halved` is NULL unless the first takes some. */
static void add_complex_passes(struct builder *b, struct transform *t, struct pass all,
                               const struct along *halved)
{
	for (int done = 0; done < all.rank; done += FFT_MAX_RANK) {
		struct pass pass = { .kind = all.kind,
			             .along = all.along + done,
			             .rank = min64(all.rank - done, FFT_MAX_RANK) };

		pass.last = all.last && done + pass.rank == all.rank;
		if (halved && done == 0 && halved->length % 2 == 0)
			pass.kind = FFT_REAL_TO_COMPLEX;
		add_pass(b, t, &pass);
		if (halved)
			t->value.view.array.count[halved->axis] = t->shape.count[halved->axis] =
				halved->length / 2 + 1;
	}
}

static void add_real_pass(struct builder *b, struct transform *t, const struct along *halved)
{
	struct pass pass = { .kind = halved->length % 2 ? FFT_INVERSE : FFT_COMPLEX_TO_REAL,
		             .along = halved,
		             .rank = 1,
		             .edges = true,
		             .last = true };
	int64_t *bins = &t->value.view.array.count[halved->axis];

	*bins = min64(*bins, t->shape.count[halved->axis]); /* the rest are to be zeros */
	if (halved->length % 2)
		t->shape.count[halved->axis] = halved->length;
	add_pass(b, t, &pass);
}

/* One primitive FFT for all the axes, of which the halved one, listed last, is the innermost. */
static void add_whole_real_pass(struct builder *b, struct transform *t, const struct along *along,
                                int count)
{
	struct along turned[FFT_MAX_RANK] = { along[count - 1] };

	memcpy(turned + 1, along, (count - 1) * sizeof(*along));
	add_pass(b, t,
	         &(struct pass){ FFT_COMPLEX_TO_REAL, turned, count, .edges = true, .last = true });
}

/*
 * Real samples are halved first, going forward, and are made last, going back. The other direction
 * is the same with the spectrum conjugated. An axis of one point needs no pass.
 */
struct value emit_fourier(struct builder *b, const struct node *node)
{
	struct transform t = { node, fetch(b, node, 0), .shape = node->shape };
	struct along along[FFTD_MAX_AXES];
	const struct along *halved = NULL;
	int count = 0;

	for (const struct along *a = node->along; a < node->along + node->axis_count; a++) {
		if (a->length > 1)
			along[count++] = *a;
		if (a->length > 1 && a->halved)
			halved = a;
	}

	bool real_result = !type_is_complex(node->shape.type), to_real = halved && real_result;
	bool inverse = halved ? to_real : node->inverse;
	struct pass all = { inverse ? FFT_INVERSE : FFT_FORWARD, along, count - to_real,
		            .last = !to_real };

	t.value.scale *= node->scale;
	t.value.conjugate ^= to_real && !node->inverse;
	t.conjugate_last = halved && !to_real && node->inverse;
	if (halved)
		t.shape.count[halved->axis] = to_real ? halved->length / 2 + 1 : halved->length;
	if (to_real && b->options->is_program && halved->length % 2 == 0 && count <= FFT_MAX_RANK) {
		add_whole_real_pass(b, &t, along, count);
	} else {
		add_complex_passes(b, &t, all, to_real ? NULL : halved);
		if (to_real)
			add_real_pass(b, &t, halved);
	}
	t.value.conjugate ^= t.conjugate_last;
	/* Without a pass it is still the operand, and a program's values have just their shapes. */
	if (!count && b->options->is_program) {
		t.shape = packed(b, node->shape, NULL, 0);
		arrange(b, &t.value, &t.shape);
	}
	if (real_result && (type_is_complex(t.value.view.array.type) || t.value.raw.split)) {
		t.shape = array_as(node->shape, true);
		complete(b, &t.value, &t.shape);
		t.value.view = view_part(t.value.view, 0);
	}
	return t.value;
}
