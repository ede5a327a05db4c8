/* Files that are written whole or not at all. */
#ifndef FFTCTL_OUTPUT_H
#define FFTCTL_OUTPUT_H

#include <sys/uio.h>

/*
 * Makes `path`, or what it links to, hold these parts. A file that was there keeps its permissions,
 * and after a failure or a signal its contents. A device, a pipe and "-", which is standard output,
 * are simply written to. Returns 0 or -errno.
 */
int output_write(const char *path, const struct iovec *parts, int count);

#endif
