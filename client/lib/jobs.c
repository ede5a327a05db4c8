#include "client/lib/jobs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/lib/client.h"

#define MAX_STAGING_BYTES GIB /* in use at once, unless one job needs more */

enum {
	MAX_UNCOLLECTED = 16384,
	MAX_STARTED = 64,
};

void jobs_init(struct jobs *jobs)
{
	*jobs = (struct jobs){ .deadline_ns = NEVER, .ready_fd = -1 };
	list_init(&jobs->unfinished);
	list_init(&jobs->queued);
	list_init(&jobs->started);
	list_init(&jobs->finished);
}

/* ---- Order ---- */

static bool conflict(const struct job *a, const struct job *b)
{
	return job_reads_from(a, b) || job_reads_from(b, a) || job_writes_into(a, b, SIDE_OUT) ||
	       job_writes_into(a, b, SIDE_OUT_IMAG);
}

static bool covers(const struct job *later, const struct job *earlier, enum side side)
{
	const struct job_side *outer = &later->sides[side], *inner = &earlier->sides[side];
	uintptr_t start = (uintptr_t)inner->memory, outer_start = (uintptr_t)outer->memory;

	return !inner->bytes ||
	       (outer_start <= start && outer_start + outer->bytes >= start + inner->bytes);
}

/* Shows a failed job each later one in turn. Those that would read its output fail as well. */
static void pass_on_failure(struct fftd_client *client, struct job *failed, struct job *later)
{
	static const struct error starved = {
		FFTD_E_CANCELLED, "the job's input was to come from an earlier job, which failed"
	};

	if (!failed->spoils)
		return;
	if (job_reads_from(later, failed))
		job_fail(client, later, &starved);
	else if (covers(later, failed, SIDE_OUT) && covers(later, failed, SIDE_OUT_IMAG))
		failed->spoils = false;
}

static void enqueue(struct fftd_client *client, struct job *job)
{
	struct jobs *jobs = &client->jobs;

	list_for_each (uncollected, &jobs->finished, struct job, node)
		pass_on_failure(client, uncollected, job);
	list_for_each (earlier, &jobs->unfinished, struct job, order_node)
		job->blockers += conflict(earlier, job);
	list_append(&jobs->unfinished, &job->order_node);
	jobs->deadline_ns = min64(jobs->deadline_ns, job->deadline_ns);
	if (!job->blockers)
		list_append(&jobs->queued, &job->node);
}

static void start(struct jobs *jobs, struct job *job)
{
	if (job->started)
		return;
	job->started = true;
	jobs->started_count++;
	jobs->staging_bytes += job->staging_bytes;
	list_append(&jobs->started, &job->node);
}

static void start_queued(struct jobs *jobs)
{
	list_for_each (job, &jobs->queued, struct job, node) {
		bool staging_fits = !jobs->staging_bytes || !job->staging_bytes ||
		                    jobs->staging_bytes + job->staging_bytes <= MAX_STAGING_BYTES;

		if (jobs->started_count >= MAX_STARTED || !staging_fits)
			break;
		start(jobs, job);
	}
}

/* A job that has failed is started whatever holds it back, only to be found over. */
static void start_if_failed(struct jobs *jobs, struct job *job)
{
	if (job->error.status)
		start(jobs, job);
}

static void unblock_later_jobs(struct fftd_client *client, struct job *job)
{
	struct jobs *jobs = &client->jobs;

	for (struct list *node = job->order_node.next; node != &jobs->unfinished;
	     node = node->next) {
		struct job *later = container_of(node, struct job, order_node);

		if (!conflict(job, later))
			continue;
		pass_on_failure(client, job, later);
		start_if_failed(jobs, later);
		if (--later->blockers == 0 && !later->started)
			list_append(&jobs->queued, &later->node);
	}
}

static void finish(struct fftd_client *client, struct job *job)
{
	struct jobs *jobs = &client->jobs;

	job->spoils = job->error.status != FFTD_OK;
	unblock_later_jobs(client, job);
	list_remove(&job->order_node);
	list_remove(&job->node);
	jobs->started_count--;
	jobs->staging_bytes -= job->staging_bytes;
	job_release(client, job);
	job->finished = true;
	if (!job->attended) {
		if (list_empty(&jobs->finished) && jobs->ready_fd >= 0)
			event_raise(jobs->ready_fd);
		list_append(&jobs->finished, &job->node);
	}
	start_queued(jobs);
	connection_poke(client);
}

/* ---- Progress ---- */

static bool step(struct fftd_client *client, struct job *job)
{
	if (!job_is_over(job))
		return job_step(client, job);
	finish(client, job);
	return true;
}

/* Returns after one step, since the lock may have been let go and the lists changed. */
static bool advance(struct fftd_client *client, struct job *own)
{
	if (own && own->started && !own->finished && step(client, own))
		return true;
	list_for_each (job, &client->jobs.started, struct job, node)
		if (!job->attended && step(client, job))
			return true;
	return false;
}

