/*
 * FFTW's planners, for the precision of the file that includes this one. Each lets FFTW plan just
 * as the program asked, and then notes what the plan computes.
 */
#include "client/fftw/original.h"
#include "client/fftw/twin.h"

/* Is `plan`. The rest are the further fields of its struct problem. */
#define NOTED(plan, kind, shape, ...) \
	noted(plan, &(struct problem){ kind, PRECISION, shape, __VA_ARGS__ })

#define ARRAYS(...) .arrays = { __VA_ARGS__ }

/* Shapes, from the planner's parameters of these names. */
#define BASIC(axes, ...) \
	((struct shape){ axes, 1, __VA_ARGS__, .howmany = 1, .in.stride = 1, .out.stride = 1 })
#define ADVANCED                                                                 \
	((struct shape){ rank, 1, n, howmany, .in = { inembed, istride, idist }, \
	                 .out = { onembed, ostride, odist } })
#define GURU ((struct shape){ rank, howmany_rank, .dims = dims, .loops = howmany_dims })
#define GURU64 ((struct shape){ rank, howmany_rank, .dims64 = dims, .loops64 = howmany_dims })

static PLAN noted(PLAN plan, const struct problem *problem)
{
	twin_planned(plan, problem);
	return plan;
}

/* ---- The basic interface ---- */

PLAN X(plan_dft_1d)(int n, COMPLEX *in, COMPLEX *out, int sign, unsigned flags)
{
	return NOTED(ORIGINAL(plan_dft_1d)(n, in, out, sign, flags), DFT, BASIC(1, &n),
	             ARRAYS(in, out), .sign = sign);
}

PLAN X(plan_dft_2d)(int n0, int n1, COMPLEX *in, COMPLEX *out, int sign, unsigned flags)
{
	return NOTED(ORIGINAL(plan_dft_2d)(n0, n1, in, out, sign, flags), DFT,
	             BASIC(2, (int[]){ n0, n1 }), ARRAYS(in, out), .sign = sign);
}

PLAN X(plan_dft_3d)(int n0, int n1, int n2, COMPLEX *in, COMPLEX *out, int sign, unsigned flags)
{
	return NOTED(ORIGINAL(plan_dft_3d)(n0, n1, n2, in, out, sign, flags), DFT,
	             BASIC(3, (int[]){ n0, n1, n2 }), ARRAYS(in, out), .sign = sign);
}

PLAN X(plan_dft)(int rank, const int *n, COMPLEX *in, COMPLEX *out, int sign, unsigned flags)
{
	return NOTED(ORIGINAL(plan_dft)(rank, n, in, out, sign, flags), DFT, BASIC(rank, n),
	             ARRAYS(in, out), .sign = sign);
}

PLAN X(plan_dft_r2c_1d)(int n, REAL *in, COMPLEX *out, unsigned flags)
{
	return NOTED(ORIGINAL(plan_dft_r2c_1d)(n, in, out, flags), R2C, BASIC(1, &n),
	             ARRAYS(in, out));
}

PLAN X(plan_dft_r2c_2d)(int n0, int n1, REAL *in, COMPLEX *out, unsigned flags)
{
	return NOTED(ORIGINAL(plan_dft_r2c_2d)(n0, n1, in, out, flags), R2C,
	             BASIC(2, (int[]){ n0, n1 }), ARRAYS(in, out));
}

PLAN X(plan_dft_r2c_3d)(int n0, int n1, int n2, REAL *in, COMPLEX *out, unsigned flags)
{
	return NOTED(ORIGINAL(plan_dft_r2c_3d)(n0, n1, n2, in, out, flags), R2C,
	             BASIC(3, (int[]){ n0, n1, n2 }), ARRAYS(in, out));
}

PLAN X(plan_dft_r2c)(int rank, const int *n, REAL *in, COMPLEX *out, unsigned flags)
{
	return NOTED(ORIGINAL(plan_dft_r2c)(rank, n, in, out, flags), R2C, BASIC(rank, n),
	             ARRAYS(in, out));
}

PLAN X(plan_dft_c2r_1d)(int n, COMPLEX *in, REAL *out, unsigned flags)
{
	return NOTED(ORIGINAL(plan_dft_c2r_1d)(n, in, out, flags), C2R, BASIC(1, &n),
	             ARRAYS(in, out));
}

