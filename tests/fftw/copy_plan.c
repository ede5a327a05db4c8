/*
 * Gives an older single-precision FFTW the fftwf_copy_plan() of its successors, which counts
 * references and returns the same plan. It knows one plan at a time.
 */
#include <dlfcn.h>
#include <fftw3.h>

fftwf_plan fftwf_copy_plan(fftwf_plan plan); // NOLINT(readability-redundant-declaration)

static int copies;

fftwf_plan fftwf_copy_plan(fftwf_plan plan)
{
	copies++;
	return plan;
}

void fftwf_destroy_plan(fftwf_plan plan)
{
	void (*destroy)(fftwf_plan) = dlsym(RTLD_NEXT, "fftwf_destroy_plan");

	if (copies)
		copies--;
	else
		destroy(plan);
}

/* FFTW is loaded along with this only if something here needs it. */
const char *const needed_version = fftwf_version;
