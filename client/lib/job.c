#include "client/lib/job.h"

#include <stdlib.h>

#include "client/lib/client.h"
#include "client/lib/reach.h"
#include "client/lib/staging.h"

#define PAUSE_NS (500 * MICROSECOND)

enum {
	MAX_LOSSES = 32 /* beyond this, the job may be what brings fftd down */
};

static const struct error late = { FFTD_E_DEADLINE, "the job's deadline has passed" };

/* ---- Making a job ---- */

static enum fftd_status locate(struct fftd_client *client, const struct plan *plan, enum side side,
                               struct fftd_memory given, struct job_side *found,
                               struct error *error)
{
	const struct fftd_description *d = &plan->description;
	char *memory = (char *)given.data;

	if (memory && (!description_has(d, side) || (side == SIDE_SECOND && plan->constant)))
		return fail(error, FFTD_E_INVALID, "the job has a %s, but its plan takes none",
		            side_names[side]);
	if (side == SIDE_SECOND && plan->constant) {
		*found = (struct job_side){ .memory = plan->constant->memory,
			                    .shared = plan->constant };
		return FFTD_OK;
	}
	if (!plan->bytes[side])
		return FFTD_OK;
	if (!memory)
		return fail(error, FFTD_E_INVALID, "the %s is NULL%s", side_names[side],
		            side > SIDE_OUT
		                    ? ": give it to fftd_execute_arrays() or fftd_submit_arrays()"
		                    : "");

	struct buffer *shared = buffer_find(client, memory);

	if (shared && given.bytes > (uint64_t)(shared->memory + shared->bytes - memory))
		given.bytes = shared->memory + shared->bytes - memory;
	if (given.bytes < (uint64_t)plan->bytes[side])
		return description_misfit(d, side, given.bytes, error);
	*found =
		(struct job_side){ memory, plan->bytes[side], shared,
		                   .staged = !shared || (uintptr_t)memory % plan->alignment[side] };
	return shared ? FFTD_OK : check_reach(memory, plan->bytes[side], side, error);
}

static bool sides_overlap(const struct job_side *a, const struct job_side *b)
{
	return ranges_overlap((uintptr_t)a->memory, a->bytes, (uintptr_t)b->memory, b->bytes);
}

bool job_writes_into(const struct job *writer, const struct job *other, enum side side)
{
	return sides_overlap(&writer->sides[SIDE_OUT], &other->sides[side]) ||
	       sides_overlap(&writer->sides[SIDE_OUT_IMAG], &other->sides[side]);
}

bool job_reads_from(const struct job *reader, const struct job *writer)
{
	return job_writes_into(writer, reader, SIDE_IN) ||
	       job_writes_into(writer, reader, SIDE_SECOND) ||
	       job_writes_into(writer, reader, SIDE_IN_IMAG);
}

/* The two parts of a split side share their strides, so they are staged together or not at all. */
static void stage_together(struct job_side *real, struct job_side *imaginary)
{
	if (imaginary->bytes)
		real->staged = imaginary->staged = real->staged || imaginary->staged;
}

/* fftd does not write where it reads, unless the caller allows it and the layout does too. */
static enum fftd_status settle_overlap(struct job *job, struct error *error)
{
	struct job_side *in = &job->sides[SIDE_IN], *out = &job->sides[SIDE_OUT],
			*out_imag = &job->sides[SIDE_OUT_IMAG];
	bool overlap = job_reads_from(job, job);

	if (!overlap || in->memory != out->memory || in->staged || out->staged ||
	    !job->plan->can_overwrite)
		job->flags &= ~FFTD_OVERWRITE;
	job->in_place = overlap && !(job->flags & FFTD_OVERWRITE);
	out->staged |= job->in_place;
	stage_together(in, &job->sides[SIDE_IN_IMAG]);
	stage_together(out, out_imag);
	if (sides_overlap(out, out_imag))
		return description_check_split(&job->plan->description,
		                               out_imag->memory - out->memory, error);
	return FFTD_OK;
}

static void on_answer(struct fftd_client *client, struct call *call, const struct error *error);

