/* Ordinary memory, and the output of an in-place job, pass through shared buffers. */
#ifndef JOBS_STAGING_H
#define JOBS_STAGING_H

#include "client/lib/jobs/job.h"

/* Gives that port a buffer, or fails the job. All of these let go of the lock meanwhile. */
void staging_provide(struct job *job, int port);

/*
 * For a job that is on its way: gives pages to its checkpoints, and to outputs in new memory. A
 * piece alone has too few to keep the threads busy.
 */
void staging_fault_in(struct job *job);

/* Copies a piece's staged inputs in, or its staged outputs out. */
void staging_copy(const struct piece *piece, bool outputs);

#endif
