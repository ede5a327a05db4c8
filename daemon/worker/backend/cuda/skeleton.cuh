/*
 * What all fused kernels have in common. The worker carries this file as text for NVRTC, under
 * which every function is a device function. source.c writes the `Kernel` that fills it in, and
 * says whether the BULKY functions are inlined.
 *
 * A thread loads several elements before it computes or stores any. That keeps enough loads in
 * flight without __restrict__, which would be untrue where a result lies over an operand.
 */
#include "daemon/worker/backend/cuda/arguments.h"

#define INLINE __forceinline__

using Integer = long long;
using Unsigned = unsigned long long;

constexpr Integer greatest_integer = ~0ULL >> 1, least_integer = -greatest_integer - 1;

/* ---- Elements ---- */

struct Half {
	unsigned short bits;

	Half() = default;
	explicit Half(float value)
	{
		asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
	}
	explicit operator float() const
	{
		float value;

		asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
		return value;
	}
};

struct Bool {
	unsigned char byte;

	Bool() = default;
	explicit Bool(Integer value) : byte(value != 0)
	{
	}
	explicit operator Integer() const
	{
		return byte != 0;
	}
};

template <typename Part, int parts, int alignment> struct alignas(alignment) Element {
	Part part[parts];
};

union Constant {
	double real;
	Integer integer;
};

/* The host has room for the most that any kernel takes, and a launch copies only this much. */
template <typename Item, int count> struct List {
	Item item[count];
};

struct Arrays {
	char *const *starts;
	const Integer *strides; /* `rank` of them for each */
};

template <typename Type, int access, unsigned still, unsigned unit, typename Index, int rank>
INLINE Type &at(Arrays arrays, const Index (&index)[rank])
{
	Index offset = 0;

#pragma unroll
	for (int axis = 0; axis < rank; axis++)
		if (!(still >> axis & 1))
			offset += index[axis] *
			          (unit >> axis & 1 ? 1
			                            : Index(arrays.strides[access * rank + axis]));
	return reinterpret_cast<Type *>(
		arrays.starts[access])[sizeof(Index) == 4 ? int(offset) : Integer(offset)];
}

/* ---- Instructions ---- */

template <typename Real> INLINE Real add(Real a, Real b)
{
	return a + b;
}

template <typename Real> INLINE Real subtract(Real a, Real b)
{
	return a - b;
}

template <typename Real> INLINE Real multiply(Real a, Real b)
{
	return a * b;
}

template <typename Real> INLINE Real negate(Real a)
{
	return -a;
}

template <typename Real> INLINE Real absolute(Real a)
{
	return fabs(a);
}

template <typename Real> BULKY Real power(Real a, Real b)
{
	return pow(a, b);
}

template <typename Real> BULKY Real exponential(Real a)
{
	return exp(a);
}

template <typename Real> BULKY Real logarithm(Real a)
{
	return log(a);
}

template <typename Real> BULKY Real hyperbolic_tangent(Real a)
{
	return tanh(a);
}

template <typename Real> BULKY Real arctangent(Real a, Real b)
{
	return atan2(a, b);
}

template <typename Real> BULKY Real hypotenuse(Real a, Real b)
{
	return hypot(a, b);
}

template <typename Scalar> INLINE Scalar minimum(Scalar a, Scalar b)
{
	return a < b || a != a ? a : b;
}

template <typename Scalar> INLINE Scalar maximum(Scalar a, Scalar b)
{
	return a > b || a != a ? a : b;
}

template <typename Real> INLINE Integer to_integer(Real a)
{
	return fabs(a) < -Real(least_integer) ? Integer(a) : least_integer;
}

template <typename Real> BULKY Real modulo(Real a, Real b)
{
	Real rest = fmod(a, b);

	if (rest == 0)
		return copysign(Real(0), b);
	return (rest < 0) != (b < 0) ? rest + b : rest;
}

