#include "daemon/worker/compile/cut.h"

#include <stdlib.h>

#include "daemon/worker/compile/step.h"

enum {
	THREADED_FFT_BYTES = 1024 * 1024,
	MIN_HELPER_BYTES = 64 * 1024,
	FEW_CHUNKS_EACH = 4, /* thread */
	/* Neighbouring elements that make a row of a pitched copy, or a cache line, worthwhile. */
	MIN_RUN_ACROSS_LINK = 256,
	MIN_RUN = 16,
	/* How many times its size on the link a chunk of narrow samples may take on the device. */
	MAX_EXPANSION = 4,
	/* A chunk of so many times the smallest hides its launch behind the one before it. */
	MAX_LAUNCH_RATIO = 4,
	/* A tile is this many times its overlap with the next, so that little is done twice. */
	TILE_RATIO = 4,
	MIN_TILE = 32,
	MAX_TILE_CHUNKS = 8, /* a tile of more chunks' size is halved even at some cost */
	/* In a chunk, at each end of the signal. Every one takes a step of its own. */
	MAX_OVERHANGING_FRAMES = 1024,
};

struct cutter {
	struct graph *graph;
	const struct cut_limits *limits;
	struct reach *trace;
	struct cuts cuts;
};

/* ---- Sizes ---- */

/* The node that chunks are measured by: its transform, if it has one. */
static const struct node *core_of(const struct graph *graph)
{
	for (int i = 0; i < graph->count; i++)
		if (node_rules[graph->nodes[i].kind].row_bytes)
			return &graph->nodes[i];
	return graph_sink(graph);
}

static int64_t row_bytes(const struct node *core)
{
	const struct node_rules *rules = &node_rules[core->kind];

	return rules->row_bytes ? rules->row_bytes(core)
	                        : type_bytes(type_as(core->shape.type, true));
}

double uncut_bytes(const struct graph *graph)
{
	return (double)row_bytes(core_of(graph)) * node_rows(core_of(graph));
}

/* In the busier direction. */
static int64_t link_bytes(const struct graph *graph)
{
	int64_t bytes[2] = { 0 };

	for (const struct node *node = graph->nodes; node < graph->nodes + graph->count; node++)
		if (node->kind == NODE_INPUT || node->kind == NODE_OUTPUT)
			bytes[node->kind == NODE_OUTPUT] += array_packed_bytes(&node->shape);
	return max64(bytes[0], bytes[1]);
}

/*
 * Launching a chunk on a GPU takes about as long as the smallest takes to cross the link, while the
 * first and the last overlap with nothing. The geometric mean balances the two.
 */
double chunk_share(const struct cut_limits *limits, double bytes)
{
	const struct traits *traits = limits->traits;
	double least = traits->min_chunk_bytes;

	if (traits->discrete)
		least *= fmin(fmax(sqrt(bytes / least), 1), MAX_LAUNCH_RATIO);
	return fmin(fmax(bytes / traits->min_chunks, least), limits->chunk_bytes);
}

/* What a chunk should occupy. Across a link, what counts is the time that it spends there. */
static int64_t target_bytes(const struct cutter *c)
{
	const struct traits *traits = c->limits->traits;
	double whole = uncut_bytes(c->graph), on_link = max64(link_bytes(c->graph), 1);
	double expansion = traits->discrete ? fmin(fmax(whole / on_link, 1), MAX_EXPANSION) : 1;

	return chunk_share(c->limits, whole / expansion) * expansion;
}

/* As staging leaves it: packed, unless it shares elements and that would make it larger. */
static struct array without_gaps(struct array array)
{
	int order[FFTD_MAX_AXES];
	struct span span;

	if (!array_measure(&array, &span) || span.bytes < array_packed_bytes(&array))
		return array;
	array_sort_axes(&array, order);
	array_pack(&array, order);
	return array;
}

static bool has_transform_outside(const struct array *array, int axis, uint32_t batch_axes)
{
	for (int i = 0; i < array->rank; i++)
		if (!(batch_axes >> i & 1) && array->count[i] > 1 &&
		    llabs(array->stride[i]) > llabs(array->stride[axis]))
			return true;
	return false;
}

/*
 * A batch axis that lies within a transform, like the channels of a sound or the columns of an
 * image, leaves each chunk only short runs of memory unless it is cut in steps of at least this.
 * Gaps do not count: staging closes them, and that must not change a reproducible job's chunks.
 */
