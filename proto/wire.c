#include "proto/wire.h"

#include <assert.h>
#include <inttypes.h>

#include "proto/description.h"

static_assert((int)WIRE__CODE__OUTPUT_UNSAFE == (int)FFTD_E_OUTPUT_UNSAFE,
              "wire.Code and enum fftd_status have the same numbers");

Wire__Description *wire_encode(struct wire_description *wire, const struct fftd_description *d)
{
	Wire__Description *message = &wire->message;

	wire__description__init(message);
	message->in_type = d->in_type;
	message->out_type = d->out_type;
	message->direction = d->direction;
	message->scaling = d->scaling;
	message->backend = d->backend;
	message->n_axes = d->rank;
	message->axes = wire->pointers;
	for (uint32_t i = 0; i < d->rank; i++) {
		Wire__Axis *axis = wire->pointers[i] = &wire->axes[i];

		wire__axis__init(axis);
		axis->extent = d->axes[i].extent;
		axis->length = d->axes[i].length;
		axis->in_stride = d->axes[i].in_stride;
		axis->out_stride = d->axes[i].out_stride;
		axis->role = d->axes[i].role;
	}
	return message;
}

enum fftd_status wire_check_known(const ProtobufCMessage *message, struct error *error)
{
	if (!message->n_unknown_fields)
		return FFTD_OK;
	return fail(error, FFTD_E_UNSUPPORTED,
	            "fftd " FFTD_VERSION " does not know field %" PRIu32 " of %s: upgrade it",
	            message->unknown_fields[0].tag, message->descriptor->short_name);
}

enum fftd_status wire_decode(const Wire__Description *message, struct fftd_description *d,
                             struct error *error)
{
	if (!message)
		return fail(error, FFTD_E_INVALID, "the plan has no description");
	if (wire_check_known(&message->base, error))
		return error->status;
	*d = (struct fftd_description){
		.size = sizeof(*d),
		.in_type = message->in_type,
		.out_type = message->out_type,
		.direction = message->direction,
		.scaling = message->scaling,
		.backend = message->backend,
		.rank = message->n_axes,
	};
	for (size_t i = 0; i < message->n_axes && i < FFTD_MAX_AXES; i++) {
		const Wire__Axis *axis = message->axes[i];

		if (wire_check_known(&axis->base, error))
			return error->status;
		d->axes[i] = (struct fftd_axis){
			.extent = axis->extent,
			.length = axis->length,
			.in_stride = axis->in_stride,
			.out_stride = axis->out_stride,
			.role = axis->role,
		};
	}
	return description_check(d, error);
}
