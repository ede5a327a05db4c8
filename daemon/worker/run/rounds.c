#include "daemon/worker/run/rounds.h"

#define SLICE_NS (4 * MILLISECOND)
#define MIN_SAVE_INTERVAL_NS SECOND
#define UNROLLED_WORK (INT64_C(1) << 32)

enum {
	SAVE_INTERVAL_RATIO = 50, /* to the time that saving takes */
	GUESSED_SAVED_BYTES_PER_NS = 16,
	MAX_GROWTH = 8,
	MAX_SLICE_STEPS = 8192,
	MAX_UNROLLED_STEPS = 100,
};

static struct level *top(struct rounds *r)
{
	return r->depth ? &r->levels[r->depth - 1] : NULL;
}

static const struct loop *loop_of(const struct rounds *r, const struct level *level)
{
	return &r->steps->loops[level->loop];
}

static struct loop_record *record_of(const struct rounds *r, const struct level *level)
{
	return &r->head->loops[loop_of(r, level)->index];
}

static int64_t count_of(const struct rounds *r, const struct level *level)
{
	return r->counts[loop_of(r, level)->index];
}

static int64_t body_steps(const struct loop *loop)
{
	return loop->test - loop->body;
}

int64_t rounds_to_unroll(const struct loop *loop)
{
	int64_t rounds = max64(min64(UNROLLED_WORK / max64(loop->work, 1),
	                             MAX_UNROLLED_STEPS / max64(body_steps(loop), 1)),
	                       1);

	if (!body_steps(loop) || body_steps(loop) > MAX_SLICE_STEPS)
		return 0;
	return loop->every ? min64(rounds, loop->every) : rounds;
}

static void run_once(struct rounds *r, enum slice_kind kind, int first, int end)
{
	r->kind = kind;
	r->slice = (struct slice){ first, end, end, .repeats = 1, .loop = -1 };
}

/* ---- Checkpoints ---- */

/* Of the slot that `r->saved` names. */
static void use_slot(struct rounds *r, const struct loop *loop)
{
	r->slice.uses_checkpoints = true;
	r->slice.checkpoint_shift = r->saved & SAVED_IN_SECOND_SLOT ? loop->checkpoint_bytes : 0;
}

/* Returns whether there is anything to restore. */
static bool restore(struct rounds *r, struct level *level, int64_t now_ns)
{
	const struct loop *loop = loop_of(r, level);

	r->saved = atomic_load_explicit(&record_of(r, level)->saved, memory_order_acquire);
	r->entered_ns = r->saved_ns = now_ns;
	r->saving_ns = r->last_saving_ns = loop->checkpoint_bytes / GUESSED_SAVED_BYTES_PER_NS;
	level->done = min64(r->saved >> SAVED_FLAG_BITS, count_of(r, level));
	level->stopped = r->saved & SAVED_AT_THE_END;
	run_once(r, SLICE_PLAIN, loop->restore, loop->body);
	use_slot(r, loop);
	return r->saved;
}

/* At its end a loop is saved only for the sake of a later one, and if it took long. */
static bool is_time_to_save(const struct rounds *r, const struct level *level, bool at_end,
                            int64_t now_ns)
{
	int64_t interval_ns = max64(MIN_SAVE_INTERVAL_NS, SAVE_INTERVAL_RATIO * r->saving_ns);

	if (r->depth > 1 || level->done == (int64_t)(r->saved >> SAVED_FLAG_BITS))
		return false;
	if (at_end)
		return r->next_loop < r->steps->loop_count && now_ns - r->entered_ns >= interval_ns;
	return now_ns - r->saved_ns >= interval_ns;
}

static void save(struct rounds *r, const struct level *level, bool at_end)
{
	const struct loop *loop = loop_of(r, level);

	r->saved = (uint64_t)level->done << SAVED_FLAG_BITS | (at_end ? SAVED_AT_THE_END : 0) |
	           (~r->saved & SAVED_IN_SECOND_SLOT);
	run_once(r, SLICE_SAVES, loop->save, loop->end);
	use_slot(r, loop);
}

/* ---- Finding the next slice ---- */

/* The loop that comes next, if it lies right within the current one. */
static const struct loop *next_inner(struct rounds *r)
{
	const struct loop *next = &r->steps->loops[r->next_loop];

	return r->next_loop < r->steps->loop_count && next->parent == (r->depth ? top(r)->loop : -1)
	               ? next
	               : NULL;
}

/* The first that is not within this one. */
static int loop_after(const struct steps *steps, int loop)
{
	int after = loop + 1;

	while (after < steps->loop_count && steps->loops[after].parent >= loop)
		after++;
	return after;
}

