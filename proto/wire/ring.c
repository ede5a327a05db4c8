#include "proto/wire/ring.h"

#include <assert.h>
#include <string.h>

#include "proto/base/util.h"

static_assert(sizeof(struct ring_slot) == 128 && sizeof(struct ring_job) == 104 &&
                      offsetof(struct client_rings, waiting_core) == 64 &&
                      offsetof(struct client_rings, done) == 33024,
              "docs/protocol.md gives this layout");

/*
 * The writer publishes and then reads `awake`; the reader clears `awake` and then looks for an
 * entry. With a full barrier inside each pair, at least one of them sees the other.
 */
bool ring_push(struct ring *ring, const void *entry, size_t bytes)
{
	struct ring_slot *slot = &ring->memory->slots[ring->position++ % RING_SLOTS];

	assert(bytes <= sizeof(slot->entry));
	memcpy(slot->entry, entry, bytes);
	atomic_store_explicit(&slot->bytes, bytes, memory_order_relaxed);
	atomic_store(&slot->sequence, ring->position);
	return !atomic_load(&ring->memory->awake) && !atomic_exchange(&ring->memory->awake, 1);
}

bool ring_sleep(struct ring *ring)
{
	atomic_store(&ring->memory->awake, 0);
	return atomic_load(&ring->memory->slots[ring->position % RING_SLOTS].sequence) !=
	       ring->position + 1;
}

void ring_wake(struct ring *ring)
{
	atomic_store_explicit(&ring->memory->awake, 1, memory_order_relaxed);
}

bool ring_pop(struct ring *ring, void *entry, size_t bytes)
{
	if (!ring_has_entry(ring))
		return false;

	struct ring_slot *slot = &ring->memory->slots[ring->position++ % RING_SLOTS];
	size_t present = min64(atomic_load_explicit(&slot->bytes, memory_order_relaxed), bytes);

	memcpy(entry, slot->entry, present);
	memset((char *)entry + present, 0, bytes - present);
	return true;
}
