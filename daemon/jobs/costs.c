#include "daemon/jobs/costs.h"

#include "proto/base/util.h"

#define MAX_CPU_GUESS_WORK TRANSFORM_WORK(13)
/* Costs are added up, and must not overflow. */
#define MAX_GUESS_NS (3600 * SECOND)
/* A launch and its completion, with no work at all. */
#define FASTEST_GPU_JOB_NS (8 * MICROSECOND)
/* What calling on the other device can cost. A trial that loses by more is not repeated. */
#define MAX_WAKING_NS MILLISECOND
#define MIN_TRIAL_INTERVAL_NS (50 * MILLISECOND)
/* A stall delays a whole queue, so a queue is judged over far longer than that takes to empty. */
#define QUEUE_MEMORY_NS (5 * MILLISECOND)

enum {
	GUESSED_WORK_PER_NS = 32,
	TRIAL_JOBS = 4,        /* the first finds its worker asleep and its caches cold */
	CROWD_TRIAL_JOBS = 16, /* of each caller */
	TRIAL_RATIO = 50,
	MAX_LOSSES = 16,
	QUICK_TRIALS = 5,
	CORES_PER_CPU_JOB = 4, /* with its caller, its part of fftd, and their hyperthreads */
	MIN_SAMPLES = 8,
	MAX_SAMPLES = 256,
};

void costs_init(struct costs *costs, int64_t work)
{
	*costs = (struct costs){
		.guessed_ns = FASTEST_GPU_JOB_NS + min64(work / GUESSED_WORK_PER_NS, MAX_GUESS_NS),
		.guess = work > MAX_CPU_GUESS_WORK ? DEVICE_GPU : DEVICE_CPU,
	};
}

static bool is_measured(const struct costs *costs)
{
	return costs->on[DEVICE_GPU].alone_ns && costs->on[DEVICE_CPU].alone_ns;
}

/*
 * Unless callers lend their cores, a queue on the CPU takes those that they and the GPU's worker
 * need, and so makes the GPU look slower than it would be. It counts as a fifth longer. And callers
 * that wait for a core are not timed, so it is not believed to serve more of them at once than the
 * cores allow.
 */
static int64_t finish_ns(const struct costs *costs, enum device_kind kind, struct load load)
{
	int64_t alone_ns = costs->on[kind].alone_ns, ahead = load.ahead[kind];
	int64_t queue_ns = ahead * costs->on[kind].each_ns;
	int64_t abreast = divide_up(load.cpu_threads, CORES_PER_CPU_JOB);

	if (kind == DEVICE_CPU && !load.lends_core)
		queue_ns = max64(queue_ns, (ahead + 1) * alone_ns / abreast - alone_ns) * 6 / 5;
	return alone_ns + queue_ns;
}

static int total_of(struct load load)
{
	return load.ahead[DEVICE_GPU] + load.ahead[DEVICE_CPU];
}

/* The kind that would be faster if it had all of the load. */
static enum device_kind faster(const struct costs *costs, struct load load)
{
	if (!is_measured(costs))
		return costs->guess;
	load.ahead[DEVICE_GPU] = load.ahead[DEVICE_CPU] = total_of(load);
	return finish_ns(costs, DEVICE_GPU, load) <= finish_ns(costs, DEVICE_CPU, load)
	               ? DEVICE_GPU
	               : DEVICE_CPU;
}

enum device_kind costs_favourite(const struct costs *costs)
{
	return faster(costs, (struct load){ .cpu_threads = 1 });
}

int64_t costs_expected_ns(const struct costs *costs, enum device_kind kind)
{
	const struct cost *cost = &costs->on[kind];

	if (!cost->alone_ns)
		return costs->guessed_ns;
	return min64(max64(cost->each_ns, cost->alone_ns / 4), cost->alone_ns);
}

/*
 * Both devices draw on the host's cores and memory, so a job that leaves a queue slows that queue.
 * It must therefore expect to halve its time, waking included.
 */
static bool pays_to_leave(const struct costs *costs, enum device_kind kind, struct load load)
{
	int margin = load.ahead[kind] > 1 ? 2 : 1;

	return is_measured(costs) &&
	       margin * finish_ns(costs, kind_other_than(kind), load) + MAX_WAKING_NS <
	               finish_ns(costs, kind, load);
}

static int losses_of(const struct costs *costs, enum device_kind kind)
{
	return kind == costs->on_trial ? costs->losses : 0;
}

/* A slow time is believed only as far as trials bear it out, so none can shut a device out. */
static int64_t believed_ns(int64_t slower_ns, int64_t best_ns, int losses)
{
	return min64((slower_ns ?: best_ns) >> losses, best_ns) << losses;
}

/* What a trial would cost: the time of a few jobs, or what a crowd would lose by it. */
static int64_t trial_cost_ns(const struct costs *costs, enum device_kind best, int callers)
{
	enum device_kind other = kind_other_than(best);
	int losses = losses_of(costs, other);
	struct load crowd = { { callers - 1, callers - 1 }, .cpu_threads = 1, .lends_core = true };
	int64_t best_ns = finish_ns(costs, best, crowd);
	int64_t lost_ns = believed_ns(finish_ns(costs, other, crowd), best_ns, losses) - best_ns;
	int64_t lone_ns = believed_ns(costs->on[other].alone_ns, costs->on[best].alone_ns, losses);

	return max64(TRIAL_JOBS * lone_ns, callers > 1 ? CROWD_TRIAL_JOBS * lost_ns : 0);
}