/* The rest of this round and, if that is all of it, as many more as suit a slice. */
static void end_round(struct rounds *r, const struct level *level)
{
	const struct loop *loop = loop_of(r, level);
	int64_t left = count_of(r, level) - level->done;

	run_once(r, SLICE_ENDS_ROUND, r->step, loop->test);
	if (loop->every)
		left = min64(left, loop->every - level->done % loop->every);
	if (loop_after(r->steps, level->loop) == level->loop + 1) {
		r->slice.loop = level->loop;
		r->slice.repeats =
			body_steps(loop) ? min64(left, r->per_slice[level->loop] ?: 1) : left;
	}
	if (loop->every && (level->done + r->slice.repeats) % loop->every == 0) {
		r->slice.tail_end = loop->save;
		r->slice.uses_checkpoints = true;
	}
}

/* These return whether they have found a slice. */
static bool go_between_rounds(struct rounds *r, struct level *level, int64_t now_ns)
{
	bool at_end = level->stopped || level->done >= count_of(r, level);

	atomic_store_explicit(&record_of(r, level)->rounds, level->done, memory_order_relaxed);
	r->next_loop = at_end ? loop_after(r->steps, level->loop) : level->loop + 1;
	if (is_time_to_save(r, level, at_end, now_ns)) {
		save(r, level, at_end);
		return true;
	}
	r->step = at_end ? loop_of(r, level)->end : loop_of(r, level)->body;
	level->in_round = true;
	r->depth -= at_end;
	return false;
}

static bool go_straight(struct rounds *r, int64_t now_ns)
{
	const struct loop *inner = next_inner(r);
	int end = inner ? inner->restore : r->steps->count;

	if (!inner && r->depth) {
		end_round(r, top(r));
		return true;
	}
	if (r->step < end) {
		run_once(r, SLICE_PLAIN, r->step, end);
		r->step = end;
		return true;
	}
	r->is_over = !inner;
	run_once(r, SLICE_PLAIN, end, end);
	if (r->is_over)
		return true;
	r->levels[r->depth++] = (struct level){ .loop = r->next_loop };
	return r->depth == 1 && restore(r, top(r), now_ns);
}

static void find_slice(struct rounds *r, int64_t now_ns)
{
	for (bool found = false; !found;)
		found = r->depth && !top(r)->in_round ? go_between_rounds(r, top(r), now_ns)
		                                      : go_straight(r, now_ns);
}

void rounds_begin(struct rounds *r, int64_t now_ns)
{
	find_slice(r, now_ns);
}

/* ---- After a slice ---- */

/* A multiple of what is launched as one, so that none of the next slice is launched by steps. */
static void fit_slice(struct rounds *r, int64_t took_ns)
{
	const struct loop *loop = &r->steps->loops[r->slice.loop];
	int64_t *rounds = &r->per_slice[r->slice.loop], unrolled = rounds_to_unroll(loop);

	if (!body_steps(loop))
		return;
	if (r->slice.repeats < *rounds &&
	    took_ns < SLICE_NS) /* it was cut short, and tells little */
		return;
	*rounds = min64(r->slice.repeats * SLICE_NS / max64(took_ns, 1),
	                MAX_GROWTH * max64(*rounds, 1));
	*rounds = max64(min64(*rounds, MAX_SLICE_STEPS / body_steps(loop)), 1);
	if (unrolled && *rounds > unrolled)
		*rounds -= *rounds % unrolled;
}

void rounds_advance(struct rounds *r, int64_t began_ns, int64_t now_ns)
{
	struct level *level = top(r);

	r->has_saved = r->kind == SLICE_SAVES;
	if (r->has_saved) {
		atomic_store_explicit(&record_of(r, level)->saved, r->saved, memory_order_release);
		r->saved_ns = now_ns;
		/* One stall must not put the next checkpoint off by fifty times as long. */
		r->saving_ns = min64(r->last_saving_ns, now_ns - began_ns);
		r->last_saving_ns = now_ns - began_ns;
	} else if (r->kind == SLICE_ENDS_ROUND) {
		level->done += r->slice.repeats;
		level->in_round = false;
		level->stopped = r->slice.tail_end > r->slice.end && record_of(r, level)->stop;
		if (r->slice.loop >= 0)
			fit_slice(r, now_ns - began_ns);
	}
	find_slice(r, now_ns);
}

void rounds_count(const struct rounds *r, int64_t *done, int64_t *all)
{
	int current = r->depth ? r->levels[0].loop : r->next_loop;

	*done = r->depth ? r->levels[0].done : 0;
	*all = 0;
	for (int i = 0; i < r->steps->loop_count; i = loop_after(r->steps, i)) {
		int64_t count = r->counts[r->steps->loops[i].index];

		*all = min64(*all + count, MAX_LOOP_COUNT);
		*done = min64(*done + (i < current ? count : 0), MAX_LOOP_COUNT);
	}
}
