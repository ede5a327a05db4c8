/* The memory that fftd shares with one worker: orders in, results out, and a few gauges. */
#ifndef CONTROL_BOARD_H
#define CONTROL_BOARD_H

#include <assert.h>

#include "daemon/control/clock.h"
#include "proto/base/recency.h"
#include "proto/problem/description.h"
#include "proto/problem/signature.h"
#include "proto/wire/ring.h"

/* A worker starts with its socket here, and with fftd's lock, which it only has to keep open. */
enum {
	WORKER_SOCKET_FD = 3,
	WORKER_LOCK_FD = 4,
};

/* The number of the buffer and of the plan that fftd probes with. Gauges leave them out. */
enum {
	PROBE_ID = 1
};

/* Other buffers are numbered from here, so that none has the number of a plan. */
#define FIRST_BUFFER_ID (UINT64_C(1) << 63)

/* Starting, planning and pinning get this many times the deadline of a step. */
enum {
	SETUP_DEADLINE_FACTOR = 6
};

enum order_kind {
	ORDER_JOB,
	ORDER_PROBE,   /* a job of fftd's own, which leaves the plan cache alone */
	ORDER_PREPARE, /* build the plans that a job would need */
	ORDER_FLUSH,
	ORDER_EXPLAIN, /* the text comes in a Notice, before the result */
	ORDER_KINDS
};

struct region {
	uint64_t buffer; /* 0 for a port without elements */
	int64_t offset;
};

enum {
	ORDER_PORTS = 6,
	NO_CORE = -1,
};

struct order {
	uint16_t slot; /* below RING_SLOTS, and free again once its result is in */
	uint8_t kind;
	bool may_decline;   /* the CPU can take it, should it have to wait here for planning or
	                       pinning */
	bool poisoned;      /* a drill: crash */
	bool has_arguments; /* on the board, in place of `at` */
	uint16_t flags;     /* enum fftd_flag, with a direction */
	uint32_t uid;       /* whom it is for, or NO_USER */
	int32_t lent_core;  /* where its caller waits and yields, or NO_CORE */
	uint64_t plan;
	struct region at[ORDER_PORTS]; /* in the order of the plan's signature */
};

enum outcome {
	OUTCOME_DONE,
	OUTCOME_DECLINED,
	OUTCOME_CANCELLED,
	OUTCOME_NO_MEMORY,
	OUTCOME_REFUSED, /* this backend cannot do it */
};

/* Sent only when nothing can write the output any more. */
struct result {
	uint16_t slot;
	uint8_t outcome;
	bool cold;  /* it waited for planning, loading, pinning or memory: its time says nothing */
	bool wrote; /* some of the output may have been written */
	bool over_user_limit;           /* is why it has no memory */
	int64_t running_ns, compute_ns; /* of a job that is done: awake, from its first chunk */
	/* Its slot's gauges. Reading those would take their cache line from the worker. */
	int64_t busy_ns, device_bytes;
	char cause[80];
};

static_assert(sizeof(struct order) <= RING_ENTRY_BYTES && sizeof(struct result) <= RING_ENTRY_BYTES,
              "each goes through a ring");

struct cache_counts {
	_Atomic int64_t cached, bytes, hits, misses, evictions;
};

enum {
	EXPRESS_BYTES = 256 * 1024, /* of the largest job that counts as small */
	/* The CPU worker does a job of less work sooner than it could hand it to another thread. */
	TINY_WORK = 200000,
	MIN_SHARING_THREADS = 4, /* with fewer, the same goes for every small job */
};

struct gauges {
	struct cache_counts plans;
	_Atomic int64_t scratch_bytes, held_bytes, memory_bytes;
	_Atomic int64_t buffers, buffer_bytes;
	_Atomic int64_t graphs_recorded, drills_fired;
	_Atomic int64_t bytes_in, bytes_out; /* over the link, to the device and from it */
	/* The time with any lane busy. While one is, it is negative, and lacks awake_ns(). */
	_Atomic int64_t stopwatch_ns;
};

/* Of the orders in one slot. */
struct slot_gauges {
	_Atomic int64_t busy_ns; /* their part of the stopwatch's time, all together */
	/* Of the present one. */
	_Atomic int64_t device_bytes;        /* promised to it */
	_Atomic int64_t rounds_done, rounds; /* of its outermost loops */
};

/* A gauge has one writer, so these need no locked instruction. */
static inline void gauge_set(_Atomic int64_t *gauge, int64_t value)
{
	atomic_store_explicit(gauge, value, memory_order_relaxed);
}

static inline void gauge_add(_Atomic int64_t *gauge, int64_t amount)
{
	gauge_set(gauge, atomic_load_explicit(gauge, memory_order_relaxed) + amount);
}

/* What a program's job has, which is too much for a ring. */
struct arguments {
	struct region at[MAX_PORTS];
	int64_t counts[MAX_LOOPS];
	int64_t device_bytes; /* that this user's programs may hold together; 0: any amount */
};

struct board {
	struct ring_memory orders, results;

	/* Written by fftd. A worker reads this many commands before it starts an order. */
	alignas(128) _Atomic uint64_t commands_sent;
	alignas(128) _Atomic bool cancelled[RING_SLOTS];
	struct arguments arguments[RING_SLOTS];
	alignas(128) struct awake_clock clock;

	/* Written by the worker. Past this on the clock, it counts as hung. NEVER while idle. */
	alignas(128) _Atomic int64_t due_ns;
	struct gauges gauges;
	alignas(128) struct slot_gauges slots[RING_SLOTS];
	/* Set at each checkpoint that the job saves. fftd clears it, also while the job runs. */
	alignas(128) _Atomic bool advanced[RING_SLOTS];
};

#endif
