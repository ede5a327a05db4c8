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
	TRIAL_JOBS = 4, /* the first finds its worker asleep and its caches cold */
	TRIAL_RATIO = 50,
	MAX_LOSSES = 16,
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
 * A queue on the CPU takes the cores that its callers and the GPU's worker need, and so makes the
 * GPU look slower than it would be. It counts as a fifth longer. And callers that wait for a core
 * are not timed, so it is not believed to serve more of them at once than the cores allow.
 */
static int64_t finish_ns(const struct costs *costs, enum device_kind kind, int ahead,
                         int cpu_threads)
{
	int64_t alone_ns = costs->on[kind].alone_ns, queue_ns = ahead * costs->on[kind].each_ns;
	int64_t abreast = divide_up(cpu_threads, CORES_PER_CPU_JOB);

	if (kind == DEVICE_CPU)
		queue_ns = max64(queue_ns, (ahead + 1) * alone_ns / abreast - alone_ns) * 6 / 5;
	return alone_ns + queue_ns;
}

/* The kind that would be faster with that many jobs ahead. */
static enum device_kind faster(const struct costs *costs, int ahead, int cpu_threads)
{
	if (!is_measured(costs))
		return costs->guess;
	return finish_ns(costs, DEVICE_GPU, ahead, cpu_threads) <=
	                       finish_ns(costs, DEVICE_CPU, ahead, cpu_threads)
	               ? DEVICE_GPU
	               : DEVICE_CPU;
}

enum device_kind costs_favourite(const struct costs *costs)
{
	return faster(costs, 0, 1);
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
static bool pays_to_leave(const struct costs *costs, enum device_kind kind,
                          const int ahead[DEVICE_KINDS], int cpu_threads)
{
	enum device_kind other = kind_other_than(kind);
	int margin = ahead[kind] > 1 ? 2 : 1;

	return is_measured(costs) &&
	       margin * finish_ns(costs, other, ahead[other], cpu_threads) + MAX_WAKING_NS <
	               finish_ns(costs, kind, ahead[kind], cpu_threads);
}

static int losses_of(const struct costs *costs, enum device_kind kind)
{
	return kind == costs->on_trial ? costs->losses : 0;
}

/*
 * A slow time is believed only as far as trials bear it out, so none can shut a device out. Trials
 * that only confirm the guess become rarer, however short they are.
 */
static bool trial_is_due(const struct costs *costs, enum device_kind best)
{
	int64_t best_ns = costs->on[best].alone_ns;
	int64_t other_ns = costs->on[kind_other_than(best)].alone_ns ?: best_ns;
	int losses = losses_of(costs, kind_other_than(best));
	int64_t believed_ns = min64(other_ns >> losses, best_ns) << losses;
	int64_t least_ns = MIN_TRIAL_INTERVAL_NS * (best == costs->guess ? 1 + losses / 2 : 1);

	return !costs->no_trials && best_ns > FASTEST_GPU_JOB_NS &&
	       costs->since_trial_ns > max64(least_ns, TRIAL_RATIO * TRIAL_JOBS * believed_ns);
}

/* Only jobs that join a queue measure it, so a trial also makes both queues look shorter. */
static void begin_trial(struct costs *costs, enum device_kind kind)
{
	costs->losses = min64(losses_of(costs, kind) + 1, MAX_LOSSES);
	costs->on_trial = kind;
	costs->trials_left = TRIAL_JOBS;
	costs->since_trial_ns = 0;
	costs->on[DEVICE_GPU].each_ns /= 2;
	costs->on[DEVICE_CPU].each_ns /= 2;
}

enum device_kind costs_choose(struct costs *costs, const int ahead[DEVICE_KINDS], int cpu_threads,
                              int64_t now_ns)
{
	enum device_kind best = faster(costs, ahead[DEVICE_GPU] + ahead[DEVICE_CPU], cpu_threads);
	enum device_kind choice =
		pays_to_leave(costs, best, ahead, cpu_threads) ? kind_other_than(best) : best;

	if (trial_is_due(costs, best))
		begin_trial(costs, kind_other_than(best));
	if (costs->trials_left && !ahead[costs->on_trial]) {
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
	int64_t samples = min64(MIN_SAMPLES + QUEUE_MEMORY_NS / cost->alone_ns, MAX_SAMPLES);
	int64_t each_ns = min64((took_ns - cost->alone_ns) / ahead, 2 * cost->alone_ns);
	int64_t least_alone_ns = min64(took_ns / (ahead + 1), 2 * cost->alone_ns);

	cost->each_ns += (each_ns - cost->each_ns) / samples;
	cost->alone_ns += max64(least_alone_ns - cost->alone_ns, 0) / samples;
}

void costs_record(struct costs *costs, enum device_kind kind, int ahead, int64_t took_ns)
{
	struct cost *cost = &costs->on[kind];

	if (!cost->alone_ns && kind == costs->guess) /* one job is too few to overturn that */
		begin_trial(costs, kind);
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
