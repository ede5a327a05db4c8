#include "daemon/buffer.h"

#include <stdlib.h>
#include <unistd.h>

#include "daemon/server.h"
#include "proto/memfd.h"

struct buffer *buffer_new(struct server *server, uid_t uid, int *fd, struct error *error)
{
	struct buffer draft = { .server = server, .references = 1, .fd = *fd }, *buffer;

	if (memfd_check(*fd, &draft.file, error))
		return NULL;
	draft.charge.amount[RESOURCE_BYTES] = draft.file.st_size;
	draft.charge.amount[RESOURCE_BUFFERS] = 1;
	if (quota_charge(&server->quotas, uid, &draft.charge, error))
		return NULL;
	if (!(buffer = malloc(sizeof(*buffer)))) {
		quota_release(&draft.charge);
		(void)fail_no_memory(error);
		return NULL;
	}
	draft.id = ++server->last_id;
	*buffer = draft;
	*fd = -1;
	return buffer;
}

struct buffer *buffer_ref(struct buffer *buffer)
{
	if (buffer)
		buffer->references++;
	return buffer;
}

void buffer_unref(struct buffer *buffer)
{
	if (!buffer || --buffer->references)
		return;
	list_for_each (worker, &buffer->server->workers, struct worker, node)
		worker_forget_buffer(worker, buffer);
	quota_release(&buffer->charge);
	close(buffer->fd);
	free(buffer);
}

bool buffer_is_same_memory(const struct buffer *a, const struct buffer *b)
{
	return a && b && a->file.st_dev == b->file.st_dev && a->file.st_ino == b->file.st_ino;
}
