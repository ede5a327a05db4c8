#include "client/cufft/device.h"

#include "proto/base/util.h"
#include "proto/problem/move.h"

#define MAX_PITCH INT32_MAX

cufftResult result_of_driver(int error, const char *deed)
{
	const char *name = NULL;

	if (!error)
		return CUFFT_SUCCESS;
	driver_find()->error_name(error, &name);
	return refuse(CUFFT_EXEC_FAILED, "CUDA could not %s: %s (%d)", deed, name ?: "an error",
	              error);
}

static bool is_default(const struct CUstream_st *handle)
{
	return (uintptr_t)handle <= LAST_DEFAULT_STREAM;
}

cufftResult stream_note(struct stream *stream, struct CUstream_st *handle)
{
	const struct driver *driver = driver_find();
	struct CUctx_st *context;

	*stream = (struct stream){ handle, 0 };
	if (is_default(handle) || (driver && !driver->stream_context(handle, &context) &&
	                           !driver->context_id(context, &stream->context_id)))
		return CUFFT_SUCCESS;
	return refuse(CUFFT_INVALID_VALUE, "%p is no CUDA stream", (void *)handle);
}

struct place place_of(void *pointer)
{
	const struct driver *driver = driver_find();
	struct place place = { .pointer = pointer };
	device_address address = (uintptr_t)pointer, start = 0;
	size_t bytes = 0;
	enum pointer_attribute attributes[] = { POINTER_CONTEXT, POINTER_MEMORY_TYPE,
		                                POINTER_DEVICE, POINTER_RANGE_START,
		                                POINTER_RANGE_BYTES };
	void *values[] = { &place.context, &place.type, &place.device, &start, &bytes };
	int error =
		driver ? driver->pointer_attributes(ARRAY_SIZE(values), attributes, values, address)
		       : DRIVER_NOT_INITIALISED;

	if (error)
		return (struct place){ pointer,
			               .error = error == DRIVER_NOT_INITIALISED ? 0 : error };
	place.room = bytes ? (int64_t)(start + bytes - address) : INT64_MAX;
	return place;
}

/* ---- Contexts and streams ---- */

/* After a reset, a thread's current context may be one that is no more. */
static bool find_current(const struct driver *driver, unsigned long long *id)
{
	struct CUctx_st *context = NULL;

	return !driver->context_current(&context) && context && !driver->context_id(context, id);
}

/* Memory from a pool has no context. The runtime would then take the device's primary one. */
static int enter_context_of(struct visit *visit, const struct driver *driver,
                            const struct place *place, unsigned long long *id)
{
	struct CUctx_st *context = place->context;
	int error;

	if (!context) {
		if ((error = driver->device_get(&visit->device, place->device)) ||
		    (error = driver->primary_retain(&context, visit->device)))
			return error;
		visit->has_retained = true;
	}
	if ((error = driver->context_push(context)))
		return error;
	visit->has_pushed = true;
	return driver->context_id(context, id);
}

static struct CUstream_st *stream_in(struct stream stream, unsigned long long context_id)
{
	if (is_default(stream.handle) || stream.context_id == context_id)
		return stream.handle;
	explain("a plan's stream is of a context that was reset or is not current, so the default "
	        "stream takes its place: call cufftSetStream() again");
	return NULL;
}

/* A blocking stream falls in behind the default one only when it is given something to do. */
static int wait_in_turn(const struct driver *driver, struct CUstream_st *stream)
{
	struct CUevent_st *event;
	int error = driver->event_create(&event, 0);

	if (error)
		return error;
	error = driver->event_record(event, stream) ?: driver->stream_wait(stream);
	driver->event_destroy(event);
	return error;
}

/*
 * Ordinary host memory waits for the stream too, since kernels can write it on some machines. But
 * it needs no context, and is transformed even if CUDA has failed.
 */
