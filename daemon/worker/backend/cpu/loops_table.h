/*
 * The loops for one instruction set. A file defines LOOPS, TARGET, IS_SUPPORTED and, where glibc
 * has vector functions, the VECTOR macros, and includes this once.
 */
#include <tgmath.h>

#include "daemon/worker/backend/cpu/loops.h"
#include "daemon/worker/backend/cpu/sweep.h"

typedef double Real;
#include "daemon/worker/backend/elements.h"

#define SIMD _Pragma("omp simd")
#define UNROLLED _Pragma("GCC unroll 4")
#define INLINE static inline __attribute__((always_inline))

typedef int64_t integer;

/* NOLINTBEGIN(bugprone-macro-parentheses): many arguments are types */

/* ---- Arithmetic ---- */

/* The formula is of x, y and z. x has the type X, and the others have the type Y. */
#define COMPUTE(name, To, X, Y, formula)                                                          \
	TARGET static void name(void *to, const void *a, const void *b, const void *c, int count, \
	                        unsigned varying)                                                 \
	{                                                                                         \
		const X *xs = a;                                                                  \
		const Y *ys = b, *zs = c;                                                         \
                                                                                                  \
		for (To *out = to, *end = out + count; out < end; out += LANES) {                 \
			SIMD for (int i = 0; i < LANES; i++)                                      \
			{                                                                         \
				__attribute__((unused)) X x = xs[i];                              \
				__attribute__((unused)) Y y = ys[i], z = zs[i];                   \
                                                                                                  \
				out[i] = formula;                                                 \
			}                                                                         \
			xs += varying & 1 ? LANES : 0;                                            \
			ys += varying & 2 ? LANES : 0;                                            \
			zs += varying & 4 ? LANES : 0;                                            \
		}                                                                                 \
	}

#define ARITHMETIC(name, T, formula) COMPUTE(name##_##T, T, T, T, formula)

/*
 * glibc's libmvec has the same special values as its libm, and errs by at most 4 last places. It
 * takes unusual arguments one at a time, so it is spared common ones where the result `is_zero`.
 */
#if defined(VECTOR_BYTES) && defined(__GLIBC__) && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 235
#define PARAMETERS_v(T) T
#define PARAMETERS_vv(T) T, T
#define ARGUMENTS_v(x, y) x
#define ARGUMENTS_vv(x, y) x, y
#define NOWHERE ((mask){ 0 })
#define UNDERFLOW_float (-104)
#define UNDERFLOW_double (-746)
#define SUFFIX_float "f"
#define SUFFIX_double ""

typedef int32_t mask __attribute__((vector_size(VECTOR_BYTES)));
typedef float float_vector __attribute__((vector_size(VECTOR_BYTES), may_alias));
typedef double double_vector __attribute__((vector_size(VECTOR_BYTES), may_alias));

