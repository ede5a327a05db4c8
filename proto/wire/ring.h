/*
 * A queue in shared memory, from one writer to one reader, that takes no system call while the
 * reader is awake.
 *
 * Rings come in pairs, of requests and of answers, and the asker keeps at most RING_SLOTS
 * unanswered, so neither can overflow. Each end keeps its position to itself and copies an entry
 * out before looking at it: nothing the other end writes can lead it outside the ring.
 */
#ifndef WIRE_RING_H
#define WIRE_RING_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	RING_SLOTS = 256,
	RING_ENTRY_BYTES = 120,
};

struct ring_slot {
	_Atomic uint32_t sequence; /* n + 1 once entry n is here; written last */
	_Atomic uint32_t bytes;    /* of the entry; the reader takes the rest as zeros */
	uint8_t entry[RING_ENTRY_BYTES];
};

struct ring_memory {
	alignas(128) _Atomic uint32_t awake; /* 0: the reader wants a bell after the next entry */
	alignas(128) struct ring_slot slots[RING_SLOTS];
};

/* One end of a ring. */
struct ring {
	struct ring_memory *memory;
	uint32_t position;
};

/* Returns true if the reader is asleep: the writer must then send it a bell. */
bool ring_push(struct ring *ring, const void *entry, size_t bytes);

bool ring_pop(struct ring *ring, void *entry, size_t bytes);

static inline bool ring_has_entry(const struct ring *ring)
{
	return atomic_load_explicit(&ring->memory->slots[ring->position % RING_SLOTS].sequence,
	                            memory_order_acquire) == ring->position + 1;
}

/* Asks for a bell. Returns false if an entry came first, so that sleeping would miss it. */
bool ring_sleep(struct ring *ring);

/* Says that the reader will look again without a bell. */
void ring_wake(struct ring *ring);

/* ---- The pair between a client and fftd. This layout is part of the protocol. ---- */

/* wire.Job, with the id of its request. */
struct ring_job {
	uint64_t id;
	uint64_t plan;
	uint64_t in_buffer, in_offset;
	uint64_t out_buffer, out_offset;
	uint32_t flags;
	uint32_t deadline_ms;
	/* An entry that ends here fits in one cache line. */
	uint64_t second_buffer, second_offset;
	uint64_t in_imag_buffer, in_imag_offset;
	uint64_t out_imag_buffer, out_imag_offset;
};

/* A job that succeeded. Failures need a sentence, and are answered on the socket. */
struct ring_done {
	uint64_t id;
};

struct client_rings {
	/* How long fftd suggests polling for an answer; 0 while cores are scarce. */
	alignas(128) _Atomic uint32_t poll_us;
	/* How long for a client that lets other threads go first between its looks. */
	_Atomic uint32_t yield_us;
	/* From the client: 1 + the core where it will wait for its next job, or else 0. */
	alignas(64) _Atomic uint32_t waiting_core;
	struct ring_memory jobs, done;
};

#endif
