#include "daemon/worker/backend/cpu/measured.h"

#include "daemon/worker/backend/cpu/precision.h"
#include "daemon/worker/backend/cpu/strips.h"
#include "daemon/worker/backend/cpu/team.h"
#include "proto/problem/graph.h"

#define TUNE_SECONDS 0.4
#define MAX_BYTES (16 * MIB)
#define MAX_PRIME_FACTOR 4096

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
	size.work_area = strips_suit(key) ? strips_work_bytes(key) : 0;
	return size;
}

static void *make_plan(const struct fft_key *key, void *in, void *out)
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
		return FFTW_PLAN(key, dft, key->rank, axes, 1, &batch, in, out, fft_sign(key),
		                 FFTW_MEASURE);
	}
}

bool measured_init(struct measured *measured, const struct fft_key *key, void *in, void *out)
{
	*measured = (struct measured){ .in_strips = strips_suit(key) };
	if (!measured->in_strips) {
		*measured->plans = make_plan(key, in, out);
		return *measured->plans;
	}
	for (int axis = 0; axis < key->rank; axis++) {
		measured->plans[axis] = strips_plan(key, axis, in, out);
		if (!measured->plans[axis])
			return false;
	}
	return true;
}

void measured_destroy(struct measured *measured, const struct fft_key *key)
{
	for (int i = 0; i < FFT_MAX_RANK; i++)
		if (measured->plans[i])
			FFTW(key, destroy_plan, measured->plans[i]);
	*measured = (struct measured){ 0 };
}

void measured_run(const struct measured *measured, const struct fft_key *key, void *in, void *out,
                  void *work)
{
	if (measured->in_strips)
		strips_run(key, measured->plans, in, out, work);
	else if (key->kind == FFT_REAL_TO_COMPLEX)
		FFTW(key, execute_dft_r2c, *measured->plans, in, out);
	else if (key->kind == FFT_COMPLEX_TO_REAL)
		FFTW(key, execute_dft_c2r, *measured->plans, in, out);
	else
		FFTW(key, execute_dft, *measured->plans, in, out);
}
