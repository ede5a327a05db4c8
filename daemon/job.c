#include "daemon/job.h"

#include <inttypes.h>
#include <stdlib.h>

#include "daemon/server.h"
#include "daemon/session.h"

static enum fftd_status locate(struct job *job, enum side side, uint64_t id, uint64_t offset,
                               struct error *error)
{
	const struct plan *plan = job->plan;

	if (!plan->bytes[side])
		return FFTD_OK;

	struct buffer *buffer = table_get(&job->session->buffers, id);

	if (!buffer)
		return fail(error, FFTD_E_HANDLE,
		            "this connection has no buffer %" PRIu64 " for the %s", id,
		            side_names[side]);

	uint64_t size = buffer->file.st_size, available = offset < size ? size - offset : 0;

	if ((uint64_t)plan->bytes[side] > available)
		return description_misfit(&plan->description, side, available, error);
	if (offset % plan->alignment[side])
		return fail(error, FFTD_E_INVALID,
		            "the %s offset %" PRIu64 " is not aligned to %" PRId64
		            " bytes, as its type must be",
		            side_names[side], offset, plan->alignment[side]);
	job->buffer[side] = buffer;
	job->offset[side] = offset;
	return FFTD_OK;
}

static bool sides_overlap(const struct job *job, enum side a, enum side b)
{
	return buffer_is_same_memory(job->buffer[a], job->buffer[b]) &&
	       ranges_overlap(job->offset[a], job->plan->bytes[a], job->offset[b],
	                      job->plan->bytes[b]);
}

/* A job that does not write where it reads can be run again, which is all that recovery needs. */
static enum fftd_status check_overlap(struct job *job, struct error *error)
{
	const int64_t *offset = job->offset;
	bool overwrites = sides_overlap(job, SIDE_IN, SIDE_OUT);

	for (int in = 0; in < SIDES; in++)
		if (!side_is_output(in) && ((in != SIDE_IN && sides_overlap(job, in, SIDE_OUT)) ||
		                            sides_overlap(job, in, SIDE_OUT_IMAG)))
			return fail(error, FFTD_E_INVALID, "the %s and an output overlap",
			            side_names[in]);
	if (overwrites && !(job->flags & FFTD_OVERWRITE))
		return fail(error, FFTD_E_INVALID,
		            "the input and the output overlap, and the job is not flagged to "
		            "overwrite");
	if (overwrites && (offset[SIDE_IN] != offset[SIDE_OUT] || !job->plan->can_overwrite))
		return fail(error, FFTD_E_INVALID,
		            "the input and the output overlap so that one transform would "
		            "overwrite another's input");
	if (!overwrites)
		job->flags &= ~FFTD_OVERWRITE;
	if (sides_overlap(job, SIDE_OUT, SIDE_OUT_IMAG))
		return description_check_split(&job->plan->description,
		                               offset[SIDE_OUT_IMAG] - offset[SIDE_OUT], error);
	return FFTD_OK;
}

static enum fftd_status check(struct job *job, const struct ring_job *request, struct error *error)
{
	struct handle *handle = table_get(&job->session->plans, request->plan);

	if (job->session->job_count >= RING_SLOTS)
		return fail(error, FFTD_E_LIMIT, "a connection may have only %d jobs unanswered",
		            RING_SLOTS);
	if (!handle)
		return fail(error, FFTD_E_HANDLE, "this connection has no plan %" PRIu64,
		            request->plan);
	job->plan = handle->plan;
	handle->jobs++;
	if (description_resolve_flags(&job->plan->description, &job->flags, error) ||
	    locate(job, SIDE_IN, request->in_buffer, request->in_offset, error) ||
	    locate(job, SIDE_OUT, request->out_buffer, request->out_offset, error) ||
	    locate(job, SIDE_SECOND, request->second_buffer, request->second_offset, error) ||
	    locate(job, SIDE_IN_IMAG, request->in_imag_buffer, request->in_imag_offset, error) ||
	    locate(job, SIDE_OUT_IMAG, request->out_imag_buffer, request->out_imag_offset, error))
		return error->status;
	return check_overlap(job, error)
	               ?: charge_make(&job->charge, job->session->user, JOBS, 1, error);
}

struct job *job_new(struct session *session, const struct ring_job *request, int64_t now_ns,
                    struct error *error)
{
	struct job *job = malloc(sizeof(*job));

	if (!job) {
		(void)fail_no_memory(error);
		return NULL;
	}
	*job = (struct job){
		.session = session,
		.id = request->id,
		.flags = request->flags,
		.arrived_ns = now_ns,
		.deadline_ns =
			request->deadline_ms ? now_ns + request->deadline_ms * MILLISECOND : NEVER,
	};
	if (check(job, request, error)) {
		free(job);
		return NULL;
	}
	plan_ref(job->plan);
	for (int side = 0; side < SIDES; side++)
		buffer_ref(job->buffer[side]);
	list_init(&job->queue_node);
	list_init(&job->session_node);
	list_append(&session->jobs, &job->session_node);
	list_init(&job->deadline_node);
	if (request->deadline_ms)
		list_append(&session->server->jobs_with_deadlines, &job->deadline_node);
	session->job_count++;
	return job;
}

void job_finish(struct job *job, const struct error *error)
{
	struct session *session = job->session;
	struct job_counts *counts = &session->server->jobs;
	bool cancelled = error && error->status == FFTD_E_CANCELLED;

	/* What fftd drops of its own accord goes unanswered, for the client to submit again. */
	if (!cancelled || !session->ending)
		session_answer_job(session, job->id, job->by_ring, error);
	*(cancelled ? &counts->cancelled : error ? &counts->failed : &counts->completed) += 1;
	session->jobs_completed += !error;
	session->job_count--;
	share_release(job);
	charge_release(&job->charge);
	list_remove(&job->deadline_node);
	list_remove(&job->session_node);
	for (int side = 0; side < SIDES; side++)
		buffer_unref(job->buffer[side]);
	plan_unref(job->plan);
	free(job);
	session_job_ended(session);
}