static int64_t shortest_step(const struct cutter *c, int axis)
{
	uint32_t batch_axes = graph_batch_axes(c->graph);
	int64_t run = c->limits->traits->discrete ? MIN_RUN_ACROSS_LINK : MIN_RUN, step = 1;

	for (int i = 0; i < c->graph->count && batch_axes >> axis & 1; i++) {
		if (!node_has_port(&c->graph->nodes[i]))
			continue;

		struct array array = without_gaps(c->graph->nodes[i].shape);
		int64_t stride = llabs(array.stride[axis]);

		if (stride && array.count[axis] > 1 &&
		    has_transform_outside(&array, axis, batch_axes))
			step = max64(step, power_of_two_above(divide_up(run, stride)));
	}
	return step;
}

/*
 * A pitched copy stalls at each huge page that it touches, and a strip across such an axis touches
 * them all. So its width is rounded to the nearest power of two, and not down.
 */
static bool makes_strips(const struct cutter *c, int axis)
{
	struct array out = without_gaps(graph_sink(c->graph)->shape);

	return c->limits->traits->discrete && !c->limits->most_bytes && out.stride[axis] &&
	       has_transform_outside(&out, axis, graph_batch_axes(c->graph));
}

/* The transforms that a chunk should have side by side. */
static int64_t fewest_abreast(const struct cutter *c)
{
	const struct array *out = &graph_sink(c->graph)->shape;
	int64_t transforms = 1;

	for (int axis = 0; axis < out->rank; axis++)
		transforms *= min64(out->count[axis], shortest_step(c, axis));
	return transforms;
}

/* The CPU takes the channels of several rows side by side, if that leaves chunks for all. */
static int64_t lines_to_fill_vectors(const struct cutter *c, int64_t line_bytes)
{
	const struct traits *traits = c->limits->traits;
	int64_t share = node_rows(core_of(c->graph)) / (2 * (int64_t)traits->threads);

	if (traits->discrete || fewest_abreast(c) == 1)
		return 1;
	return min64(min64(VECTOR_LINES, share), c->limits->chunk_bytes / line_bytes);
}

/* ---- Cutting ---- */

static bool can_cut(const struct cutter *c, int axis)
{
	return graph_trace(c->graph, axis, 0, 1, c->trace);
}

static void add_cut(struct cutter *c, int axis, int64_t step)
{
	int64_t pieces = divide_up(graph_sink(c->graph)->shape.count[axis], step);

	if (pieces > 1)
		c->cuts.list[c->cuts.count++] = (struct cut){ axis, step, pieces };
	c->cuts.chunks *= pieces;
}

/*
 * The axis along which a filter's tiles had best be halved next, or NULL. Strips are one copy each,
 * so a link prefers them; a cache prefers the least overlap.
 */
static struct along *axis_to_tile(const struct cutter *c, struct node *filter, int64_t target,
                                  int ratio)
{
	int64_t bytes = row_bytes(filter), best_slack = 0;
	struct along *best = NULL;

	for (int i = filter->axis_count - 1; i >= 0 && bytes > target; i--) {
		struct along *along = &filter->along[i];
		int64_t overlap = node_sliding(c->graph, filter, along).width - 1;
		int64_t slack =
			power_of_two_below(along->points - 1) / max64(ratio * overlap, MIN_TILE);

		if (slack > best_slack) {
			best = along;
			best_slack = slack;
		}
		if (c->limits->traits->discrete &&
		    (best || bytes <= MAX_TILE_CHUNKS * c->limits->chunk_bytes))
			break;
	}
	return best;
}

/* A filter that comes with the job would have to be transformed again for every tile. */
static void cut_tiles(struct cutter *c, struct node *filter, int64_t target)
{
	if (c->limits->express || !can_cut(c, filter->along[0].axis) ||
	    !node_is_constant(c->graph, node_operand(c->graph, filter, 1)))
		return;
	for (struct along *along;
	     (along = axis_to_tile(c, filter, target, TILE_RATIO)) ||
	     (along = axis_to_tile(c, filter, MAX_TILE_CHUNKS * c->limits->chunk_bytes, 2));)
		along->points = power_of_two_below(along->points - 1);
	for (int axis = 0; axis < filter->shape.rank; axis++) {
		const struct along *along = node_along(filter, axis);

		if (!along)
			continue;

		struct sliding sliding = node_sliding(c->graph, filter, along);

		add_cut(c, axis, max64(sliding_frames(sliding, along->points), 1));
	}
}