template <typename Real> BULKY Real floor_divide(Real a, Real b)
{
	if (b == 0)
		return a / b;

	Real rest = fmod(a, b), quotient = (a - rest) / b;

	if (rest != 0 && (rest < 0) != (b < 0))
		quotient -= 1;
	if (quotient == 0)
		return copysign(Real(0), a / b);

	Real whole = floor(quotient);

	return quotient - whole > Real(0.5) ? whole + 1 : whole;
}

template <typename Real> struct Angle {
	Real sine, cosine;
};

template <typename Real> BULKY Angle<Real> angle_of(Real radians)
{
	Angle<Real> angle;

	sincos(radians, &angle.sine, &angle.cosine);
	return angle;
}

INLINE Integer add(Integer a, Integer b)
{
	return Unsigned(a) + Unsigned(b);
}

INLINE Integer subtract(Integer a, Integer b)
{
	return Unsigned(a) - Unsigned(b);
}

INLINE Integer multiply(Integer a, Integer b)
{
	return Unsigned(a) * Unsigned(b);
}

INLINE Integer negate(Integer a)
{
	return -Unsigned(a);
}

INLINE Integer absolute(Integer a)
{
	return a < 0 ? negate(a) : a;
}

BULKY Integer power(Integer base, Integer exponent)
{
	Integer product = exponent >= 0;

	for (; exponent > 0; exponent >>= 1, base = multiply(base, base))
		if (exponent & 1)
			product = multiply(product, base);
	return product;
}

BULKY Integer modulo(Integer a, Integer b)
{
	Integer rest = b == 0 || b == -1 ? 0 : a % b;

	return rest && (rest < 0) != (b < 0) ? rest + b : rest;
}

BULKY Integer floor_divide(Integer a, Integer b)
{
	if (b == 0 || b == -1)
		return multiply(a, b);
	return a / b - (a % b && (a < 0) != (b < 0));
}

/* ---- Results: each takes values in rising order of their numbers, and merges with its like ----
 */

template <typename Scalar> struct Plain {
	Scalar value;

	INLINE void take(Scalar next, Unsigned)
	{
		value = next;
	}
	INLINE Scalar result() const
	{
		return value;
	}
};

template <typename Scalar, typename Wide> struct WideSum {
	Wide value;

	INLINE void clear()
	{
		value = 0;
	}
	INLINE void take(Scalar next, Unsigned)
	{
		value += next;
	}
	INLINE void merge(const WideSum &other)
	{
		value += other.value;
	}
	INLINE Scalar result() const
	{
		return Scalar(value);
	}
};

template <typename Scalar> struct Sum : WideSum<Integer, Unsigned> {
};

/* A float64 sum of float32 data has precision to spare, however long it is. */
template <> struct Sum<float> : WideSum<float, double> {
};

/* Knuth's TwoSum keeps what rounding takes. __dadd_rn() is never fused with a product. */
template <> struct Sum<double> {
	double value, error;

	INLINE void clear()
	{
		value = error = 0;
	}
	INLINE void take(double next, Unsigned)
	{
		double sum = __dadd_rn(value, next), part = sum - value;

		error += (value - (sum - part)) + __dadd_rn(next, -part);
		value = sum;
	}
	INLINE void merge(const Sum &other)
	{
		take(other.value, 0);
		error += other.error;
	}
	INLINE double result() const
	{
		return isfinite(value) ? value + error : value;
	}
};

/* The maximum if `sign` is 1, and the minimum if it is -1. */
template <typename Scalar, int sign> struct Extreme {
	Scalar value;

	INLINE void clear()
	{
		if (Scalar(0.5) == 0)
			value = Scalar(sign > 0 ? least_integer : greatest_integer);
		else
			value = Scalar(-sign * __longlong_as_double(0x7ffLL << 52));
	}
	INLINE bool loses_to(Scalar next) const
	{
		return value == value && !(sign > 0 ? next <= value : next >= value);
	}
	INLINE void take(Scalar next, Unsigned)
	{
		value = loses_to(next) ? next : value;
	}
	INLINE void merge(const Extreme &other)
	{
		take(other.value, 0);
	}
	INLINE Scalar result() const
	{
		return value;
	}
};

