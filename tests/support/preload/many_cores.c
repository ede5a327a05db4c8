/*
 * Preloaded, this tells every process that it has 16 cores. fftd and its clients poll only where
 * cores are plentiful, so a small machine would otherwise never run that code.
 */
#include <sched.h>

int sched_getaffinity(pid_t pid, size_t cpusetsize, cpu_set_t *cpuset)
{
	(void)pid;
	CPU_ZERO_S(cpusetsize, cpuset);
	for (int core = 0; core < 16; core++)
		CPU_SET_S(core, cpusetsize, cpuset);
	return 0;
}
