/* All that the library writes, on standard error. */
#ifndef FFTW_REPORT_H
#define FFTW_REPORT_H

#include <stdbool.h>

/* One line in one write, past the program's stdio. */
__attribute__((format(printf, 1, 2))) void say(const char *format, ...);

/* Counts an execution towards the totals that are written at exit, if there was any. */
void report_count(bool by_fftd);

#endif