/* If nothing beats the value that it starts with, all are equal and the first is the answer. */
template <typename Scalar, int sign, typename Index> struct Place {
	Extreme<Scalar, sign> best;
	Index place;

	INLINE void clear()
	{
		best.clear();
		place = 0;
	}
	INLINE void take(Scalar next, Index number)
	{
		place = best.loses_to(next) ? number : place;
		best.take(next, number);
	}
	INLINE void merge(const Place &other)
	{
		if (other.place < place ? !other.best.loses_to(best.value)
		                        : best.loses_to(other.best.value))
			*this = other;
	}
	INLINE Integer result() const
	{
		return place;
	}
};

/* ---- Walking the box ---- */

INLINE unsigned divide(unsigned n, const fused_axis &by)
{
	return (n + __umulhi(n, unsigned(by.multiplier))) >> unsigned(by.shift);
}

INLINE Unsigned divide(Unsigned n, const fused_axis &by)
{
	return (n + __umul64hi(n, by.multiplier)) >> unsigned(by.shift);
}

/* Sets the indices along the axes in `mask` to those of their nth element. */
template <unsigned mask, typename Index, int rank>
INLINE void locate(Index (&index)[rank], Index n, const fused_axis *axes)
{
#pragma unroll
	for (int axis = 0; axis < rank; axis++) {
		if (mask >> axis & 1) {
			Index outer = mask >> axis > 1 ? divide(n, axes[axis]) : 0;

			index[axis] = n - outer * Index(axes[axis].count);
			n = outer;
		}
	}
}

template <typename Kernel, typename Index = typename Kernel::Index>
INLINE void map(const fused_pass &pass, const fused_axis *axes, Arrays arrays,
                const Constant *constants, void *)
{
	Index span = pass.span, outputs = pass.outputs;

	for (Index start = blockIdx.x * span; start < outputs; start += gridDim.x * span) {
		Index first = start + threadIdx.x, end = minimum(start + span, outputs);
		Index index[Kernel::in_flight][Kernel::rank];
		typename Kernel::Loaded loaded[Kernel::in_flight];

#pragma unroll
		for (int i = 0; i < Kernel::in_flight; i++) {
			locate<Kernel::kept>(index[i], first + i * FUSED_THREADS, axes);
			if (first + i * FUSED_THREADS < end)
				Kernel::load(loaded[i], arrays, index[i]);
		}
#pragma unroll
		for (int i = 0; i < Kernel::in_flight; i++) {
			typename Kernel::Results results;

			if (first + i * FUSED_THREADS >= end)
				break;
			Kernel::compute(results, loaded[i], constants, 0);
			Kernel::store(results, arrays, index[i]);
		}
	}
}

/* With a thread for each element. A small box takes about as long as fetching the code does. */
template <typename Kernel, typename Index = typename Kernel::Index>
INLINE void map_singly(const fused_pass &pass, const fused_axis *axes, Arrays arrays,
                       const Constant *constants, void *)
{
	Index n = blockIdx.x * FUSED_THREADS + threadIdx.x, index[Kernel::rank];
	typename Kernel::Loaded loaded;
	typename Kernel::Results results;

	if (n >= Index(pass.outputs))
		return;
	locate<Kernel::kept>(index, n, axes);
	Kernel::load(loaded, arrays, index);
	Kernel::compute(results, loaded, constants, 0);
	Kernel::store(results, arrays, index);
}

