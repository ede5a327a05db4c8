/* One transform as fftd knows it. Any number of threads may run it. */
#ifndef FFTW_REMOTE_H
#define FFTW_REMOTE_H

#include "client/fftw/problem.h"

/* Starts zeroed, but for a checked description. */
struct remote {
	struct fftd_description description;
	_Atomic fftd_plan plan;   /* made by the first run; may be of an abandoned session */
	_Atomic int64_t retry_ns; /* after fftd has refused this transform */
};

/* A failure leaves the input as it was, even in place, and nothing will write the output later. */
enum fftd_status remote_run(struct remote *remote, const struct arrays *arrays,
                            struct error *error);

void remote_destroy(struct remote *remote);

#endif
