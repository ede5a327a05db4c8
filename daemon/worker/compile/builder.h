/*
 * Steps in the making. Each node gets a value, which says where its elements lie and what is still
 * owed on them. Whatever a move can do on its way is put off until one is needed anyway, and a move
 * is added only where the next step cannot take the data as it lies.
 */
#ifndef COMPILE_BUILDER_H
#define COMPILE_BUILDER_H

#include "daemon/worker/compile/steps.h"
#include "daemon/worker/compile/usage.h"

/* What is the same for every chunk of a stage. */
struct build_options {
	bool across_link; /* host memory is slow to reach, */
	bool copies;      /* and the chunk is large enough to be worth copying */
	uint64_t aligned; /* a bit for each port whose element 0 is aligned to FFT_ALIGNMENT */
	bool in_place;    /* the output lies over the input */
	bool reproducible;
	int threads;
	int64_t fft_bytes; /* the most for one FFT call on one thread */

	bool is_program;   /* which may wait for a compiler, and whose values are row-major */
	uint64_t resident; /* a bit for each port that has a copy on the device */
	bool shares_rows;  /* two chunks may write the same part of an output at once */
	int checkpoint_port;
};

/* What fills BLOCK_CONSTANTS before any chunk runs. */
struct setup {
	struct steps steps;
	int64_t bytes;
};

struct view {
	struct location at; /* of element 0 */
	struct array array;
};

/* The most that an expression can take of a kernel. */
struct weight {
	int instructions, accesses, constants, visits;
};

struct value {
	/* Any type, and any counts: missing elements are zeros, and extra ones are ignored. */
	struct view view;

	/* Unless NULL, the view has only its shape, and it is computed wherever it is used. */
	const struct node *expression;
	struct weight weight;
	struct index_map map; /* from its own indices to that node's */

	/* Owed by the first move, if the view is of stored samples. */
	struct raw {
		bool split, converted;
		struct location imaginary; /* if split */
		double offset, scale;      /* if converted */
		const struct node *frames; /* if the view is of the signal that they come from */
	} raw;
	bool conjugate; /* owed by the next move that arranges it */
	double scale;   /* owed by the last, since linear steps can pass it on */

	bool shared; /* others read it too, so no step may change it */
	bool stored; /* it is already in the output that comes next */
};

struct builder {
	const struct graph *graph;
	const struct build_options *options;
	const struct usage *usages;
	int loop;                        /* the innermost that is being emitted, or -1 */
	struct value *values;            /* of the nodes so far */
	int memory_order[FFTD_MAX_AXES]; /* kept wherever there is a choice */

	struct steps *steps; /* being added to: the chunk's, or those of the setup */
	struct steps *chunk;
	struct setup *setup;
	struct keys *keys;
	bool failed;
	struct step spare; /* written to once memory has run out */
};

/* ---- Views ---- */

static inline bool on_host(const struct view *view)
{
	return view->at.space == SPACE_HOST;
}

static inline bool port_is_aligned(const struct builder *b, int port)
{
	return b->options->aligned >> port & 1;
}

struct view view_of_port(const struct node *node);

/* Indices first, first + step, ... along one axis. */
struct view view_range(struct view view, int axis, int64_t first, int64_t count, int64_t step);

/* The real (0) or imaginary (1) parts of a complex view. */
struct view view_part(struct view view, int part);

/* The shape, packed with these axes innermost. */
struct array packed(const struct builder *b, struct array shape, const struct along *along,
                    int count);

/* The same shape, complex or real. */
struct array array_as(struct array shape, bool is_complex);

/* A new slot of scratch memory. */
struct view scratch_for(struct builder *b, const struct array *array);

/* Room among the constants. The steps until end_constant() belong to the setup, and fill it. */
struct view begin_constant(struct builder *b, const struct array *array);
void end_constant(struct builder *b);

/* ---- Values ---- */

static inline struct value value_at(struct view view)
{
	return (struct value){ .view = view, .scale = 1 };
}

static inline bool value_is_raw(const struct value *value)
{
	return value->raw.split || value->raw.converted || value->raw.frames || value->expression;
}

static inline struct value operand(const struct builder *b, const struct node *node, int which)
{
	return b->values[node->operands[which]];
}

/* Says that a step has put the value into memory of its own. */
static inline void value_moved(struct value *value, struct view view)
{
	value->view = view;
	value->shared = false;
}

/* ---- Steps ---- */

struct step *add_step(struct builder *b, enum step_kind kind, struct location from,
                      struct location to);
struct move *add_move(struct builder *b, struct view from, struct view to);

/* Adds a copy of it. */
void add_kernel(struct builder *b, const struct kernel *kernel);

/* A map of a packed value, seen as rows of `width`. With `to` its own view, it is in place. */
struct step *add_map(struct builder *b, enum map_kind kind, struct value *value, int64_t width,
                     struct view to);

/* Transforms columns, or a packed value along `rank` neighbouring axes: on a GPU, the innermost. */
void add_fft(struct builder *b, enum fft_kind kind, struct value *value, const struct along *along,
             int rank, struct view to);

#endif
