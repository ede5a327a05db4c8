#include "client/lib/jobs/staging.h"

#include "client/lib/memory/pages.h"

#define BYPASS_CACHE_BYTES (16 * MIB)
#define MIN_ASKED_BYTES (16 * MIB)
#define FILL_NS_PER_BYTE 1 /* roughly, on one core */

static void unlock_for(struct job *job)
{
	job->copying = true;
	pthread_mutex_unlock(&job->memory->connection->lock);
}

static void relock_for(struct job *job)
{
	pthread_mutex_lock(&job->memory->connection->lock);
	job->copying = false;
	connection_poke(job->memory->connection);
}

/*
 * Asks fftd about a large buffer before that is given its pages. Submitting must not wait for an
 * absent fftd, so this waits only as long as a refusal would save. The job then meets any verdict.
 */
static bool is_refused(struct job *job, struct buffer *staging, struct error *error)
{
	if (staging->bytes < MIN_ASKED_BYTES)
		return false;

	int64_t until_ns = now_ns() + staging->bytes * FILL_NS_PER_BYTE;

	job->copying = true; /* so that no other thread moves it along meanwhile */

	enum fftd_status status = memory_register(job->memory, staging, until_ns, error);

	job->copying = false;
	connection_poke(job->memory->connection);
	return status == FFTD_E_LIMIT;
}

/* Fails the job if that cannot be done. */
static bool fill(struct job *job, struct buffer *staging)
{
	struct error error;

	if (!staging || staging->is_filled)
		return true;
	unlock_for(job);

	bool filled = !buffer_fill(staging, job->memory->copier, &error);

	relock_for(job);
	if (!filled)
		job_fail(job, &error);
	return filled;
}

static struct buffer *allocate(struct job *job, int64_t bytes)
{
	struct error error;
	struct buffer *staging = buffer_new(pool_size_for(bytes), &error);

	if (staging && !is_refused(job, staging, &error))
		return staging;
	buffer_unref(staging);
	job_fail(job, &error);
	return NULL;
}

/* No checkpoint is due in a job's first second, so their pages can come while it runs. */
static bool can_be_filled_late(const struct job *job, int port)
{
	const struct signature *signature = job->plan->signature;

	return signature->ports[port].is_checkpoint && !signature->has_until && !job->faulted_in;
}

void staging_provide(struct job *job, int port)
{
	const struct route_port *last = &job->route->ports[job->port_count - 1]; /* checkpoints */
	int64_t bytes = job->route->ports[port].buffer_bytes;
	struct buffer *staging = pool_take(&job->memory->pool, bytes) ?: allocate(job, bytes);

	job->ports[port].staging = staging;
	if (!staging || (!can_be_filled_late(job, port) && !fill(job, staging)))
		return;
	if (job->plan->signature->loop_count && port == last->home)
		rounds_begin(&job->rounds, staging->memory + last->offset);
}

/* An output that is mostly gaps may never need most of its pages. */
static bool is_worth_faulting_in(const struct job *job, int index)
{
	const struct job_port *port = &job->ports[index];

	return port->is_output && !port->shared && port->bytes >= MIN_FAULT_IN_BYTES &&
	       job->route->ports[index].span.bytes >= port->bytes / 2;
}

void staging_fault_in(struct job *job)
{
	job->faulted_in = true;
	for (int i = 0; i < job->port_count && fill(job, job->ports[i].staging); i++) {
		if (!is_worth_faulting_in(job, i))
			continue;
		unlock_for(job);
		pages_fault_in(job->memory->copier, job->ports[i].start, job->ports[i].bytes);
		relock_for(job);
	}
}

/* Narrows a port's array to what is copied for one piece, and returns the offset of element 0. */
static int64_t select_piece(const struct piece *piece, int port, struct array *array)
{
	const struct route *route = piece->job->route;
	int64_t offset = route_slice(route, piece - piece->job->pieces, array);

	if (route->ports[port].raw)
		*array = (struct array){
			array->type, 1, { array_span(array).bytes / type_bytes(array->type) }, { 1 }
		};
	return offset + array_span(array).origin;
}

static void copy_port(const struct piece *piece, int index)
{
	const struct job *job = piece->job;
	const struct job_port *port = &job->ports[index];
	struct array theirs = job->plan->signature->ports[index].array;
	struct array ours = job->route->ports[index].array;
	char *memory = port->start + select_piece(piece, index, &theirs);
	char *staging = job_staging(job, index)->memory + job->route->ports[index].offset +
	                select_piece(piece, index, &ours);
	bool loads = !port->is_output;
	struct move move;

	move_init(&move, loads ? &theirs : &ours, loads ? &ours : &theirs, &ours);
	move.bypass_cache = port->bytes >= BYPASS_CACHE_BYTES;
	copier_run(job->memory->copier, &move, loads ? memory : staging, loads ? staging : memory);
}

void staging_copy(const struct piece *piece, bool outputs)
{
	struct job *job = piece->job;

	unlock_for(job);
	for (int i = 0; i < job->port_count; i++)
		if (job->ports[i].staged && job->ports[i].bytes &&
		    job->ports[i].is_output == outputs)
			copy_port(piece, i);
	relock_for(job);
}
