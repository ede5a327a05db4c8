#include "proto/description.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "proto/util.h"

const char *const side_names[SIDES] = { "input", "output" };

static const char *const scaling_names[] = { "backward", "ortho", "forward", "none" };

const char *backend_name(uint32_t backend)
{
	static const char *const names[] = { "auto", "cuda", "cpu" };

	return backend < ARRAY_SIZE(names) ? names[backend] : NULL;
}

__attribute__((format(printf, 3, 4))) static void append(char *text, size_t size,
                                                         const char *format, ...)
{
	size_t used = strlen(text);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text + used, size - used, format, arguments);
	va_end(arguments);
}

static enum fftd_status check_fields(const struct fftd_description *d, struct error *error)
{
	const struct {
		const char *name;
		uint32_t value;
		bool known;
	} fields[] = {
		{ "input type", d->in_type, type_name(d->in_type) != NULL },
		{ "output type", d->out_type, type_name(d->out_type) != NULL },
		{ "direction", d->direction,
		  d->direction == FFTD_FORWARD || d->direction == FFTD_INVERSE },
		{ "scaling", d->scaling, d->scaling < ARRAY_SIZE(scaling_names) },
		{ "backend", d->backend, backend_name(d->backend) != NULL },
		{ "reserved value", d->reserved, d->reserved == 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (!fields[i].known)
			return fail(error, FFTD_E_INVALID, "unknown %s %" PRIu32, fields[i].name,
			            fields[i].value);
	if (d->rank > FFTD_MAX_AXES)
		return fail(error, FFTD_E_INVALID, "%" PRIu32 " axes are more than the limit of %d",
		            d->rank, FFTD_MAX_AXES);
	return FFTD_OK;
}

static enum fftd_status check_axis(const struct fftd_axis *axis, int index, struct error *error)
{
	if (axis->role > FFTD_AXIS_HALVED)
		return fail(error, FFTD_E_INVALID, "axis %d has the unknown role %" PRIu32, index,
		            axis->role);
	if (axis->reserved)
		return fail(error, FFTD_E_INVALID, "axis %d has a reserved field that is not 0",
		            index);
	if (axis->role != FFTD_AXIS_BATCH && axis->length < 1)
		return fail(error, FFTD_E_INVALID,
		            "axis %d has length %" PRId64
		            ", but a transform needs at least 1 point",
		            index, axis->length);
	if (axis->extent < 0)
		return fail(error, FFTD_E_INVALID, "axis %d has the negative extent %" PRId64,
		            index, axis->extent);
	if (axis->role == FFTD_AXIS_BATCH && axis->length != axis->extent)
		return fail(error, FFTD_E_INVALID,
		            "axis %d is not transformed, so its length %" PRId64
		            " must equal its extent %" PRId64,
		            index, axis->length, axis->extent);
	return FFTD_OK;
}

static enum fftd_status check_kind(const struct fftd_description *d, struct error *error)
{
	bool complex_in = type_is_complex(d->in_type), complex_out = type_is_complex(d->out_type);
	int halved = 0;

	for (uint32_t i = 0; i < d->rank; i++)
		halved += d->axes[i].role == FFTD_AXIS_HALVED;
	if (halved > 1)
		return fail(error, FFTD_E_INVALID, "%d axes are halved, but only one can be",
		            halved);
	if (!complex_out && (!complex_in || !halved))
		return fail(error, FFTD_E_INVALID,
		            "real output needs complex input and a halved axis");
	if (halved && complex_in && complex_out)
		return fail(error, FFTD_E_INVALID, "a halved axis needs real input or real output");
	return FFTD_OK;
}

static enum fftd_status check_size(const struct array *array, enum side side, struct error *error)
{
	struct span span;

	if (array_measure(array, &span))
		return FFTD_OK;
	return fail(error, FFTD_E_RANGE, "the size of the %s overflows the limit of 2^56 bytes",
	            side_names[side]);
}

enum fftd_status description_check_shape(const struct fftd_description *d, struct error *error)
{
	if (check_fields(d, error))
		return error->status;

	struct array whole[SIDES] = { { .type = d->in_type, .rank = d->rank },
		                      { .type = type_as(d->out_type, true), .rank = d->rank } };

	for (uint32_t i = 0; i < d->rank; i++) {
		if (check_axis(&d->axes[i], i, error))
			return error->status;
		whole[SIDE_IN].count[i] = d->axes[i].extent;
		whole[SIDE_OUT].count[i] = d->axes[i].length;
	}
	if (check_kind(d, error) || check_size(&whole[SIDE_IN], SIDE_IN, error) ||
	    check_size(&whole[SIDE_OUT], SIDE_OUT, error))
		return error->status;
	return FFTD_OK;
}

enum fftd_status description_check(const struct fftd_description *d, struct error *error)
{
	if (description_check_shape(d, error))
		return error->status;

	struct array in = description_array(d, SIDE_IN), out = description_array(d, SIDE_OUT);

	if (check_size(&in, SIDE_IN, error) || check_size(&out, SIDE_OUT, error))
		return error->status;
	if (array_may_overlap_itself(&out))
		return fail(error, FFTD_E_INVALID,
		            "the output overlaps itself: each output stride must step over all "
		            "that the shorter ones reach");
	return FFTD_OK;
}

struct array description_array(const struct fftd_description *d, enum side side)
{
	struct array array = { .type = side == SIDE_IN ? d->in_type : d->out_type,
		               .rank = d->rank };

	for (uint32_t i = 0; i < d->rank; i++) {
		const struct fftd_axis *axis = &d->axes[i];
		bool bins = axis->role == FFTD_AXIS_HALVED && type_is_complex(array.type);
		int64_t count = bins ? axis->length / 2 + 1 : axis->length;

		array.count[i] = side == SIDE_IN ? min64(count, axis->extent) : count;
		array.stride[i] = side == SIDE_IN ? axis->in_stride : axis->out_stride;
	}
	return array;
}

void description_set_strides(struct fftd_description *d, enum side side, const struct array *array)
{
	for (uint32_t i = 0; i < d->rank; i++)
		*(side == SIDE_IN ? &d->axes[i].in_stride : &d->axes[i].out_stride) =
			array->stride[i];
}

int64_t description_bytes(const struct fftd_description *d, enum side side)
{
	struct array array = description_array(d, side);

	return array_span(&array).bytes;
}

enum fftd_status description_misfit(const struct fftd_description *d, enum side side,
                                    uint64_t available, struct error *error)
{
	struct array array = description_array(d, side);
	char shape[160] = "";

	for (int i = 0; i < array.rank; i++)
		append(shape, sizeof(shape), "%s%" PRId64 " ", i ? "x " : "", array.count[i]);
	return fail(error, FFTD_E_RANGE,
	            "%s needs %" PRId64 " bytes (%s%s) but the buffer holds %" PRIu64,
	            side_names[side], array_span(&array).bytes, shape, type_name(array.type),
	            available);
}

void description_slice(struct fftd_description *d, int index, int64_t first, int64_t count,
                       int64_t offsets[SIDES])
{
	struct fftd_axis *axis = &d->axes[index];
	const int64_t step[SIDES] = { axis->in_stride * type_bytes(d->in_type),
		                      axis->out_stride * type_bytes(d->out_type) };

	for (int side = 0; side < SIDES; side++)
		offsets[side] = step[side] >= 0 ? first * step[side]
		                                : (first + count - axis->length) * step[side];
	axis->extent = axis->length = count;
}

/* True of equal layouts, and of real rows that lie at the start of their complex rows. */
bool description_can_overwrite(const struct fftd_description *d)
{
	struct array in = description_array(d, SIDE_IN), out = description_array(d, SIDE_OUT);
	bool same_rows = d->in_type == d->out_type;

	if (type_is_double(in.type) != type_is_double(out.type) || array_may_overlap_itself(&in))
		return false;
	for (uint32_t i = 0; i < d->rank; i++) {
		if (d->axes[i].role == FFTD_AXIS_HALVED) {
			int64_t bins = d->axes[i].length / 2 + 1;

			same_rows = in.stride[i] == 1 && out.stride[i] == 1 &&
			            (!type_is_complex(in.type) || in.count[i] == bins);
		} else if (in.count[i] != out.count[i] ||
		           (in.count[i] > 1 && in.stride[i] * type_bytes(in.type) !=
		                                       out.stride[i] * type_bytes(out.type))) {
			return false;
		}
	}
	return same_rows;
}

enum fftd_status description_resolve_flags(const struct fftd_description *d, uint32_t *flags,
                                           struct error *error)
{
	const uint32_t directions = FFTD_FORWARD | FFTD_INVERSE;

	if (*flags & ~(directions | FFTD_OVERWRITE))
		return fail(error, FFTD_E_INVALID, "unknown job flags 0x%" PRIx32, *flags);
	if ((*flags & directions) == directions)
		return fail(error, FFTD_E_INVALID, "a job cannot be both forward and inverse");
	if (!(*flags & directions))
		*flags |= d->direction;
	return FFTD_OK;
}

static bool is_row_major(const struct fftd_description *d, enum side side)
{
	struct array array = description_array(d, side), packed = array;
	int order[FFTD_MAX_AXES];

	for (int i = 0; i < array.rank; i++)
		order[i] = array.rank - 1 - i;
	array_pack(&packed, order);
	return array_equal(&array, &packed);
}

void description_name(const struct fftd_description *d, char *name, size_t size)
{
	snprintf(name, size, "%s > %s %s", type_name(d->in_type), type_name(d->out_type),
	         d->direction == FFTD_FORWARD ? "forward" : "inverse");
	for (const struct fftd_axis *axis = d->axes; axis < d->axes + d->rank; axis++) {
		bool halved = axis->role == FFTD_AXIS_HALVED;
		bool bins = halved && type_is_complex(d->in_type);

		if (axis->role == FFTD_AXIS_BATCH)
			append(name, size, " [%" PRId64 "]", axis->length);
		else if (axis->extent == (bins ? axis->length / 2 + 1 : axis->length))
			append(name, size, " %" PRId64, axis->length);
		else
			append(name, size, " %" PRId64 ":%" PRId64, axis->extent, axis->length);
		if (halved)
			append(name, size, "h");
	}
	for (int side = 0; side < SIDES; side++) {
		struct array array = description_array(d, side);

		if (is_row_major(d, side))
			continue;
		append(name, size, ", %s strides", side_names[side]);
		for (int i = 0; i < array.rank; i++)
			append(name, size, " %" PRId64, array.stride[i]);
	}
	if (d->scaling != FFTD_SCALE_BACKWARD)
		append(name, size, ", scaling %s", scaling_names[d->scaling]);
	if (d->backend != FFTD_BACKEND_AUTO)
		append(name, size, ", on %s", backend_name(d->backend));
}
