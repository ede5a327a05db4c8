/*
 * fft() and ifft() through fftd, as a MEX function for Octave and MATLAB:
 *
 *	y = fftd_fft(x, n, dim)
 *	x = fftd_fft(y, n, dim, 'inverse')
 *
 * n and dim may be [] or left out. The connection and the latest plans last until the function is
 * cleared. An error leaves at once, and the interpreter frees what mx calls have allocated.
 */
#include <fftd.h>
#include <mex.h>
#include <stdbool.h>
#include <string.h>

#define refuse(...) mexErrMsgIdAndTxt("fftd:argument", __VA_ARGS__)

enum {
	KEPT_PLANS = 16
};

static struct {
	struct fftd_client *client;
	struct fftd_description descriptions[KEPT_PLANS];
	fftd_plan plans[KEPT_PLANS];
	int oldest;
} kept;

static void check(enum fftd_status status)
{
	if (status)
		mexErrMsgIdAndTxt("fftd:failed", "%s", fftd_error());
}

/* `clear` does not always unload the file, so the next call may find these same variables. */
static void forget_all(void)
{
	fftd_disconnect(kept.client);
	memset(&kept, 0, sizeof(kept));
}

static fftd_plan plan_for(const struct fftd_description *description)
{
	fftd_plan plan;

	for (int i = 0; i < KEPT_PLANS; i++)
		/* A description has no padding. NOLINTNEXTLINE(bugprone-suspicious-memory-*) */
		if (memcmp(&kept.descriptions[i], description, sizeof(*description)) == 0)
			return kept.plans[i];

	if (!kept.client) {
		check(fftd_connect(NULL, &kept.client));
		mexAtExit(forget_all);
	}
	check(fftd_plan_create(kept.client, description, &plan));
	if (kept.plans[kept.oldest])
		fftd_plan_destroy(kept.client, kept.plans[kept.oldest]);
	kept.descriptions[kept.oldest] = *description;
	kept.plans[kept.oldest] = plan;
	kept.oldest = (kept.oldest + 1) % KEPT_PLANS;
	return plan;
}

/* However many dimensions x has, they are three to fftd: those after `dim`, it, and those before.
 */
static struct fftd_description describe(const mxArray *x, int64_t n, int64_t dim)
{
	const mwSize *shape = mxGetDimensions(x);
	uint32_t real_type = mxIsSingle(x) ? FFTD_FLOAT32 : FFTD_FLOAT64;
	uint32_t complex_type = mxIsSingle(x) ? FFTD_COMPLEX64 : FFTD_COMPLEX128;
	int64_t before = 1, along = shape[dim];

	for (int64_t i = 0; i < dim; i++)
		before *= shape[i];
	int64_t after = mxGetNumberOfElements(x) / before / along;

	struct fftd_description description = {
		.size = sizeof(description),
		.in_type = mxIsComplex(x) ? complex_type : real_type,
		.out_type = complex_type,
		.direction = FFTD_FORWARD,
		.rank = 3,
		.axes = { { .extent = after, .length = after },
		          { .extent = along, .length = n, .role = FFTD_AXIS_FFT },
		          { .extent = before, .length = before } },
	};
#if !MX_HAS_INTERLEAVED_COMPLEX
	description.steps = FFTD_SPLIT_OUTPUT | (mxIsComplex(x) ? FFTD_SPLIT_INPUT : 0);
#endif
	check(fftd_pack(&description));
	return description;
}

static mxArray *complex_array(int64_t rank, const mwSize *shape, mxClassID precision)
{
	size_t room = 1;

	for (int64_t i = 0; i < rank; i++)
		room *= shape[i];
#if MX_HAS_INTERLEAVED_COMPLEX && defined(HAVE_OCTAVE)
	room *= 2; /* Octave 7 allocates nothing for the imaginary parts */
#endif
	mxArray *array = mxCreateUninitNumericMatrix(room, 1, precision, mxCOMPLEX);

	mxSetDimensions(array, shape, rank);
	return array;
}

static void execute(fftd_plan plan, const mxArray *x, mxArray *y, uint32_t direction)
{
	struct fftd_arrays arrays = {
		.size = sizeof(arrays),
		.in = { mxGetData(x), mxGetNumberOfElements(x) * mxGetElementSize(x) },
		.out = { mxGetData(y), mxGetNumberOfElements(y) * mxGetElementSize(y) },
	};
#if !MX_HAS_INTERLEAVED_COMPLEX
	if (mxIsComplex(x))
		arrays.in_imag = (struct fftd_memory){ mxGetImagData(x), arrays.in.bytes };
	arrays.out_imag = (struct fftd_memory){ mxGetImagData(y), arrays.out.bytes };
#endif
	check(fftd_execute_arrays(kept.client, plan, &arrays, direction));
}

/* The value of n or dim, or 0 for []. */
static int64_t whole_number(const mxArray *argument, const char *name)
{
	bool real = mxIsNumeric(argument) && !mxIsComplex(argument);

	if (real && mxIsEmpty(argument))
		return 0;
	double value = real && mxGetNumberOfElements(argument) == 1 ? mxGetScalar(argument) : 0;

	if (!(value >= 1 && value <= 0x1p53) || value != (int64_t)value)
		refuse("%s must be a positive whole number, or []", name);
	return value;
}

static int64_t first_dimension_above_1(const mxArray *x)
{
	for (mwSize i = 0; i < mxGetNumberOfDimensions(x); i++)
		if (mxGetDimensions(x)[i] > 1)
			return i + 1;
	return 1;
}

void mexFunction(int nlhs, mxArray *plhs[], int nrhs, const mxArray *prhs[])
{
	uint32_t direction = FFTD_FORWARD;

	if (nrhs > 1 && mxIsChar(prhs[nrhs - 1])) {
		char word[sizeof("inverse")];

		if (mxGetString(prhs[--nrhs], word, sizeof(word)) || strcmp(word, "inverse") != 0)
			refuse("the only option is 'inverse'");
		direction = FFTD_INVERSE;
	}
	if (nrhs < 1 || nrhs > 3 || nlhs > 1)
		refuse("usage: y = fftd_fft(x, n, dim, 'inverse'), where only x is required");

	const mxArray *x = prhs[0];
	int64_t rank = mxGetNumberOfDimensions(x);
	int64_t n = nrhs > 1 ? whole_number(prhs[1], "n") : 0;
	int64_t dim = nrhs > 2 ? whole_number(prhs[2], "dim") : 0;

	if (!mxIsSingle(x) && !mxIsDouble(x))
		refuse("x must be single or double, not %s", mxGetClassName(x));
	if (mxIsSparse(x))
		refuse("x must be full, not sparse");
	if (mxIsEmpty(x))
		refuse("x is empty");
	if (dim > rank)
		refuse("dim is %lld, but x has %lld dimensions", (long long)dim, (long long)rank);
	dim = (dim ? dim : first_dimension_above_1(x)) - 1;

	mwSize *shape = mxMalloc(rank * sizeof(*shape));

	memcpy(shape, mxGetDimensions(x), rank * sizeof(*shape));
	if (n)
		shape[dim] = n;

	struct fftd_description description = describe(x, shape[dim], dim);
	fftd_plan plan = plan_for(&description);

	plhs[0] = complex_array(rank, shape, mxGetClassID(x));
	mxFree(shape); /* Octave no longer would, after mxSetDimensions() */
	execute(plan, x, plhs[0], direction);
}
