/* A stream under test: feeding it, draining it, and judging it against the one-shot result. */
#ifndef TESTS_FLOW_H
#define TESTS_FLOW_H

#include "fftd_signal.h"
#include "tests/support/rig.h"

enum {
	FFT_LENGTH = 64, /* the only one, since each costs a GPU a plan */
};

struct bytes {
	char *data;
	int64_t size, done;
};

/* A stream, with random input for it, and the one-shot result in the stream's layout. */
struct flow {
	struct fftd_stream *stream;
	struct fftd_shape row;
	struct bytes input, output, expected;
	bool decibels;
	struct random *random;
};

struct fftd_stream_options small_blocks(uint32_t blocks, uint64_t block_bytes);

struct fftd_stream_options random_blocks(struct random *random);

struct flow spectral_flow(struct fftd_client *client, struct random *random, struct fftd_spectral s,
                          struct fftd_stream_options options);

struct flow filter_flow(struct fftd_client *client, struct random *random,
                        struct fftd_convolution c, struct fftd_stream_options options);

void flow_free(struct flow *flow);

/* The caller's memory is spoilt straight after the call, as it may be. */
enum fftd_status flow_write(struct flow *flow, int64_t size, int32_t timeout_ms);

enum fftd_status flow_read(struct flow *flow, int64_t size, int32_t timeout_ms);

/* What has been read so far is the start of the one-shot result. */
void assert_right_so_far(const struct flow *flow);

void assert_no_failure(enum fftd_status status);

/* Writes the rest and reads all, in pieces of random sizes, and judges the whole result. */
void flow_finish(struct flow *flow);

#endif