#define LIBRARY(name, T, arity, is_zero)                                                     \
	TARGET T##_vector vector_##name##_##T(PARAMETERS_##arity(T##_vector)) __asm__(       \
		VECTOR_ABI_##T #arity "_" #name SUFFIX_##T);                                 \
                                                                                             \
	TARGET static void name##_##T(void *to, const void *a, const void *b, const void *c, \
	                              int count, unsigned varying)                           \
	{                                                                                    \
		__attribute__((unused)) const T##_vector *xs = a, *ys = b, *zs = c;          \
		T##_vector *out = to, ones = (T##_vector){ 0 } + 1;                          \
                                                                                             \
		for (int i = 0; i * (int)(VECTOR_BYTES / sizeof(T)) < count; i++) {          \
			T##_vector x = xs[varying & 1 ? i : 0];                              \
			__attribute__((unused)) T##_vector y = ys[varying & 2 ? i : 0];      \
			mask spared = (mask)(is_zero);                                       \
                                                                                             \
			x = (T##_vector)(((mask)x & ~spared) | ((mask)ones & spared));       \
			x = vector_##name##_##T(ARGUMENTS_##arity(x, y));                    \
			out[i] = (T##_vector)((mask)x & ~spared);                            \
		}                                                                            \
	}
#else
#define CALL_v(name) name(x)
#define CALL_vv(name) name(x, y)
#define LIBRARY(name, T, arity, is_zero) ARITHMETIC(name, T, CALL_##arity(name))
#endif

#define IS_NAN_float(x) (isnan(x) != 0)
#define IS_NAN_double(x) (isnan(x) != 0)
#define IS_NAN_integer(x) false
#define WINNER(T, beats) (((x beats y) | IS_NAN_##T(x)) ? x : y)

#define ANY_SCALAR(T)                                  \
	ARITHMETIC(minimum, T, WINNER(T, <))           \
	ARITHMETIC(maximum, T, WINNER(T, >))           \
	COMPUTE(select_##T, T, integer, T, x ? y : z)  \
	COMPUTE(equal_##T, integer, T, T, x == y)      \
	COMPUTE(less_##T, integer, T, T, x < y)        \
	COMPUTE(less_equal_##T, integer, T, T, x <= y) \
	COMPUTE(to_float_##T, float, T, T, x)          \
	COMPUTE(to_double_##T, double, T, T, x)

#define FLOATING(T)                                                                             \
	INLINE T modulo_##T(T x, T y)                                                           \
	{                                                                                       \
		T rest = fmod(x, y);                                                            \
                                                                                                \
		return rest == 0 ? copysign(rest, y) : (rest < 0) != (y < 0) ? rest + y : rest; \
	}                                                                                       \
                                                                                                \
	INLINE T quotient_##T(T x, T y)                                                         \
	{                                                                                       \
		T rest = fmod(x, y);                                                            \
		T near = (x - rest) / y - (rest != 0 && (rest < 0) != (y < 0));                 \
                                                                                                \
		if (y == 0)                                                                     \
			return x / y;                                                           \
		return near == 0 ? copysign(near, x / y)                                        \
		                 : floor(near) + (near - floor(near) > (T)0.5);                 \
	}                                                                                       \
                                                                                                \
	ANY_SCALAR(T)                                                                           \
	ARITHMETIC(add, T, x + y)                                                               \
	ARITHMETIC(subtract, T, x - y)                                                          \
	ARITHMETIC(multiply, T, (x) * (y))                                                      \
	ARITHMETIC(divide, T, x / y)                                                            \
	ARITHMETIC(negate, T, -x)                                                               \
	ARITHMETIC(abs, T, fabs(x))                                                             \
	ARITHMETIC(floor_divide, T, quotient_##T(x, y))                                         \
	ARITHMETIC(remainder, T, modulo_##T(x, y))                                              \
	ARITHMETIC(sqrt, T, sqrt(x))                                                            \
	ARITHMETIC(copysign, T, copysign(x, y))                                                 \
	ARITHMETIC(floor, T, floor(x))                                                          \
	ARITHMETIC(rint, T, rint(x))                                                            \
	COMPUTE(to_integer_##T, integer, T, T, fabs(x) < (T)0x1p63 ? (integer)x : INT64_MIN)    \
	LIBRARY(exp, T, v, x < UNDERFLOW_##T)                                                   \
	LIBRARY(log, T, v, NOWHERE)                                                             \
	LIBRARY(sin, T, v, NOWHERE)                                                             \
	LIBRARY(cos, T, v, NOWHERE)                                                             \
	LIBRARY(tanh, T, v, NOWHERE)                                                            \
	LIBRARY(pow, T, vv, NOWHERE)                                                            \
	LIBRARY(atan2, T, vv, NOWHERE)                                                          \
	LIBRARY(hypot, T, vv, (x == 0) & (y == 0))

FLOATING(float)
FLOATING(double)

INLINE integer quotient_integer(integer x, integer y)
{
	if (y == 0 || y == -1)
		return (uint64_t)x * y;
	return x / y - (x % y != 0 && (x < 0) != (y < 0));
}

INLINE integer raise_integer(uint64_t base, integer exponent)
{
	uint64_t power = exponent >= 0;

	for (; exponent > 0; exponent /= 2, base *= base)
		if (exponent % 2)
			power *= base;
	return power;
}

ANY_SCALAR(integer)
ARITHMETIC(add, integer, (uint64_t)x + y)
ARITHMETIC(subtract, integer, (uint64_t)x - y)
ARITHMETIC(multiply, integer, ((uint64_t)x) * y)
ARITHMETIC(negate, integer, -(uint64_t)x)
ARITHMETIC(abs, integer, x < 0 ? -(uint64_t)x : (uint64_t)x)
ARITHMETIC(floor_divide, integer, quotient_integer(x, y))
ARITHMETIC(remainder, integer, y ? x - (uint64_t)quotient_integer(x, y) * y : 0)
ARITHMETIC(pow, integer, raise_integer(x, y))
ARITHMETIC(bit_and, integer, (x) & (y))
ARITHMETIC(bit_or, integer, x | y)
ARITHMETIC(bit_xor, integer, x ^ y)
ARITHMETIC(to_integer, integer, x)

/* ---- Loads and stores ---- */

#define ROWS(walk, how, stride, step, statement)                             \
	for (int64_t row = 0; row < (walk).rows; row++) {                    \
		how for (int64_t k = 0; k < (walk).count; k++)               \
		{                                                            \
			int64_t i = row * (walk).row_step + k * (step);      \
			int64_t at = row * (walk).row_stride + k * (stride); \
                                                                             \
			statement;                                           \
		}                                                            \
	}

/* Does `statement` for each element i of a register, which is element `at` in memory. */
#define WALK(given, statement)                       \
	const struct walk walk = *given;             \
                                                     \
	if (walk.step == 1 && walk.stride == 1)      \
		ROWS(walk, SIMD, 1, 1, statement)    \
	else if (walk.step == 1 && walk.stride == 0) \
		ROWS(walk, SIMD, 0, 1, statement)    \
	else                                         \
		ROWS(walk, UNROLLED, walk.stride, walk.step, statement)

#define TRANSFER(name, Stored, T, statement)                                                \
	TARGET static void name(void *memory, void *re, void *im, const struct walk *given) \
	{                                                                                   \
		Stored *parts = memory;                                                     \
		__attribute__((unused)) T *res = re, *ims = im;                             \
                                                                                            \
		WALK(given, statement)                                                      \
	}

/* `widen` and `cut` turn a stored part into a scalar and back. */
#define REAL_TYPE(name, Stored, T, widen, cut)                      \
	TRANSFER(load_##name, Stored, T, res[i] = widen(parts[at])) \
	TRANSFER(store_##name, Stored, T, parts[at] = cut(res[i]))  \
	COMPUTE(narrow_##name, T, T, T, widen((Stored)cut(x)))

#define PAIRED_TYPE(name, Stored, T, widen, cut)                                     \
	REAL_TYPE(name, Stored, T, widen, cut)                                       \
	TRANSFER(load_##name##_pair, Stored, T,                                      \
	         (res[i] = widen(parts[2 * at]), ims[i] = widen(parts[2 * at + 1]))) \
	TRANSFER(store_##name##_pair, Stored, T,                                     \
	         (parts[2 * at] = cut(res[i]), parts[2 * at + 1] = cut(ims[i])))

PAIRED_TYPE(float32, float, float, +, +)
PAIRED_TYPE(float64, double, double, +, +)
PAIRED_TYPE(float16, uint16_t, float, half_to_float, half_from_float)
PAIRED_TYPE(int8, int8_t, integer, (integer), +)
PAIRED_TYPE(uint8, uint8_t, integer, +, +)
PAIRED_TYPE(int16, int16_t, integer, +, +)
PAIRED_TYPE(int32, int32_t, integer, +, +)
REAL_TYPE(uint16, uint16_t, integer, +, +)
REAL_TYPE(uint32, uint32_t, integer, +, +)
REAL_TYPE(int64, int64_t, integer, +, +)
REAL_TYPE(truth, uint8_t, integer, !!, !!)

TARGET static void count_up(int64_t *indices, int64_t first, const struct walk *given)
{
	WALK(given, indices[i] = first + at)
}

/* ---- Reductions ---- */

/* The pair (x, m) takes in the pair (y, n). */
#define MERGE(name, T, Note, value, note)                                                  \
	TARGET static void name##_##T(void *values, void *notes, const void *other_values, \
	                              const void *other_notes, int count)                  \
	{                                                                                  \
		T *xs = values;                                                            \
		Note *ms = notes;                                                          \
		const T *ys = other_values;                                                \
		const Note *ns = other_notes;                                              \
                                                                                           \
		SIMD for (int i = 0; i < count; i++)                                       \
		{                                                                          \
			T x = xs[i], y = ys[i];                                            \
			__attribute__((unused)) Note m = ms[i], n = ns[i];                 \
                                                                                           \
			xs[i] = value;                                                     \
			ms[i] = note;                                                      \
		}                                                                          \
	}

/* A NaN beats any number, and among equals the lower index wins. */
#define STAYS(T, beats) \
	((x beats y) | (IS_NAN_##T(x) & !IS_NAN_##T(y)) | (((x == y) | IS_NAN_##T(x)) & (m < n)))

#define EXTREME(name, T, beats)                      \
	MERGE(name, T, integer, WINNER(T, beats), m) \
	MERGE(arg##name, T, integer, STAYS(T, beats) ? x : y, STAYS(T, beats) ? m : n)

MERGE(sum, double, double, x + y, m + (n + rounding_error(x, y, x + y)))
MERGE(sum, integer, integer, (uint64_t)x + y, m)
EXTREME(max, double, >)
EXTREME(min, double, <)
EXTREME(max, integer, >)
EXTREME(min, integer, <)
ARITHMETIC(total, double, sum_total((struct sum){ x, y }))

/* ---- The table ---- */

#define FLOATS(name) [SCALAR_FLOAT32] = name##_float, [SCALAR_FLOAT64] = name##_double
#define INTEGERS(name) [SCALAR_INTEGER] = name##_integer
#define ALL(name) FLOATS(name), INTEGERS(name)
#define WIDE(name) [SCALAR_FLOAT64] = name##_double, INTEGERS(name)
#define CONVERSIONS(T) to_float_##T, to_double_##T, to_integer_##T

#define REAL_TYPES(verb)                                                                         \
	[FFTD_FLOAT32] = verb##_float32, [FFTD_FLOAT64] = verb##_float64,                        \
	[FFTD_FLOAT16] = verb##_float16, [FFTD_INT8] = verb##_int8, [FFTD_UINT8] = verb##_uint8, \
	[FFTD_INT16] = verb##_int16, [FFTD_UINT16] = verb##_uint16, [FFTD_INT32] = verb##_int32, \
	[FFTD_UINT32] = verb##_uint32, [FFTD_INT64] = verb##_int64, [FFTD_BOOL] = verb##_truth

#define COMPLEX_TYPES(verb)                                                              \
	[FFTD_COMPLEX64] = verb##_float32_pair, [FFTD_COMPLEX128] = verb##_float64_pair, \
	[FFTD_COMPLEX32] = verb##_float16_pair, [FFTD_INT8_IQ] = verb##_int8_pair,       \
	[FFTD_UINT8_IQ] = verb##_uint8_pair, [FFTD_INT16_IQ] = verb##_int16_pair,        \
	[FFTD_INT32_IQ] = verb##_int32_pair

#define QUOTE(word) #word
#define NAME_OF(macro) QUOTE(macro)

/* NOLINTEND(bugprone-macro-parentheses) */

static bool is_supported(void)
{
	return IS_SUPPORTED;
}

const struct loops LOOPS = {
	.name = NAME_OF(LOOPS),
	.is_supported = is_supported,
	.compute = {
		[OP_ADD] = { ALL(add) },
		[OP_SUBTRACT] = { ALL(subtract) },
		[OP_MULTIPLY] = { ALL(multiply) },
		[OP_NEGATE] = { ALL(negate) },
		[OP_ABS] = { ALL(abs) },
		[OP_MINIMUM] = { ALL(minimum) },
		[OP_MAXIMUM] = { ALL(maximum) },
		[OP_FLOOR_DIVIDE] = { ALL(floor_divide) },
		[OP_REMAINDER] = { ALL(remainder) },
		[OP_POWER] = { ALL(pow) },
		[OP_SELECT] = { ALL(select) },
		[OP_EQUAL] = { ALL(equal) },
		[OP_LESS] = { ALL(less) },
		[OP_LESS_EQUAL] = { ALL(less_equal) },
		[OP_AND] = { INTEGERS(bit_and) },
		[OP_OR] = { INTEGERS(bit_or) },
		[OP_XOR] = { INTEGERS(bit_xor) },
		[OP_DIVIDE] = { FLOATS(divide) },
		[OP_SQRT] = { FLOATS(sqrt) },
		[OP_EXP] = { FLOATS(exp) },
		[OP_LOG] = { FLOATS(log) },
		[OP_SIN] = { FLOATS(sin) },
		[OP_COS] = { FLOATS(cos) },
		[OP_TANH] = { FLOATS(tanh) },
		[OP_ARCTAN2] = { FLOATS(atan2) },
		[OP_HYPOT] = { FLOATS(hypot) },
		[OP_COPYSIGN] = { FLOATS(copysign) },
		[OP_FLOOR] = { FLOATS(floor) },
		[OP_RINT] = { FLOATS(rint) },
	},
	.convert = { { CONVERSIONS(float) }, { CONVERSIONS(double) }, { CONVERSIONS(integer) } },
	.narrow = { REAL_TYPES(narrow) },
	.total = total_double,
	.load = { REAL_TYPES(load), COMPLEX_TYPES(load) },
	.store = { REAL_TYPES(store), COMPLEX_TYPES(store) },
	.merge = {
		[FFTD_REDUCE_SUM] = { WIDE(sum) },
		[FFTD_REDUCE_MAX] = { WIDE(max) },
		[FFTD_REDUCE_MIN] = { WIDE(min) },
		[FFTD_REDUCE_ARGMAX] = { WIDE(argmax) },
		[FFTD_REDUCE_ARGMIN] = { WIDE(argmin) },
	},
	.sweeps = { SWEEPS },
	.count_up = count_up,
};
