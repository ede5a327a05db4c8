#include "daemon/worker/compile/steps.h"

#include <stdlib.h>

#include "proto/base/util.h"

/* Makes room for one more. The room doubles whenever a power of two has been filled. */
static void *grown(void *items, int count, size_t size)
{
	return count & (count - 1) ? items : reallocarray(items, max64(2 * count, 1), size);
}

struct step *steps_add(struct steps *steps)
{
	struct step *list = grown(steps->list, steps->count, sizeof(*list));

	if (!list)
		return NULL;
	steps->list = list;
	return &list[steps->count++];
}

int steps_add_slot(struct steps *steps, int64_t bytes)
{
	struct slot *slots = grown(steps->slots, steps->slot_count, sizeof(*slots));

	if (!slots)
		return -1;
	steps->slots = slots;
	slots[steps->slot_count] = (struct slot){ .bytes = bytes };
	return steps->slot_count++;
}

/* Lists them, and returns their number. */
static int locations_of(struct step *step, struct location *locations[3 + MAX_ACCESSES])
{
	int count = 0;

	locations[count++] = &step->from;
	locations[count++] = &step->with;
	locations[count++] = &step->to;
	for (int i = 0; step->kind == STEP_KERNEL && i < step->kernel->expression.access_count; i++)
		locations[count++] = &step->kernel->arrays[i].at;
	return count;
}

bool step_uses_slot(struct step *step, int slot)
{
	struct location *locations[3 + MAX_ACCESSES];

	for (int i = locations_of(step, locations); i--;)
		if (location_is_slot(*locations[i], slot))
			return true;
	return false;
}

void steps_rename_slot(struct steps *steps, int from, int to)
{
	struct location *locations[3 + MAX_ACCESSES];

	for (int i = 0; i < steps->count; i++)
		for (int k = locations_of(&steps->list[i], locations); k--;)
			if (location_is_slot(*locations[k], from))
				locations[k]->slot = to;
	steps->slots[from].bytes = 0;
}

void steps_destroy(struct steps *steps)
{
	for (int i = 0; i < steps->count; i++)
		if (steps->list[i].kind == STEP_KERNEL)
			free(steps->list[i].kernel);
	free(steps->list);
	free(steps->slots);
	free(steps->loops);
	*steps = (struct steps){ 0 };
}

/* ---- Keys ---- */

/* Returns the list, which may have moved, or NULL. */
static void *find_or_add(void *list, int *count, const void *key, size_t size, bool complete,
                         int *index)
{
	for (*index = 0; *index < *count; ++*index)
		if (memcmp((char *)list + *index * size, key, size) == 0)
			return list;
	list = complete ? NULL : grown(list, *count, size);
	if (list)
		memcpy((char *)list + (*count)++ * size, key, size);
	else
		*index = -1;
	return list;
}

int keys_add_fft(struct keys *keys, const struct fft_key *key)
{
	int index;

	keys->ffts =
		find_or_add(keys->ffts, &keys->fft_count, key, sizeof(*key), keys->complete, &index)
			?: keys->ffts;
	return index;
}

int keys_add_expression(struct keys *keys, const struct expression *expression)
{
	int index;

	keys->expressions = find_or_add(keys->expressions, &keys->expression_count, expression,
	                                sizeof(*expression), keys->complete, &index)
	                            ?: keys->expressions;
	return index;
}

void keys_destroy(struct keys *keys)
{
	free(keys->ffts);
	free(keys->expressions);
}

/* ---- Scratch memory by liveness ---- */

/* A stretch of scratch memory that slots take over from each other. */
struct room {
	int64_t bytes, offset;
	int taken_until; /* a step */
};

static void keep_alive(struct steps *steps, struct location at, int step)
{
	if (at.space != SPACE_SCRATCH)
		return;

	struct slot *slot = &steps->slots[at.slot];

	slot->first = min64(slot->first, step);
	slot->last = step;
}

/* What a loop finds there must last for all its rounds. */
static void keep_alive_throughout(struct steps *steps, const struct loop *loop)
{
	for (int i = 0; i < loop->first_slot; i++)
		if (steps->slots[i].last >= loop->restore)
			steps->slots[i].last = max64(steps->slots[i].last, loop->end - 1);
}

void steps_find_lives(struct steps *steps)
{
	struct location *locations[3 + MAX_ACCESSES];

	for (int i = 0; i < steps->slot_count; i++) {
		steps->slots[i].first = steps->count;
		steps->slots[i].last = -1;
	}
	for (int i = 0; i < steps->count; i++)
		for (int k = locations_of(&steps->list[i], locations); k--;)
			keep_alive(steps, *locations[k], i);
	for (int i = 0; i < steps->loop_count; i++)
		keep_alive_throughout(steps, &steps->loops[i]);
}

/* Of the free rooms, the smallest that is large enough, or else the largest. Else a new one. */
static int choose_room(const struct room *rooms, int count, const struct slot *slot)
{
	int best = count;

	for (int i = 0; i < count; i++) {
		if (rooms[i].taken_until >= slot->first)
			continue;
		if (best == count ||
		    (rooms[best].bytes < slot->bytes
		             ? rooms[i].bytes > rooms[best].bytes
		             : rooms[i].bytes >= slot->bytes && rooms[i].bytes < rooms[best].bytes))
			best = i;
	}
	return best;
}

/* A chain of steps thus alternates between two rooms, which is what a cache likes best. */
bool steps_allocate(struct steps *steps)
{
	struct room *rooms = calloc(steps->slot_count + 1, sizeof(*rooms));
	int count = 0;

	if (!rooms)
		return false;
	steps_find_lives(steps);
	for (int i = 0; i < steps->slot_count; i++) {
		struct slot *slot = &steps->slots[i];
		int index = choose_room(rooms, count, slot);

		count += index == count;
		rooms[index].bytes = max64(rooms[index].bytes, slot->bytes);
		rooms[index].taken_until = max64(rooms[index].taken_until, slot->last);
		slot->offset = index; /* until the rooms have their sizes */
	}
	steps->scratch_bytes = 0;
	for (int i = 0; i < count; i++) {
		rooms[i].offset = steps->scratch_bytes;
		steps->scratch_bytes += round_up(rooms[i].bytes, SCRATCH_ALIGNMENT);
	}
	for (int i = 0; i < steps->slot_count; i++)
		steps->slots[i].offset = rooms[steps->slots[i].offset].offset;
	free(rooms);
	return true;
}
