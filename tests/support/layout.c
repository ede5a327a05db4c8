#include "tests/support/layout.h"

#include <string.h>

static struct layout layout_of(const struct fftd_description *d, bool is_input)
{
	uint32_t type = is_input ? d->in_type : d->out_type;
	struct layout layout = {
		.is_complex = type == FFTD_COMPLEX64 || type == FFTD_COMPLEX128,
		.is_double = type == FFTD_FLOAT64 || type == FFTD_COMPLEX128,
		.rank = d->rank,
		.elements = 1,
	};
	int64_t lowest = 0, highest = 0;

	layout.element_bytes = (layout.is_double ? 8 : 4) * (layout.is_complex ? 2 : 1);
	for (int i = 0; i < layout.rank; i++) {
		const struct fftd_axis *axis = &d->axes[i];
		int64_t count = axis->length,
			stride = is_input ? axis->in_stride : axis->out_stride;

		if (axis->role == FFTD_AXIS_HALVED && layout.is_complex)
			count = count / 2 + 1;
		if (is_input && count > axis->extent)
			count = axis->extent;
		layout.count[i] = count;
		layout.stride[i] = stride;
		layout.elements *= count;
		*(stride < 0 ? &lowest : &highest) += (count - 1) * stride;
	}
	if (layout.elements) {
		layout.bytes = (highest - lowest + 1) * layout.element_bytes;
		layout.origin = -lowest * layout.element_bytes;
	}
	return layout;
}

struct layout layout_of_input(const struct fftd_description *description)
{
	return layout_of(description, true);
}

struct layout layout_of_output(const struct fftd_description *description)
{
	return layout_of(description, false);
}

int64_t layout_offset(const struct layout *layout, int64_t index)
{
	int64_t distance = 0;

	for (int i = layout->rank - 1; index && i >= 0; i--) {
		distance += index % layout->count[i] * layout->stride[i];
		index /= layout->count[i];
	}
	return layout->origin + distance * layout->element_bytes;
}

static long double load_part(const char *at, bool is_double)
{
	double wide;
	float narrow;

	if (is_double) {
		memcpy(&wide, at, sizeof(wide));
		return wide;
	}
	memcpy(&narrow, at, sizeof(narrow));
	return narrow;
}

static void store_part(char *at, bool is_double, long double value)
{
	if (is_double)
		memcpy(at, &(double){ value }, sizeof(double));
	else
		memcpy(at, &(float){ value }, sizeof(float));
}

struct point layout_load(const struct layout *layout, const void *lowest, int64_t index)
{
	const char *at = (const char *)lowest + layout_offset(layout, index);
	struct point value = { load_part(at, layout->is_double), 0 };

	if (layout->is_complex)
		value.im = load_part(at + layout->element_bytes / 2, layout->is_double);
	return value;
}

void layout_store(const struct layout *layout, void *lowest, int64_t index, struct point value)
{
	char *at = (char *)lowest + layout_offset(layout, index);

	store_part(at, layout->is_double, value.re);
	if (layout->is_complex)
		store_part(at + layout->element_bytes / 2, layout->is_double, value.im);
}
