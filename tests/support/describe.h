/* Descriptions written as text. */
#ifndef TESTS_DESCRIBE_H
#define TESTS_DESCRIBE_H

#include "fftd_types.h"

/*
 * Reads the names that fftd gives to plans, so the name in a failure can be pasted into a test:
 *
 *	float32 > complex64 inverse [16] 1000:1024h, input strides 2000 -2, scaling ortho, on cpu
 *
 * Batch axes are in brackets, extent:length pads or crops, and h marks the halved axis. Strides
 * that are not given are packed and row-major. The types may be shortened to c2c, r2c, c2r, z2z,
 * d2z or z2d, and the direction left out: it is inverse for real output, and otherwise forward.
 *
 * The result is not checked, so it can be a bad description.
 */
__attribute__((format(printf, 1, 2))) struct fftd_description describe(const char *format, ...);

#endif