/* Returns the frames in a chunk. Each chunk also computes the frames that reach into it. */
static int64_t cut_overlap(struct cutter *c, struct node *sum, int64_t room)
{
	struct along *time = &sum->along[1];
	struct sliding s = node_sliding(c->graph, sum, time);
	int64_t shared = divide_up(s.width, s.hop);
	int64_t hops = power_of_two_below(max64(room, TILE_RATIO * shared)) - shared;
	int64_t step = hops < divide_up(time->length, s.hop) ? hops * s.hop : time->length;

	add_cut(c, time->axis, step);
	return time->points = overlap_points(s, time->frames, step);
}

/*
 * Makes chunks of at most `room` transforms, and returns how many they have. Inner axes stay
 * whole, one is cut, and the outer ones go by their shortest steps, for which it leaves room. For
 * the sake of those, a chunk may have up to `most`.
 */
static int64_t cut_batch(struct cutter *c, int64_t room, int64_t most)
{
	const struct array *out = &graph_sink(c->graph)->shape;
	struct node *overlap = graph_find(c->graph, NODE_OVERLAP_ADD);
	int64_t abreast = fewest_abreast(c); /* on the axes that are still to come */
	int64_t transforms = overlap ? cut_overlap(c, overlap, room / abreast) : 1;
	int order[FFTD_MAX_AXES];

	room = c->cuts.count ? 1 : max64(room / transforms, 1);
	array_sort_axes(out, order);
	for (int i = 0; i < out->rank; i++) {
		int64_t length = out->count[order[i]], shortest = shortest_step(c, order[i]);

		abreast /= min64(length, shortest);

		int64_t wanted =
			max64(max64(room / abreast, 1), min64(shortest, most / transforms));
		int64_t widest = makes_strips(c, order[i]) ? wanted + (wanted - 1) / 2 : wanted;
		int64_t step =
			length <= wanted ? length : min64(power_of_two_below(widest), length);

		if (node_along(overlap ?: core_of(c->graph), order[i]))
			continue;
		if (can_cut(c, order[i]))
			add_cut(c, order[i], step);
		else
			step = length;
		/* A chunk's sums must have no gaps. */
		if (step < length && out->stride[order[i]] && graph_find(c->graph, NODE_ACCUMULATE))
			most = 0;
		room = step < length ? 1 : max64(room / step, 1);
		transforms *= step;
	}
	return transforms;
}

/*
 * Where chunks are few, threads that are left without one towards the end help with the others,
 * unless memory is short.
 */
static int threads_for_chunk(const struct cutter *c)
{
	int64_t threads = c->limits->traits->threads, bytes = c->cuts.chunk_bytes;
	int64_t share = bytes >= THREADED_FFT_BYTES ? max64(threads / c->cuts.chunks, 1) : 1;

	if (c->limits->express || c->limits->most_bytes ||
	    c->cuts.chunks >= FEW_CHUNKS_EACH * threads)
		return share;
	return max64(share, min64(bytes / MIN_HELPER_BYTES, divide_up(threads, 2)));
}

struct cuts cut_graph(struct graph *graph, const struct cut_limits *limits, struct reach *trace)
{
	struct cutter c = { graph, limits, trace, { .chunks = 1 } };
	struct node *filter = graph_find(graph, NODE_FILTER);
	const struct node *frames = graph_find(graph, NODE_FRAMES);
	int64_t target = target_bytes(&c);

	if (filter)
		cut_tiles(&c, filter, target / fewest_abreast(&c));

	int64_t each = row_bytes(core_of(graph)), room = target / each;
	int64_t most = (limits->most_bytes ?: MAX_ARRAY_BYTES) / each;

	room = max64(room, lines_to_fill_vectors(&c, each));
	if (frames && frames->along[0].length / frames->hop > MAX_OVERHANGING_FRAMES)
		room = min64(room, MAX_OVERHANGING_FRAMES);
	c.cuts.chunk_bytes =
		each * cut_batch(&c, limits->express ? MAX_ARRAY_BYTES : max64(room, 1), most);
	c.cuts.threads = threads_for_chunk(&c);
	return c.cuts;
}
