/*
 * Transforms each column of an image whose rows are padded, as a camera or a frame buffer has them.
 * It reads 480 x 600 float32 pixels, and writes numpy.fft.rfft(image, axis=0) as complex64:
 *
 *	columns <image >spectra
 */
#include <complex.h>
#include <err.h>
#include <fftd.h>
#include <stdio.h>

enum {
	HEIGHT = 480,
	WIDTH = 600,
	PITCH = 640, /* pixels from the start of one row to the start of the next */
	BINS = HEIGHT / 2 + 1
};

/* Nothing is transposed or packed first: the strides say where each element lies. */
static const struct fftd_description columns = {
	.size = sizeof(columns),
	.in_type = FFTD_FLOAT32,
	.out_type = FFTD_COMPLEX64,
	.direction = FFTD_FORWARD,
	.rank = 2,
	.axes[0] = { .role = FFTD_AXIS_HALVED,
	             .extent = HEIGHT,
	             .length = HEIGHT,
	             .in_stride = PITCH,
	             .out_stride = WIDTH },
	.axes[1] = { .role = FFTD_AXIS_BATCH,
	             .extent = WIDTH,
	             .length = WIDTH,
	             .in_stride = 1,
	             .out_stride = 1 },
};

int main(void)
{
	static float image[HEIGHT][PITCH];
	static float complex spectra[BINS][WIDTH];
	struct fftd_client *client;
	fftd_plan plan;

	for (int row = 0; row < HEIGHT; row++)
		if (fread(image[row], sizeof(float), WIDTH, stdin) != WIDTH)
			errx(1, "the image ends after %d of %d rows", row, HEIGHT);

	if (fftd_connect(NULL, &client) || fftd_plan_create(client, &columns, &plan) ||
	    fftd_execute(client, plan, image, sizeof(image), spectra, sizeof(spectra), 0))
		errx(1, "%s", fftd_error());
	fftd_disconnect(client);

	if (fwrite(spectra, sizeof(spectra), 1, stdout) != 1 || fflush(stdout))
		err(1, "cannot write the spectra");
	return 0;
}
