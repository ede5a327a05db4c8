/* Finds the pitch of a tone. Build with: cc hello.c $(pkg-config --cflags --libs fftd) -lm */
#include <complex.h>
#include <fftd.h>
#include <math.h>
#include <stdio.h>

enum {
	POINTS = 1024,
	PITCH = 50
};

int main(void)
{
	static float complex tone[POINTS], spectrum[POINTS];
	struct fftd_client *client = NULL;
	fftd_plan plan;

	for (int i = 0; i < POINTS; i++)
		tone[i] = cexp(2 * M_PI * I * PITCH * i / POINTS);

	/* Any memory will do. Memory from fftd_alloc() is faster, because it is not copied. */
	if (fftd_connect(NULL, &client) || fftd_plan_1d(client, FFTD_C2C, POINTS, 1, &plan) ||
	    fftd_execute(client, plan, tone, sizeof(tone), spectrum, sizeof(spectrum), 0)) {
		fprintf(stderr, "%s\n", fftd_error());
		fftd_disconnect(client);
		return 1;
	}
	fftd_disconnect(client);

	for (int i = 0; i < POINTS; i++) {
		if (!(cabsf(spectrum[i] - (i == PITCH ? POINTS : 0)) < 1e-3)) {
			fprintf(stderr, "bin %d is wrong\n", i);
			return 1;
		}
	}
	printf("Bin %d holds %.1f and all others 0, as they should.\n", PITCH,
	       crealf(spectrum[PITCH]));
	return 0;
}
