/* How a graph is cut into chunks that suit a link, or a core's cache. */
#ifndef COMPILE_CUT_H
#define COMPILE_CUT_H

#include "daemon/worker/compile/traits.h"
#include "proto/problem/graph.h"

struct cut_limits {
	const struct traits *traits;
	int64_t chunk_bytes;
	int64_t most_bytes; /* of any value in a chunk, whatever else that costs; or 0 */
	bool express;       /* everything goes in one chunk */
};

struct cuts {
	int count;
	struct cut {
		int axis;
		int64_t step, pieces;
	} list[FFTD_MAX_AXES];
	int64_t chunks;
	int64_t chunk_bytes; /* roughly what one occupies while it is computed */
	int threads;         /* that each of its steps may use */
};

/* How much of so many bytes should go in one chunk. */
double chunk_share(const struct cut_limits *limits, double bytes);

/* Roughly what it occupies if it is computed whole. */
double uncut_bytes(const struct graph *graph);

/*
 * Also gives the graph's filters and overlap-adds the `points` of one chunk. `trace` is room for
 * graph_trace().
 */
struct cuts cut_graph(struct graph *graph, const struct cut_limits *limits, struct reach *trace);

#endif
