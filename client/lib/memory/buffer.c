#include "client/lib/memory/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "client/lib/memory/pages.h"
#include "proto/problem/array.h"
#include "proto/wire/memfd.h"

static void explain_allocation(struct error *error, uint64_t bytes, int cause)
{
	error_set(error, FFTD_E_NO_MEMORY, "cannot allocate %" PRIu64 " bytes of shared memory: %s",
	          bytes, cause == EFBIG ? "that exceeds `ulimit -f`" : strerror(cause));
}

static enum fftd_status map(struct buffer *buffer, int fd, struct error *error)
{
	if (memfd_check(fd, &buffer->file, error))
		return error->status;
	buffer->bytes = buffer->file.st_size;
	if (!memfd_fits(buffer->bytes)) {
		explain_allocation(error, buffer->bytes, ENOMEM);
		return error->status;
	}
	if (!(buffer->memory = memfd_map(fd, buffer->bytes)))
		return fail(error, FFTD_E_NO_MEMORY, "cannot map %" PRId64 " bytes: %s",
		            buffer->bytes, strerror(errno));
	return FFTD_OK;
}

/* Takes over `fd`. */
static struct buffer *buffer_of_memfd(int fd, struct error *error)
{
	struct buffer *buffer = calloc(1, sizeof(*buffer));

	if (buffer ? map(buffer, fd, error) : fail_no_memory(error)) {
		close(fd);
		free(buffer);
		return NULL;
	}
	buffer->references = 1;
	remote_init_buffer(&buffer->remote, fd, false);
	list_init(&buffer->node);
	return buffer;
}

struct buffer *buffer_new(uint64_t bytes, struct error *error)
{
	int fd = bytes > MAX_ARRAY_BYTES ? -ENOMEM
	                                 : memfd_new_sparse("fftd-buffer", max64(bytes, 1));

	if (fd >= 0)
		return buffer_of_memfd(fd, error);
	explain_allocation(error, bytes, -fd);
	return NULL;
}

enum fftd_status buffer_fill(struct buffer *buffer, struct copier *copier, struct error *error)
{
	int result = pages_allocate(copier, buffer->remote.fd, buffer->bytes);

	buffer->is_filled = result == 0;
	if (buffer->is_filled)
		return FFTD_OK;
	explain_allocation(error, buffer->bytes, -result);
	return error->status;
}

int buffer_new_resident_file(const void *data, uint64_t bytes, struct error *error)
{
	int fd = bytes > MAX_ARRAY_BYTES ? -ENOMEM : memfd_new_resident(data, bytes);

	if (fd == -EFAULT)
		error_set(error, FFTD_E_INVALID,
		          "the %" PRIu64 " bytes at %p are not host memory that can be read", bytes,
		          data);
	else if (fd < 0)
		explain_allocation(error, bytes, -fd);
	return max64(fd, -1);
}

int buffer_copy_descriptor(int fd, struct error *error)
{
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

	if (copy < 0)
		error_set(error, errno == EBADF ? FFTD_E_INVALID : FFTD_E_NO_MEMORY,
		          "cannot import descriptor %d: %s", fd, strerror(errno));
	return copy;
}

struct buffer *buffer_import(int fd, struct error *error)
{
	int copy = buffer_copy_descriptor(fd, error);

	if (copy < 0)
		return NULL;
	memfd_seal(copy);
	return buffer_of_memfd(copy, error);
}

struct buffer *buffer_of_resident(struct resident *resident)
{
	struct buffer *buffer = malloc(sizeof(*buffer));

	if (!buffer) {
		resident_unref(resident);
		return NULL;
	}
	*buffer = (struct buffer){ .memory = resident->memory,
		                   .bytes = resident->file.st_size,
		                   .file = resident->file,
		                   .resident = resident,
		                   .references = 1 };
	remote_init_buffer(&buffer->remote, resident->fd, true);
	list_init(&buffer->node);
	return buffer;
}

void buffer_unref(struct buffer *buffer)
{
	if (!buffer || --buffer->references)
		return;
	if (buffer->table)
		table_take(buffer->table, (uintptr_t)buffer->memory);
	remote_withdraw(&buffer->remote);
	list_remove(&buffer->node);
	if (buffer->resident) {
		resident_unref(buffer->resident);
	} else {
		munmap(buffer->memory, buffer->bytes);
		close(buffer->remote.fd);
	}
	free(buffer);
}
