/*
 * A checked problem, shared by all clients that ask for the same one. It holds nothing of any
 * worker's, which is why no fault can make it stale. One that has run a job outlives its last
 * handle for a while, so that short-lived clients add up.
 */
#ifndef JOBS_PLAN_H
#define JOBS_PLAN_H

#include "daemon/jobs/costs.h"
#include "proto/base/recency.h"
#include "proto/problem/problem.h"

enum {
	MAX_HOT_PLANS = 64,
	HOT_JOBS = 2, /* on one kind of device, since the last flush */
};

struct plan;

struct plans {
	const struct config *config;
	/* Whoever has been told of the plan must now forget it. */
	void (*freeing)(const struct plan *plan);
	uint64_t last_id;

	void *tree;            /* tsearch(3), by problem */
	struct list recency;   /* all, the most recently used first */
	struct recency unheld; /* those without a reference */
	struct recency hot;    /* at most MAX_HOT_PLANS of those that are */
	int64_t count;
	bool heat_changed; /* since the hot list was saved */
};

struct plan {
	struct problem problem; /* first, for the tree */
	struct signature *signature;
	int64_t bytes_in, bytes_out; /* that each job counts for */
	struct plans *all;
	uint64_t id; /* among the workers */
	int references, handles;
	struct list node;
	struct recent unheld, hot;

	uint32_t uid; /* of its first job, or NO_USER */
	uint32_t last_flags;
	int64_t jobs;
	int heat[DEVICE_KINDS];
	bool rehearsed; /* the GPU's standby has built it, so its kernels are on disk */

	/* With loops, jobs are timed apart for each power of two that their work can reach. */
	struct costs *latest_costs;
	int cost_count;
	struct costs costs[];
};

void plans_init(struct plans *plans, const struct config *config,
                void (*freeing)(const struct plan *plan));
void plans_destroy(struct plans *plans);

/* Makes every plan cold. */
void plans_cool(struct plans *plans);

/* Fills `hot` with the hot plans, the most recently used first, and returns their number. */
int plans_list_hot(const struct plans *plans, struct plan *hot[MAX_HOT_PLANS]);

/*
 * Finds or makes the plan, with a new reference. NULL if memory ran out. A caller that has the
 * signature may offer it: if it is taken over, `*offered` becomes NULL.
 */
struct plan *plan_get(struct plans *plans, const struct problem *problem,
                      struct signature **offered);
struct plan *plan_ref(struct plan *plan);
void plan_unref(struct plan *plan);

/* Those of its jobs with that much work. */
struct costs *plan_costs(struct plan *plan, int64_t work);

/* Keeps all its jobs off that kind of device until then, where there is another. */
void plan_avoid(struct plan *plan, enum device_kind kind, int64_t until_ns);

/* What it counts against [limits] program_bytes. */
int64_t plan_program_bytes(const struct plan *plan);

void plan_count_job(struct plan *plan, enum device_kind kind, uint32_t flags, uint32_t uid);

/* Makes it hot on every kind of device. */
void plan_heat(struct plan *plan);

/* Whether both the plan and the configuration let its jobs run there. */
bool plan_allows(const struct plan *plan, enum device_kind kind);

#endif
