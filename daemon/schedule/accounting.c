#include "daemon/schedule/accounting.h"

static void book(struct job *job, const struct worker *worker, const struct usage *usage)
{
	usage_add(&job->charge.quota->record->on[device_index(worker->device)], usage);
	usage_add(&job->submitter->usage, usage);
	job->busy_ns += usage->busy_ns;
}

void accounting_add_time(struct job *job, struct worker *worker)
{
	book(job, worker,
	     &(struct usage){ .busy_ns = worker_take_busy_ns(worker, job, NULL),
	                      .peak_device_bytes = worker_progress(worker, job).device_bytes });
}

void accounting_add_result(struct job *job, struct worker *worker, const struct result *result)
{
	bool is_done = result->outcome == OUTCOME_DONE;

	book(job, worker,
	     &(struct usage){ .jobs = is_done,
	                      .bytes_in = is_done ? job->plan->bytes_in : 0,
	                      .bytes_out = is_done ? job->plan->bytes_out : 0,
	                      .busy_ns = worker_take_busy_ns(worker, job, result),
	                      .peak_device_bytes = result->device_bytes });
}

void accounting_catch_up(struct submitter *submitter, int64_t device_bytes[MAX_DEVICES])
{
	list_for_each (job, &submitter->jobs, struct job, submitter_node) {
		if (!job->worker)
			continue;
		accounting_add_time(job, job->worker);
		device_bytes[device_index(job->worker->device)] +=
			worker_progress(job->worker, job).device_bytes;
	}
}
