#include "daemon/worker/cuda/kernels.h"

#include <algorithm>
#include <initializer_list>

namespace
{

constexpr int block_threads = 256;
constexpr int64_t max_threads = 1 << 24;
/* Enough to fill the link. More would only crowd out the other direction, and other jobs. */
constexpr int64_t link_threads = 1 << 14;

template <typename Real> struct alignas(2 * sizeof(Real)) Complex {
	Real re, im;
};

/* A complex number need only be aligned like its parts, but one access is half the traffic. */
template <typename Part, typename Real>
__device__ Complex<Real> load(const char *from, bool is_complex)
{
	const Part *parts = reinterpret_cast<const Part *>(from);
	Complex<Part> value;

	if (!is_complex)
		value = { parts[0], 0 };
	else if (reinterpret_cast<uintptr_t>(from) % sizeof(value) == 0)
		value = *reinterpret_cast<const Complex<Part> *>(from);
	else
		value = { parts[0], parts[1] };
	return { static_cast<Real>(value.re), static_cast<Real>(value.im) };
}

template <typename Real> __device__ void store(char *to, bool is_complex, Complex<Real> value)
{
	Real *parts = reinterpret_cast<Real *>(to);

	if (is_complex && reinterpret_cast<uintptr_t>(to) % sizeof(value) == 0) {
		*reinterpret_cast<Complex<Real> *>(to) = value;
		return;
	}
	parts[0] = value.re;
	if (is_complex)
		parts[1] = value.im;
}

__device__ int64_t first_index()
{
	return static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
}

__device__ int64_t index_step()
{
	return static_cast<int64_t>(gridDim.x) * blockDim.x;
}

/* One thread to an element. Index is 32 bits where that is enough, as division is far cheaper. */
template <typename Real, typename Index>
__global__ void move_kernel(const move move, int64_t elements, const char *from, char *to)
{
	bool from_double = move.from_type == FFTD_FLOAT64 || move.from_type == FFTD_COMPLEX128;
	Real scale = static_cast<Real>(move.scale);

	for (int64_t element = first_index(); element < elements; element += index_step()) {
		Complex<Real> value = { 0, 0 };
		int64_t from_offset = 0, to_offset = 0;
		Index rest = element;
		bool present = true;

		for (int i = 0; i < move.rank; i++) {
			const move_axis &axis = move.axes[i];
			Index outer = i + 1 < move.rank ? rest / static_cast<Index>(axis.count) : 0;
			int64_t index = rest - outer * static_cast<Index>(axis.count);

			present &= index < axis.present;
			from_offset += index * axis.from_stride;
			to_offset += index * axis.to_stride;
			rest = outer;
		}
		if (present) {
			bool is_complex = move.from_type >= FFTD_COMPLEX64;

			value = from_double ? load<double, Real>(from + from_offset, is_complex)
			                    : load<float, Real>(from + from_offset, is_complex);
			value = { value.re * scale, value.im * (move.conjugate ? -scale : scale) };
		}
		store(to + to_offset, move.to_type >= FFTD_COMPLEX64, value);
	}
}

template <typename Real> __global__ void edges_kernel(edges edges, Complex<Real> *rows)
{
	for (int64_t i = first_index(); i < edges.rows; i += index_step()) {
		Complex<Real> *row = rows + i * edges.row_elements;

		row[0] = { row[0].re * static_cast<Real>(edges.first_scale), 0 };
		row[edges.nyquist].im = 0;
	}
}

__global__ void trap_kernel()
{
	__trap();
}

/* By precision, then by whether indices need 64 bits. */
const void *const move_kernels[2][2] = {
	{ (void *)move_kernel<float, uint32_t>, (void *)move_kernel<float, uint64_t> },
	{ (void *)move_kernel<double, uint32_t>, (void *)move_kernel<double, uint64_t> },
};
const void *const edges_kernels[2] = { (void *)edges_kernel<float>, (void *)edges_kernel<double> };

cudaError_t launch(const void *kernel, int64_t threads, void **arguments, cudaStream_t stream)
{
	int64_t blocks = (std::min(threads, max_threads) + block_threads - 1) / block_threads;

	return cudaLaunchKernel(kernel, dim3(blocks), dim3(block_threads), arguments, 0, stream);
}

} // namespace

cudaError_t kernels_load(void)
{
	cudaFuncAttributes attributes;

	for (int precision = 0; precision < 2; precision++)
		for (const void *kernel : { move_kernels[precision][0], move_kernels[precision][1],
		                            edges_kernels[precision] })
			if (cudaError_t error = cudaFuncGetAttributes(&attributes, kernel))
				return error;
	return cudaSuccess;
}

cudaError_t launch_move(const struct move *move, const char *from, char *to, bool crosses_link,
                        cudaStream_t stream)
{
	int64_t elements = 1;
	void *arguments[] = { const_cast<struct move *>(move), &elements, &from, &to };

	for (int i = 0; i < move->rank; i++)
		elements *= move->axes[i].count;
	return launch(move_kernels[type_is_double(move->to_type)][elements > UINT32_MAX],
	              crosses_link ? std::min(elements, link_threads) : elements, arguments,
	              stream);
}

cudaError_t launch_edges(const struct edges *edges, char *rows, cudaStream_t stream)
{
	void *arguments[] = { const_cast<struct edges *>(edges), &rows };

	return launch(edges_kernels[type_is_double(edges->type)], edges->rows, arguments, stream);
}

cudaError_t launch_trap(cudaStream_t stream)
{
	return launch((void *)trap_kernel, 1, nullptr, stream);
}
