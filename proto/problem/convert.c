#include "proto/problem/convert.h"

#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "proto/base/util.h"

/* These functions are written once and compiled for each pair of types. */
#define SPECIALISED static inline __attribute__((always_inline))

enum {
	GROUP = 4 /* elements at a time, which the compiler can make a vector of */
};

/* Stores that go around the cache spare the bus a read of every line that they replace. */
static void copy_around_cache(char *to, const char *from, size_t bytes)
{
#ifdef __SSE2__
	size_t done = min64(-(uintptr_t)to % CACHE_LINE, bytes);

	memcpy(to, from, done);
	for (; done + CACHE_LINE <= bytes; done += CACHE_LINE)
		for (int i = 0; i < 4; i++)
			_mm_stream_si128((__m128i *)(to + done) + i,
			                 _mm_loadu_si128((const __m128i *)(from + done) + i));
	_mm_sfence();
	memcpy(to + done, from + done, bytes - done);
#else
	memcpy(to, from, bytes);
#endif
}

/* What happens to each element. The types are constants in every loop but one. */
struct conversion {
	uint32_t from_type, to_type;
	bool verbatim, plain;    /* plain: between computed types, with no offset */
	double offset, scale[2]; /* of the real and the imaginary part */
};

#define READ_AS(type, from) (*(type *)memcpy(&(type){ 0 }, from, sizeof(type)))

SPECIALISED double read_part(uint32_t type, const char *from)
{
	switch (type_part(type)) {
	case FFTD_FLOAT32:
		return READ_AS(float, from);
	case FFTD_FLOAT64:
		return READ_AS(double, from);
	case FFTD_FLOAT16:
		return half_to_float(READ_AS(uint16_t, from));
	case FFTD_INT8:
		return READ_AS(int8_t, from);
	case FFTD_UINT8:
		return READ_AS(uint8_t, from);
	case FFTD_INT16:
		return READ_AS(int16_t, from);
	default:
		return READ_AS(int32_t, from);
	}
}

SPECIALISED void convert_part(struct conversion c, int part, const char *from, char *to)
{
	double value = 0;

	if (part == 0 || type_is_complex(c.from_type)) {
		value = read_part(c.from_type, from + part * type_part_bytes(c.from_type));
		value = c.plain ? value : value - c.offset;
	}
	to += part * type_part_bytes(c.to_type);
	if (type_is_double(c.to_type))
		memcpy(to, &(double){ value * c.scale[part] }, sizeof(double));
	else if (type_is_computed(c.to_type))
		memcpy(to, &(float){ (float)value * (float)c.scale[part] }, sizeof(float));
	else
		memcpy(to, &(uint16_t){ half_from_float((float)(value * c.scale[part])) },
		       sizeof(uint16_t));
}

SPECIALISED void convert(struct conversion c, const char *restrict from, char *restrict to)
{
	if (c.verbatim) {
		memcpy(to, from, type_bytes(c.to_type));
		return;
	}
	convert_part(c, 0, from, to);
	if (type_is_complex(c.to_type))
		convert_part(c, 1, from, to);
}

SPECIALISED void convert_rows(struct conversion c, struct move_axis x, struct move_axis y,
                              const char *restrict from, char *restrict to)
{
	for (int64_t j = 0; j < y.present; j++) {
		const char *source = from + j * y.from_stride;
		char *target = to + j * y.to_stride;
		int64_t i = 0;

		for (; i + GROUP <= x.present; i += GROUP)
#pragma GCC unroll 4
			for (int k = 0; k < GROUP; k++)
				convert(c, source + (i + k) * x.from_stride,
				        target + (i + k) * x.to_stride);
		for (; i < x.present; i++)
			convert(c, source + i * x.from_stride, target + i * x.to_stride);
	}
}

SPECIALISED void convert_packed(struct conversion c, int64_t count, const char *from, char *to)
{
#pragma omp simd
	for (int64_t i = 0; i < count; i++)
		convert(c, from + i * type_bytes(c.from_type), to + i * type_bytes(c.to_type));
}

/* The compiler does better for each stride that it knows. */
SPECIALISED void convert_block(struct conversion c, struct move_axis x, struct move_axis y,
                               const char *from, char *to)
{
	if (x.to_stride != type_bytes(c.to_type)) {
		convert_rows(c, x, y, from, to);
	} else if (c.verbatim || x.from_stride != type_bytes(c.from_type)) {
		x.to_stride = type_bytes(c.to_type);
		convert_rows(c, x, y, from, to);
	} else {
		for (int64_t j = 0; j < y.present; j++)
			convert_packed(c, x.present, from + j * y.from_stride,
			               to + j * y.to_stride);
	}
}

