/* From a description to its graph. Nothing below this file reads a description's flags. */
#include <stdlib.h>

#include "proto/problem/description.h"

struct lowering {
	const struct fftd_description *d;
	bool inverse;
	struct graph graph;
	struct node transform; /* with the transformed axes, in their order */
};

static int port_of(const struct fftd_description *d, enum side side)
{
	int port = 0;

	for (enum side earlier = 0; earlier < side; earlier++)
		port += description_has(d, earlier);
	return port;
}

static bool is_constant(const struct fftd_description *d, enum side side)
{
	return side == SIDE_SECOND && !(d->steps & FFTD_TWO_INPUTS);
}

static int add(struct lowering *l, struct node node, int operand)
{
	node.operands[0] = operand;
	return graph_add(&l->graph, &node);
}

/* A node of that kind along the transformed axes. */
static struct node along_transform(const struct lowering *l, enum node_kind kind)
{
	struct node node = { .kind = kind, .axis_count = l->transform.axis_count };

	for (int i = 0; i < node.axis_count; i++)
		node.along[i].axis = l->transform.along[i].axis;
	return node;
}

/* ---- Ports ---- */

/* Staging changes a stride that is never taken, and that must not change the order of any axes. */
static struct array array_of(const struct fftd_description *d, enum side side)
{
	struct array array = description_array(d, side);

	for (int i = 0; i < array.rank && !side_is_output(side); i++)
		if (array.count[i] == 1)
			array.stride[i] = 0;
	return array;
}

static struct node port_node(const struct fftd_description *d, enum side side)
{
	return (struct node){
		.kind = side_is_output(side) ? NODE_OUTPUT : NODE_INPUT,
		.shape = array_of(d, side),
		.port = { .index = port_of(d, side), .is_constant = is_constant(d, side) },
	};
}

static int convert(struct lowering *l, int samples, double offset, double scale)
{
	struct node node = { .kind = NODE_CONVERT,
		             .scale = scale,
		             .convert = { description_precision(l->d), offset } };

	return add(l, node, samples);
}

static int read_input(struct lowering *l)
{
	int samples = add(l, port_node(l->d, SIDE_IN), 0);

	if (description_has(l->d, SIDE_IN_IMAG)) {
		int imaginary = add(l, port_node(l->d, SIDE_IN_IMAG), 0);

		samples = add(l, (struct node){ NODE_JOIN, .operands[1] = imaginary }, samples);
	}
	return convert(l, samples, l->d->in_offset, l->d->in_scale ?: 1);
}

static int read_second(struct lowering *l)
{
	return convert(l, add(l, port_node(l->d, SIDE_SECOND), 0), 0, 1);
}

static void write_output(struct lowering *l, int result)
{
	if (!description_has(l->d, SIDE_OUT_IMAG)) {
		add(l, port_node(l->d, SIDE_OUT), result);
		return;
	}
	for (int imaginary = 0; imaginary < 2; imaginary++)
		add(l, port_node(l->d, imaginary ? SIDE_OUT_IMAG : SIDE_OUT),
		    add(l, (struct node){ NODE_PART, .imaginary = imaginary }, result));
}

/* ---- The transformed axes ---- */

static struct along along_of(const struct lowering *l, int index)
{
	const struct fftd_axis *axis = &l->d->axes[index];
	struct along along = along_of_role(index, axis->role, axis->length, l->inverse);

	along.lead = axis->lead;
	return along;
}

static void find_transformed_axes(struct lowering *l)
{
	struct array input = array_of(l->d, SIDE_IN);

	for (uint32_t i = 0; i < l->d->rank; i++)
		if (axis_is_transformed(&l->d->axes[i]))
			l->transform.along[l->transform.axis_count++] = along_of(l, i);
	input.type = l->d->in_type;
	node_order_axes(&l->transform, &input);
}

/* ---- Convolution and correlation ---- */

static int find_peak(struct lowering *l, int correlation)
{
	struct node peak = { .kind = NODE_PEAK };

	for (int axis = l->d->rank - 1; axis >= 0; axis--)
		if (node_along(&l->transform, axis))
			peak.along[peak.axis_count++].axis = axis;
	return add(l, peak, correlation);
}

static int lower_filter(struct lowering *l, int signal)
{
	const struct fftd_description *d = l->d;
	struct node filter = l->transform;

	filter.kind = NODE_FILTER;
	filter.operands[1] = read_second(l);
	filter.scale = d->gain ?: 1;
	filter.filter.correlates = d->operation == FFTD_CORRELATE;
	filter.filter.circular = d->steps & FFTD_CIRCULAR;
	filter.filter.phase_only = d->steps & FFTD_PHASE_ONLY;
	for (struct along *a = filter.along; a < filter.along + filter.axis_count; a++)
		a->points = filter.filter.circular
		                    ? max64(a->length, 2)
		                    : filter_points(description_sliding(d, a->axis), a->length);
	signal = add(l, filter, signal);
	return d->steps & FFTD_PEAK_ONLY ? find_peak(l, signal) : signal;
}

