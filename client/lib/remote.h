/*
 * A buffer or a description as fftd knows it. The library keeps the original, and registers it
 * again on whichever connection next needs it, which is why handles outlive fftd.
 */
#ifndef LIB_REMOTE_H
#define LIB_REMOTE_H

#include "client/lib/connection.h"

struct remote {
	uint64_t id;
	int fd;                                     /* of a buffer, or -1 */
	const struct fftd_description *description; /* or NULL */

	uint64_t epoch; /* of the connection that it was last sent on */
	bool pending;
	struct call call;
	struct error refusal; /* FFTD_OK if none */
};

void remote_init(struct remote *remote, int fd, const struct fftd_description *description);

/* Registers it without waiting, unless it already is. False if memory ran out. */
bool remote_ensure(struct fftd_client *client, struct remote *remote);

/* Registers it, and waits for fftd's verdict. */
enum fftd_status remote_confirm(struct fftd_client *client, struct remote *remote,
                                struct error *error);

void remote_withdraw(struct fftd_client *client, struct remote *remote);

#endif
