/*
 * Threads that stand in for a device's streams: each takes a committed lane and runs its steps.
 * Those that have no lane help the others.
 */
#ifndef CPU_POOL_H
#define CPU_POOL_H

#include "daemon/worker/backend/cpu/calls.h"

/* Returns 0 or an errno. */
int pool_open(const struct traits *traits, const Control__Setup *setup, int wake_fd);
void pool_close(void);

struct calls *pool_calls(int lane); /* to add to, while it is not committed */
void pool_run_here(int lane);
void pool_commit(int lane, int lent_core);
bool pool_is_done(int lane);
int64_t pool_compute_ns(int lane);

/* Forgets the lane's steps if they were not committed, and waits for them if they were. */
void pool_drain(int lane);

#endif