PLAN X(plan_dft_c2r_2d)(int n0, int n1, COMPLEX *in, REAL *out, unsigned flags)
{
	return NOTED(ORIGINAL(plan_dft_c2r_2d)(n0, n1, in, out, flags), C2R,
	             BASIC(2, (int[]){ n0, n1 }), ARRAYS(in, out));
}

PLAN X(plan_dft_c2r_3d)(int n0, int n1, int n2, COMPLEX *in, REAL *out, unsigned flags)
{
	return NOTED(ORIGINAL(plan_dft_c2r_3d)(n0, n1, n2, in, out, flags), C2R,
	             BASIC(3, (int[]){ n0, n1, n2 }), ARRAYS(in, out));
}

PLAN X(plan_dft_c2r)(int rank, const int *n, COMPLEX *in, REAL *out, unsigned flags)
{
	return NOTED(ORIGINAL(plan_dft_c2r)(rank, n, in, out, flags), C2R, BASIC(rank, n),
	             ARRAYS(in, out));
}

PLAN X(plan_r2r_1d)(int n, REAL *in, REAL *out, fftw_r2r_kind kind, unsigned flags)
{
	return NOTED(ORIGINAL(plan_r2r_1d)(n, in, out, kind, flags), R2R, BASIC(1, &n),
	             ARRAYS(in, out), .r2r = &kind);
}

PLAN X(plan_r2r_2d)(int n0, int n1, REAL *in, REAL *out, fftw_r2r_kind kind0, fftw_r2r_kind kind1,
                    unsigned flags)
{
	return NOTED(ORIGINAL(plan_r2r_2d)(n0, n1, in, out, kind0, kind1, flags), R2R,
	             BASIC(2, (int[]){ n0, n1 }), ARRAYS(in, out),
	             .r2r = (fftw_r2r_kind[]){ kind0, kind1 });
}

PLAN X(plan_r2r_3d)(int n0, int n1, int n2, REAL *in, REAL *out, fftw_r2r_kind kind0,
                    fftw_r2r_kind kind1, fftw_r2r_kind kind2, unsigned flags)
{
	return NOTED(ORIGINAL(plan_r2r_3d)(n0, n1, n2, in, out, kind0, kind1, kind2, flags), R2R,
	             BASIC(3, (int[]){ n0, n1, n2 }), ARRAYS(in, out),
	             .r2r = (fftw_r2r_kind[]){ kind0, kind1, kind2 });
}

PLAN X(plan_r2r)(int rank, const int *n, REAL *in, REAL *out, const fftw_r2r_kind *kind,
                 unsigned flags)
{
	return NOTED(ORIGINAL(plan_r2r)(rank, n, in, out, kind, flags), R2R, BASIC(rank, n),
	             ARRAYS(in, out), .r2r = kind);
}

/* ---- The advanced interface ---- */

PLAN X(plan_many_dft)(int rank, const int *n, int howmany, COMPLEX *in, const int *inembed,
                      int istride, int idist, COMPLEX *out, const int *onembed, int ostride,
                      int odist, int sign, unsigned flags)
{
	return NOTED(ORIGINAL(plan_many_dft)(rank, n, howmany, in, inembed, istride, idist, out,
	                                     onembed, ostride, odist, sign, flags),
	             DFT, ADVANCED, ARRAYS(in, out), .sign = sign);
}

PLAN X(plan_many_dft_r2c)(int rank, const int *n, int howmany, REAL *in, const int *inembed,
                          int istride, int idist, COMPLEX *out, const int *onembed, int ostride,
                          int odist, unsigned flags)
{
	return NOTED(ORIGINAL(plan_many_dft_r2c)(rank, n, howmany, in, inembed, istride, idist, out,
	                                         onembed, ostride, odist, flags),
	             R2C, ADVANCED, ARRAYS(in, out));
}

PLAN X(plan_many_dft_c2r)(int rank, const int *n, int howmany, COMPLEX *in, const int *inembed,
                          int istride, int idist, REAL *out, const int *onembed, int ostride,
                          int odist, unsigned flags)
{
	return NOTED(ORIGINAL(plan_many_dft_c2r)(rank, n, howmany, in, inembed, istride, idist, out,
	                                         onembed, ostride, odist, flags),
	             C2R, ADVANCED, ARRAYS(in, out));
}

