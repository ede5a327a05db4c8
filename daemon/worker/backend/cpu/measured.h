/*
 * The plans that FFTW finds by measuring. Only one thread at a time may make or free one, and
 * making one can take seconds. Any number may run them.
 */
#ifndef CPU_MEASURED_H
#define CPU_MEASURED_H

#include "daemon/worker/backend/backend.h"

struct measured; /* an fftw_plan or an fftwf_plan points to it */

bool measured_open(void);
void measured_close(void);

/* Whether FFTW has a chance of beating an instant transform, at a bearable cost. */
bool measured_suits(const struct fft_key *key);
struct plan_size measured_size(const struct fft_key *key);

/* Overwrites both arrays. NULL if FFTW finds none. */
struct measured *measured_new(const struct fft_key *key, void *in, void *out);
void measured_free(struct measured *measured, const struct fft_key *key);

void measured_run(struct measured *measured, const struct fft_key *key, void *in, void *out);

#endif
