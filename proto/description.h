/* What a struct fftd_description means, and whether it makes sense. */
#ifndef PROTO_DESCRIPTION_H
#define PROTO_DESCRIPTION_H

#include <stddef.h>

#include "proto/array.h"
#include "proto/error.h"

enum side {
	SIDE_IN,
	SIDE_OUT,
	SIDES
};

extern const char *const side_names[SIDES];

/* Everything but the strides. */
enum fftd_status description_check_shape(const struct fftd_description *description,
                                         struct error *error);

/* The functions below take only descriptions that have passed this. */
enum fftd_status description_check(const struct fftd_description *description, struct error *error);

/* The elements that the transform reads, so without those cropped away, or those it writes. */
struct array description_array(const struct fftd_description *description, enum side side);

/* Takes the strides of that side from `array`. */
void description_set_strides(struct fftd_description *description, enum side side,
                             const struct array *array);

/* The bytes of memory that it needs on that side. */
int64_t description_bytes(const struct fftd_description *description, enum side side);

/* The error for a side that needs more than `available` bytes. */
enum fftd_status description_misfit(const struct fftd_description *description, enum side side,
                                    uint64_t available, struct error *error);

/*
 * Narrows it to indices [first, first + count) of a batch axis. `offsets` receives, for each side,
 * the distance from the lowest byte of the whole to the lowest byte of the slice.
 */
void description_slice(struct fftd_description *description, int index, int64_t first,
                       int64_t count, int64_t offsets[SIDES]);

/* Whether, with both sides at one address, each transform writes over no input but its own. */
bool description_can_overwrite(const struct fftd_description *description);

/* Checks a job's flags, and adds the description's direction if they name none. */
enum fftd_status description_resolve_flags(const struct fftd_description *description,
                                           uint32_t *flags, struct error *error);

/*
 * Names it for people, as in "float32 > complex64 forward [16] 1000:1024h". Batch axes are in
 * brackets, extent:length shows padding or cropping, and h marks the halved axis.
 */
void description_name(const struct fftd_description *description, char *name, size_t size);

const char *backend_name(uint32_t backend);

#endif
