#include "daemon/buffer.h"

#include <stdlib.h>
#include <unistd.h>

#include "daemon/server.h"
#include "proto/memfd.h"

struct buffer *buffer_get(struct server *server, uid_t uid, int *fd, struct error *error)
{
	struct buffer draft = { .server = server, .references = 1, .uid = uid, .fd = *fd }, *buffer;

	if (memfd_check(*fd, &draft.file, error))
		return NULL;

	struct buffer *known = table_get(&server->buffers, draft.file.st_ino);

	if (buffer_is_same_memory(known, &draft) && known->uid == uid)
		return buffer_ref(known);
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
	if (!known)
		table_add(&server->buffers, buffer->file.st_ino,
		          buffer); /* or it is just not shared */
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
	if (table_get(&buffer->server->buffers, buffer->file.st_ino) == buffer)
		table_take(&buffer->server->buffers, buffer->file.st_ino);
	quota_release(&buffer->charge);
	close(buffer->fd);
	free(buffer);
}

bool buffer_is_same_memory(const struct buffer *a, const struct buffer *b)
{
	return a && b && a->file.st_dev == b->file.st_dev && a->file.st_ino == b->file.st_ino &&
	       a->file.st_size == b->file.st_size;
}
