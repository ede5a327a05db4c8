/* All crews: the CPU's, and one for each GPU. It answers for the GPUs together. */
#ifndef DAEMON_FLEET_H
#define DAEMON_FLEET_H

#include "daemon/crew.h"

struct fleet {
	struct crew crews[1 + MAX_GPUS]; /* the CPU's first; there is always one for a GPU */
	int count;
	bool takes_all;  /* GPUs, as soon as a worker has counted them */
	bool has_served; /* some worker has passed its self-test */
};

/* Declare `crew`. */
// NOLINTBEGIN(bugprone-macro-parentheses): `crew` is being declared
#define fleet_each_from(first, crew, fleet)                                                       \
	for (__auto_type crew = (fleet)->crews + (first); crew < (fleet)->crews + (fleet)->count; \
	     crew++)
// NOLINTEND(bugprone-macro-parentheses)
#define fleet_for_each(crew, fleet) fleet_each_from(0, crew, fleet)
#define fleet_for_each_gpu(crew, fleet) fleet_each_from(1, crew, fleet)

void fleet_init(struct server *server);

/* A worker has seen that many GPUs. */
void fleet_note_gpus(struct server *server, int count);

static inline int fleet_gpu_count(const struct fleet *fleet)
{
	return fleet->count - 1;
}

static inline struct crew *fleet_cpu(struct fleet *fleet)
{
	return &fleet->crews[0];
}

/* The `bit` of every GPU's crew. */
static inline uint32_t fleet_gpu_bits(const struct fleet *fleet)
{
	return (UINT32_C(1) << fleet->count) - 2;
}

/*
 * The GPU that is best placed to take a job: ready rather than starting or down, not `shunned`,
 * and with the least to do. NULL only if all are `ruled_out`. Both are sums of bits.
 */
struct crew *fleet_best_gpu(struct fleet *fleet, uint32_t ruled_out, uint32_t shunned);

/* The crew that stands for a kind of device: the CPU's, or the best of the GPUs'. */
struct crew *fleet_best(struct fleet *fleet, enum device device);

/* Takes back the GPUs that were let go of for lack of work. */
void fleet_want_gpus(struct fleet *fleet, int64_t now_ns);

/* Where the plan's next job will probably run. */
enum device fleet_likely_device(struct fleet *fleet, const struct plan *plan);

/* Whether the CPU takes the GPUs' jobs while they have no worker. */
bool fleet_falls_back(const struct fleet *fleet);

/* Whether that holds for any crew. */
bool fleet_has(const struct fleet *fleet, bool (*test)(const struct crew *crew));

#endif
