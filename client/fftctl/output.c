#include "client/fftctl/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/util.h"

enum {
	MAX_LINKS = 40,
	/* A signal handler runs only between two writes. */
	MAX_WRITE_BYTES = 16 * 1024 * 1024
};

/* The file that is being filled, which a signal must not leave behind. */
static char draft[PATH_MAX];

static void drop_draft_and_die(int number)
{
	unlink(draft);
	raise(number);
}

static void guard_draft(void)
{
	static const int fatal[] = { SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
		                     SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU };
	struct sigaction drop = { .sa_handler = drop_draft_and_die, .sa_flags = SA_RESETHAND }, old;

	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
		if (sigaction(fatal[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
			sigaction(fatal[i], &drop, NULL);
	signal(SIGXFSZ, SIG_IGN); /* write() then fails with EFBIG */
}

static int write_parts(int fd, const struct iovec *parts, int count)
{
	for (const struct iovec *part = parts; part < parts + count; part++) {
		for (size_t done = 0; done < part->iov_len;) {
			ssize_t written = write(fd, (const char *)part->iov_base + done,
			                        min64(part->iov_len - done, MAX_WRITE_BYTES));

			if (written < 0)
				return -errno;
			done += written;
		}
	}
	return 0;
}

/* Closes `fd`, and returns the first thing that went wrong with it. */
static int finish(int fd, int result)
{
	return close(fd) < 0 && result == 0 ? -errno : result;
}

/* Makes `path` the path of `name`, as seen from the directory that `path` is in. */
static int move_beside(char path[PATH_MAX], const char *name)
{
	const char *slash = name[0] == '/' ? NULL : strrchr(path, '/');
	size_t kept = slash ? slash + 1 - path : 0;

	if (kept + strlen(name) >= PATH_MAX)
		return -ENAMETOOLONG;
	memcpy(path + kept, name, strlen(name) + 1);
	return 0;
}

/* Unlike realpath(), also finds a target that does not exist yet. */
static int follow_links(const char *path, char target[PATH_MAX])
{
	char link[PATH_MAX];

	target[0] = '\0';
	for (int i = 0; i <= MAX_LINKS; i++) {
		int result = move_beside(target, i ? link : path);
		ssize_t length = result < 0 ? -1 : readlink(target, link, sizeof(link) - 1);

		if (length < 0)
			return result;
		link[length] = '\0';
	}
	return -ELOOP;
}

static int replace(const char *target, mode_t mode, const struct iovec *parts, int count)
{
	snprintf(draft, sizeof(draft), "%s", target);

	int result = move_beside(draft, ".fftctl-XXXXXX");

	if (result < 0)
		return result;
	guard_draft();

	int fd = mkostemp(draft, O_CLOEXEC);

	if (fd < 0)
		return -errno;
	fchmod(fd, mode); /* some file systems have no permissions to set */
	result = write_parts(fd, parts, count);
	if (result == 0 && fsync(fd) < 0)
		result = -errno;
	result = finish(fd, result);
	if (result == 0 && rename(draft, target) < 0)
		result = -errno;
	if (result < 0)
		unlink(draft);
	return result;
}

static int write_through(const char *path, const struct iovec *parts, int count)
{
	int fd = open(path, O_WRONLY | O_TRUNC | O_NOCTTY | O_CLOEXEC);

	return fd < 0 ? -errno : finish(fd, write_parts(fd, parts, count));
}

static mode_t new_file_mode(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

static bool same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

int output_write(const char *path, const struct iovec *parts, int count)
{
	char target[PATH_MAX];
	struct stat file, other;

	if (strcmp(path, "-") == 0)
		return write_parts(STDOUT_FILENO, parts, count);

	int result = follow_links(path, target);

	if (result < 0)
		return result;
	if (stat(path, &file) < 0)
		return errno == ENOENT ? replace(target, new_file_mode(), parts, count) : -errno;
	if (fstat(STDOUT_FILENO, &other) == 0 && same_file(&file, &other))
		return write_parts(STDOUT_FILENO, parts, count);
	/* A link in /dev/fd can lead to a file that has no name to replace. */
	if (!S_ISREG(file.st_mode) || stat(target, &other) < 0 || !same_file(&file, &other))
		return write_through(path, parts, count);
	if (access(target, W_OK) < 0)
		return -errno;
	return replace(target, file.st_mode & 0777, parts, count);
}
