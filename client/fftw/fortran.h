/*
 * FFTW's legacy Fortran interface, for the precision of the file that includes this one.
 *
 * Its planners call the C ones, and reach our wrappers by themselves. Its execute functions do not.
 * Its destroy function does, unless FFTW was linked with -Bsymbolic, and must never be missed.
 */
#include <fftw3.h>

#include "client/fftw/original.h"

/* Defines a subroutine under both names that Fortran compilers give it. */
#define SUBROUTINE(name, ...)                                                                  \
	void FORTRAN(name##_)(__VA_ARGS__);                                                    \
	void FORTRAN(name##__)(__VA_ARGS__) __attribute__((alias(NAME_OF(FORTRAN(name##_))))); \
	void FORTRAN(name##_)(__VA_ARGS__)

SUBROUTINE(destroy_plan, PLAN *plan)
{
	X(destroy_plan)(*plan);
}

SUBROUTINE(execute, PLAN *plan)
{
	X(execute)(*plan);
}

SUBROUTINE(execute_dft, PLAN *plan, COMPLEX *in, COMPLEX *out)
{
	X(execute_dft)(*plan, in, out);
}

SUBROUTINE(execute_dft_r2c, PLAN *plan, REAL *in, COMPLEX *out)
{
	X(execute_dft_r2c)(*plan, in, out);
}

SUBROUTINE(execute_dft_c2r, PLAN *plan, COMPLEX *in, REAL *out)
{
	X(execute_dft_c2r)(*plan, in, out);
}

SUBROUTINE(execute_r2r, PLAN *plan, REAL *in, REAL *out)
{
	X(execute_r2r)(*plan, in, out);
}

SUBROUTINE(execute_split_dft, PLAN *plan, REAL *ri, REAL *ii, REAL *ro, REAL *io)
{
	X(execute_split_dft)(*plan, ri, ii, ro, io);
}

SUBROUTINE(execute_split_dft_r2c, PLAN *plan, REAL *in, REAL *ro, REAL *io)
{
	X(execute_split_dft_r2c)(*plan, in, ro, io);
}

SUBROUTINE(execute_split_dft_c2r, PLAN *plan, REAL *ri, REAL *ii, REAL *out)
{
	X(execute_split_dft_c2r)(*plan, ri, ii, out);
}
