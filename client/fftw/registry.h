/*
 * Which of FFTW's plans have a twin. Every execution asks, so asking takes no lock, and most often
 * one load. Any thread may call these at any time, but only a plan's owner changes its entry.
 */
#ifndef FFTW_REGISTRY_H
#define FFTW_REGISTRY_H

#include <stdbool.h>
#include <stdint.h>

enum {
	REGISTRY_BUCKETS = 4096
};

struct twin;

/* The twins in each bucket. */
__attribute__((visibility("hidden"))) extern _Atomic uint32_t registry_counts[REGISTRY_BUCKETS];

/* Plans come from malloc(), whose lowest bits are all alike. */
static inline uintptr_t registry_bucket(const void *plan)
{
	return (uintptr_t)plan / 16 % REGISTRY_BUCKETS;
}

static inline bool registry_may_have(const void *plan)
{
	return registry_counts[registry_bucket(plan)];
}

/* These give NULL for a plan without a twin. */
struct twin *registry_find(const void *plan);
struct twin *registry_take(const void *plan);

/* The plan must have no twin yet. False if memory ran out. */
bool registry_add(const void *plan, struct twin *twin);

#endif
