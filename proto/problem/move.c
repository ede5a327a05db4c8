#include "proto/problem/move.h"

#include <stdlib.h>
#include <string.h>

#include "proto/base/util.h"
#include "proto/problem/convert.h"

enum {
	TILE = 8,    /* a transposition keeps so many lines of each side in the cache */
	STRIP = 256, /* or this many elements of each of a few channels */
};

static bool continues(const struct move_axis *inner, const struct move_axis *outer)
{
	return inner->present == inner->count &&
	       outer->from_stride == inner->from_stride * inner->count &&
	       outer->to_stride == inner->to_stride * inner->count;
}

void move_init(struct move *move, const struct array *from, const struct array *to,
               const struct array *lead)
{
	int order[FFTD_MAX_AXES];

	*move = (struct move){ .from_type = from->type, .to_type = to->type, .scale = 1 };
	array_sort_axes(lead, order);
	for (int i = 0; i < to->rank; i++) {
		struct move_axis *inner = move->rank ? &move->axes[move->rank - 1] : NULL;
		struct move_axis axis = {
			.count = to->count[order[i]],
			.present = min64(from->count[order[i]], to->count[order[i]]),
			.from_stride = from->stride[order[i]] * type_bytes(from->type),
			.to_stride = to->stride[order[i]] * type_bytes(to->type),
		};

		if (axis.count == 1 && axis.present == 1)
			continue;
		if (inner && continues(inner, &axis)) {
			inner->present *= axis.present;
			inner->count *= axis.count;
		} else {
			move->axes[move->rank++] = axis;
		}
	}
	if (move->rank == 0)
		move->axes[move->rank++] = (struct move_axis){ .count = 1, .present = 1 };
}

static int64_t longer_stride(const struct move_axis *axis)
{
	return max64(llabs(axis->from_stride), llabs(axis->to_stride));
}

static inline void prefetch(const char *start, int64_t runs, int64_t stride, int64_t run_bytes)
{
	for (int64_t i = 0; i < runs; i++, start += stride) {
		__builtin_prefetch(start, 0, 2);
		if (run_bytes > CACHE_LINE)
			__builtin_prefetch(start + CACHE_LINE, 0, 2);
	}
}

/*
 * A transposition: the target runs along x, and the source along y. It walks `far`, the axis that
 * jumps between pages, only once. No hardware prefetcher follows such jumps, and either array may
 * be out of the cache, so the next row of tiles is asked for by hand.
 */
static void convert_tiles(const struct move *move, convert_loop *loop, const char *from, char *to)
{
	struct move_axis x = move->axes[0], y = move->axes[1];
	bool scatters = longer_stride(&y) > longer_stride(&x);
	struct move_axis *far = scatters ? &y : &x, *near = scatters ? &x : &y;
	int64_t height = llabs(y.from_stride) * TILE < CACHE_LINE ? 2 * TILE : TILE;
	int64_t far_step = scatters ? height : TILE, near_step = scatters ? TILE : height;
	int64_t far_count = far->present, near_count = near->present;

	for (int64_t j = 0; j < far_count; j += far_step) {
		far->present = min64(far_step, far_count - j);
		for (int64_t i = 0; i < near_count; i += near_step) {
			const char *source = from + j * far->from_stride + i * near->from_stride;
			char *target = to + j * far->to_stride + i * near->to_stride;

			near->present = min64(near_step, near_count - i);
			if (j + far_step < far_count) {
				prefetch(source + far_step * far->from_stride, x.present,
				         x.from_stride, y.present * y.from_stride);
				prefetch(target + far_step * far->to_stride, y.present, y.to_stride,
				         x.present * x.to_stride);
			}
			loop(move, &x, &y, source, target);
		}
	}
}