/* The threads of a block that share one output. Neighbouring threads take neighbouring values. */
template <typename Index> struct Team {
	unsigned size, member;
	unsigned pitch; /* from one member's thread to the next */
	Index output;

	INLINE Team(const fused_pass &pass, bool is_inner)
	{
		unsigned teams = FUSED_THREADS >> pass.along_bits;
		unsigned team =
			is_inner ? threadIdx.x >> pass.along_bits : threadIdx.x & (teams - 1);

		size = 1U << pass.along_bits;
		member = is_inner ? threadIdx.x & (size - 1) : threadIdx.x * size / FUSED_THREADS;
		pitch = is_inner ? 1 : teams;
		output = Index(blockIdx.x) * teams + team;
	}

	/* Leaves the team's results with member 0. Every thread of the block must come here. */
	template <typename Results> INLINE void gather(Results &own) const
	{
		__shared__ Results shared[FUSED_THREADS];

#pragma unroll 1
		for (unsigned half = size / 2; half; half /= 2) {
			if (member >= half && member < 2 * half)
				shared[threadIdx.x] = own;
			__syncthreads();
			if (member < half)
				own.merge(shared[threadIdx.x + half * pitch]);
		}
	}
};

/* If the length is split among blocks, this leaves partial results for finish(). */
template <typename Kernel, typename Index = typename Kernel::Index>
INLINE void reduce(const fused_pass &pass, const fused_axis *axes, Arrays arrays,
                   const Constant *constants, typename Kernel::Results *partials)
{
	Team<Index> team(pass, Kernel::reduced & 1);
	bool is_needed = team.output < Index(pass.outputs);
	Index start = blockIdx.y * Index(pass.span), index[Kernel::rank];
	Index end = is_needed ? minimum<Index>(start + pass.span, pass.length) : 0;
	typename Kernel::Results results;

	results.clear();
	locate<Kernel::kept>(index, team.output, axes);
#pragma unroll 1
	for (Index n = start + team.member; n < end; n += Kernel::in_flight * team.size) {
		typename Kernel::Loaded loaded[Kernel::in_flight];

#pragma unroll
		for (int i = 0; i < Kernel::in_flight; i++) {
			locate<Kernel::reduced>(index, minimum(n + i * team.size, end - 1), axes);
			Kernel::load(loaded[i], arrays, index);
		}
#pragma unroll
		for (int i = 0; i < Kernel::in_flight; i++)
			if (n + i * team.size < end)
				Kernel::compute(results, loaded[i], constants, n + i * team.size);
	}
	team.gather(results);
	if (!is_needed || team.member)
		return;
	if (pass.splits > 1)
		partials[team.output * pass.splits + blockIdx.y] = results;
	else
		Kernel::store(results, arrays, index);
}

template <typename Kernel, typename Index = typename Kernel::Index>
INLINE void finish(const fused_pass &pass, const fused_axis *axes, Arrays arrays, const Constant *,
                   const typename Kernel::Results *partials)
{
	Team<Index> team(pass, true);
	bool is_needed = team.output < Index(pass.outputs);
	Index length = is_needed ? pass.length : 0, index[Kernel::rank];
	typename Kernel::Results results;

	results.clear();
#pragma unroll 1
	for (Index n = team.member; n < length; n += team.size)
		results.merge(partials[team.output * length + n]);
	team.gather(results);
	locate<Kernel::kept>(index, team.output, axes);
	if (is_needed && !team.member)
		Kernel::store(results, arrays, index);
}

/* Every launch has the same arguments. Those that all kernels read lie together, at the front. */
#define ENTRY(name, walk)                                                                    \
	extern "C" __global__ __launch_bounds__(FUSED_THREADS) void name(                    \
		const fused_pass pass, const List<char *, Kernel::accesses> starts,          \
		const List<Constant, Kernel::constants> constants,                           \
		const List<fused_axis, Kernel::rank> axes,                                   \
		const List<Integer, Kernel::accesses * Kernel::rank> strides,                \
		Kernel::Results *partials)                                                   \
	{                                                                                    \
		walk<Kernel>(pass, axes.item, { starts.item, strides.item }, constants.item, \
		             partials);                                                      \
	}