static void expire_late_jobs(struct fftd_client *client)
{
	struct jobs *jobs = &client->jobs;
	int64_t now = jobs->deadline_ns == NEVER ? 0 : now_ns();

	if (now < jobs->deadline_ns)
		return;
	jobs->deadline_ns = NEVER;
	list_for_each (job, &jobs->unfinished, struct job, order_node) {
		if (now < job->deadline_ns) {
			jobs->deadline_ns = min64(jobs->deadline_ns, job->deadline_ns);
		} else {
			job_expire(client, job);
			start_if_failed(jobs, job);
		}
	}
}

/* A job that fftd finished in time is not late for being collected late, so replies come first. */
static void pump(struct fftd_client *client, int64_t until_ns)
{
	connection_pump(client, min64(until_ns, client->jobs.deadline_ns));
	expire_late_jobs(client);
}

void jobs_work(struct fftd_client *client, struct job *own, int64_t until_ns)
{
	if (!advance(client, own))
		pump(client, until_ns);
}

/* Takes in the replies that have come, and does all that needs no waiting. */
static void catch_up(struct fftd_client *client, struct job *own, bool read_replies)
{
	if (read_replies && !client->connection.pumping)
		pump(client, 0);
	while (advance(client, own))
		continue;
}

static void cancel(struct fftd_client *client, struct job *job)
{
	if (job->finished)
		return;
	job_cancel(client, job);
	start_if_failed(&client->jobs, job);
}

void jobs_finish_all(struct fftd_client *client)
{
	list_for_each (job, &client->jobs.unfinished, struct job, order_node)
		cancel(client, job);
	while (!list_empty(&client->jobs.unfinished))
		jobs_work(client, NULL, NEVER);
}

void jobs_destroy(struct fftd_client *client)
{
	struct jobs *jobs = &client->jobs;

	list_for_each (job, &jobs->unfinished, struct job, order_node) {
		job_release(client, job);
		if (!job->id)
			free(job);
	}
	for (struct job *job; (job = table_drain(&jobs->submitted));)
		free(job);
	if (jobs->ready_fd >= 0)
		close(jobs->ready_fd);
	jobs_init(jobs);
}

void jobs_connection_lost(struct fftd_client *client, bool said_farewell)
{
	client->pieces_sent = 0;
	list_for_each (job, &client->jobs.started, struct job, node)
		job_connection_lost(job, said_farewell);
}

void jobs_connection_restored(struct fftd_client *client)
{
	list_for_each (job, &client->jobs.started, struct job, node)
		job_connection_restored(client, job);
}

void jobs_give_up(struct fftd_client *client, const struct error *error)
{
	list_for_each (job, &client->jobs.unfinished, struct job, order_node) {
		job_give_up(client, job, error);
		start_if_failed(&client->jobs, job);
	}
}

/* ---- The public calls ---- */

static enum fftd_status collect(struct fftd_client *client, struct job *job)
{
	struct jobs *jobs = &client->jobs;
	enum fftd_status status = job->error.status;

	if (status)
		*thread_error() = job->error;
	list_remove(&job->node);
	if (table_take(&jobs->submitted, job->id)) {
		if (list_empty(&jobs->finished) && jobs->ready_fd >= 0)
			event_clear(jobs->ready_fd);
		connection_poke(client);
	}
	free(job);
	return status;
}

/* Before it leaves, it sends the jobs that were waiting for this one. */
static enum fftd_status wait_for(struct fftd_client *client, struct job *job, int64_t until_ns)
{
	job->attended = true;
	while (!job->finished && (until_ns == NEVER || now_ns() < until_ns))
		jobs_work(client, job, until_ns);
	catch_up(client, job, !job->finished);
	if (job->finished)
		return collect(client, job);
	job->attended = false;
	return fail(thread_error(), FFTD_E_TIMEOUT, "the job is still running");
}

static struct job *begin(struct fftd_client *client, const struct job_request *request,
                         bool submitted)
{
	struct jobs *jobs = &client->jobs;
	struct error *error = thread_error();

	if (submitted && jobs->submitted.count == MAX_UNCOLLECTED) {
		error_set(error, FFTD_E_LIMIT, "this client has %d jobs uncollected: wait for some",
		          MAX_UNCOLLECTED);
		return NULL;
	}

	struct job *job = job_new(client, request, error);

	if (job && submitted && !table_add(&jobs->submitted, job->id = new_id(), job)) {
		job_release(client, job);
		free(job);
		(void)fail_no_memory(error);
		return NULL;
	}
	if (job) {
		enqueue(client, job);
		start_queued(jobs);
	}
	return job;
}