struct job *job_new(struct fftd_client *client, const struct job_request *request,
                    struct error *error)
{
	struct job draft = { .plan = plan_find(client, request->plan, error),
		             .flags = request->flags,
		             .deadline_ns = request->deadline_ms
		                                    ? now_ns() + request->deadline_ms * MILLISECOND
		                                    : NEVER },
		   *job;
	bool staged[SIDES];

	if (!draft.plan || description_resolve_flags(&draft.plan->description, &draft.flags, error))
		return NULL;
	for (int side = 0; side < SIDES; side++)
		if (locate(client, draft.plan, side, request->memory[side], &draft.sides[side],
		           error))
			return NULL;
	if (settle_overlap(&draft, error))
		return NULL;
	for (int side = 0; side < SIDES; side++)
		staged[side] = draft.sides[side].staged;
	draft.route = plan_route(draft.plan, staged);
	if (!draft.route ||
	    !(job = malloc(sizeof(*job) + draft.route->pieces * sizeof(struct piece)))) {
		(void)fail_no_memory(error);
		return NULL;
	}
	*job = draft;
	job->plan->references++;
	for (int side = 0; side < SIDES; side++) {
		if (job->sides[side].shared)
			job->sides[side].shared->references++;
		if (job->sides[side].staged)
			job->staging_bytes += description_bytes(&job->route->whole, side);
	}

	enum piece_state state = staged[SIDE_IN] || staged[SIDE_SECOND] ? PIECE_NEW : PIECE_LOADED;

	for (int i = 0; i < job->route->pieces; i++)
		job->pieces[i] =
			(struct piece){ .call.answered = on_answer, .job = job, .state = state };
	job->counts[state] = job->route->pieces;
	list_init(&job->order_node);
	list_init(&job->node);
	return job;
}

void job_release(struct fftd_client *client, struct job *job)
{
	for (struct job_side *side = job->sides; side < job->sides + SIDES; side++) {
		buffer_unref(client, side->shared);
		if (side->staging)
			staging_give_back(client, side->staging);
	}
	plan_unref(client, job->plan);
}

/* ---- Pieces ---- */

static void set_state(struct piece *piece, enum piece_state state)
{
	piece->job->counts[piece->state]--;
	piece->job->counts[state]++;
	piece->state = state;
}

static struct piece *first_piece(struct job *job, enum piece_state state)
{
	for (int i = 0; job->counts[state] && i < job->route->pieces; i++)
		if (job->pieces[i].state == state)
			return &job->pieces[i];
	return NULL;
}

static void set_all(struct job *job, enum piece_state from, enum piece_state to)
{
	for (struct piece *piece; (piece = first_piece(job, from));)
		set_state(piece, to);
}

/* The buffer that fftd uses for that side. */
static struct buffer *buffer_of(const struct job *job, enum side side)
{
	return job->sides[side].staged ? job->sides[side].staging : job->sides[side].shared;
}

/* Lists what fftd must know in order to run the piece. Sides without elements give NULL. */
static void list_remotes(const struct piece *piece, struct remote *remotes[SIDES + 1])
{
	const struct job *job = piece->job;
	bool last = piece == &job->pieces[job->route->pieces - 1];

	for (int side = 0; side < SIDES; side++)
		remotes[side] = buffer_of(job, side) ? &buffer_of(job, side)->remote : NULL;
	remotes[SIDES] = &(last ? job->route->last_part : job->route->part)->remote;
}

/* The caller's memory is safe all the same if it was only a staging buffer that may be written. */
static void fail_unsafely(struct fftd_client *client, struct job *job, enum fftd_status if_staged,
                          const char *cause)
{
	struct buffer *output = buffer_of(job, SIDE_OUT);
	struct error error;

	if (output)
		output->unsafe = true;
	if (buffer_of(job, SIDE_OUT_IMAG))
		buffer_of(job, SIDE_OUT_IMAG)->unsafe = true;
	if (!output || job->sides[SIDE_OUT].staged) {
		error_set(&error, if_staged, "%s", cause);
		job_fail(client, job, &error);
	} else {
		error_set(&job->error, FFTD_E_OUTPUT_UNSAFE,
		          "%.240s; the output buffer may still be written: free it", cause);
	}
}

