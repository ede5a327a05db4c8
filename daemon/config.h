/* The settings of fftd.conf, which explains each. */
#ifndef DAEMON_CONFIG_H
#define DAEMON_CONFIG_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

#include "proto/error.h"

#define DEFAULT_CONFIG "/etc/fftd/fftd.conf"

/* One each for a client, fftd and two workers. */
enum {
	MIN_POLLING_CORES = 4
};

enum fallback {
	FALLBACK_CPU,
	FALLBACK_WAIT,
	FALLBACK_FAIL,
};

/* Every value is a path or an int64_t, so that one table can read them all. */
struct config {
	char socket[PATH_MAX], state_directory[PATH_MAX];
	int64_t backend, log_level, poll_ns;
	int64_t cache_plans, cache_bytes;

	struct device_config {
		int64_t memory_bytes, chunk_bytes, streams;
	} gpu, cpu;
	int64_t standby, idle_release_ns, when_unavailable;
	char gpu_worker[PATH_MAX];

	int64_t deadline_ns, reap_ns, probe_interval_ns, max_wait_ns, allow_drills;
	int64_t user_bytes, user_buffers, user_plans;
};

void config_init(struct config *config);

/* The error names the file and the line. */
enum fftd_status config_read(struct config *config, const char *path, struct error *error);

enum fftd_status config_set(struct config *config, const char *section, const char *key,
                            const char *value, struct error *error);

/* Replaces the values that stand for "it depends on the machine". */
void config_resolve(struct config *config);

/* Writes the settings in force, as a file that gives the same ones. */
void config_print(const struct config *config, FILE *file);

#endif
