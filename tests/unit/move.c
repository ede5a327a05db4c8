/* Moves, against copying one element at a time. */
#include "proto/problem/move.h"

#include <stdlib.h>

#include "proto/problem/description.h"
#include "tests/support/check.h"
#include "tests/support/generate.h"

SUITE(move);

/* The element of `from` with the indices that element `index` has in `to`, or zero. */
static struct point source_of(const struct layout *from, const char *memory,
                              const struct layout *to, int64_t index)
{
	int64_t source = 0, step = 1;

	for (int i = to->rank - 1; i >= 0; i--) {
		if (index % to->count[i] >= from->count[i])
			return (struct point){ 0, 0 };
		source += index % to->count[i] * step;
		step *= from->count[i];
		index /= to->count[i];
	}
	return layout_load(from, memory, source);
}

/* Samples and scales are small integers, so that every result is exact. */
static void assert_moves(struct random *random, const struct fftd_description *d)
{
	struct array from = description_array(d, SIDE_IN), to = description_array(d, SIDE_OUT);
	struct layout in = layout_of_input(d), out = layout_of_output(d);
	char *input = must_allocate(in.bytes), *actual = must_allocate(out.bytes);
	char *expected = must_allocate(out.bytes), name[1024];
	struct move move;

	move_init(&move, &from, &to, random_one_in(random, 2) ? &from : &to);
	move.scale = random_between(random, 1, 2);
	move.conjugate = in.is_complex && random_one_in(random, 3);
	move.bypass_cache = random_one_in(random, 2);
	for (int64_t i = 0; i < in.elements; i++)
		layout_store(&in, input, i, (struct point){ i + 1, -i - 1 });
	memset(actual, 0x55, out.bytes);
	memset(expected, 0x55, out.bytes);
	for (int64_t i = 0; i < out.elements; i++) {
		struct point value = source_of(&in, input, &out, i);

		value.re *= move.scale;
		value.im *= move.conjugate && value.im ? -move.scale : move.scale;
		layout_store(&out, expected, i, value);
	}
	for (int64_t parts = random_between(random, 1, 20), i = 0; out.elements && i < parts; i++)
		move_run_part(&move, input + in.origin, actual + out.origin, i, parts);
	description_name(d, name, sizeof(name));
	cr_assert(memcmp(actual, expected, out.bytes) == 0, "wrong for the arrays of %s", name);
	free(input);
	free(actual);
	free(expected);
}

Test(move, it_converts_scales_pads_and_crops_and_leaves_gaps_alone)
{
	struct random random = random_start(0);

	for (int round = 0; round < 2000; round++) {
		struct fftd_description d = generate_description(&random, 4 * KIB);

		assert_moves(&random, &d);
	}
}

/* The values here are exact in their types. */
static void put_part(uint32_t type, void *to, double value)
{
	union {
		float single;
		double wide;
		uint16_t half;
		int32_t integer; /* little-endian */
	} part = { .integer = (int32_t)value };

	if (type_part(type) == FFTD_FLOAT32)
		part.single = (float)value;
	else if (type_part(type) == FFTD_FLOAT64)
		part.wide = value;
	else if (type_part(type) == FFTD_FLOAT16)
		part.half = half_from_float((float)value);
	memcpy(to, &part, type_part_bytes(type));
}

static void put(const struct array *array, char *first, int64_t index, double re, double im)
{
	int64_t row = index / array->count[1], column = index % array->count[1];
	char *at = first +
	           (row * array->stride[0] + column * array->stride[1]) * type_bytes(array->type);

	put_part(array->type, at, re);
	if (type_is_complex(array->type))
		put_part(array->type, at + type_part_bytes(array->type), im);
}

/* By rows or by columns, either way along them, and with or without gaps. */
static struct array random_plane(struct random *random, uint32_t type, int64_t rows,
                                 int64_t columns)
{
	static const int64_t steps[] = { 1, 1, 1, -1, 2, -3 };
	struct array array = { type, 2, { rows, columns }, { 0 } };
	int inner = random_one_in(random, 2);

	array.stride[inner] = random_pick(random, steps);
	array.stride[!inner] =
		llabs(array.stride[inner]) * array.count[inner] + random_between(random, 0, 1);
	return array;
}

static void assert_converts(struct random *random, uint32_t from_type, uint32_t to_type)
{
	int64_t rows = random_between(random, 1, 40), columns = random_between(random, 1, 40);
	struct array from = random_plane(random, from_type, rows, columns);
	struct array to = random_plane(random, to_type, rows, columns);
	struct span in = array_span(&from), out = array_span(&to);
	char *input = must_allocate(in.bytes);
	char *actual = memset(must_allocate(out.bytes), 0x55, out.bytes);
	char *expected = memset(must_allocate(out.bytes), 0x55, out.bytes);
	int64_t lowest = type_is_unsigned(type_part(from_type)) ? 128 : -127;
	struct move move;

	move_init(&move, &from, &to, &to);
	if (!type_is_integer(to_type)) {
		move.scale = random_between(random, 1, 2) / 2.0;
		move.offset = random_one_in(random, 3) ? 0.5 : 0;
		move.conjugate = type_is_complex(from_type) && random_one_in(random, 3);
	}
	for (int64_t i = 0; i < rows * columns; i++) {
		double re = lowest + i % 127, im = lowest + i % 113;
		double im_scale = move.conjugate ? -move.scale : move.scale;

		put(&from, input + in.origin, i, re, im);
		put(&to, expected + out.origin, i, (re - move.offset) * move.scale,
		    type_is_complex(from_type) ? (im - move.offset) * im_scale : 0);
	}
	move_run(&move, input + in.origin, actual + out.origin);
	cr_assert(memcmp(actual, expected, out.bytes) == 0, "wrong from %s to %s",
	          type_name(from_type), type_name(to_type));
	free(input);
	free(actual);
	free(expected);
}

Test(move, every_pair_of_types_is_right_in_any_layout)
{
	struct random random = random_start(1);

	for (uint32_t from = FFTD_FLOAT32; type_is_described(from); from++)
		for (uint32_t to = FFTD_FLOAT32; type_is_described(to); to++)
			for (int round = 0; round < 60 && (to == from || !type_is_integer(to));
			     round++)
				assert_converts(&random, from, to);
}
