/*
 * A client that keeps one connection, plan and buffer, and checks one transform after another until
 * its input ends. It answers each line with "ok" once a later transform has come out right.
 */
#include <complex.h>
#include <fftd.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
	POINTS = 4096
};

static void check(enum fftd_status status)
{
	if (status) {
		fprintf(stderr, "steady: %s\n", fftd_error());
		exit(EXIT_FAILURE);
	}
}

/* An impulse has its height in every bin. */
static void transform(struct fftd_client *client, fftd_plan plan, double complex *in, int height)
{
	double complex *out = in + POINTS;

	in[0] = height;
	check(fftd_execute(client, plan, in, POINTS * sizeof(*in), out, POINTS * sizeof(*out), 0));
	for (int i = 0; i < POINTS; i++) {
		if (!(cabs(out[i] - height) < 1e-6)) {
			fprintf(stderr, "steady: bin %d of transform %d is wrong\n", i, height);
			exit(EXIT_FAILURE);
		}
	}
}

int main(void)
{
	struct fftd_client *client;
	fftd_plan plan;
	void *memory;

	check(fftd_connect(NULL, &client));
	check(fftd_alloc(client, sizeof(double complex) * 2 * POINTS, &memory));
	check(fftd_plan_1d(client, FFTD_Z2Z, POINTS, 1, &plan));
	for (int round = 1;; round++) {
		struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
		bool asked = poll(&input, 1, 1) > 0;
		char line[64];

		if (asked && read(STDIN_FILENO, line, sizeof(line)) <= 0)
			break;
		transform(client, plan, memory, round);
		if (asked)
			dprintf(STDOUT_FILENO, "ok\n");
	}
	fftd_disconnect(client);
	return EXIT_SUCCESS;
}
