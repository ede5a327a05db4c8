/*
 * Transforms an endless complex64 signal in frames of 1024 samples, filling the last with zeros.
 * Several blocks of frames are in flight, so fftd computes while this program reads and writes:
 *
 *	streaming <samples >spectra
 */
#include <complex.h>
#include <err.h>
#include <fftd.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum {
	POINTS = 1024,
	FRAMES = 64, /* in a block */
	BLOCKS = 4
};

struct block {
	float complex samples[FRAMES][POINTS];
	float complex spectra[FRAMES][POINTS];
	size_t frames;
	fftd_job job;
};

static void check(enum fftd_status status)
{
	if (status)
		errx(1, "%s", fftd_error());
}

/* Reads a block and submits it, unless the input has ended. */
static bool block_start(struct block *block, struct fftd_client *client, fftd_plan plan)
{
	size_t room = sizeof(block->samples), frame = sizeof(block->samples[0]);
	size_t bytes = fread(block->samples, 1, room, stdin);

	if (ferror(stdin))
		err(1, "cannot read the samples");
	if (bytes % sizeof(float complex))
		errx(1, "the input ends in the middle of a sample");
	if (bytes == 0)
		return false;
	memset((char *)block->samples + bytes, 0, room - bytes);
	block->frames = (bytes + frame - 1) / frame;
	check(fftd_submit(client, plan, block->samples, sizeof(block->samples), block->spectra,
	                  sizeof(block->spectra), FFTD_FORWARD, &block->job));
	return true;
}

static void block_finish(struct block *block, struct fftd_client *client)
{
	check(fftd_wait(client, block->job, -1));
	if (!fwrite(block->spectra, block->frames * sizeof(block->spectra[0]), 1, stdout) ||
	    fflush(stdout))
		err(1, "cannot write the spectra");
}

int main(void)
{
	struct fftd_client *client;
	fftd_plan plan;
	void *shared;

	check(fftd_connect(NULL, &client));
	check(fftd_plan_1d(client, FFTD_C2C, POINTS, FRAMES, &plan));
	/* fftd works straight on this memory, so the library copies nothing. */
	check(fftd_alloc(client, BLOCKS * sizeof(struct block), &shared));

	struct block *ring = shared;
	size_t started = 0, finished = 0;

	/* Jobs may end in any order. Waiting for the oldest keeps the spectra in theirs. */
	while (block_start(&ring[started % BLOCKS], client, plan))
		if (++started - finished == BLOCKS)
			block_finish(&ring[finished++ % BLOCKS], client);
	while (finished < started)
		block_finish(&ring[finished++ % BLOCKS], client);

	fftd_disconnect(client);
	return 0;
}
