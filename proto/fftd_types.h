/*
 * The vocabulary that programs, libfftd and fftd share: statuses, and the description of a
 * transform. Programs include <fftd.h>, which includes this file.
 *
 * Every number here is part of the ABI and of the wire protocol. Values are only ever added.
 */
#ifndef FFTD_TYPES_H
#define FFTD_TYPES_H

#include <stdint.h>

enum fftd_status {
	FFTD_OK = 0,
	FFTD_E_INVALID = 1,       /* an argument or a description makes no sense */
	FFTD_E_RANGE = 2,         /* the transform reaches past the memory given */
	FFTD_E_HANDLE = 3,        /* no such plan, buffer or job on this connection */
	FFTD_E_LIMIT = 4,         /* a limit was reached; the sentence names it */
	FFTD_E_NO_MEMORY = 5,     /* memory or descriptors ran out */
	FFTD_E_UNAVAILABLE = 6,   /* fftd, or the backend that the job needs, is not there */
	FFTD_E_UNSUPPORTED = 7,   /* the other end is too old or too new for this */
	FFTD_E_PROTOCOL = 8,      /* the other end sent something unreadable */
	FFTD_E_DENIED = 9,        /* not allowed, for this user or by the configuration */
	FFTD_E_TIMEOUT = 10,      /* the wait is over, but the job is not */
	FFTD_E_CANCELLED = 11,    /* cancelled, or its input was to come from a job that failed */
	FFTD_E_FAILED = 12,       /* no backend could compute this job */
	FFTD_E_INPUT_LOST = 13,   /* an FFTD_OVERWRITE job was interrupted half way */
	FFTD_E_OUTPUT_UNSAFE = 14 /* something may still write the output buffer: free it */
};

/* In the machine's byte order. A complex element is its real part, then its imaginary part. */
enum fftd_type {
	FFTD_FLOAT32 = 1,
	FFTD_FLOAT64 = 2,
	FFTD_COMPLEX64 = 3,
	FFTD_COMPLEX128 = 4
};

enum fftd_role {
	FFTD_AXIS_BATCH = 0, /* not transformed: each index is a transform of its own */
	FFTD_AXIS_FFT = 1,
	FFTD_AXIS_HALVED = 2 /* transformed, and the complex side holds length / 2 + 1 bins */
};

/* Which direction is divided by the number of points. The first three are NumPy's `norm`. */
enum fftd_scaling {
	FFTD_SCALE_BACKWARD = 0, /* the inverse */
	FFTD_SCALE_ORTHO = 1,    /* both, by its square root */
	FFTD_SCALE_FORWARD = 2,  /* the forward transform */
	FFTD_SCALE_NONE = 3      /* neither, as in cuFFT and FFTW */
};

enum fftd_backend {
	FFTD_BACKEND_AUTO = 0, /* whichever is faster for this transform, and working */
	FFTD_BACKEND_CUDA = 1,
	FFTD_BACKEND_CPU = 2
};

/* Flags for one job. With neither direction, the job runs in the direction of its plan. */
enum fftd_flag {
	FFTD_FORWARD = 1, /* exp(-2 pi i jk/n) */
	FFTD_INVERSE = 2, /* exp(+2 pi i jk/n) */
	/*
	 * Lets an in-place job on a shared buffer write straight over its input, which saves a
	 * copy, if both sides have the same layout or are the real and complex forms of padded
	 * rows. Such a job cannot be run twice, so a fault ends it with FFTD_E_INPUT_LOST.
	 */
	FFTD_OVERWRITE = 4
};

enum {
	FFTD_MAX_AXES = 32
};

struct fftd_axis {
	/* Elements that the input has along this axis. */
	int64_t extent;
	/*
	 * Points in the transform; on a halved axis, the number of real samples. Input beyond what
	 * the transform takes is ignored, and input that is missing counts as zeros. On a batch
	 * axis it equals the extent, and may be 0.
	 */
	int64_t length;
	/* Distances between neighbours, in elements of the side's own type. Any sign. */
	int64_t in_stride;
	int64_t out_stride;
	uint32_t role;     /* enum fftd_role */
	uint32_t reserved; /* 0 */
};

/*
 * The types and the halved axis decide the kind of transform:
 *
 *	input	output	halved axes	NumPy
 *	any	complex	none		fftn, ifftn
 *	real	complex	one		rfftn, ihfft
 *	complex	real	one		irfftn, hfft
 *
 * It is computed in the precision of the output. Input elements may overlap each other (a stride
 * of 0 broadcasts); output elements may not.
 *
 * Start from a zeroed struct. Later versions add fields at the end, where 0 keeps today's meaning.
 */
struct fftd_description {
	uint32_t size;      /* sizeof(struct fftd_description) */
	uint32_t in_type;   /* enum fftd_type */
	uint32_t out_type;  /* enum fftd_type */
	uint32_t direction; /* FFTD_FORWARD or FFTD_INVERSE */
	uint32_t scaling;   /* enum fftd_scaling */
	uint32_t backend;   /* enum fftd_backend */
	uint32_t rank;      /* axes in use */
	uint32_t reserved;  /* 0 */
	struct fftd_axis axes[FFTD_MAX_AXES];
};

#endif
