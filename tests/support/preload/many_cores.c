/*
 * Preloaded, this tells every process that it has 16 cores. fftd and its clients poll only where
 * cores are plentiful, so a small machine would otherwise never run that code.
 */
#include <dlfcn.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

int sched_getaffinity(pid_t pid, size_t cpusetsize, cpu_set_t *cpuset)
{
	(void)pid;
	CPU_ZERO_S(cpusetsize, cpuset);
	for (int core = 0; core < 16; core++)
		CPU_SET_S(core, cpusetsize, cpuset);
	return 0;
}

/* A container's CPU quota would take them away again, so no process is in a control group. */
FILE *fopen(const char *filename, const char *modes)
{
	__typeof__(fopen) *next = dlsym(RTLD_NEXT, "fopen");

	return next(strcmp(filename, "/proc/self/cgroup") == 0 ? "/dev/null" : filename, modes);
}
