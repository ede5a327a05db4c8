#include "daemon/worker/backend/cpu/measured.h"

#include <fftw3.h>

#include "daemon/worker/backend/cpu/team.h"
#include "proto/problem/graph.h"

#define TUNE_SECONDS 0.4
#define MAX_BYTES (16 * MIB)
#define MAX_PRIME_FACTOR 4096

/* These call FFTW in the precision of a key. */
#define FFTW(key, function, ...)                                          \
	(type_is_double((key)->type) ? (void)fftw_##function(__VA_ARGS__) \
	                             : (void)fftwf_##function(__VA_ARGS__))
#define FFTW_PLAN(key, kind, ...)                                                   \
	(type_is_double((key)->type) ? (void *)fftw_plan_guru64_##kind(__VA_ARGS__) \
	                             : (void *)fftwf_plan_guru64_##kind(__VA_ARGS__))

struct fft_parts {
	void *(*work)(char *);
	char *parts;
	size_t part_bytes;
};

static void run_fft_part(void *context, int part)
{
	const struct fft_parts *fft = context;

	fft->work(fft->parts + part * fft->part_bytes);
}

/* FFTW calls this, and starts no threads of its own. */
static void share_fft(void *(*work)(char *), char *parts, size_t part_bytes, int count,
                      void *unused)
{
	(void)unused;
	team_run(run_fft_part, &(struct fft_parts){ work, parts, part_bytes }, count);
}

bool measured_open(void)
{
	if (!fftw_init_threads() || !fftwf_init_threads())
		return false;
	fftw_threads_set_callback(share_fft, NULL);
	fftwf_threads_set_callback(share_fft, NULL);
	fftw_set_timelimit(TUNE_SECONDS);
	fftwf_set_timelimit(TUNE_SECONDS);
	return true;
}

void measured_close(void)
{
	fftw_cleanup_threads();
	fftwf_cleanup_threads();
}

/* Or a multiple of it, if that would take long to find. */
static int64_t largest_prime_factor(int64_t n)
{
	for (int64_t factor = 2; factor * factor <= n && factor < MAX_PRIME_FACTOR;)
		if (n % factor)
			factor++;
		else
			n /= factor;
	return n;
}

bool measured_suits(const struct fft_key *key)
{
	for (int i = 0; i < key->rank; i++)
		if (largest_prime_factor(key->length[i]) > MAX_PRIME_FACTOR)
			return false;
	return !key->interleaved && fft_bytes(key, true) <= MAX_BYTES;
}

/*
 * Going by what FFTW 3.3 was seen to allocate. Each axis has a table of twiddles, which for a
 * large power of two is short. A large prime factor has the tables and the buffer of Bluestein's or
 * Rader's algorithm, for each thread that works on one. Columns are gathered into a buffer.
 */
struct plan_size measured_size(const struct fft_key *key)
{
	int64_t element = type_bytes(key->type), points = fft_points(key);
	struct plan_size size = { .held = 8 * KIB };

	for (int i = 0; i < key->rank; i++) {
		int64_t n = key->length[i], prime = largest_prime_factor(n);
		int64_t copies = min64(key->threads, key->batch * (points / prime));
		bool short_table = prime == 2 && key->rank == 1 && n > 64 * KIB;
		bool halved = i == key->rank - 1 && key->kind >= FFT_REAL_TO_COMPLEX;

		size.held += element * (n == prime ? 0 : short_table ? n / 4 : n);
		size.held += halved ? element * (n / 2) : 0;
		if (rough_part(prime) > 1) {
			size.held += element * prime * (11 + 16 * copies) / 5;
			size.working = max64(size.working, 3 * element * prime * copies);
		}
		if (i < key->rank - 1)
			size.working += element * n * min64(key->threads, points / n);
	}
	return size;
}

struct measured *measured_new(const struct fft_key *key, void *in, void *out)
{
	fftw_iodim64 axes[FFT_MAX_RANK], batch = { .n = key->batch, .is = 1, .os = 1 };

	for (int i = key->rank - 1; i >= 0; i--) {
		int64_t length = key->length[i],
			bins = i == key->rank - 1 ? length / 2 + 1 : length;

		axes[i] = (fftw_iodim64){ .n = length, .is = batch.is, .os = batch.os };
		batch.is *= key->kind == FFT_COMPLEX_TO_REAL ? bins : length;
		batch.os *= key->kind == FFT_REAL_TO_COMPLEX ? bins : length;
	}
	FFTW(key, plan_with_nthreads, key->threads);
	switch (key->kind) {
	case FFT_REAL_TO_COMPLEX:
		return FFTW_PLAN(key, dft_r2c, key->rank, axes, 1, &batch, in, out, FFTW_MEASURE);
	case FFT_COMPLEX_TO_REAL:
		return FFTW_PLAN(key, dft_c2r, key->rank, axes, 1, &batch, in, out, FFTW_MEASURE);
	default:
		return FFTW_PLAN(key, dft, key->rank, axes, 1, &batch, in, out,
		                 key->kind == FFT_FORWARD ? FFTW_FORWARD : FFTW_BACKWARD,
		                 FFTW_MEASURE);
	}
}

void measured_free(struct measured *measured, const struct fft_key *key)
{
	if (measured)
		FFTW(key, destroy_plan, (void *)measured);
}

void measured_run(struct measured *measured, const struct fft_key *key, void *in, void *out)
{
	if (key->kind == FFT_REAL_TO_COMPLEX)
		FFTW(key, execute_dft_r2c, (void *)measured, in, out);
	else if (key->kind == FFT_COMPLEX_TO_REAL)
		FFTW(key, execute_dft_c2r, (void *)measured, in, out);
	else
		FFTW(key, execute_dft, (void *)measured, in, out);
}
