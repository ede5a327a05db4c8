/*
 * FFTW's execute functions, for the precision of the file that includes this one.
 *
 * A small transform takes tens of nanoseconds. So for a plan without a twin, each of these is two
 * loads and a jump to FFTW, and all else is left to execute().
 */
#include "client/fftw/original.h"
#include "client/fftw/registry.h"
#include "client/fftw/twin.h"

/* FFTW's own, each NULL until its first use. */
static void *_Atomic executors[KINDS];

#define EXECUTOR(name, kind) ((__typeof__(&X(name)))executors[kind])

/* FFTW's function if the plan can go straight there, or NULL. */
#define SHORTCUT(name, kind, plan) \
	(__builtin_expect(registry_may_have(plan), false) ? NULL : EXECUTOR(name, kind))

static void run_fftw(const struct call *call)
{
	void *plan = call->plan, *in = call->arrays.in, *out = call->arrays.out,
	     *in_imag = call->arrays.in_imag, *out_imag = call->arrays.out_imag;

	switch (call->kind) {
	case DFT:
		EXECUTOR(execute_dft, DFT)(plan, in, out);
		break;
	case R2C:
		EXECUTOR(execute_dft_r2c, R2C)(plan, in, out);
		break;
	case C2R:
		EXECUTOR(execute_dft_c2r, C2R)(plan, in, out);
		break;
	case R2R:
		EXECUTOR(execute_r2r, R2R)(plan, in, out);
		break;
	case SPLIT_DFT:
		EXECUTOR(execute_split_dft, SPLIT_DFT)(plan, in, in_imag, out, out_imag);
		break;
	case SPLIT_R2C:
		EXECUTOR(execute_split_dft_r2c, SPLIT_R2C)(plan, in, out, out_imag);
		break;
	case SPLIT_C2R:
		EXECUTOR(execute_split_dft_c2r, SPLIT_C2R)(plan, in, in_imag, out);
		break;
	default:
		EXECUTOR(execute, AS_PLANNED)(plan);
	}
}

__attribute__((noinline)) static void execute(PLAN plan, enum kind kind, void *in, void *out,
                                              void *in_imag, void *out_imag)
{
	static const char *const names[KINDS] = {
		[AS_PLANNED] = NAME_OF(X(execute)),
		[DFT] = NAME_OF(X(execute_dft)),
		[R2C] = NAME_OF(X(execute_dft_r2c)),
		[C2R] = NAME_OF(X(execute_dft_c2r)),
		[R2R] = NAME_OF(X(execute_r2r)),
		[SPLIT_DFT] = NAME_OF(X(execute_split_dft)),
		[SPLIT_R2C] = NAME_OF(X(execute_split_dft_r2c)),
		[SPLIT_C2R] = NAME_OF(X(execute_split_dft_c2r)),
	};

	if (!executors[kind])
		executors[kind] =
			original_find(PRECISION, names[kind], __builtin_return_address(0));
	twin_execute(&(struct call){ plan, kind, { in, out, in_imag, out_imag } }, run_fftw);
}

void X(execute)(PLAN plan)
{
	__auto_type original = SHORTCUT(execute, AS_PLANNED, plan);

	if (original)
		original(plan);
	else
		execute(plan, AS_PLANNED, NULL, NULL, NULL, NULL);
}

void X(execute_dft)(PLAN plan, COMPLEX *in, COMPLEX *out)
{
	__auto_type original = SHORTCUT(execute_dft, DFT, plan);

	if (original)
		original(plan, in, out);
	else
		execute(plan, DFT, in, out, NULL, NULL);
}

void X(execute_dft_r2c)(PLAN plan, REAL *in, COMPLEX *out)
{
	__auto_type original = SHORTCUT(execute_dft_r2c, R2C, plan);

	if (original)
		original(plan, in, out);
	else
		execute(plan, R2C, in, out, NULL, NULL);
}

void X(execute_dft_c2r)(PLAN plan, COMPLEX *in, REAL *out)
{
	__auto_type original = SHORTCUT(execute_dft_c2r, C2R, plan);

	if (original)
		original(plan, in, out);
	else
		execute(plan, C2R, in, out, NULL, NULL);
}

void X(execute_r2r)(PLAN plan, REAL *in, REAL *out)
{
	__auto_type original = SHORTCUT(execute_r2r, R2R, plan);

	if (original)
		original(plan, in, out);
	else
		execute(plan, R2R, in, out, NULL, NULL);
}

void X(execute_split_dft)(PLAN plan, REAL *ri, REAL *ii, REAL *ro, REAL *io)
{
	__auto_type original = SHORTCUT(execute_split_dft, SPLIT_DFT, plan);

	if (original)
		original(plan, ri, ii, ro, io);
	else
		execute(plan, SPLIT_DFT, ri, ro, ii, io);
}

void X(execute_split_dft_r2c)(PLAN plan, REAL *in, REAL *ro, REAL *io)
{
	__auto_type original = SHORTCUT(execute_split_dft_r2c, SPLIT_R2C, plan);

	if (original)
		original(plan, in, ro, io);
	else
		execute(plan, SPLIT_R2C, in, ro, NULL, io);
}

void X(execute_split_dft_c2r)(PLAN plan, REAL *ri, REAL *ii, REAL *out)
{
	__auto_type original = SHORTCUT(execute_split_dft_c2r, SPLIT_C2R, plan);

	if (original)
		original(plan, ri, ii, out);
	else
		execute(plan, SPLIT_C2R, ri, out, ii, NULL);
}
