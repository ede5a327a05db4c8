/*
 * What one plan's jobs cost on each kind of device, and so which is faster for them. It goes by how
 * long they have taken on this machine, and until then by their estimated work. The slower kind is
 * tried again now and then, in the long run for under 2% of the time.
 */
#ifndef JOBS_COSTS_H
#define JOBS_COSTS_H

#include "daemon/jobs/device_kind.h"
#include "proto/problem/signature.h"

/* A job is expected to take alone_ns + ahead * each_ns, with `ahead` others already there. */
struct cost {
	int64_t alone_ns; /* 0 until measured */
	int64_t each_ns;
	int64_t queue_samples; /* behind each_ns. While they are few, a new one counts for more */
	int64_t avoid_until_ns;
};

struct costs {
	struct cost on[DEVICE_KINDS];
	int64_t guessed_ns;     /* wherever it is not measured */
	enum device_kind guess; /* until both are measured */
	bool no_trials;         /* the slower kind could take far too long */
	enum device_kind on_trial;
	int trials_left, trial_callers;
	int losses; /* on_trial's trials in a row; they count only while it is the slower */
	int64_t since_trial_ns;
};

/* What a new job finds. */
struct load {
	int ahead[DEVICE_KINDS];
	int cpu_threads;
	bool lends_core; /* its caller does, on which the CPU would run it */
};

void costs_init(struct costs *costs, int64_t work);

/* The kind that should be faster with nothing ahead. */
enum device_kind costs_favourite(const struct costs *costs);

/* The time that one more job should take from others there. */
int64_t costs_expected_ns(const struct costs *costs, enum device_kind kind);

/* The kind for the next job: where it should finish first, unless it is a trial. */
enum device_kind costs_choose(struct costs *costs, struct load load, int64_t now_ns);
void costs_record(struct costs *costs, enum device_kind kind, int ahead, int64_t took_ns);

#endif
