#include "daemon/worker/backend/cpu/strips.h"

#include <stdatomic.h>

#include "daemon/worker/backend/cpu/precision.h"
#include "daemon/worker/backend/cpu/sweep.h"
#include "daemon/worker/backend/cpu/team.h"
#include "proto/base/util.h"

enum {
	PADDING = 8, /* elements between the lines of a strip, so that those do not collide */
	CACHED_BYTES = 128 * 1024,
	MIN_LENGTH = 32,
	MAX_COLUMN = 8192,
};

/* One axis of a batch. Threads claim its strips one by one. */
struct pass {
	const struct fft_key *key;
	int axis;
	void *plan;
	char *in, *out, *work;
	_Atomic int64_t next_strip;
};

static int64_t strip_lines(const struct fft_key *key)
{
	return STRIP_BYTES / type_bytes(key->type);
}

/* The distance between neighbours along an axis. */
static int64_t stride_bytes(const struct fft_key *key, int axis)
{
	return axis == key->rank - 1 ? type_bytes(key->type)
	                             : key->length[axis + 1] * stride_bytes(key, axis + 1);
}

bool strips_suit(const struct fft_key *key)
{
	if (key->kind > FFT_INVERSE || stride_bytes(key, 0) % COLLIDING_BYTES ||
	    key->length[key->rank - 1] < MIN_LENGTH ||
	    fft_points(key) * type_bytes(key->type) <= CACHED_BYTES)
		return false;
	for (int axis = 0; axis < key->rank - 1; axis++)
		if (key->length[axis] < MIN_LENGTH || key->length[axis] > MAX_COLUMN ||
		    stride_bytes(key, axis) % STRIP_BYTES)
			return false;
	return true;
}

/* Of rows there may be any number. */
static int64_t lines_at_once(const struct fft_key *key, int axis)
{
	int64_t lines = key->batch * (fft_points(key) / key->length[axis]);

	return min64(lines & -lines, strip_lines(key));
}

static int64_t strip_count(const struct fft_key *key, int axis)
{
	return key->batch * (fft_points(key) / key->length[axis]) / lines_at_once(key, axis);
}

static int members(const struct fft_key *key, int axis)
{
	return min64(key->threads, strip_count(key, axis));
}

static int64_t buffer_bytes(const struct fft_key *key, int axis)
{
	return (key->length[axis] + PADDING) * STRIP_BYTES;
}

int64_t strips_work_bytes(const struct fft_key *key)
{
	int64_t bytes = 0;

	for (int axis = 0; axis < key->rank - 1; axis++)
		bytes = max64(bytes, 2 * members(key, axis) * buffer_bytes(key, axis));
	return bytes;
}

/* An even pitch keeps each line aligned. */
static int64_t line_pitch(const struct fft_key *key, int axis)
{
	return axis == key->rank - 1 ? key->length[axis] : (key->length[axis] + PADDING) / 2 * 2;
}

void *strips_plan(const struct fft_key *key, int axis, void *in, void *out)
{
	int64_t pitch = line_pitch(key, axis);
	fftw_iodim64 line = { key->length[axis], 1, 1 };
	fftw_iodim64 lines = { lines_at_once(key, axis), pitch, pitch };

	FFTW(key, plan_with_nthreads, 1);
	return FFTW_PLAN(key, dft, 1, &line, 1, &lines, in, out, fft_sign(key), FFTW_MEASURE);
}

/* Between `length` rows of a strip in the array, and its lines in a buffer. */
static inline __attribute__((always_inline)) void transpose(char *array, int64_t stride,
                                                            char *buffer, int64_t pitch,
                                                            int64_t length, int64_t element,
                                                            bool gathers)
{
	int64_t lines = STRIP_BYTES / element;

	for (int64_t row = 0; row < length; row++, array += stride, buffer += element) {
#pragma GCC unroll 16
		for (int64_t line = 0; line < lines; line++) {
			char *far = array + line * element, *near = buffer + line * pitch * element;

			memcpy(gathers ? near : far, gathers ? far : near, element);
		}
	}
}

static inline __attribute__((always_inline)) void
transform_columns(const struct pass *pass, int64_t strip, int member, int64_t element)
{
	const struct fft_key *key = pass->key;
	int64_t length = key->length[pass->axis], pitch = line_pitch(key, pass->axis);
	int64_t stride = stride_bytes(key, pass->axis), across = strip * STRIP_BYTES;
	char *array = pass->out + across / stride * stride * length + across % stride;
	char *before = pass->work + 2 * member * buffer_bytes(key, pass->axis);
	char *after = before + buffer_bytes(key, pass->axis);

	transpose(array, stride, before, pitch, length, element, true);
	FFTW(key, execute_dft, pass->plan, (void *)before, (void *)after);
	transpose(array, stride, after, pitch, length, element, false);
}

static void transform_rows(const struct pass *pass, int64_t strip)
{
	const struct fft_key *key = pass->key;
	int64_t at = strip * lines_at_once(key, pass->axis) * stride_bytes(key, pass->axis - 1);

	FFTW(key, execute_dft, pass->plan, (void *)(pass->in + at), (void *)(pass->out + at));
}

static void take_strips(void *context, int member)
{
	struct pass *pass = context;
	int64_t count = strip_count(pass->key, pass->axis);

	for (int64_t strip; (strip = atomic_fetch_add(&pass->next_strip, 1)) < count;)
		if (pass->axis == pass->key->rank - 1)
			transform_rows(pass, strip);
		else if (type_is_double(pass->key->type))
			transform_columns(pass, strip, member, sizeof(fftw_complex));
		else
			transform_columns(pass, strip, member, sizeof(fftwf_complex));
}

void strips_run(const struct fft_key *key, void *const *plans, char *in, char *out, char *work)
{
	for (int axis = key->rank - 1; axis >= 0; axis--)
		team_run(take_strips, &(struct pass){ key, axis, plans[axis], in, out, work, 0 },
		         members(key, axis));
}
