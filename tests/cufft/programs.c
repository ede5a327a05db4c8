/* Small programs written for cuFFT. The argument names one, which prints what it computes. */
#include <string.h>

#include "client/cufft/fftd_cufft.h"
#include "proto/base/util.h"
#include "tests/cufft/runtime.h"

enum {
	ROWS = 8,
	COLUMNS = 4,
	POINTS = ROWS * COLUMNS
};

/* Element i is i * i - i j. */
static cufftComplex *new_samples(void)
{
	cufftComplex samples[POINTS], *data = runtime_allocate(sizeof(samples));

	for (int i = 0; i < POINTS; i++)
		samples[i] = (cufftComplex){ i * i, -i };
	runtime_write(data, samples, sizeof(samples));
	return data;
}

static void print(const cufftComplex *data)
{
	cufftComplex values[POINTS];

	runtime_read(values, data, sizeof(values));
	for (int i = 0; i < POINTS; i++)
		printf("%.9g %.9g\n", values[i].x, values[i].y);
}

static void transform_and_print(cufftHandle plan)
{
	cufftComplex *data = new_samples();

	REQUIRE(cufftExecC2C(plan, data, data, CUFFT_FORWARD) == CUFFT_SUCCESS);
	print(data);
}

/* The second transform finds that the plan's stream has died, and the third has a new one. */
static void reset(void)
{
	cufftHandle plan;
	size_t bytes;

	REQUIRE(cufftPlan1d(&plan, POINTS, CUFFT_C2C, 1) == CUFFT_SUCCESS);
	REQUIRE(cufftSetStream(plan, runtime_new_stream()) == CUFFT_SUCCESS);
	transform_and_print(plan);
	runtime_reset();
	REQUIRE(cufftGetSize(plan, &bytes) == CUFFT_SUCCESS);
	transform_and_print(plan);
	REQUIRE(cufftSetStream(plan, runtime_new_stream()) == CUFFT_SUCCESS);
	transform_and_print(plan);
	REQUIRE(cufftDestroy(plan) == CUFFT_SUCCESS);
	REQUIRE(cufftGetSize(plan, &bytes) == CUFFT_INVALID_PLAN);
}

static void launch(void)
{
	cufftComplex *data = new_samples();
	cufftHandle plan;

	runtime_launch_no_threads();
	REQUIRE(cufftPlan1d(&plan, POINTS, CUFFT_C2C, 1) == CUFFT_SUCCESS);
	REQUIRE(cufftExecC2C(plan, data, data, CUFFT_FORWARD) == CUFFT_SUCCESS);
	REQUIRE(runtime_take_error());
	print(data);
}

static void transform_columns(int *in_embed, int *out_embed)
{
	cufftHandle plan;
	int n = ROWS;

	REQUIRE(cufftPlanMany(&plan, 1, &n, in_embed, COLUMNS, 1, out_embed, COLUMNS, 1, CUFFT_C2C,
	                      COLUMNS) == CUFFT_SUCCESS);
	transform_and_print(plan);
	REQUIRE(cufftDestroy(plan) == CUFFT_SUCCESS);
}

static void columns(void)
{
	transform_columns(&(int){ ROWS }, &(int){ ROWS });
}

static void columns_without_embeds(void)
{
	transform_columns(NULL, NULL);
	transform_columns(NULL, NULL);
}

static void columns_with_one_embed(void)
{
	cufftHandle plan;
	int n = ROWS;

	REQUIRE(cufftPlanMany(&plan, 1, &n, &n, COLUMNS, 1, NULL, COLUMNS, 1, CUFFT_C2C, COLUMNS) ==
	        CUFFT_INVALID_VALUE);
	REQUIRE(cufftPlanMany(&plan, 1, &n, NULL, COLUMNS, 1, &n, COLUMNS, 1, CUFFT_C2C, COLUMNS) ==
	        CUFFT_INVALID_VALUE);
	columns();
}

static void overrun(void)
{
	cufftComplex *data = runtime_allocate(sizeof(*data) * 2000 * 1600);
	cufftHandle plan;

	REQUIRE(cufftPlan2d(&plan, 2048, 1600, CUFFT_C2C) == CUFFT_SUCCESS);
	REQUIRE(cufftExecC2C(plan, data, data, CUFFT_FORWARD) == CUFFT_INVALID_VALUE);
	columns();
}

/* No function has more parameters. These arguments suit only the mock of cuFFT. */
int cufftXtGetSizeMany(int, int, int, int, int, int, int, int, int, int, int, int, int, int);

static void unsupported(void)
{
	printf("%d\n", cufftDestroy(5));
	for (int i = 0; i < 2; i++)
		printf("%d\n", cufftXtGetSizeMany(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14));
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} programs[] = {
		{ "reset", reset },
		{ "launch", launch },
		{ "columns", columns },
		{ "columns-without-embeds", columns_without_embeds },
		{ "columns-with-one-embed", columns_with_one_embed },
		{ "overrun", overrun },
		{ "unsupported", unsupported },
	};

	for (size_t i = 0; argc == 2 && i < ARRAY_SIZE(programs); i++) {
		if (strcmp(argv[1], programs[i].name) == 0) {
			programs[i].run();
			return 0;
		}
	}
	fprintf(stderr, "name one of the programs in %s\n", __FILE__);
	return 2;
}
