#include "daemon/worker/compile/batch.h"

#include <stdlib.h>

/* In place of the axis of a node along which the rows lie. */
enum {
	UNSEEN = -1,
	SAME_FOR_ALL = -2,
	MIXES_ROWS = -3,
};

/* A chunk's own work is this many times that which every chunk repeats. */
#define OWN_WORK_RATIO 4.0
/* On a GPU, a larger step is no faster, and jobs that share the lanes need no more memory. */
#define MAX_VALUE_BYTES (512.0 * MIB)

/* ---- Following the rows ---- */

/* Whether index k of one array is simply index j of the other, and j counts for nothing else. */
static bool maps_straight(const struct index_map *map, int k, int j)
{
	for (int i = 0; i < MAX_PROGRAM_RANK; i++)
		if (map->step[k][i] != (i == j) || map->step[i][j] != (i == k))
			return false;
	return map->first[k] == 0;
}

static int axis_through_view(const struct node *view, int axis)
{
	int found = SAME_FOR_ALL;

	for (int k = 0; k < MAX_PROGRAM_RANK; k++)
		if (view->view.step[k][axis])
			found = maps_straight(&view->view, k, axis) ? k : MIXES_ROWS;
	return found;
}

static int axis_of_piece(const struct node *update, int axis)
{
	for (int j = 0; j < MAX_PROGRAM_RANK; j++)
		if (maps_straight(&update->view, axis, j))
			return j;
	return MIXES_ROWS;
}

static int axis_of_operand(const struct node *node, int axis, int which,
                           const struct array *operand)
{
	int aligned = axis - (node->shape.rank - operand->rank);

	switch (node->kind) {
	case NODE_ELEMENTWISE:
		return aligned < 0 || operand->count[aligned] == 1 ? SAME_FOR_ALL : aligned;
	case NODE_VIEW:
		return axis_through_view(node, axis);
	case NODE_RESHAPE:
		return axis == 0 && operand->rank ? 0 : MIXES_ROWS;
	case NODE_UPDATE:
		return which ? axis_of_piece(node, axis) : axis;
	default:
		return node_along(node, axis) ? MIXES_ROWS : axis;
	}
}

static bool meets(int *known, int axis, const struct array *shape, int64_t rows)
{
	bool agrees = *known == UNSEEN || *known == axis;

	*known = axis;
	return agrees && (axis == SAME_FOR_ALL ||
	                  (axis >= 0 && axis < shape->rank && shape->count[axis] == rows));
}

static bool follow_rows(const struct graph *graph, int64_t rows, int *axes)
{
	for (int i = 0; i < graph->count; i++)
		axes[i] = UNSEEN;
	for (int i = graph->count - 1; i >= 0; i--) {
		const struct node *node = &graph->nodes[i];

		if (node_is_of_loop(node) ||
		    (node->kind == NODE_OUTPUT && !meets(&axes[i], 0, &node->shape, rows)))
			return false;
		for (int k = 0; k < node_operand_count(node); k++) {
			const struct array *operand = &node_operand(graph, node, k)->shape;
			int axis = axes[i] < 0 ? SAME_FOR_ALL
			                       : axis_of_operand(node, axes[i], k, operand);

			if (!meets(&axes[node->operands[k]], axis, operand, rows))
				return false;
		}
	}
	return true;
}

/* ---- The size of a chunk ---- */

struct load {
	double largest, on_link, work;
};

static double bytes_of(const struct node *node)
{
	return (double)array_elements(&node->shape) * type_bytes(node->shape.type);
}

/* Of the nodes that have rows, or of the others. A broadcast need never be stored. */
static struct load load_of(const struct graph *graph, const int *axes, bool with_rows,
                           uint64_t resident)
{
	struct load load = { 0 };

	for (int i = 0; i < graph->count; i++) {
		const struct node *node = &graph->nodes[i];

		if (axes && (axes[i] >= 0) != with_rows)
			continue;
		load.work += graph_work_between(graph, i, i + 1);
		if (node->kind != NODE_VIEW)
			load.largest = fmax(load.largest, bytes_of(node));
		if (node_has_port(node) && !(resident >> node->port.index & 1))
			load.on_link += bytes_of(node);
	}
	return load;
}

/* A GPU likes large steps, and gains from chunks only by overlapping them with the link. */
static double share_of_chunk(struct load own, struct load repeated, const struct cut_limits *limits)
{
	const struct traits *traits = limits->traits;
	double bytes = fmax(traits->discrete ? own.on_link : own.largest, 1);
	double share = fmax(chunk_share(limits, bytes) / bytes,
	                    OWN_WORK_RATIO * repeated.work / fmax(own.work, 1));

	if (traits->discrete)
		share = fmin(fmax(share, OWN_WORK_RATIO * repeated.on_link / bytes),
		             MAX_VALUE_BYTES / fmax(own.largest, 1));
	if (limits->most_bytes)
		share = fmin(share, limits->most_bytes / fmax(own.largest, 1));
	return fmin(share, 1);
}

static void narrow(struct batch *batch, struct graph *graph, const int *axes)
{
	for (int i = 0; i < graph->count; i++) {
		struct node *node = &graph->nodes[i];

		if (axes[i] < 0)
			continue;
		node->shape.count[axes[i]] = batch->step;
		if (node_has_port(node))
			batch->row_bytes[node->port.index] =
				node->shape.stride[axes[i]] * type_bytes(node->shape.type);
	}
}

struct cuts batch_cut(struct batch *batch, struct graph *graph, const struct cut_limits *limits,
                      uint64_t resident)
{
	const struct array *output = &graph_sink(graph)->shape;
	int64_t rows = output->rank ? output->count[0] : 1;
	int *axes = rows > 1 ? calloc(graph->count, sizeof(*axes)) : NULL;
	struct cuts cuts = { .chunks = 1 };

	*batch = (struct batch){ 0 };
	if (axes && follow_rows(graph, rows, axes)) {
		double share = share_of_chunk(load_of(graph, axes, true, resident),
		                              load_of(graph, axes, false, resident), limits);

		/* A power of two takes one plan, and only with many chunks is the overlap slight.
		 */
		batch->rows = rows;
		batch->step = share < 1 ? power_of_two_below((int64_t)(share * rows)) : rows;
		cuts.chunks = divide_up(rows, batch->step);
		if (cuts.chunks < limits->traits->min_chunks / 4)
			batch->step = divide_up(rows, cuts.chunks);
		narrow(batch, graph, axes);
	}
	free(axes);
	cuts.chunk_bytes = (int64_t)load_of(graph, NULL, false, 0).largest;
	cuts.threads = max64(limits->traits->threads / cuts.chunks, 1);
	return cuts;
}
