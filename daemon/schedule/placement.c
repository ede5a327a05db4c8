#include "daemon/schedule/placement.h"

/* A larger job waits for the GPU to plan and pin, which is likely quicker than the CPU. */
#define MAX_DECLINED_WORK TRANSFORM_WORK(22)

uint32_t placement_barred(const struct devices *devices, const struct job *job)
{
	return devices_gpu_bits(devices) & ~devices_gpu_bits_at(devices, job->charge.quota->gpus);
}

uint32_t placement_excluded(const struct devices *devices, const struct job *job)
{
	return placement_unable(devices, job->plan) | placement_barred(devices, job);
}

/* If there is none, one that is barred. */
static struct device *first_allowed_gpu(struct devices *devices, const struct job *job)
{
	devices_for_each_gpu (device, devices)
		if (!(placement_barred(devices, job) & device->bit))
			return device;
	return devices_first_gpu(devices);
}

/* The only device for a reproducible job. What is installed decides it, not times or faults. */
static struct device *home_of(struct devices *devices, const struct job *job)
{
	struct device *gpu = first_allowed_gpu(devices, job);
	bool suits_gpu = plan_allows(job->plan, DEVICE_GPU) && job->costs->guess == DEVICE_GPU &&
	                 !gpu->missing && !(placement_excluded(devices, job) & gpu->bit);

	return suits_gpu || !plan_allows(job->plan, DEVICE_CPU) ? gpu : devices_cpu(devices);
}

enum device_kind placement_likely_kind(struct devices *devices, const struct job *job)
{
	const struct plan *plan = job->plan;

	if (job->flags & FFTD_REPRODUCIBLE)
		return home_of(devices, job)->kind;
	if (!plan_allows(plan, DEVICE_GPU) || !plan_allows(plan, DEVICE_CPU))
		return plan_allows(plan, DEVICE_GPU) ? DEVICE_GPU : DEVICE_CPU;

	const struct device *gpu = placement_candidate(devices, job, DEVICE_GPU);

	if (!gpu)
		return DEVICE_CPU;
	if (worker_is_ready(gpu->active))
		return costs_favourite(job->costs);
	return cpu_is_fallback(devices->supervisor->config) ? DEVICE_CPU : DEVICE_GPU;
}

uint32_t placement_unable(const struct devices *devices, const struct plan *plan)
{
	uint32_t bits = 0;

	if (plan->problem.program)
		devices_for_each_gpu (device, devices)
			bits |= *device->no_programs ? device->bit : 0;
	return bits;
}

struct device *placement_candidate(struct devices *devices, const struct job *job,
                                   enum device_kind kind)
{
	uint32_t ruled_out = job->ruled_out | placement_excluded(devices, job);

	if (!plan_allows(job->plan, kind))
		return NULL;
	if (job->flags & FFTD_REPRODUCIBLE)
		ruled_out |= ~home_of(devices, job)->bit;
	if (kind == DEVICE_GPU)
		return devices_best_gpu(devices, ruled_out, job->shunned);
	return ruled_out & devices_cpu(devices)->bit ? NULL : devices_cpu(devices);
}

static int load_of(const struct device *device)
{
	return device->queued + (device->active ? device->active->pending[ORDER_JOB] : 0);
}

struct device *placement_choose(struct devices *devices, const struct job *job, int64_t now_ns)
{
	struct device *gpu = placement_candidate(devices, job, DEVICE_GPU);
	struct device *cpu = placement_candidate(devices, job, DEVICE_CPU);
	struct costs *costs = job->costs;

	if (!gpu)
		return cpu;
	if (load_of(gpu))
		devices_want_gpus(devices, now_ns);
	if (!cpu || *cpu->down)
		return gpu;
	if (worker_is_ready(gpu->active)) {
		struct load load = {
			.ahead = { [DEVICE_GPU] = load_of(gpu), [DEVICE_CPU] = load_of(cpu) },
			.cpu_threads = devices->supervisor->config->cpu.streams,
			.lends_core = job->could_lend,
		};

		return costs_choose(costs, load, now_ns) == DEVICE_GPU ? gpu : cpu;
	}

	bool favoured = costs_favourite(costs) == DEVICE_GPU;

	if (favoured)
		device_want(gpu, now_ns);
	if (favoured && !*gpu->down && job->plan->problem.program && job->work > MAX_DECLINED_WORK)
		return gpu;
	return !cpu_is_fallback(devices->supervisor->config) && (favoured || *gpu->down) ? gpu
	                                                                                 : cpu;
}

bool placement_gpu_is_back(struct devices *devices, const struct job *job, int64_t now_ns)
{
	const struct device *gpu = placement_candidate(devices, job, DEVICE_GPU);

	return gpu && worker_is_ready(gpu->active) && costs_favourite(job->costs) == DEVICE_GPU &&
	       now_ns >= job->costs->on[DEVICE_GPU].avoid_until_ns;
}

struct device *placement_stand_in(struct devices *devices, const struct job *job,
                                  const struct device *device)
{
	struct device *cpu =
		device->kind == DEVICE_GPU ? placement_candidate(devices, job, DEVICE_CPU) : NULL;

	return cpu && !*cpu->down ? cpu : NULL;
}

bool placement_may_decline(const struct job *job, const struct device *cpu)
{
	return cpu && worker_is_ready(cpu->active) && job->work <= MAX_DECLINED_WORK;
}