/*
 * Trials that only confirm the guess become rarer, however short they are. A guess that has just
 * lost even without a queue may have met a passing disturbance, so its first trials come sooner.
 */
static bool trial_is_due(const struct costs *costs, enum device_kind best, int callers)
{
	int losses = losses_of(costs, kind_other_than(best));
	int64_t due_ns =
		max64(MIN_TRIAL_INTERVAL_NS, TRIAL_RATIO * trial_cost_ns(costs, best, callers));

	if (best == costs->guess)
		due_ns = max64(due_ns, MIN_TRIAL_INTERVAL_NS * (1 + losses / 2));
	else if (costs_favourite(costs) == best)
		due_ns >>= max64(QUICK_TRIALS - losses, 0);
	return !costs->no_trials && costs->on[best].alone_ns > FASTEST_GPU_JOB_NS &&
	       costs->since_trial_ns > due_ns;
}

/*
 * Only jobs that join a queue measure it. So a crowd's trial measures its queue afresh, and a trial
 * of one job at a time makes both queues look shorter.
 */
static void begin_trial(struct costs *costs, enum device_kind kind, int callers)
{
	costs->losses = min64(losses_of(costs, kind) + 1, MAX_LOSSES);
	costs->on_trial = kind;
	costs->trial_callers = callers;
	costs->trials_left = callers > 1 ? callers * CROWD_TRIAL_JOBS : TRIAL_JOBS;
	costs->since_trial_ns = 0;
	if (callers > 1) {
		costs->on[kind].queue_samples = 0;
	} else {
		costs->on[DEVICE_GPU].each_ns /= 2;
		costs->on[DEVICE_CPU].each_ns /= 2;
	}
}

/* Callers that lend their cores have small jobs, and can all try the other kind at little cost. */
enum device_kind costs_choose(struct costs *costs, struct load load, int64_t now_ns)
{
	enum device_kind best = faster(costs, load);
	enum device_kind choice = pays_to_leave(costs, best, load) ? kind_other_than(best) : best;
	int callers = load.lends_core ? min64(total_of(load) + 1, load.cpu_threads) : 1;

	if (trial_is_due(costs, best, callers))
		begin_trial(costs, kind_other_than(best), callers);
	if (costs->trials_left && (costs->trial_callers > 1 || !load.ahead[costs->on_trial])) {
		costs->trials_left--;
		choice = costs->on_trial;
	}
	return now_ns < costs->on[choice].avoid_until_ns ? kind_other_than(choice) : choice;
}

/* Noise only ever adds time, so the estimate falls at once but rises slowly. */
static void track(int64_t *estimate_ns, int64_t sample_ns)
{
	if (!*estimate_ns || sample_ns < *estimate_ns)
		*estimate_ns = sample_ns;
	else
		*estimate_ns += min64(sample_ns - *estimate_ns, *estimate_ns) / 8;
}

/* A queue that never empties still shows how long a job takes at least: its part of it. */
static void track_queue(struct cost *cost, int ahead, int64_t took_ns)
{
	int64_t most_samples = min64(MIN_SAMPLES + QUEUE_MEMORY_NS / cost->alone_ns, MAX_SAMPLES);
	int64_t samples = min64(MIN_SAMPLES + cost->queue_samples++ / 4, most_samples);
	int64_t most_each_ns = 2 * cost->each_ns + cost->alone_ns / 4; /* a stall says little */
	int64_t each_ns = min64((took_ns - cost->alone_ns) / ahead, most_each_ns);
	int64_t least_alone_ns = min64(took_ns / (ahead + 1), 2 * cost->alone_ns);

	cost->each_ns += (each_ns - cost->each_ns) / samples;
	cost->alone_ns += max64(least_alone_ns - cost->alone_ns, 0) / samples;
}

void costs_record(struct costs *costs, enum device_kind kind, int ahead, int64_t took_ns)
{
	struct cost *cost = &costs->on[kind];

	if (!cost->alone_ns && kind == costs->guess) /* one job is too few to overturn that */
		begin_trial(costs, kind, 1);
	if (!cost->alone_ns)
		cost->each_ns = took_ns / (ahead + 1);
	if (!ahead || !cost->alone_ns || took_ns < cost->alone_ns)
		track(&cost->alone_ns, took_ns);
	if (ahead && took_ns)
		track_queue(cost, ahead, took_ns);
	cost->each_ns = min64(cost->each_ns, 2 * cost->alone_ns);
	costs->since_trial_ns += took_ns / (ahead + 1);
	if (kind == costs->on_trial &&
	    took_ns > MAX_WAKING_NS + 2 * costs->on[kind_other_than(kind)].alone_ns)
		costs->trials_left = 0;
}
