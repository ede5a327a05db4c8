#include "tests/support/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/check.h"

pid_t process_fork(void)
{
	pid_t parent = getpid(), pid = fork();

	if (pid == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent))
		_exit(127);
	if (pid != 0)
		cr_assert(pid > 0, "cannot fork: %s", strerror(errno));
	return pid;
}

pid_t process_spawn(const char *const *arguments, const char *log)
{
	pid_t pid = process_fork();

	if (pid)
		return pid;

	int fd = open(log, O_WRONLY | O_CREAT | O_APPEND, 0600);

	if (fd >= 0 && dup2(fd, STDOUT_FILENO) >= 0 && dup2(fd, STDERR_FILENO) >= 0) {
		closefrom(STDERR_FILENO + 1);
		execvp(arguments[0], (char *const *)arguments);
	}
	_exit(127);
}

int process_wait(pid_t pid)
{
	int status;

	eventually(waitpid(pid, &status, WNOHANG) == pid);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/* Whether each of its threads, apart from the caller, is in one of these states of ps(1). */
static bool threads_are(pid_t pid, const char *states)
{
	char pattern[64];
	glob_t threads = { 0 };
	bool all = true;

	snprintf(pattern, sizeof(pattern), "/proc/%d/task/*/stat", pid);
	glob(pattern, 0, NULL, &threads);
	for (size_t i = 0; all && i < threads.gl_pathc; i++) {
		char *stat = file_read(threads.gl_pathv[i]);
		const char *name_end = stat ? strrchr(stat, ')') : NULL;

		all = !name_end || strtol(stat, NULL, 10) == gettid() ||
		      strchr(states, name_end[2]);
		free(stat);
	}
	globfree(&threads);
	return all;
}

bool process_is_stopped(pid_t pid)
{
	return threads_are(pid, "T") && !process_has_ended(pid);
}

bool process_other_threads_sleep(void)
{
	return threads_are(getpid(), "S");
}

bool process_has_ended(pid_t pid)
{
	return threads_are(pid, "ZX");
}

static int count_entries(pid_t pid, const char *name)
{
	char path[64];
	int count = 0;

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);

	DIR *directory = opendir(path);

	cr_assert(directory, "cannot list %s: %s", path, strerror(errno));
	for (const struct dirent *entry; (entry = readdir(directory));)
		count += entry->d_name[0] != '.';
	closedir(directory);
	return count;
}

int process_threads(pid_t pid)
{
	return count_entries(pid, "task");
}

int process_descriptors(pid_t pid)
{
	return count_entries(pid, "fd");
}

int64_t process_resident_bytes(pid_t pid)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/statm", pid);

	char *counts = file_read(path);

	cr_assert(counts && strchr(counts, ' '), "cannot read %s", path);

	int64_t pages = strtoll(strchr(counts, ' '), NULL, 10);

	free(counts);
	return pages * sysconf(_SC_PAGESIZE);
}

char *file_read(const char *path)
{
	FILE *file = fopen(path, "re");
	char *text = NULL;
	size_t capacity = 0;

	if (!file)
		return NULL;
	if (getdelim(&text, &capacity, '\0', file) < 0) {
		free(text);
		text = must_allocate(1);
	}
	fclose(file);
	return text;
}

void file_write(const char *path, const char *text)
{
	FILE *file = fopen(path, "we");

	cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0, "cannot write %s: %s", path,
	          strerror(errno));
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *place)
{
	(void)file, (void)type, (void)place;
	return remove(path);
}

void directory_remove(const char *path)
{
	assert_equal(nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}
