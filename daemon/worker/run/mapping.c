#include "daemon/worker/run/mapping.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "daemon/worker/backend/backend.h"
#include "daemon/worker/run/drill.h"
#include "proto/wire/memfd.h"

/* Nothing on the device can help the host, so jobs go elsewhere for a while. */
#define SHORTAGE_NS SECOND
#define PIECE_BYTES (4 * MIB)

static struct mapping *mapping_of(struct operation *operation)
{
	return container_of(operation, struct mapping, operation);
}

static void add_operation(struct mapping *mapping, struct operation operation)
{
	mapping->operation = operation;
	mapping->operation.bytes = mapping->bytes;
	background_add(mapping->options.background, &mapping->operation);
}

static void count(struct mapping *mapping, int sign)
{
	struct gauges *gauges = mapping->options.gauges;

	if (mapping->options.budget)
		budget_take(mapping->options.budget, MEMORY_SCRATCH, sign * mapping->bytes);
	if (gauges) {
		gauges->buffers += sign;
		gauges->buffer_bytes += sign * mapping->bytes;
	}
}

static void *map_private(int64_t bytes)
{
	void *memory =
		mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return NULL;
	madvise(memory, bytes, MADV_HUGEPAGE);
	return memory;
}

struct mapping *mapping_new(const struct mapping_options *options, int fd, int64_t bytes)
{
	struct mapping *mapping = malloc(sizeof(*mapping));

	if (!mapping)
		return NULL;
	*mapping = (struct mapping){
		.references = 1,
		.host = fd < 0 ? map_private(bytes) : memfd_map(fd, bytes),
		.bytes = bytes,
		.options = *options,
		.uid = NO_USER,
		.is_private = fd < 0,
		.is_resident = fd >= 0 && memfd_is_resident(fd),
	};
	if (!options->needs_pinning)
		mapping->device = mapping->host;
	count(mapping, +1);
	return mapping;
}

struct mapping *mapping_ref(struct mapping *mapping)
{
	mapping->references++;
	return mapping;
}

/* In pieces, since no other thread can map anything meanwhile. */
static void advise(struct mapping *mapping, int advice)
{
	for (int64_t done = 0; done < mapping->bytes; done += PIECE_BYTES)
		madvise(mapping->host + done, min64(mapping->bytes - done, PIECE_BYTES), advice);
}

static int unmap(struct operation *operation)
{
	struct mapping *mapping = mapping_of(operation);

	if (mapping->pinned)
		backend_unpin(mapping->host);
	if (mapping->host) {
		advise(mapping, MADV_DONTNEED);
		munmap(mapping->host, mapping->bytes);
	}
	return 0;
}

static void unmapped(struct operation *operation)
{
	struct mapping *mapping = mapping_of(operation);

	count(mapping, -1);
	free(mapping);
}

static void let_go_if_unwanted(struct mapping *mapping)
{
	struct operation *pinning = &mapping->operation;

	if (operation_is_pending(pinning)) {
		if (mapping->references <= (pinning->in_advance ? 0 : mapping->buffers))
			operation_withdraw(pinning);
	} else if (!mapping->references) {
		add_operation(mapping,
		              (struct operation){ unmap, unmapped, mapping->uid, .frees = true });
	}
}

void mapping_unref(struct mapping *mapping)
{
	if (!mapping)
		return;
	mapping->references--;
	let_go_if_unwanted(mapping);
}

static bool is_shortage(int code)
{
	return code && backend_judge(code).remedy == REMEDY_FREE_MEMORY;
}

static int try_to_pin(struct mapping *mapping)
{
	return DRILLED(PIN, backend_pin(mapping->host, mapping->bytes, mapping->is_resident,
	                                &mapping->pinned));
}

/*
 * The driver holds up every other call while it pins, so it is spared the page faults. Private
 * memory gets pages of its own only when it is written.
 */
static int pin(struct operation *operation)
{
	struct mapping *mapping = mapping_of(operation);

	advise(mapping, mapping->is_private ? MADV_POPULATE_WRITE : MADV_POPULATE_READ);

	int code = try_to_pin(mapping);

	return is_shortage(code) ? try_to_pin(mapping)
	                         : code; /* the kernel may have reclaimed some */
}

static void pinned(struct operation *operation)
{
	struct mapping *mapping = mapping_of(operation);

	mapping->failure = operation->code;
	mapping->short_until_ns = is_shortage(operation->code) ? now_ns() + SHORTAGE_NS : 0;
	mapping->device = mapping->pinned;
	let_go_if_unwanted(mapping);
}

int mapping_prepare(struct mapping *mapping, uint32_t uid)
{
	int failure = mapping->short_until_ns ? 0 : mapping->failure;

	mapping->failure = 0;
	if (failure || mapping->device)
		return failure;
	if (operation_is_pending(&mapping->operation))
		operation_share(&mapping->operation, uid);
	else
		add_operation(mapping, (struct operation){ pin, pinned, .uid = uid });
	return 0;
}
