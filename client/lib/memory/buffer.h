/* Shared memory: a buffer of the caller's, a plan's constant, one for staging, or resident. */
#ifndef MEMORY_BUFFER_H
#define MEMORY_BUFFER_H

#include <sys/stat.h>

#include "client/lib/connection/remote.h"
#include "client/lib/memory/copier.h"
#include "client/lib/memory/resident.h"
#include "proto/base/list.h"

struct buffer {
	struct remote remote;
	char *memory;
	int64_t bytes;
	struct stat file;
	struct resident *resident; /* whose mapping and descriptor these are, or NULL */
	int references;
	int owners;          /* calls of fftd_alloc() and fftd_import() not yet undone */
	bool unsafe;         /* a lost worker may still write it */
	bool is_filled;      /* by buffer_fill() */
	struct table *table; /* that lists it by its address, or NULL */
	struct list node;    /* among the idle staging buffers */
	int64_t idle_since_ns;
};

/*
 * These three need no lock. `fd` is a memfd, and stays the caller's. A buffer has its pages only
 * after buffer_fill(), so that fftd can refuse it while it costs nothing. `copier` may be NULL.
 */
struct buffer *buffer_new(uint64_t bytes, struct error *error);
struct buffer *buffer_import(int fd, struct error *error);
enum fftd_status buffer_fill(struct buffer *buffer, struct copier *copier, struct error *error);

/* Takes over the reference. NULL if memory ran out. */
struct buffer *buffer_of_resident(struct resident *resident);

/* These two give a memfd, or -1. */
int buffer_copy_descriptor(int fd, struct error *error);
int buffer_new_resident_file(const void *data, uint64_t bytes, struct error *error);

/* NULL is allowed. */
void buffer_unref(struct buffer *buffer);

#endif
