/* New memory gets its pages before a result is written to it, and no more of them than it needs. */
#include <glob.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/carousel.h"
#include "tests/support/rig.h"

SUITE(pages);

static struct fftd_client *connect_with_threads(struct rig *rig, uint32_t threads)
{
	struct fftd_options options = { .size = sizeof(options),
		                        .socket = rig->socket,
		                        .copy_threads = threads };
	struct fftd_client *client;

	assert_ok(fftd_connect(&options, &client));
	return client;
}

static int64_t bytes_present(char *memory, int64_t bytes)
{
	int64_t page = sysconf(_SC_PAGESIZE), present = 0;
	unsigned char *flags = must_allocate(divide_up(bytes, page));

	cr_assert_eq(mincore(memory, bytes, flags), 0);
	for (int64_t i = 0; i < divide_up(bytes, page); i++)
		present += (flags[i] & 1) * page;
	free(flags);
	return present;
}

/* Of a new mapping with the output 64 KiB from either end, while the job cannot have run yet. */
static int64_t bytes_faulted_in(struct rig *rig, struct fftd_client *client, const char *name)
{
	struct fftd_description description = describe("%s", name);
	int64_t in_bytes = layout_of_input(&description).bytes;
	int64_t out_bytes = layout_of_output(&description).bytes, bytes = out_bytes + 128 * KIB;
	char *memory =
		mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	fftd_plan plan;
	fftd_job job;
	void *in;

	cr_assert_neq(memory, MAP_FAILED);
	madvise(memory, bytes, MADV_NOHUGEPAGE);
	if (madvise(memory, 0, MADV_POPULATE_WRITE) < 0)
		cr_skip_test("it needs Linux 5.14");
	assert_ok(fftd_plan_create(client, &description, &plan));
	assert_ok(fftd_alloc(client, in_bytes, &in));

	pid_t worker = rig_stall_worker(rig);

	assert_ok(fftd_submit(client, plan, in, in_bytes, memory + 64 * KIB, out_bytes, 0, &job));

	int64_t present = bytes_present(memory, bytes);

	rig_signal_worker(worker, SIGCONT);
	assert_ok(fftd_wait(client, job, PATIENCE_MS));
	munmap(memory, bytes);
	return present;
}

Test(pages, a_new_output_gets_its_pages_while_the_job_runs_unless_it_is_mostly_gaps)
{
	struct rig *rig = rig_start(NULL);
	int64_t ends = 2 * sysconf(_SC_PAGESIZE); /* which are touched to check the pointer */

	for (int threads = 1; threads <= 16; threads += 5) {
		struct fftd_client *client = connect_with_threads(rig, threads);

		assert_equal(bytes_faulted_in(rig, client, "c2c [384] 1024"), 3 * MIB);
		assert_equal(bytes_faulted_in(rig, client, "c2c [2176] 1024"), 17 * MIB);
		assert_equal(bytes_faulted_in(rig, client, "c2c [384] 1024, output strides 4096 1"),
		             ends);
		fftd_disconnect(client);
	}
	rig_stop(rig);
}

Test(pages, a_large_buffer_has_no_holes_however_many_threads_allocate_it)
{
	struct rig *rig = rig_start(NULL);
	int64_t bytes = 67 * MIB + 64 * KIB;

	for (int threads = 1; threads <= 16; threads += 3) {
		struct fftd_client *client = connect_with_threads(rig, threads);
		int fd = memfd_create("test", MFD_CLOEXEC | MFD_ALLOW_SEALING);
		struct stat file;
		void *memory;

		cr_assert_eq(ftruncate(fd, bytes), 0);
		assert_ok(fftd_import(client, fd, &memory, NULL));
		cr_assert_eq(fstat(fd, &file), 0);
		cr_assert_geq(file.st_blocks * 512, bytes);
		close(fd);
		fftd_disconnect(client);
	}
	rig_stop(rig);
}

/* The bytes that have pages, of the largest buffer that this process has open. */
static int64_t filled_bytes_of_largest_buffer(int64_t *bytes)
{
	struct stat largest = { 0 }, file;
	glob_t found;

	cr_assert_eq(glob("/proc/self/fd/*", 0, NULL, &found), 0);
	for (char **path = found.gl_pathv; *path; path++) {
		char target[64] = "";

		if (readlink(*path, target, sizeof(target) - 1) > 0 &&
		    strstr(target, "fftd-buffer") && stat(*path, &file) == 0 &&
		    file.st_size > largest.st_size)
			largest = file;
	}
	globfree(&found);
	*bytes = largest.st_size;
	return largest.st_blocks * 512;
}

/* Pages that a worker made would count against fftd's memory. */
Test(pages, checkpoints_have_theirs_from_the_client_by_the_time_a_job_is_submitted)
{
	struct rig *rig = rig_start(NULL);
	struct carousel *carousel = carousel_new(rig->client, 256 * KIB, FFTD_BACKEND_AUTO);
	pid_t worker = rig_stall_worker(rig);
	int64_t bytes;

	assert_ok(carousel_submit(carousel, 2));

	int64_t filled = filled_bytes_of_largest_buffer(&bytes);

	cr_assert_geq(bytes, 2 * carousel->points * (int64_t)sizeof(*carousel->start));
	cr_assert_geq(filled, bytes);
	rig_signal_worker(worker, SIGCONT);
	carousel_check(carousel);
	carousel_free(carousel);
	rig_stop(rig);
}
