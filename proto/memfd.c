#include "proto/memfd.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "proto/util.h"

enum {
	SIZE_SEALS = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL,
	WRITE_SEALS = F_SEAL_WRITE | F_SEAL_FUTURE_WRITE,
};

/* In slices, because a signal undoes the whole call, and a profiler's would do so for ever. */
static int allocate(int fd, int64_t bytes)
{
	for (int64_t done = 0; done < bytes;) {
		int64_t slice = min64(bytes - done, MIB);

		if (fallocate(fd, 0, done, slice) == 0)
			done += slice;
		else if (errno != EINTR)
			return -1;
	}
	return 0;
}

int memfd_new(const char *name, int64_t bytes)
{
	int fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (fd < 0)
		return -errno;
	if (allocate(fd, bytes) < 0 || fcntl(fd, F_ADD_SEALS, SIZE_SEALS) < 0) {
		int cause = errno;

		close(fd);
		return -cause;
	}
	return fd;
}

void memfd_seal(int fd)
{
	struct stat file;

	if (fstat(fd, &file) == 0 && file.st_size > 0) /* or it would stay empty for good */
		fcntl(fd, F_ADD_SEALS, SIZE_SEALS);
}

/* The seals are read before the size, which is final only once they are set. */
enum fftd_status memfd_check(int fd, struct stat *file, struct error *error)
{
	int seals = fcntl(fd, F_GET_SEALS);
	struct statfs filesystem;

	if (seals < 0 || fstatfs(fd, &filesystem) < 0 || filesystem.f_type != TMPFS_MAGIC)
		return fail(error, FFTD_E_INVALID,
		            "the descriptor is not a memfd of ordinary pages");
	if ((fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDWR || (seals & WRITE_SEALS))
		return fail(error, FFTD_E_INVALID,
		            "the memfd is read-only, but a buffer must be readable and writable");
	if (fstat(fd, file) < 0 || file->st_size == 0)
		return fail(error, FFTD_E_INVALID, "the memfd is empty");
	if ((seals & SIZE_SEALS) != SIZE_SEALS)
		return fail(error, FFTD_E_INVALID,
		            "the memfd is not sealed with F_SEAL_SHRINK, F_SEAL_GROW and "
		            "F_SEAL_SEAL, which needs MFD_ALLOW_SEALING");
	return FFTD_OK;
}

void *memfd_map(int fd, int64_t bytes)
{
	void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	return memory == MAP_FAILED ? NULL : memory;
}
