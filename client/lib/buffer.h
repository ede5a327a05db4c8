/* Shared memory: the caller's buffers, and the staging buffers that ordinary memory passes through.
 */
#ifndef LIB_BUFFER_H
#define LIB_BUFFER_H

#include <sys/stat.h>

#include "client/lib/remote.h"

struct buffer {
	struct remote remote;
	char *memory;
	int64_t bytes;
	struct stat file;
	int references;
	int owners;       /* calls of fftd_alloc() and fftd_import() not yet undone */
	bool unsafe;      /* a lost worker may still write it */
	struct list node; /* among the idle staging buffers */
};

/* Needs no lock. */
struct buffer *buffer_new(uint64_t bytes, struct error *error);
void buffer_unref(struct fftd_client *client, struct buffer *buffer);

/* The caller's buffer that holds this address, or NULL. */
struct buffer *buffer_find(const struct fftd_client *client, const void *address);

#endif
