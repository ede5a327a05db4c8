/* FFTW's interface in single precision. */
#define X(name) fftwf_##name
#define FORTRAN(name) sfftw_##name
#define PLAN fftwf_plan
#define REAL float
#define COMPLEX fftwf_complex
#define PRECISION FFTD_FLOAT32

#include "client/fftw/executors.h"
#include "client/fftw/fortran.h"
#include "client/fftw/planners.h"
