#include "daemon/worker/backend/cuda/passes.h"

#include "proto/base/util.h"

enum {
	WARP = 32,
	RESIDENT_THREADS = 1 << 18,           /* about what a large GPU runs at once */
	AMPLE_THREADS = 2 * RESIDENT_THREADS, /* so that the last to finish are a small part */
	LINK_BLOCKS = 32,                     /* fill the link, and leave the device to others */
	SHORTEST_RUN = 8,  /* values for one thread, or merging would cost more than reading */
	FEWEST_SPLITS = 4, /* that pay for a second launch */
	MOST_PARTIALS = 1 << 16,
};

/* A long expression hides its loads by itself, and copies of it take long to compile. */
int passes_in_flight(const struct expression *e)
{
	int weight = e->instruction_count + 4 * e->access_count;

	return weight <= 80 ? 4 : weight <= 160 ? 2 : 1;
}

/* After Granlund and Montgomery. */
struct fused_axis passes_axis(int64_t count, bool is_large)
{
	int shift = count > 1 ? 64 - __builtin_clzll(count - 1) : 0;
	unsigned __int128 excess = (UINT64_C(1) << shift) - count;

	return (struct fused_axis){ count, (excess << (is_large ? 64 : 32)) / count + 1, shift };
}

static bool streams_over_link(const struct kernel *kernel)
{
	for (int i = 0; i < kernel->expression.access_count; i++)
		if (kernel->arrays[i].at.space == SPACE_HOST &&
		    !kernel->expression.accesses[i].still)
			return true;
	return false;
}

/* A small box is done soonest with a thread for each element. */
static struct passes map_passes(const struct kernel *kernel, int64_t outputs)
{
	int64_t most_blocks = streams_over_link(kernel) ? LINK_BLOCKS : INT32_MAX;
	int64_t threads = min64(RESIDENT_THREADS, most_blocks * FUSED_THREADS);
	int64_t span = FUSED_THREADS *
	               min64(passes_in_flight(&kernel->expression), divide_up(outputs, threads));
	struct fused_pass pass = { .outputs = outputs,
		                   .length = 1,
		                   .span = span,
		                   .blocks = min64(divide_up(outputs, span), most_blocks),
		                   .splits = 1 };

	return (struct passes){ .count = 1, .first_entry = outputs <= threads, .pass = { pass } };
}

/*
 * `abreast` outputs lie side by side in memory, or 1 if the values of one output do. A team of
 * threads is large enough to read whole lines, and larger while the device has threads to spare.
 */
static struct fused_pass reducing_pass(int64_t outputs, int64_t length, int64_t abreast,
                                       int64_t shortest_run)
{
	int64_t side_by_side = min64(WARP, power_of_two_above(abreast));
	int64_t wanted = max64(WARP / side_by_side, RESIDENT_THREADS / outputs);
	int64_t team = power_of_two_below(
		min64(min64(wanted, length / shortest_run), FUSED_THREADS / side_by_side));

	return (struct fused_pass){ .outputs = outputs,
		                    .length = length,
		                    .span = length,
		                    .along_bits = __builtin_ctzll(team),
		                    .blocks = divide_up(outputs, FUSED_THREADS / team),
		                    .splits = 1 };
}

/* Shares each output among several blocks, if there would be too few. */
static void split(struct fused_pass *pass)
{
	int64_t run = (int64_t)SHORTEST_RUN << pass->along_bits;
	int64_t splits =
		min64(AMPLE_THREADS / FUSED_THREADS / pass->blocks, pass->length / (2 * run));

	splits = min64(splits, MOST_PARTIALS / pass->outputs);
	if (splits < FEWEST_SPLITS)
		return;
	pass->span = round_up(divide_up(pass->length, splits), run);
	pass->splits = divide_up(pass->length, pass->span);
}

static int64_t partial_bytes(const struct expression *e)
{
	int64_t parts = 0;

	for (int i = 0; i < e->result_count; i++)
		parts += type_is_complex(e->accesses[e->results[i].access].type) ? 2 : 1;
	return parts * FUSED_TOTAL_BYTES;
}

static int64_t elements_along(const struct kernel *kernel, unsigned axes)
{
	int64_t elements = 1;

	for (int axis = 0; axis < kernel->expression.rank; axis++)
		elements *= axes >> axis & 1 ? kernel->count[axis] : 1;
	return elements;
}

int64_t passes_work_bytes(const struct kernel *kernel)
{
	const struct expression *e = &kernel->expression;
	int64_t splits = elements_along(kernel, e->reduced) / SHORTEST_RUN / 2;
	int64_t partials = min64(elements_along(kernel, ~e->reduced) * splits, MOST_PARTIALS);

	return splits < FEWEST_SPLITS ? 0 : partials * partial_bytes(e);
}

struct passes passes_of(const struct kernel *kernel)
{
	const struct expression *e = &kernel->expression;
	int64_t outputs = elements_along(kernel, ~e->reduced);
	int64_t length = elements_along(kernel, e->reduced);

	if (!e->reduced)
		return map_passes(kernel, outputs);

	struct fused_pass first =
		reducing_pass(outputs, length, e->reduced & 1 ? 1 : kernel->count[0], SHORTEST_RUN);

	split(&first);
	if (first.splits == 1)
		return (struct passes){ .count = 1, .pass = { first } };
	return (struct passes){ .count = 2,
		                .pass = { first, reducing_pass(outputs, first.splits, 1, 1) } };
}