/* With so few channels, a tile would be all loop and no work. */
static void convert_strips(const struct move *move, convert_loop *loop,
                           const struct move_axis *along, const struct move_axis *channels,
                           const char *from, char *to)
{
	struct move_axis strip = *along;

	for (int64_t i = 0; i < along->present; i += STRIP) {
		strip.present = min64(STRIP, along->present - i);
		loop(move, &strip, channels, from + i * along->from_stride,
		     to + i * along->to_stride);
	}
}

/* Moves the elements that are present on the two innermost axes. */
static void move_plane(const struct move *move, convert_loop *loop, const char *from, char *to)
{
	const struct move_axis *x = &move->axes[0], *y = &move->axes[1];
	const struct move_axis *few = x->present < y->present ? x : y, *many = few == x ? y : x;
	bool crosses = y->present > 1 && !move_has_packed_rows(move);

	if (crosses && few->present < TILE && longer_stride(many) <= 2 * CACHE_LINE)
		convert_strips(move, loop, many, few, from, to);
	else if (crosses && llabs(y->from_stride) < llabs(x->from_stride))
		convert_tiles(move, loop, from, to);
	else
		loop(move, x, y, from, to);
}

static void move_present(const struct move *move, convert_loop *loop, int level, const char *from,
                         char *to)
{
	const struct move_axis *axis = &move->axes[level];

	if (level == 1) {
		move_plane(move, loop, from, to);
		return;
	}
	for (int64_t i = 0; i < axis->present; i++)
		move_present(move, loop, level - 1, from + i * axis->from_stride,
		             to + i * axis->to_stride);
}

/* Writes the zeros at this level and within it; `all` of it, if an outer index is past the input.
 */
static void pad(const struct move *move, int level, bool all, char *to)
{
	const struct move_axis *axis = &move->axes[level];
	int64_t bytes = type_bytes(move->to_type), first = all ? 0 : axis->present;

	if (level > 0)
		for (int64_t i = 0; i < axis->count; i++)
			pad(move, level - 1, i >= first, to + i * axis->to_stride);
	else if (axis->to_stride == bytes)
		memset(to + first * bytes, 0, (axis->count - first) * bytes);
	else
		for (int64_t i = first; i < axis->count; i++)
			memset(to + i * axis->to_stride, 0, bytes);
}

/* Puts the source's innermost axis second, so that a transposition lies within one plane. */
static void form_plane(struct move *move)
{
	struct move_axis *axes = move->axes;

	if (move->rank == 1)
		axes[move->rank++] = (struct move_axis){ .count = 1, .present = 1 };
	for (int i = 2; i < move->rank; i++) {
		if (llabs(axes[i].from_stride) <
		    min64(llabs(axes[0].from_stride), llabs(axes[1].from_stride))) {
			struct move_axis second = axes[1];

			axes[1] = axes[i];
			axes[i] = second;
		}
	}
}

void move_run(const struct move *given, const char *from, char *to)
{
	struct move move = *given;
	bool reads = true, pads = false;

	form_plane(&move);
	for (int i = 0; i < move.rank; i++) {
		reads &= move.axes[i].present > 0;
		pads |= move.axes[i].present < move.axes[i].count;
	}
	if (reads)
		move_present(&move, convert_loop_for(&move), move.rank - 1, from, to);
	if (pads)
		pad(&move, move.rank - 1, false, to);
}

/* Along the outermost axis that is long enough, or else the longest. */
void move_run_part(const struct move *given, const char *from, char *to, int64_t part,
                   int64_t parts)
{
	struct move move = *given;
	struct move_axis *axis = &move.axes[move.rank - 1];

	for (int i = move.rank - 2; i >= 0 && axis->count < parts; i--)
		if (move.axes[i].count > axis->count)
			axis = &move.axes[i];

	int64_t step = divide_up(axis->count, parts), first = part * step;

	axis->count = min64(step, axis->count - first);
	axis->present = max64(min64(step, axis->present - first), 0);
	if (axis->count > 0)
		move_run(&move, axis->present ? from + first * axis->from_stride : from,
		         to + first * axis->to_stride);
}
