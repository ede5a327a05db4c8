#ifdef __x86_64__
#include <immintrin.h>

typedef float Real;
#define REAL_BYTES 4
#define SWEEPS sweeps_single_avx512
#define FMADDSUB _mm512_fmaddsub_ps
#define TARGET TARGET_AVX512
#define VECTOR_BYTES 64

#include "daemon/worker/backend/cpu/sweeps_body.h"
#endif
