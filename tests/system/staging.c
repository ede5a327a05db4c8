/* Staging buffers count against their user's limits: when they are refused, and when they go. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/support/rig.h"

SUITE(staging);

static const struct trial_options ordinary = { .ordinary_in = true, .ordinary_out = true };

static struct fftd_description large(void)
{
	return describe("c2c [12288] 64"); /* 6 MiB on each side */
}

Test(staging, trimming_frees_all_of_it_for_the_users_other_processes)
{
	struct rig *rig = rig_start_on_cpu("[limits]\nmapped_bytes = 16M\n");
	struct fftd_client *other = rig_connect(rig, 0);
	struct trial *trial = trial_new(rig->client, large(), &ordinary);
	fftd_plan plan;
	void *memory;

	assert_right(rig->client, describe("c2c 64"), &ordinary);
	assert_ok(trial_execute(trial));
	assert_ok(fftd_trim(rig->client));
	assert_ok(fftd_plan_1d(rig->client, FFTD_C2C, 8, 1, &plan)); /* fftd has now caught up */
	assert_equal(rig_status(rig)->buffers->count, 0);
	assert_ok(fftd_alloc(other, 16 * MIB, &memory));
	trial_free(trial);
	fftd_disconnect(other);
	rig_stop(rig);
}

Test(staging, it_is_freed_when_idle_and_leaves_no_thread_behind)
{
	struct rig *rig = rig_start_on_cpu(NULL);
	struct trial *trial = trial_new(rig->client, large(), &ordinary);

	assert_ok(trial_execute(trial));

	int threads = process_threads(getpid());

	cr_assert_geq(rig_status(rig)->buffers->bytes, 12 * MIB);
	eventually(rig_status(rig)->buffers->bytes == 0);
	eventually(process_threads(getpid()) < threads);
	trial_rewind(trial);
	trial_run(trial);
	trial_free(trial);
	rig_stop(rig);
}

Test(staging, a_forked_child_frees_its_own)
{
	struct rig *rig = rig_start_on_cpu(NULL);
	struct trial *trial = trial_new(rig->client, large(), &ordinary);
	uint64_t completed;

	assert_ok(trial_execute(trial));
	completed = rig_status(rig)->jobs->completed;
	/* A thread that is still starting may hold a lock of ASan's for the child to inherit. */
	eventually(process_other_threads_sleep());

	pid_t child = process_fork();

	if (child == 0)
		_exit(trial_execute(trial) || pause());
	assert_ok(fftd_trim(rig->client));
	eventually(rig_status(rig)->jobs->completed > completed);
	eventually(rig_status(rig)->buffers->bytes == 0);
	kill(child, SIGKILL);
	assert_equal(process_wait(child), 128 + SIGKILL);
	trial_free(trial);
	rig_stop(rig);
}

/* From now on, this thread and those that it starts cannot give a memfd its pages. */
static void forbid_allocating(void)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_fallocate, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSPC),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { ARRAY_SIZE(steps), steps };

	assert_equal(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
	assert_equal(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), 0);
}

Test(staging, memory_is_refused_before_it_is_allocated)
{
	struct rig *rig = rig_start_on_cpu("[limits]\nmapped_bytes = 64M\n");
	const int64_t length = 3 << 26, bytes = length * 8;
	struct fftd_description padded = describe("c2c 4");
	void *in, *memory,
		*out = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
	                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	fftd_plan plan;

	padded.axes[0].length = length;
	assert_ok(fftd_plan_create(rig->client, &padded, &plan));
	assert_ok(fftd_alloc(rig->client, 32, &in));
	forbid_allocating();
	assert_fails(fftd_execute(rig->client, plan, in, 32, out, bytes, 0), FFTD_E_LIMIT,
	             "mapped_bytes");
	assert_fails(fftd_alloc(rig->client, bytes, &memory), FFTD_E_LIMIT, "mapped_bytes");
	assert_fails(fftd_alloc(rig->client, MIB, &memory), FFTD_E_NO_MEMORY, strerror(ENOSPC));
	eventually(rig_status(rig)->buffers->count == 1);
	munmap(out, bytes);
	rig_stop(rig);
}