static void on_answer(struct fftd_client *client, struct call *call, const struct error *error)
{
	struct piece *piece = container_of(call, struct piece, call);
	struct job *job = piece->job;
	struct remote *remotes[SIDES + 1];

	client->pieces_sent--;
	/* A buffer was refused, and idle staging may be what uses up the limit. */
	if (error && error->status == FFTD_E_HANDLE && !piece->retried) {
		staging_free_idle(client);
		piece->retried = true;
		set_state(piece, PIECE_LOADED);
		return;
	}
	set_state(piece, error || !job->sides[SIDE_OUT].staged ? PIECE_OVER : PIECE_COMPUTED);
	if (!error)
		return;
	list_remotes(piece, remotes);
	for (int i = 0; i <= SIDES && error->status == FFTD_E_HANDLE; i++)
		if (remotes[i] && remotes[i]->refusal.status)
			error = &remotes[i]->refusal;
	if (error->status == FFTD_E_OUTPUT_UNSAFE)
		fail_unsafely(client, job, FFTD_E_FAILED, error->text);
	else
		job_fail(client, job, error);
}

/* What fftd is told: rounded up, and never the 0 that stands for no deadline. */
static uint32_t time_left_ms(const struct job *job)
{
	if (job->deadline_ns == NEVER)
		return 0;
	return max64(divide_up(job->deadline_ns - now_ns(), MILLISECOND), 1);
}

static bool send_piece(struct fftd_client *client, struct piece *piece)
{
	const struct job *job = piece->job;
	struct remote *remotes[SIDES + 1];
	int64_t offsets[SIDES] = { 0 };
	uint64_t ids[SIDES + 1] = { 0 };

	if (job->route->pieces > 1) {
		struct fftd_description slice = job->route->whole;

		route_slice(job->route, piece - job->pieces, &slice, offsets);
	}
	list_remotes(piece, remotes);
	for (int i = 0; i <= SIDES; i++) {
		if (!remotes[i])
			continue;
		if (!remote_ensure(client, remotes[i]))
			return false;
		ids[i] = remotes[i]->id;
	}
	for (int side = 0; side < SIDES; side++)
		if (remotes[side] && !job->sides[side].staged)
			offsets[side] += job->sides[side].memory - job->sides[side].shared->memory;

	struct ring_job entry = {
		.plan = ids[SIDES],
		.in_buffer = ids[SIDE_IN],
		.in_offset = offsets[SIDE_IN],
		.out_buffer = ids[SIDE_OUT],
		.out_offset = offsets[SIDE_OUT],
		.flags = job->flags,
		.deadline_ms = time_left_ms(job),
		.second_buffer = ids[SIDE_SECOND],
		.second_offset = offsets[SIDE_SECOND],
		.in_imag_buffer = ids[SIDE_IN_IMAG],
		.in_imag_offset = offsets[SIDE_IN_IMAG],
		.out_imag_buffer = ids[SIDE_OUT_IMAG],
		.out_imag_offset = offsets[SIDE_OUT_IMAG],
	};

	if (!connection_send_job(client, &entry, &piece->call))
		return false;
	client->pieces_sent++;
	set_state(piece, PIECE_SENT);
	return true;
}

/*
 * A job that is sent to a dead fftd cannot be told from one that it had begun. So the socket is
 * looked at first after a pause, and always before a job that could not be sent again.
 */
static bool may_send(const struct fftd_client *client, const struct job *job)
{
	const struct connection *connection = &client->connection;

	if (connection->state == CONNECTION_DOWN || client->pieces_sent >= connection->max_jobs)
		return false;

	bool paused = now_ns() > connection->heard_ns + PAUSE_NS;

	return !((paused || (job->flags & FFTD_OVERWRITE)) && connection_is_dead(connection));
}

/* ---- Progress ---- */

static void copy_piece(struct fftd_client *client, struct piece *piece, bool outputs)
{
	staging_copy(client, piece, outputs);
	set_state(piece, outputs ? PIECE_OVER : PIECE_LOADED);
}

static bool is_computed(const struct job *job)
{
	return job->counts[PIECE_COMPUTED] + job->counts[PIECE_OVER] == job->route->pieces;
}

static bool uses_unsafe_buffer(const struct job *job)
{
	for (int side = 0; side < SIDES; side++)
		if (job->sides[side].shared && job->sides[side].shared->unsafe)
			return true;
	return false;
}

