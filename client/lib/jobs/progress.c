#include "client/lib/jobs/progress.h"

#include "client/lib/jobs/staging.h"

#define PAUSE_NS (500 * MICROSECOND)

enum {
	MAX_LOSSES = 32 /* beyond this, the job may be what brings fftd down */
};

static const struct error late = { FFTD_E_DEADLINE, "the job's deadline has passed" };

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

/* The buffer that fftd uses. A port without elements has none. */
static struct buffer *buffer_of(const struct job *job, int port)
{
	return job->ports[port].staged ? job_staging(job, port) : job->ports[port].shared;
}

static struct remote *part_of(const struct piece *piece)
{
	const struct route *route = piece->job->route;

	return piece == &piece->job->pieces[route->pieces - 1] ? route->last_part : route->part;
}

/* The caller's memory is safe all the same if it is only staging buffers that may be written. */
static void fail_unsafely(struct job *job, enum fftd_status if_staged, const char *cause)
{
	bool exposed = false;
	struct error error;

	for (int i = 0; i < job->port_count; i++) {
		if (job->ports[i].is_output && buffer_of(job, i)) {
			buffer_of(job, i)->unsafe = true;
			exposed |= !job->ports[i].staged;
		}
	}
	if (exposed) {
		error_set(&job->error, FFTD_E_OUTPUT_UNSAFE,
		          "%.240s; the output buffer may still be written: free it", cause);
	} else {
		error_set(&error, if_staged, "%s", cause);
		job_fail(job, &error);
	}
}

/* fftd does not know a handle that it has refused, and the refusal says why. */
static const struct error *explain(const struct piece *piece, const struct error *error)
{
	const struct job *job = piece->job;

	if (error->status != FFTD_E_HANDLE && error->status != FFTD_E_UNSUPPORTED)
		return error;
	for (int i = 0; i < job->port_count; i++)
		if (buffer_of(job, i) && buffer_of(job, i)->remote.refusal.status)
			return &buffer_of(job, i)->remote.refusal;
	return part_of(piece)->refusal.status ? &part_of(piece)->refusal : error;
}

static void on_answer(struct call *call, const struct error *error)
{
	struct piece *piece = container_of(call, struct piece, call);
	struct job *job = piece->job;

	/* A buffer was refused, and idle staging may be what uses up the limit. */
	if (error && error->status == FFTD_E_HANDLE && !piece->retried) {
		pool_clear(&job->memory->pool);
		piece->retried = true;
		set_state(piece, PIECE_LOADED);
		return;
	}
	set_state(piece, error || !job->route->stores ? PIECE_OVER : PIECE_COMPUTED);
	if (!error)
		return;
	error = explain(piece, error);
	if (error->status == FFTD_E_OUTPUT_UNSAFE)
		fail_unsafely(job, FFTD_E_FAILED, error->text);
	else
		job_fail(job, error);
}

/* What fftd is told: rounded up, and never the 0 that stands for no deadline. */
static uint32_t time_left_ms(const struct job *job)
{
	if (job->deadline_ns == NEVER)
		return 0;
	return max64(divide_up(job->deadline_ns - now_ns(), MILLISECOND), 1);
}

/* Where in its buffer the piece's share of a port begins. */
static int64_t offset_of(const struct piece *piece, int index)
{
	const struct job *job = piece->job;
	const struct job_port *port = &job->ports[index];
	int64_t offset =
		port->staged ? job->route->ports[index].offset : port->start - port->shared->memory;

	if (job->route->pieces == 1)
		return offset;

	struct array array = job->route->ports[index].array;

	return offset + route_slice(job->route, piece - job->pieces, &array);
}

static void set_field(struct ring_job *entry, int field, uint64_t buffer, uint64_t offset)
{
	const struct {
		uint64_t *buffer, *offset;
	} fields[] = {
		{ &entry->in_buffer, &entry->in_offset },
		{ &entry->out_buffer, &entry->out_offset },
		{ &entry->second_buffer, &entry->second_offset },
		{ &entry->in_imag_buffer, &entry->in_imag_offset },
		{ &entry->out_imag_buffer, &entry->out_imag_offset },
	};

	*fields[field].buffer = buffer;
	*fields[field].offset = offset;
}

static bool send_sides(struct piece *piece)
{
	const struct job *job = piece->job;
	struct ring_job entry = {
		.plan = part_of(piece)->id,
		.flags = job->flags,
		.deadline_ms = time_left_ms(job),
	};

	for (int i = 0; i < job->port_count; i++)
		if (buffer_of(job, i))
			set_field(&entry, job->plan->signature->ports[i].field,
			          buffer_of(job, i)->remote.id, offset_of(piece, i));
	return connection_send_job(job->memory->connection, &entry, &piece->call);
}

static bool send_arguments(struct piece *piece)
{
	const struct job *job = piece->job;
	Wire__Job message = WIRE__JOB__INIT;
	Wire__Region regions[MAX_PORTS], *pointers[MAX_PORTS];

	message.plan = part_of(piece)->id;
	message.flags = job->flags & FFTD_REPRODUCIBLE;
	message.deadline_ms = time_left_ms(job);
	message.n_regions = job->port_count;
	message.regions = pointers;
	message.n_counts = job->plan->signature->loop_count;
	message.counts = (uint64_t *)job->loop_counts;
	for (int i = 0; i < job->port_count; i++) {
		wire__region__init(pointers[i] = &regions[i]);
		if (buffer_of(job, i)) {
			regions[i].buffer = buffer_of(job, i)->remote.id;
			regions[i].offset = offset_of(piece, i);
		}
	}
	return connection_send_job_message(job->memory->connection, &message, &piece->call);
}

