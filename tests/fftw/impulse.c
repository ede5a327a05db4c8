/*
 * An ordinary user of single-precision FFTW, built both as a program and as a plug-in. Gives 0 if
 * the spectrum of a delayed impulse is right.
 */
#include <complex.h>
#include <fftw3.h>
#include <math.h>

enum {
	LENGTH = 512
};

int main(void)
{
	static fftwf_complex in[LENGTH], out[LENGTH];
	fftwf_plan plan = fftwf_plan_dft_1d(LENGTH, in, out, FFTW_FORWARD, FFTW_ESTIMATE);

	in[1] = 1;
	fftwf_execute(plan);
	fftwf_destroy_plan(plan);
	for (int k = 0; k < LENGTH; k++)
		if (!(cabs(out[k] - cexp(-2 * M_PI * I * k / LENGTH)) < 1e-5))
			return 1;
	return 0;
}
