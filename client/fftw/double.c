/* FFTW's interface in double precision. */
#define X(name) fftw_##name
#define FORTRAN(name) dfftw_##name
#define PLAN fftw_plan
#define REAL double
#define COMPLEX fftw_complex
#define PRECISION FFTD_FLOAT64

#include "client/fftw/executors.h"
#include "client/fftw/fortran.h"
#include "client/fftw/planners.h"