static bool is_too_late_to_send(const struct job *job)
{
	return job->deadline_ns != NEVER && (job->counts[PIECE_NEW] || job->counts[PIECE_LOADED]) &&
	       now_ns() > job->deadline_ns;
}

bool job_step(struct fftd_client *client, struct job *job)
{
	static const struct error exhausted = { FFTD_E_NO_MEMORY, "out of memory or descriptors" };
	static const struct error unsafe = {
		FFTD_E_OUTPUT_UNSAFE, "a lost worker may still write this job's buffer: free it"
	};
	struct piece *piece;

	if (job->copying || job->error.status)
		return false;
	for (int side = 0; side < SIDES; side++) {
		if (job->sides[side].staged && !job->sides[side].staging) {
			staging_provide(client, job, side);
			return true;
		}
	}
	if (uses_unsafe_buffer(job))
		job_fail(client, job, &unsafe);
	else if (is_too_late_to_send(job))
		job_fail(client, job, &late);
	else if ((piece = first_piece(job, PIECE_LOADED)) && may_send(client, job)) {
		if (!send_piece(client, piece))
			job_fail(client, job, &exhausted);
	} else if ((piece = first_piece(job, PIECE_NEW)))
		copy_piece(client, piece, false);
	else if ((piece = first_piece(job, PIECE_COMPUTED)) && (!job->in_place || is_computed(job)))
		copy_piece(client, piece, true);
	else
		return false;
	return true;
}

bool job_is_over(const struct job *job)
{
	if (job->error.status)
		return !job->copying && !job->counts[PIECE_SENT] && !job->counts[PIECE_LOST];
	return job->counts[PIECE_OVER] == job->route->pieces;
}

static void recall_pieces(struct fftd_client *client, const struct job *job)
{
	for (int i = 0; i < job->route->pieces; i++)
		if (job->pieces[i].state == PIECE_SENT)
			connection_send_handle(client, WIRE__REQUEST__BODY_CANCEL,
			                       job->pieces[i].call.id);
}

void job_fail(struct fftd_client *client, struct job *job, const struct error *error)
{
	if (job->error.status)
		return;
	job->error = *error;
	recall_pieces(client, job);
}

/* Whether an overwriting job has begun is known to fftd alone, so its answer stands. */
static bool is_up_to_fftd(const struct job *job)
{
	return (job->flags & FFTD_OVERWRITE) &&
	       (job->counts[PIECE_SENT] || job->counts[PIECE_LOST]);
}

void job_cancel(struct fftd_client *client, struct job *job)
{
	static const struct error cancelled = { FFTD_E_CANCELLED, "the job was cancelled" };

	if (is_up_to_fftd(job))
		recall_pieces(client, job);
	else if (!is_computed(job))
		job_fail(client, job, &cancelled);
}

void job_expire(struct fftd_client *client, struct job *job)
{
	if (!is_up_to_fftd(job) && !is_computed(job))
		job_fail(client, job, &late);
}

/* ---- When fftd goes away ---- */

void job_connection_lost(struct job *job, bool said_farewell)
{
	job->losses += job->counts[PIECE_SENT] > 0;
	set_all(job, PIECE_SENT, said_farewell ? PIECE_LOADED : PIECE_LOST);
}

void job_connection_restored(struct fftd_client *client, struct job *job)
{
	static const struct error lost = { FFTD_E_INPUT_LOST,
		                           "the job was overwriting its input when fftd died" };
	static const struct error fatal = { FFTD_E_FAILED,
		                            "fftd went away each time that it was given this job" };

	if ((job->flags & FFTD_OVERWRITE) && job->counts[PIECE_LOST])
		job_fail(client, job, &lost);
	else if (job->losses > MAX_LOSSES)
		job_fail(client, job, &fatal);
	set_all(job, PIECE_LOST, PIECE_LOADED);
}

void job_give_up(struct fftd_client *client, struct job *job, const struct error *error)
{
	if (job->counts[PIECE_LOST])
		fail_unsafely(client, job, error->status, error->text);
	else if (!is_computed(job))
		job_fail(client, job, error);
	set_all(job, PIECE_LOST, PIECE_OVER);
}
