/*
 * Which backend is faster for one plan, going by how long its jobs have taken on this machine. The
 * slower one is tried again now and then, for at most 2% of the time, and less while it keeps
 * losing.
 */
#ifndef DAEMON_PLACEMENT_H
#define DAEMON_PLACEMENT_H

#include <stdbool.h>
#include <stdint.h>

enum device {
	DEVICE_GPU,
	DEVICE_CPU,
	DEVICES
};

static inline enum device device_other_than(enum device device)
{
	return device == DEVICE_GPU ? DEVICE_CPU : DEVICE_GPU;
}

/* A job is expected to take alone_ns + ahead * each_ns, with `ahead` others already there. */
struct cost {
	int64_t alone_ns; /* 0 until measured */
	int64_t each_ns;
	int64_t avoid_until_ns;
};

struct placement {
	struct cost cost[DEVICES];
	int64_t bytes;
	enum device guess; /* by size, until both are measured */
	enum device on_trial;
	int trials_left;
	int patience; /* doubles with each trial that changes nothing */
	int64_t since_trial_ns;
};

void placement_init(struct placement *placement, int64_t bytes);

/* The one that should be faster with nothing ahead. */
enum device placement_favourite(const struct placement *placement);

/* The time that one more job should take from others there. */
int64_t placement_cost_ns(const struct placement *placement, enum device device);

enum device placement_choose(struct placement *placement, const int ahead[DEVICES], int64_t now_ns);
void placement_record(struct placement *placement, enum device device, int ahead, int64_t took_ns);

#endif
