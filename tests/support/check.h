/* Assertions beyond Criterion's. Like those, they are for a test's own thread and process. */
#ifndef TESTS_CHECK_H
#define TESTS_CHECK_H

#include <criterion/criterion.h>
#include <inttypes.h>
#include <string.h>

#include "proto/base/util.h"

/* How long anything may take that must happen. It is there to end a hang, not to judge speed. */
#define PATIENCE (60 * SECOND)
#define PATIENCE_MS ((int32_t)(PATIENCE / MILLISECOND))

#ifdef __SANITIZE_ADDRESS__
#define BUILT_WITH_ASAN true
#else
#define BUILT_WITH_ASAN false
#endif

/* Declares a suite, and gives each of its tests a time limit. */
#define SUITE(name) TestSuite(name, .timeout = 180)

/* Waits for a condition that no descriptor announces, such as a count in fftd's status. */
#define eventually(condition)                                                       \
	for (int64_t give_up_ns = now_ns() + PATIENCE; !(condition); check_pause()) \
	cr_assert(now_ns() < give_up_ns, "never came true: %s", #condition)

static inline void sleep_ns(int64_t ns)
{
	struct timespec span = timespec_of(ns);

	nanosleep(&span, NULL);
}

static inline void check_pause(void)
{
	sleep_ns(2 * MILLISECOND);
}

/* Compares integers, and shows both if they differ. */
#define assert_equal(actual, expected)                                                       \
	do {                                                                                 \
		int64_t actual_value = (actual), expected_value = (expected);                \
                                                                                             \
		cr_assert(actual_value == expected_value, "%s is %" PRId64 ", not %" PRId64, \
		          #actual, actual_value, expected_value);                            \
	} while (0)

#define assert_contains(text, words)                                                   \
	do {                                                                           \
		const char *whole_text = (text);                                       \
                                                                                       \
		cr_assert(strstr(whole_text, words), "\"%s\" is not in \"%s\"", words, \
		          whole_text);                                                 \
	} while (0)

/* For calls of libfftd. */
#define assert_status(call, expected)                                                 \
	do {                                                                          \
		enum fftd_status call_status = (call);                                \
                                                                                      \
		cr_assert(call_status == (expected), "%s gave %s, not %s: %s", #call, \
		          fftd_status_name(call_status), fftd_status_name(expected),  \
		          call_status ? fftd_error() : "no error");                   \
	} while (0)

#define assert_ok(call) assert_status(call, FFTD_OK)

/* The call fails with that status, and its sentence has these words. */
#define assert_fails(call, expected, words)                             \
	do {                                                            \
		assert_status(call, expected);                          \
		cr_assert(*fftd_error(), "%s gave no sentence", #call); \
		assert_contains(fftd_error(), words);                   \
	} while (0)

/* Zeroed memory, or the end of the process: safe in any thread. */
void *must_allocate(size_t bytes);

#endif
