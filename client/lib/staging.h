/* The pooled shared buffers through which ordinary memory, and the output of an in-place job, pass.
 */
#ifndef LIB_STAGING_H
#define LIB_STAGING_H

#include "client/lib/job.h"

/* Gives that side a buffer, or fails the job. This and the next let go of the lock meanwhile. */
void staging_provide(struct fftd_client *client, struct job *job, enum side side);

/* Copies a piece's staged inputs in, or its staged outputs out. */
void staging_copy(struct fftd_client *client, const struct piece *piece, bool outputs);

void staging_give_back(struct fftd_client *client, struct buffer *buffer);
void staging_free_idle(struct fftd_client *client);

#endif
