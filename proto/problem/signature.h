/*
 * All that fftd and libfftd need to know of a plan in order to check, order, stage and schedule its
 * jobs. It says nothing of what is computed.
 */
#ifndef PROBLEM_SIGNATURE_H
#define PROBLEM_SIGNATURE_H

#include "proto/base/error.h"
#include "proto/problem/array.h"

/*
 * A description's first two ports are these. A program has its inputs, then its outputs, and last,
 * if it has loops, its checkpoints.
 */
enum {
	PORT_IN,
	PORT_OUT,
};

enum {
	MAX_PROGRAM_ARRAYS = 48,
	MAX_PORTS = MAX_PROGRAM_ARRAYS + 1,
	MAX_LOOPS = 16,
	MAX_NESTING = 4,
};

/* One of the arrays of a job. */
struct port {
	const char *name; /* for messages */
	int field;        /* where a job names it, among the arrays of its request */
	bool is_output;
	bool is_constant;   /* the same in every job, so that what is derived from it can be kept */
	bool is_checkpoint; /* an output of bytes that libfftd provides, laid out by checkpoint.h */
	int real_part; /* if this holds imaginary parts: the port with the real ones. Else -1 */
	struct array array;
	struct span span;
};

/* The work of a plain transform of 2^n complex64 points, as a signature counts it. */
#define TRANSFORM_WORK(n) ((INT64_C(1) << (n)) * (5 * (n) + 16))

struct signature {
	int64_t work;        /* arithmetic operations, roughly; see graph_work() */
	uint32_t batch_axes; /* a bit for each axis along which a job is so many smaller jobs */
	bool can_overwrite;  /* PORT_OUT may lie right over PORT_IN */
	bool has_until;      /* a loop has a condition, which is kept among the checkpoints */
	int loop_count;
	struct loop_cost {
		int parent;   /* the loop that it is in, or -1 */
		int64_t work; /* of one round, without the loops in it. `work` leaves this out */
	} loops[MAX_LOOPS];
	int port_count;
	struct port ports[];
};

/* What the offset of its memory must be a multiple of. The head of checkpoints has atomic words. */
static inline int64_t port_alignment(const struct port *port)
{
	return port->is_checkpoint ? (int64_t)sizeof(int64_t) : type_part_bytes(port->array.type);
}

/* The error for a port that needs more than `available` bytes. */
enum fftd_status port_misfit(const struct port *port, uint64_t available, struct error *error);

/* The error for an output in resident memory. */
enum fftd_status port_unwritable(const struct port *port, struct error *error);

/* Checks an output of imaginary parts that lies `distance` bytes after that of the real ones. */
enum fftd_status port_check_split(const struct port *port, int64_t distance, struct error *error);

enum fftd_status signature_check_counts(const struct signature *signature, const int64_t *counts,
                                        struct error *error);

/* That of a job with these counts, one for each loop. It saturates at INT64_MAX. */
int64_t signature_work(const struct signature *signature, const int64_t *counts);

/* Whether the loops of a job with that much work may go on for longer than anything should wait. */
static inline bool signature_is_lasting(const struct signature *signature, int64_t work)
{
	return work > TRANSFORM_WORK(22) && signature->loop_count;
}

#endif