/* Waits for the job, unless there is a place for its handle. */
static enum fftd_status run(struct fftd_client *client, const struct job_request *request,
                            fftd_job *handle)
{
	pthread_mutex_lock(&client->lock);

	struct job *job = begin(client, request, handle != NULL);
	enum fftd_status status = job ? FFTD_OK : thread_error()->status;

	if (handle)
		*handle = job ? job->id : 0;
	if (job && handle) {
		catch_up(client, NULL, !job->started || client->connection.state != CONNECTION_UP);
		pthread_cond_broadcast(&client->changed);
	} else if (job) {
		status = wait_for(client, job, NEVER);
	}
	pthread_mutex_unlock(&client->lock);
	return status;
}

static enum fftd_status run_arrays(struct fftd_client *client, fftd_plan plan,
                                   const struct fftd_arrays *arrays, uint32_t flags,
                                   fftd_job *handle)
{
	struct fftd_arrays a;

	if (require(client) || require(arrays) ||
	    read_sized(&a, sizeof(a), offsetof(struct fftd_arrays, out_imag) + sizeof(a.out_imag),
	               arrays, "fftd_arrays"))
		return thread_error()->status;
	return run(client,
	           &(struct job_request){ plan,
	                                  { a.in, a.out, a.second, a.in_imag, a.out_imag },
	                                  flags,
	                                  a.deadline_ms },
	           handle);
}

enum fftd_status fftd_execute(struct fftd_client *client, fftd_plan plan, const void *in,
                              uint64_t in_bytes, void *out, uint64_t out_bytes, uint32_t flags)
{
	struct job_request request = { plan,
		                       { { in, in_bytes }, { out, out_bytes } },
		                       .flags = flags };

	return require(client) ?: run(client, &request, NULL);
}

enum fftd_status fftd_submit(struct fftd_client *client, fftd_plan plan, const void *in,
                             uint64_t in_bytes, void *out, uint64_t out_bytes, uint32_t flags,
                             fftd_job *job)
{
	struct job_request request = { plan,
		                       { { in, in_bytes }, { out, out_bytes } },
		                       .flags = flags };

	return require(client) ?: require(job) ?: run(client, &request, job);
}

enum fftd_status fftd_execute_arrays(struct fftd_client *client, fftd_plan plan,
                                     const struct fftd_arrays *arrays, uint32_t flags)
{
	return run_arrays(client, plan, arrays, flags, NULL);
}

enum fftd_status fftd_submit_arrays(struct fftd_client *client, fftd_plan plan,
                                    const struct fftd_arrays *arrays, uint32_t flags, fftd_job *job)
{
	return require(job) ?: run_arrays(client, plan, arrays, flags, job);
}

static struct job *find(const struct fftd_client *client, fftd_job id)
{
	struct job *job = table_get(&client->jobs.submitted, id);

	if (!job)
		error_set(thread_error(), FFTD_E_HANDLE,
		          "this client has no job %" PRIu64
		          ": it was collected, is another's, or never was",
		          id);
	return job;
}

enum fftd_status fftd_wait(struct fftd_client *client, fftd_job job, int32_t timeout_ms)
{
	enum fftd_status status = FFTD_E_HANDLE;

	if (require(client))
		return FFTD_E_INVALID;
	pthread_mutex_lock(&client->lock);

	struct job *found = find(client, job);

	if (found && found->attended)
		error_set(thread_error(), status, "another thread is waiting for job %" PRIu64,
		          job);
	else if (found)
		status = found->finished ? collect(client, found)
		                         : wait_for(client, found, deadline_of(timeout_ms));
	pthread_mutex_unlock(&client->lock);
	return status;
}

enum fftd_status fftd_wait_any(struct fftd_client *client, fftd_job *job, int32_t timeout_ms)
{
	int64_t until_ns = deadline_of(timeout_ms);
	enum fftd_status status;

	if (require(client) || require(job))
		return FFTD_E_INVALID;
	pthread_mutex_lock(&client->lock);

	struct jobs *jobs = &client->jobs;

	while (list_empty(&jobs->finished) && jobs->submitted.count && now_ns() < until_ns)
		jobs_work(client, NULL, until_ns);
	catch_up(client, NULL, list_empty(&jobs->finished) && jobs->submitted.count);

	struct job *found = list_first(&jobs->finished, struct job, node);

	*job = found ? found->id : 0;
	if (found)
		status = collect(client, found);
	else if (jobs->submitted.count)
		status = fail(thread_error(), FFTD_E_TIMEOUT, "no job has finished yet");
	else
		status = fail(thread_error(), FFTD_E_HANDLE,
		              "this client has no job left to collect");
	pthread_mutex_unlock(&client->lock);
	return status;
}

enum fftd_status fftd_cancel(struct fftd_client *client, fftd_job job)
{
	if (require(client))
		return FFTD_E_INVALID;
	pthread_mutex_lock(&client->lock);

	struct job *found = find(client, job);

	if (found) {
		cancel(client, found);
		connection_poke(client);
	}
	pthread_mutex_unlock(&client->lock);
	return found ? FFTD_OK : FFTD_E_HANDLE;
}
