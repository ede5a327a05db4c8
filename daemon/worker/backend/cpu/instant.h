/*
 * Transforms that need no planner. FFTW takes from milliseconds to seconds even to guess a plan,
 * and makes one at a time. These follow from the key by arithmetic, and their tables take less time
 * than one run. The same key gives the same bits, whichever threads help and wherever the data lie.
 */
#ifndef CPU_INSTANT_H
#define CPU_INSTANT_H

#include "daemon/worker/backend/backend.h"
#include "daemon/worker/backend/cpu/loops.h"

struct instant;

struct plan_size instant_size(const struct fft_key *key);

/* NULL if memory ran out. */
struct instant *instant_new(const struct fft_key *key, const struct loops *loops);
void instant_free(struct instant *instant);

/* `spacing` is that of a struct fft. */
void instant_run(const struct instant *instant, char *in, char *out, char *work,
                 const int64_t spacing[2]);

#endif
