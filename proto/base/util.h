/* Arithmetic, comparisons, time and waiting. */
#ifndef BASE_UTIL_H
#define BASE_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>
#include <time.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

#define CACHE_LINE 64
#define KIB INT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

/* Times are nanoseconds. */
#define MICROSECOND INT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)
#define NEVER INT64_MAX

static inline int64_t min64(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b)
{
	return a > b ? a : b;
}

static inline int64_t divide_up(int64_t a, int64_t b)
{
	return (a + b - 1) / b;
}

static inline int64_t round_up(int64_t a, int64_t multiple)
{
	return divide_up(a, multiple) * multiple;
}

/* The largest power of two up to n, and at least 1. */
static inline int64_t power_of_two_below(int64_t n)
{
	return INT64_C(1) << (63 - __builtin_clzll(max64(n, 1)));
}

/* The smallest power of two that is at least n. */
static inline int64_t power_of_two_above(int64_t n)
{
	return power_of_two_below(2 * n - 1);
}

/* Whether [a, a + a_bytes) and [b, b + b_bytes) have a byte in common. */
static inline bool ranges_overlap(uint64_t a, uint64_t a_bytes, uint64_t b, uint64_t b_bytes)
{
	return a_bytes && b_bytes && a < b + b_bytes && b < a + a_bytes;
}

static inline bool same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Adds a word to a hash, whose high bits are the best. */
static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
	return (hash ^ hash >> 32 ^ word) * 0x9e3779b97f4a7c15;
}

static inline int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

static inline struct timespec timespec_of(int64_t ns)
{
	struct timespec time = { ns / SECOND, ns % SECOND };

	return time;
}

/* Goes in the body of a spin loop. One that has lasted a while lets other threads go first. */
void spin_pause(int64_t spun_ns);

/* A spin loop that may share its core. `own_ns` leaves out what other threads have had of it. */
struct spin {
	int64_t now_ns, own_ns;
};

static inline struct spin spin_begin(void)
{
	return (struct spin){ now_ns(), 0 };
}

void spin_once(struct spin *spin, bool yields);

/*
 * Two threads hand a core to each other by yielding. The kernel may not go along, as between
 * control groups, so each sleeps once it has had the core for this long in vain. That must outlast
 * a wake-up, or callers that have once slept keep each other asleep.
 */
#define LENDING_NS (100 * MICROSECOND)

/* A result is polled for this many times as long as a job that may never come. */
enum {
	RESULT_POLL_FACTOR = 10
};

/* Sleeps until one of the descriptors has an event, or until a time on now_ns()'s clock. */
struct pollfd;
void poll_until(struct pollfd *fds, int count, int64_t until_ns);

/*
 * Moves a new descriptor off 0, 1 and 2, where a program that has closed those would print into it.
 * Like the call that gave `fd`, it returns -1 with errno on failure.
 */
int descriptor_off_stdio(int fd);

/* Makes an eventfd readable, and unreadable again. */
void event_raise(int fd);
void event_clear(int fd);

#endif
