/* The memory that jobs are given: shared, imported, read-only and inaccessible. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/support/rig.h"

SUITE(memory);

static void *map_pages(int64_t bytes)
{
	void *memory =
		mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	cr_assert_neq(memory, MAP_FAILED);
	return memory;
}

static int memfd_of(int64_t bytes, unsigned flags)
{
	int fd = memfd_create("test", MFD_CLOEXEC | flags);

	cr_assert(fd >= 0 && ftruncate(fd, bytes) == 0);
	return fd;
}

static enum fftd_status execute(struct trial *trial, const void *in, void *out)
{
	return fftd_execute(trial->client, trial->plan, in, trial->in_layout.bytes, out,
	                    trial->out_layout.bytes, 0);
}

Test(memory, a_shared_buffer_is_zeroed_aligned_and_freed_once)
{
	static const char zeros[5000];
	struct rig *rig = rig_start_on_cpu(NULL);
	void *memory;

	for (int round = 0; round < 2; round++) {
		assert_ok(fftd_alloc(rig->client, sizeof(zeros), &memory));
		assert_equal((uintptr_t)memory % sysconf(_SC_PAGESIZE), 0);
		cr_assert_arr_eq(memory, zeros, sizeof(zeros));
		assert_equal(rig_status(rig)->buffers->count, 1);
		memset(memory, 1, sizeof(zeros));

		assert_fails(fftd_free(rig->client, (char *)memory + 8), FFTD_E_HANDLE,
		             "not the start");
		assert_ok(fftd_free(rig->client, memory));
		assert_fails(fftd_free(rig->client, memory), FFTD_E_HANDLE, "not the start");
		eventually(rig_status(rig)->buffers->count == 0);
	}
	assert_ok(fftd_free(rig->client, NULL));
	assert_fails(fftd_alloc(rig->client, UINT64_MAX, &memory), FFTD_E_NO_MEMORY,
	             "18446744073709551615 bytes");
	rig_stop(rig);
}

Test(memory, an_imported_memfd_is_a_shared_buffer)
{
	struct rig *rig = rig_start(NULL);
	struct trial *trial = trial_new(rig->client, describe("c2c [8] 128"), NULL);
	int64_t bytes = trial->in_layout.bytes;
	int fd = memfd_of(2 * bytes + 1, MFD_ALLOW_SEALING);
	uint64_t size;
	void *memory, *again;

	assert_equal(pwrite(fd, trial->in, bytes, 0), bytes);
	assert_ok(fftd_import(rig->client, fd, &memory, &size));
	assert_equal(size, 2 * bytes + 1);
	cr_assert(ftruncate(fd, 0) < 0, "the size is not sealed");

	assert_ok(execute(trial, memory, (char *)memory + bytes));
	assert_equal(pread(fd, trial->out, bytes, bytes), bytes);
	trial_check(trial);
	cr_assert_eq(rig_status(rig)->buffers->count, 3, "the job was staged");

	/* A second import is the same buffer, which then has to be freed twice. */
	assert_ok(fftd_import(rig->client, fd, &again, NULL));
	cr_assert_eq(again, memory);
	assert_ok(fftd_free(rig->client, again));

	close(fd);
	trial_rewind(trial);
	assert_ok(execute(trial, memory, trial->out));
	trial_check(trial);
	assert_ok(fftd_free(rig->client, memory));
	trial_free(trial);
	rig_stop(rig);
}

Test(memory, only_a_sealable_memfd_can_be_imported)
{
	struct rig *rig = rig_start_on_cpu(NULL);
	const struct {
		int fd;
		const char *words;
	} cases[] = {
		{ memfd_of(4096, 0), "MFD_ALLOW_SEALING" },
		{ memfd_of(0, MFD_ALLOW_SEALING), "empty" },
		{ open(rig->config, O_RDWR | O_CLOEXEC), "memfd" },
		{ -1, "descriptor -1" },
	};
	void *memory;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_fails(fftd_import(rig->client, cases[i].fd, &memory, NULL), FFTD_E_INVALID,
		             cases[i].words);
	rig_stop(rig);
}

/* To the CPU, a pointer to device memory is an address in such a mapping. */
Test(memory, inaccessible_memory_is_an_error_not_a_crash)
{
	struct rig *rig = rig_start_on_cpu(NULL);
	struct trial *trial = trial_new(rig->client, describe("c2c [64] 1024"), NULL);
	int64_t bytes = trial->in_layout.bytes;
	char *memory = map_pages(bytes);

	assert_fails(execute(trial, NULL, trial->out), FFTD_E_INVALID, "input is NULL");
	assert_fails(execute(trial, trial->in, NULL), FFTD_E_INVALID, "output is NULL");

	assert_equal(mprotect(memory, bytes, PROT_NONE), 0);
	assert_fails(execute(trial, memory, trial->out), FFTD_E_INVALID, "input");
	assert_fails(execute(trial, trial->in, memory), FFTD_E_INVALID, "output");

	assert_equal(mprotect(memory, bytes / 2, PROT_READ | PROT_WRITE), 0);
	assert_fails(execute(trial, memory, trial->out), FFTD_E_INVALID, "input");
	assert_fails(execute(trial, trial->in, memory), FFTD_E_INVALID, "output");

	cr_assert(trial_is_untouched(trial));
	trial_run(trial);
	trial_free(trial);
	munmap(memory, bytes);
	rig_stop(rig);
}

Test(memory, read_only_memory_serves_as_input_but_not_as_output)
{
	struct rig *rig = rig_start(NULL);
	struct trial *trial = trial_new(rig->client, describe("c2c [64] 1024"), NULL);
	int64_t bytes = trial->in_layout.bytes;
	void *memory = memcpy(map_pages(bytes), trial->in, bytes);

	assert_equal(mprotect(memory, bytes, PROT_READ), 0);
	assert_fails(execute(trial, trial->in, memory), FFTD_E_INVALID, "output");
	assert_ok(execute(trial, memory, trial->out));
	trial_check(trial);
	trial_free(trial);
	munmap(memory, bytes);
	rig_stop(rig);
}