cufftResult visit_begin(struct visit *visit, struct stream stream, const struct place *in,
                        const struct place *out)
{
	const struct driver *driver = driver_find();
	const struct place *known = in->type == MEMORY_DEVICE || !out->type ? in : out;
	unsigned long long context_id = 0;
	int error = 0, capturing = 0;

	*visit = (struct visit){ 0 };
	if (!driver || !find_current(driver, &context_id)) {
		if (!driver || !known->type)
			return CUFFT_SUCCESS;
		if ((error = enter_context_of(visit, driver, known, &context_id)))
			return result_of_driver(error, "enter the context of an array");
	}
	visit->stream = stream_in(stream, context_id);
	error = driver->stream_is_capturing(visit->stream, &capturing);
	if (!error && capturing)
		return refuse(
			CUFFT_NOT_SUPPORTED,
			"the plan's stream is being captured, but a CUDA graph cannot call fftd");
	error = error ?: wait_in_turn(driver, visit->stream);
	return result_of_driver(known->type ? error : 0, "finish the earlier work in the stream");
}

void visit_end(const struct visit *visit)
{
	struct CUctx_st *context;

	if (visit->has_pushed)
		driver_find()->context_pop(&context);
	if (visit->has_retained)
		driver_find()->primary_release(visit->device);
}

/* ---- Copies ---- */

/* Waits even after an error, since copies that were accepted still use the host's memory. */
static cufftResult finish(const struct visit *visit, int error, const char *deed)
{
	int late = driver_find()->stream_wait(visit->stream);

	return result_of_driver(error ?: late, deed);
}

cufftResult visit_download(const struct visit *visit, const struct array *array, const char *from,
                           char *to)
{
	int error = driver_find()->download(to, (uintptr_t)from, array_span(array).bytes,
	                                    visit->stream);

	return finish(visit, error, "copy the input from the device");
}

/* An array as the driver can copy it: so many rows at a pitch, repeated along the other axes. */
struct rows {
	int64_t row_bytes;
	struct move_axis column;
	int loop_count;
	struct move_axis loops[FFTD_MAX_AXES];
};

static struct rows rows_of(const struct array *array)
{
	struct rows rows = { .row_bytes = type_bytes(array->type), .column.count = 1 };
	struct move move;

	move_init(&move, array, array, array);
	for (int i = 0; i < move.rank; i++) {
		struct move_axis axis = move.axes[i];

		if (axis.to_stride == rows.row_bytes) {
			rows.row_bytes *= axis.count;
		} else if (axis.count > rows.column.count && axis.to_stride <= MAX_PITCH) {
			rows.loops[rows.loop_count++] = rows.column;
			rows.column = axis;
		} else {
			rows.loops[rows.loop_count++] = axis;
		}
	}
	return rows;
}

static int upload_rows(const struct visit *visit, const struct rows *rows, int loop,
                       const char *from, char *to)
{
	int error = 0;

	if (loop < rows->loop_count) {
		int64_t step = rows->loops[loop].to_stride;

		for (int64_t i = 0; i < rows->loops[loop].count && !error; i++)
			error = upload_rows(visit, rows, loop + 1, from + i * step, to + i * step);
		return error;
	}
	if (rows->column.count == 1)
		return driver_find()->upload((uintptr_t)to, from, rows->row_bytes, visit->stream);

	const struct copy_of_rows copy = {
		.from = { .type = MEMORY_HOST, .host = from, .pitch = rows->column.to_stride },
		.to = { .type = MEMORY_DEVICE,
		        .device = (uintptr_t)to,
		        .pitch = rows->column.to_stride },
		.row_bytes = rows->row_bytes,
		.rows = rows->column.count,
	};

	return driver_find()->copy_rows(&copy, visit->stream);
}

/* Even writing back what a gap held could undo the work of another stream. */
cufftResult visit_upload(const struct visit *visit, const struct array *array, const char *from,
                         char *to)
{
	struct rows rows = rows_of(array);

	return finish(visit, upload_rows(visit, &rows, 0, from, to),
	              "copy the output to the device");
}