PLAN X(plan_many_r2r)(int rank, const int *n, int howmany, REAL *in, const int *inembed,
                      int istride, int idist, REAL *out, const int *onembed, int ostride, int odist,
                      const fftw_r2r_kind *kind, unsigned flags)
{
	return NOTED(ORIGINAL(plan_many_r2r)(rank, n, howmany, in, inembed, istride, idist, out,
	                                     onembed, ostride, odist, kind, flags),
	             R2R, ADVANCED, ARRAYS(in, out), .r2r = kind);
}

/* ---- The guru interfaces ---- */

PLAN X(plan_guru_dft)(int rank, const fftw_iodim *dims, int howmany_rank,
                      const fftw_iodim *howmany_dims, COMPLEX *in, COMPLEX *out, int sign,
                      unsigned flags)
{
	return NOTED(ORIGINAL(plan_guru_dft)(rank, dims, howmany_rank, howmany_dims, in, out, sign,
	                                     flags),
	             DFT, GURU, ARRAYS(in, out), .sign = sign);
}

PLAN X(plan_guru_dft_r2c)(int rank, const fftw_iodim *dims, int howmany_rank,
                          const fftw_iodim *howmany_dims, REAL *in, COMPLEX *out, unsigned flags)
{
	return NOTED(
		ORIGINAL(plan_guru_dft_r2c)(rank, dims, howmany_rank, howmany_dims, in, out, flags),
		R2C, GURU, ARRAYS(in, out));
}

PLAN X(plan_guru_dft_c2r)(int rank, const fftw_iodim *dims, int howmany_rank,
                          const fftw_iodim *howmany_dims, COMPLEX *in, REAL *out, unsigned flags)
{
	return NOTED(
		ORIGINAL(plan_guru_dft_c2r)(rank, dims, howmany_rank, howmany_dims, in, out, flags),
		C2R, GURU, ARRAYS(in, out));
}

PLAN X(plan_guru_r2r)(int rank, const fftw_iodim *dims, int howmany_rank,
                      const fftw_iodim *howmany_dims, REAL *in, REAL *out,
                      const fftw_r2r_kind *kind, unsigned flags)
{
	return NOTED(ORIGINAL(plan_guru_r2r)(rank, dims, howmany_rank, howmany_dims, in, out, kind,
	                                     flags),
	             R2R, GURU, ARRAYS(in, out), .r2r = kind);
}

PLAN X(plan_guru_split_dft)(int rank, const fftw_iodim *dims, int howmany_rank,
                            const fftw_iodim *howmany_dims, REAL *ri, REAL *ii, REAL *ro, REAL *io,
                            unsigned flags)
{
	return NOTED(ORIGINAL(plan_guru_split_dft)(rank, dims, howmany_rank, howmany_dims, ri, ii,
	                                           ro, io, flags),
	             SPLIT_DFT, GURU, ARRAYS(ri, ro, ii, io));
}

PLAN X(plan_guru_split_dft_r2c)(int rank, const fftw_iodim *dims, int howmany_rank,
                                const fftw_iodim *howmany_dims, REAL *in, REAL *ro, REAL *io,
                                unsigned flags)
{
	return NOTED(ORIGINAL(plan_guru_split_dft_r2c)(rank, dims, howmany_rank, howmany_dims, in,
	                                               ro, io, flags),
	             SPLIT_R2C, GURU, ARRAYS(in, ro, NULL, io));
}

PLAN X(plan_guru_split_dft_c2r)(int rank, const fftw_iodim *dims, int howmany_rank,
                                const fftw_iodim *howmany_dims, REAL *ri, REAL *ii, REAL *out,
                                unsigned flags)
{
	return NOTED(ORIGINAL(plan_guru_split_dft_c2r)(rank, dims, howmany_rank, howmany_dims, ri,
	                                               ii, out, flags),
	             SPLIT_C2R, GURU, ARRAYS(ri, out, ii, NULL));
}

PLAN X(plan_guru64_dft)(int rank, const fftw_iodim64 *dims, int howmany_rank,
                        const fftw_iodim64 *howmany_dims, COMPLEX *in, COMPLEX *out, int sign,
                        unsigned flags)
{
	return NOTED(ORIGINAL(plan_guru64_dft)(rank, dims, howmany_rank, howmany_dims, in, out,
	                                       sign, flags),
	             DFT, GURU64, ARRAYS(in, out), .sign = sign);
}

