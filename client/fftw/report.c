#include "client/fftw/report.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

static _Atomic uint64_t on_fftd, on_fftw;

void say(const char *format, ...)
{
	char text[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	dprintf(STDERR_FILENO, "libfftd-fftw[%d]: %s\n", getpid(), text);
}

static void start_from_zero(void)
{
	on_fftd = on_fftw = 0;
}

static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, start_from_zero);
}

void report_count(bool by_fftd)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, watch_forks);
	(*(by_fftd ? &on_fftd : &on_fftw))++;
}

__attribute__((destructor)) static void say_totals(void)
{
	if (on_fftd || on_fftw)
		say("in all, %" PRIu64 " by fftd and %" PRIu64 " by FFTW", on_fftd, on_fftw);
}
