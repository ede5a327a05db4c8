/* Child processes that cannot outlive their test, and what /proc says about any process. */
#ifndef TESTS_PROCESS_H
#define TESTS_PROCESS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/*
 * fork(), with a child that is killed when the calling thread ends. The child must not use
 * Criterion's assertions, and must leave by _exit().
 */
pid_t process_fork(void);

/* Runs a program in such a child, and appends all that it prints to the file `log`. */
pid_t process_spawn(const char *const *arguments, const char *log);

/* Waits for a child. Returns its exit code, or 128 plus the signal that ended it. */
int process_wait(pid_t pid);

/* Whether every thread of it has been stopped by a signal. */
bool process_is_stopped(pid_t pid);

bool process_other_threads_sleep(void);

/* True of a zombie too. */
bool process_has_ended(pid_t pid);

int process_threads(pid_t pid);
int process_descriptors(pid_t pid);
int64_t process_resident_bytes(pid_t pid);

/* The whole of a text file, for the caller to free. NULL if it cannot be read. */
char *file_read(const char *path);
void file_write(const char *path, const char *text);

/* With all that is in it. */
void directory_remove(const char *path);

#endif
