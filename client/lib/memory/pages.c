#include "client/lib/memory/pages.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* Each request for a memfd's huge pages interrupts the other cores, so they are few and large. */
#define MIN_MEMFD_SLICE_BYTES (16 * MIB)

/* ---- Ordinary memory ---- */

/* The first `bytes` of each slice. Slices are aligned, and cut down to an array's whole pages. */
struct sweep {
	int64_t start, end;
	int64_t step, bytes;
};

/* A failure, as before Linux 5.14, leaves the pages to the copy. */
static void populate(int64_t start, int64_t end)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): it only names pages to the kernel
	madvise((void *)start, end - start, MADV_POPULATE_WRITE);
}

static void populate_slice(void *context, int64_t slice)
{
	const struct sweep *sweep = context;
	int64_t edge = (sweep->start / sweep->step + slice) * sweep->step;
	int64_t start = max64(edge, sweep->start);

	populate(start, min64(min64(start + sweep->bytes, edge + sweep->step), sweep->end));
}

static void run_sweep(struct copier *copier, struct sweep sweep)
{
	copier_share(copier, divide_up(sweep.end, sweep.step) - sweep.start / sweep.step,
	             populate_slice, &sweep);
}

static long faults_so_far(void)
{
	struct rusage usage = { 0 };

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_minflt + usage.ru_majflt;
}

/*
 * Asking for small pages that are there already can take as long as copying to them, so one is
 * tried first. It is in the middle, since the ends have been touched.
 *
 * Threads that fault on the same huge page each clear one, and all but one throw theirs away. So
 * each possible huge page is first touched by a single thread. What is left then has small pages.
 */
void pages_fault_in(struct copier *copier, char *start, int64_t bytes)
{
	int64_t page = sysconf(_SC_PAGESIZE);
	int64_t first = round_up((intptr_t)start, page);
	int64_t end = ((intptr_t)start + bytes) / page * page;
	int64_t middle = round_up(first + (end - first) / 2, page);
	int64_t share = min64(round_up(bytes / copier_threads(copier), page), HUGE_PAGE_BYTES);
	long faults = faults_so_far();

	populate(middle, middle + page);
	if (faults_so_far() == faults)
		return;
	run_sweep(copier, (struct sweep){ first, end, HUGE_PAGE_BYTES, page });
	run_sweep(copier, (struct sweep){ first, end, share, share });
}

/* ---- Shared memory ---- */

struct allocation {
	int fd;
	int64_t bytes, step;
	_Atomic int failure;
};

static void allocate_slice(void *context, int64_t slice)
{
	struct allocation *allocation = context;
	int64_t offset = slice * allocation->step;
	int result = memfd_allocate(allocation->fd, offset,
	                            min64(allocation->step, allocation->bytes - offset));

	if (result)
		allocation->failure = result;
}

/* Others wait long for a core that is making huge pages, and half the cores nearly fill the bus. */
int pages_allocate(struct copier *copier, int fd, int64_t bytes)
{
	int64_t threads = divide_up(copier_threads(copier), 2);
	int64_t share = max64(divide_up(bytes, threads), MIN_MEMFD_SLICE_BYTES);
	struct allocation allocation = { fd, bytes, round_up(share, HUGE_PAGE_BYTES), 0 };

	copier_share(copier, divide_up(bytes, allocation.step), allocate_slice, &allocation);
	return allocation.failure;
}