PLAN X(plan_guru64_dft_r2c)(int rank, const fftw_iodim64 *dims, int howmany_rank,
                            const fftw_iodim64 *howmany_dims, REAL *in, COMPLEX *out,
                            unsigned flags)
{
	return NOTED(ORIGINAL(plan_guru64_dft_r2c)(rank, dims, howmany_rank, howmany_dims, in, out,
	                                           flags),
	             R2C, GURU64, ARRAYS(in, out));
}

PLAN X(plan_guru64_dft_c2r)(int rank, const fftw_iodim64 *dims, int howmany_rank,
                            const fftw_iodim64 *howmany_dims, COMPLEX *in, REAL *out,
                            unsigned flags)
{
	return NOTED(ORIGINAL(plan_guru64_dft_c2r)(rank, dims, howmany_rank, howmany_dims, in, out,
	                                           flags),
	             C2R, GURU64, ARRAYS(in, out));
}

PLAN X(plan_guru64_r2r)(int rank, const fftw_iodim64 *dims, int howmany_rank,
                        const fftw_iodim64 *howmany_dims, REAL *in, REAL *out,
                        const fftw_r2r_kind *kind, unsigned flags)
{
	return NOTED(ORIGINAL(plan_guru64_r2r)(rank, dims, howmany_rank, howmany_dims, in, out,
	                                       kind, flags),
	             R2R, GURU64, ARRAYS(in, out), .r2r = kind);
}

PLAN X(plan_guru64_split_dft)(int rank, const fftw_iodim64 *dims, int howmany_rank,
                              const fftw_iodim64 *howmany_dims, REAL *ri, REAL *ii, REAL *ro,
                              REAL *io, unsigned flags)
{
	return NOTED(ORIGINAL(plan_guru64_split_dft)(rank, dims, howmany_rank, howmany_dims, ri, ii,
	                                             ro, io, flags),
	             SPLIT_DFT, GURU64, ARRAYS(ri, ro, ii, io));
}

PLAN X(plan_guru64_split_dft_r2c)(int rank, const fftw_iodim64 *dims, int howmany_rank,
                                  const fftw_iodim64 *howmany_dims, REAL *in, REAL *ro, REAL *io,
                                  unsigned flags)
{
	return NOTED(ORIGINAL(plan_guru64_split_dft_r2c)(rank, dims, howmany_rank, howmany_dims, in,
	                                                 ro, io, flags),
	             SPLIT_R2C, GURU64, ARRAYS(in, ro, NULL, io));
}

PLAN X(plan_guru64_split_dft_c2r)(int rank, const fftw_iodim64 *dims, int howmany_rank,
                                  const fftw_iodim64 *howmany_dims, REAL *ri, REAL *ii, REAL *out,
                                  unsigned flags)
{
	return NOTED(ORIGINAL(plan_guru64_split_dft_c2r)(rank, dims, howmany_rank, howmany_dims, ri,
	                                                 ii, out, flags),
	             SPLIT_C2R, GURU64, ARRAYS(ri, out, ii, NULL));
}

/* ---- The life of a plan ---- */

/* Neither is in every fftw3.h: the first is new since 3.3.10, and the second is internal. */
PLAN X(copy_plan)(PLAN plan); // NOLINT(readability-redundant-declaration)
PLAN X(mkapiplan)(int sign, unsigned flags, void *problem);

PLAN X(copy_plan)(PLAN plan)
{
	PLAN copy = ORIGINAL(copy_plan)(plan);

	twin_copied(plan, copy);
	return copy;
}

/*
 * Every plan is born here, even if the program found its planner with dlsym() and so passed us by.
 * It may have destroyed a plan at the same address in the same way.
 */
PLAN X(mkapiplan)(int sign, unsigned flags, void *problem)
{
	PLAN plan = ORIGINAL(mkapiplan)(sign, flags, problem);

	twin_forget(plan);
	return plan;
}

void X(destroy_plan)(PLAN plan)
{
	twin_destroying(plan);
	ORIGINAL(destroy_plan)(plan);
}