static bool send_piece(struct piece *piece)
{
	const struct job *job = piece->job;
	struct connection *connection = job->memory->connection;

	for (int i = 0; i < job->port_count; i++)
		if (buffer_of(job, i) && !remote_ensure(&buffer_of(job, i)->remote, connection))
			return false;
	piece->call.answered = on_answer;
	if (!remote_ensure(part_of(piece), connection) ||
	    !(job->plan->problem.program ? send_arguments : send_sides)(piece))
		return false;
	set_state(piece, PIECE_SENT);
	return true;
}

static uint64_t features_of(const struct job *job)
{
	uint64_t features = job->route->part->feature;

	for (int i = 0; i < job->port_count; i++)
		if (buffer_of(job, i))
			features |= buffer_of(job, i)->remote.feature;
	return features;
}

/*
 * A job that is sent to a dead fftd cannot be told from one that it had begun. So the socket is
 * looked at first after a pause, and always before a job that could not be sent again.
 */
static bool may_send(const struct job *job)
{
	const struct connection *connection = job->memory->connection;

	if (!connection_has_room(connection) ||
	    !connection_is_ready_for(connection, features_of(job)))
		return false;

	bool paused = now_ns() > connection->heard_ns + PAUSE_NS;

	return !((paused || (job->flags & FFTD_OVERWRITE)) && connection_is_dead(connection));
}

/* ---- Progress ---- */

static void copy_piece(struct piece *piece, bool outputs)
{
	staging_copy(piece, outputs);
	set_state(piece, outputs ? PIECE_OVER : PIECE_LOADED);
}

static bool is_computed(const struct job *job)
{
	return job->counts[PIECE_COMPUTED] + job->counts[PIECE_OVER] == job->route->pieces;
}

static bool uses_unsafe_buffer(const struct job *job)
{
	for (int i = 0; i < job->port_count; i++)
		if (job->ports[i].shared && job->ports[i].shared->unsafe)
			return true;
	return false;
}

static bool is_too_late_to_send(const struct job *job)
{
	return job->deadline_ns != NEVER && (job->counts[PIECE_NEW] || job->counts[PIECE_LOADED]) &&
	       now_ns() > job->deadline_ns;
}

bool job_step(struct job *job)
{
	static const struct error exhausted = { FFTD_E_NO_MEMORY, "out of memory or descriptors" };
	static const struct error unsafe = {
		FFTD_E_OUTPUT_UNSAFE, "a lost worker may still write this job's buffer: free it"
	};
	struct piece *piece;

	if (job->copying || job->error.status)
		return false;
	for (int i = 0; i < job->port_count; i++) {
		if (job->route->ports[i].buffer_bytes && !job->ports[i].staging) {
			staging_provide(job, i);
			return true;
		}
	}
	if (uses_unsafe_buffer(job))
		job_fail(job, &unsafe);
	else if (is_too_late_to_send(job))
		job_fail(job, &late);
	else if ((piece = first_piece(job, PIECE_LOADED)) && may_send(job)) {
		if (!send_piece(piece))
			job_fail(job, &exhausted);
	} else if ((piece = first_piece(job, PIECE_NEW)))
		copy_piece(piece, false);
	else if (!job->faulted_in)
		staging_fault_in(job);
	else if ((piece = first_piece(job, PIECE_COMPUTED)) && (!job->in_place || is_computed(job)))
		copy_piece(piece, true);
	else
		return false;
	return true;
}

bool job_is_over(const struct job *job)
{
	if (job->copying)
		return false;
	if (job->error.status)
		return !job->counts[PIECE_SENT] && !job->counts[PIECE_LOST];
	return job->counts[PIECE_OVER] == job->route->pieces;
}

/* Whether an overwriting job has begun is known to fftd alone, so its answer stands. */
static bool is_up_to_fftd(const struct job *job)
{
	return (job->flags & FFTD_OVERWRITE) &&
	       (job->counts[PIECE_SENT] || job->counts[PIECE_LOST]);
}

void job_cancel(struct job *job)
{
	static const struct error cancelled = { FFTD_E_CANCELLED, "the job was cancelled" };

	if (is_up_to_fftd(job))
		job_recall(job);
	else if (!is_computed(job))
		job_fail(job, &cancelled);
}

void job_expire(struct job *job)
{
	if (!is_up_to_fftd(job) && !is_computed(job))
		job_fail(job, &late);
}

/* ---- When fftd goes away ---- */

void job_connection_lost(struct job *job, bool said_farewell)
{
	if (rounds_take_advance(&job->rounds))
		job->losses = 0;
	job->losses += job->counts[PIECE_SENT] > 0;
	set_all(job, PIECE_SENT, said_farewell ? PIECE_LOADED : PIECE_LOST);
}

void job_connection_restored(struct job *job)
{
	static const struct error lost = { FFTD_E_INPUT_LOST,
		                           "the job was overwriting its input when fftd died" };
	static const struct error fatal = { FFTD_E_FAILED,
		                            "fftd went away each time that it was given this job" };

	if ((job->flags & FFTD_OVERWRITE) && job->counts[PIECE_LOST])
		job_fail(job, &lost);
	else if (job->losses > MAX_LOSSES)
		job_fail(job, &fatal);
	set_all(job, PIECE_LOST, PIECE_LOADED);
}

void job_give_up(struct job *job, const struct error *error)
{
	if (job->counts[PIECE_LOST])
		fail_unsafely(job, error->status, error->text);
	else if (!is_computed(job))
		job_fail(job, error);
	set_all(job, PIECE_LOST, PIECE_OVER);
}