SPECIALISED struct conversion conversion_of(const struct move *move, uint32_t from_type,
                                            uint32_t to_type)
{
	return (struct conversion){ from_type, to_type, .offset = move->offset,
		                    .scale = { move->scale,
		                               move->conjugate ? -move->scale : move->scale } };
}

#define LOOP(name)                                                           \
	static void name(const struct move *move, const struct move_axis *x, \
	                 const struct move_axis *y, const char *from, char *to)

/* ---- Copies, for which only the size of a type matters ---- */

LOOP(copy_rows)
{
	int64_t bytes = x->present * type_bytes(move->to_type);

	for (int64_t j = 0; j < y->present; j++) {
		if (move->bypass_cache && bytes >= 4 * KIB)
			copy_around_cache(to + j * y->to_stride, from + j * y->from_stride, bytes);
		else
			memcpy(to + j * y->to_stride, from + j * y->from_stride, bytes);
	}
}

#define DEFINE_COPY(bytes, type)                                                                 \
	LOOP(copy_##bytes)                                                                       \
	{                                                                                        \
		(void)move;                                                                      \
		convert_block((struct conversion){ type, type, .verbatim = true }, *x, *y, from, \
		              to);                                                               \
	}

DEFINE_COPY(1, FFTD_INT8)
DEFINE_COPY(2, FFTD_INT16)
DEFINE_COPY(4, FFTD_FLOAT32)
DEFINE_COPY(8, FFTD_COMPLEX64)
DEFINE_COPY(16, FFTD_COMPLEX128)

static convert_loop *const copies[] = {
	[1] = copy_1, [2] = copy_2, [4] = copy_4, [8] = copy_8, [16] = copy_16
};

/* ---- Conversions ---- */

/* Several times as slow as the others. */
LOOP(convert_any)
{
	convert_rows(conversion_of(move, move->from_type, move->to_type), *x, *y, from, to);
}

/* clang-format off */
#define TO_COMPLEX(X, FROM) X(FROM, COMPLEX64) X(FROM, COMPLEX128)
#define TO_ANY(X, FROM) X(FROM, FLOAT32) X(FROM, FLOAT64) TO_COMPLEX(X, FROM)
#define PAIRS(X)                                      \
	TO_ANY(X, FLOAT32) TO_ANY(X, COMPLEX64)       \
	TO_ANY(X, FLOAT64) TO_ANY(X, COMPLEX128)      \
	TO_ANY(X, FLOAT16) TO_COMPLEX(X, COMPLEX32)   \
	TO_ANY(X, INT8)    TO_COMPLEX(X, INT8_IQ)     \
	TO_ANY(X, UINT8)   TO_COMPLEX(X, UINT8_IQ)    \
	TO_ANY(X, INT16)   TO_COMPLEX(X, INT16_IQ)    \
	TO_ANY(X, INT32)   TO_COMPLEX(X, INT32_IQ)
/* clang-format on */

#define DEFINE_PAIR(FROM, TO)                                                      \
	LOOP(convert_##FROM##_to_##TO)                                             \
	{                                                                          \
		struct conversion c = conversion_of(move, FFTD_##FROM, FFTD_##TO); \
                                                                                   \
		c.plain = type_is_computed(FFTD_##FROM);                           \
		convert_block(c, *x, *y, from, to);                                \
	}
#define LIST_PAIR(FROM, TO) [FFTD_##FROM][FFTD_##TO] = convert_##FROM##_to_##TO,

PAIRS(DEFINE_PAIR)

static convert_loop *const pairs[FFTD_BOOL + 1][FFTD_COMPLEX128 + 1] = { PAIRS(LIST_PAIR) };

convert_loop *convert_loop_for(const struct move *move)
{
	if (move->from_type == move->to_type && move->offset == 0 && move->scale == 1 &&
	    !move->conjugate)
		return move_has_packed_rows(move) ? copy_rows : copies[type_bytes(move->to_type)];
	if (!type_is_computed(move->to_type) ||
	    (type_is_computed(move->from_type) && move->offset != 0))
		return convert_any;
	return pairs[move->from_type][move->to_type] ?: convert_any;
}