/* ---- Transforms ---- */

static int cut_into_frames(struct lowering *l, int axis, int signal)
{
	int inner = l->transform.along[0].axis;
	struct node frames = {
		.kind = NODE_FRAMES,
		.axis_count = 2,
		.along = { { .axis = inner, .length = l->d->axes[inner].extent },
		           along_of(l, axis) },
		.hop = l->d->hop,
	};

	return add(l, frames, signal);
}

static int apply_window(struct lowering *l, int samples)
{
	struct node product = along_transform(l, NODE_WINDOW);

	product.operands[1] = read_second(l);
	return add(l, product, samples);
}

static int transform(struct lowering *l, int samples)
{
	struct node node = l->transform;

	node_make_transform(&node, l->inverse, l->d->scaling);
	node.scale *= l->d->result == FFTD_VALUES ? l->d->gain ?: 1 : 1;
	return add(l, node, samples);
}

static int overlap_add(struct lowering *l, int axis, int spectra)
{
	struct node sum = {
		.kind = NODE_OVERLAP_ADD,
		.axis_count = 2,
		.along = { { .axis = l->transform.along[0].axis, .length = 1 }, along_of(l, axis) },
		.hop = l->d->hop,
	};
	struct along *time = &sum.along[1];

	time->frames = l->d->axes[axis].extent;
	time->points = overlap_points(description_sliding(l->d, axis), time->frames, time->length);

	struct node room = { NODE_RESIZE, .axis_count = 1,
		             .along = { { .axis = axis, .length = time->points } } };
	int frames = transform(l, add(l, room, spectra));

	sum.operands[1] = read_second(l);
	return add(l, sum, frames);
}

static int measure(struct lowering *l, int spectrum)
{
	const struct fftd_description *d = l->d;
	struct node node = { NODE_MEASURE, .scale = d->gain ?: 1, .measure.result = d->result };
	int averaged = description_find_flag(d, FFTD_AVERAGE);

	if (d->steps & FFTD_FOLD)
		node.along[node.axis_count++] = l->transform.along[0];
	if (averaged >= 0)
		node.along[node.axis_count++] =
			(struct along){ .axis = averaged, .averaged = true };
	return add(l, node, spectrum);
}

static int shift(struct lowering *l, int spectrum)
{
	struct node node = { .kind = NODE_SHIFT };

	for (uint32_t i = 0; i < l->d->rank; i++)
		if (l->d->axes[i].flags & FFTD_SHIFT)
			node.along[node.axis_count++].axis = i;
	return node.axis_count ? add(l, node, spectrum) : spectrum;
}

static int lower_transform(struct lowering *l, int value)
{
	const struct fftd_description *d = l->d;
	int framed = description_find_role(d, FFTD_AXIS_FRAMES);
	int overlapped = description_find_role(d, FFTD_AXIS_OVERLAP_ADD);

	if (overlapped >= 0)
		return overlap_add(l, overlapped, value);
	if (framed >= 0)
		value = cut_into_frames(l, framed, value);
	if (d->steps & FFTD_REMOVE_MEAN)
		value = add(l, along_transform(l, NODE_CENTRE), value);
	if (d->second_type)
		value = apply_window(l, value);
	value = transform(l, value);
	if (d->result != FFTD_VALUES)
		value = measure(l, value);
	return shift(l, value);
}

struct graph description_lower(const struct fftd_description *d, uint32_t direction)
{
	struct lowering l = { .d = d, .inverse = direction == FFTD_INVERSE };

	find_transformed_axes(&l);

	int input = read_input(&l);

	write_output(&l, d->operation == FFTD_TRANSFORM ? lower_transform(&l, input)
	                                                : lower_filter(&l, input));
	return l.graph;
}

/* ---- The signature ---- */

static struct port port_for(const struct fftd_description *d, enum side side)
{
	struct port port = {
		.name = side_names[side],
		.field = side,
		.is_output = side_is_output(side),
		.is_constant = is_constant(d, side),
		.real_part = side == SIDE_IN_IMAG    ? PORT_IN
		             : side == SIDE_OUT_IMAG ? PORT_OUT
		                                     : -1,
		.array = description_array(d, side),
	};

	port.span = array_span(&port.array);
	return port;
}

struct signature *description_signature(const struct fftd_description *d)
{
	int ports = port_of(d, SIDES);
	struct graph graph = description_lower(d, d->direction);
	struct signature *signature =
		graph.failed ? NULL : malloc(sizeof(*signature) + ports * sizeof(struct port));

	if (signature) {
		*signature = (struct signature){ .work = graph_work(&graph),
			                         .batch_axes = graph_batch_axes(&graph),
			                         .can_overwrite = description_can_overwrite(d),
			                         .port_count = ports };
		for (int side = 0; side < SIDES; side++)
			if (description_has(d, side))
				signature->ports[port_of(d, side)] = port_for(d, side);
	}
	graph_destroy(&graph);
	return signature;
}
