#include "client/cufft/transform.h"

#include <inttypes.h>
#include <stdatomic.h>

#include "client/preload/guest.h"
#include "proto/base/util.h"

static const struct kind {
	cufftType type;
	enum fftd_kind kind;
	enum fftd_type in, out;
} kinds[] = {
	{ CUFFT_C2C, FFTD_C2C, FFTD_COMPLEX64, FFTD_COMPLEX64 },
	{ CUFFT_R2C, FFTD_R2C, FFTD_FLOAT32, FFTD_COMPLEX64 },
	{ CUFFT_C2R, FFTD_C2R, FFTD_COMPLEX64, FFTD_FLOAT32 },
	{ CUFFT_Z2Z, FFTD_Z2Z, FFTD_COMPLEX128, FFTD_COMPLEX128 },
	{ CUFFT_D2Z, FFTD_D2Z, FFTD_FLOAT64, FFTD_COMPLEX128 },
	{ CUFFT_Z2D, FFTD_Z2D, FFTD_COMPLEX128, FFTD_FLOAT64 },
};

static const struct kind *kind_of(cufftType type)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (kinds[i].type == type)
			return &kinds[i];
	return NULL;
}

static bool is_real(const struct request *request)
{
	return kind_of(request->type)->in != kind_of(request->type)->out;
}

/* ---- Checks ---- */

static cufftResult check_shape(const struct request *request)
{
	double points = request->batch;

	if (!kind_of(request->type))
		return refuse(CUFFT_INVALID_TYPE, "%d is no cufftType", request->type);
	if (request->rank < 1 || request->rank > MAX_RANK)
		return refuse(CUFFT_INVALID_SIZE, "the rank is %d, but must be from 1 to %d",
		              request->rank, MAX_RANK);
	if (!request->n)
		return refuse(CUFFT_INVALID_VALUE, "the array of lengths is NULL");
	if (request->batch < 1)
		return refuse(CUFFT_INVALID_SIZE,
		              "the batch count is %" PRId64 ", but must be at least 1",
		              request->batch);
	for (int i = 0; i < request->rank; i++) {
		if (request->n[i] < 1)
			return refuse(CUFFT_INVALID_SIZE,
			              "axis %d has the length %" PRId64 ", but needs at least 1", i,
			              request->n[i]);
		points *= request->n[i];
	}
	if (points > MAX_ARRAY_BYTES)
		return refuse(CUFFT_INVALID_SIZE, "%g points are more than the limit of 2^56",
		              points);
	return CUFFT_SUCCESS;
}

static cufftResult check_layout(const char *side, const struct layout *layout, int64_t batch)
{
	if (layout->stride >= 1 && (layout->distance >= 0 || batch == 1))
		return CUFFT_SUCCESS;
	return refuse(CUFFT_INVALID_VALUE,
	              "the %s has the stride %" PRId64 " and the distance %" PRId64
	              ", but they must be at least 1 and 0",
	              side, layout->stride, layout->distance);
}

static bool is_advanced(const struct request *request)
{
	return request->in.embed;
}

cufftResult request_check(const struct request *request)
{
	cufftResult result = check_shape(request);

	if (!result && !request->in.embed != !request->out.embed)
		return refuse(CUFFT_INVALID_VALUE,
		              "only the %s has an embed, but both or neither must have one",
		              request->in.embed ? "input" : "output");
	if (result || !is_advanced(request))
		return result;
	return check_layout("input", &request->in, request->batch)
	               ?: check_layout("output", &request->out, request->batch);
}

/* ---- Layouts ---- */

/* The elements that the side of this type has along an axis. */
static int64_t count_along(const struct request *request, enum fftd_type type, int axis)
{
	bool halved = axis == request->rank - 1 && is_real(request) && type_is_complex(type);

	return halved ? request->n[axis] / 2 + 1 : request->n[axis];
}

/* The layout of a plan without embeds. It points to `embed`, which this fills in. */
static struct layout basic_layout(const struct request *request, enum fftd_type type, bool in_place,
                                  int64_t embed[MAX_RANK])
{
	struct layout layout = { embed, 1, 1 };

	for (int i = 0; i < request->rank; i++) {
		bool padded = i == request->rank - 1 && in_place && !type_is_complex(type);

		embed[i] = padded ? 2 * (request->n[i] / 2 + 1) : count_along(request, type, i);
		layout.distance *= embed[i];
	}
	return layout;
}

/* Whether a layout without an embed says something that neither basic layout does. */
static bool is_unheeded(const struct request *request, const struct layout *layout,
                        enum fftd_type type)
{
	int64_t embed[MAX_RANK];

	if (layout->stride > 1)
		return true;
	return request->batch > 1 && layout->distance &&
	       layout->distance != basic_layout(request, type, false, embed).distance &&
	       layout->distance != basic_layout(request, type, true, embed).distance;
}

static void warn_if_unheeded(const struct request *request)
{
	static atomic_flag warned = ATOMIC_FLAG_INIT;
	const struct kind *kind = kind_of(request->type);
	const struct layout *in = &request->in, *out = &request->out;

	if ((is_unheeded(request, in, kind->in) || is_unheeded(request, out, kind->out)) &&
	    !atomic_flag_test_and_set(&warned))
		say("a plan has NULL embeds, so as in cuFFT its arrays count as packed, and "
		    "istride %" PRId64 ", idist %" PRId64 ", ostride %" PRId64 " and odist %" PRId64
		    " are ignored: give both embeds to use them",
		    in->stride, in->distance, out->stride, out->distance);
}

/* Only for a layout that libfftd has accepted, so that nothing overflows. */
static struct array array_of(const struct request *request, const struct layout *layout,
                             enum fftd_type type)
{
	int first = request->batch > 1;
	struct array array = {
		type, first + request->rank, { request->batch }, { layout->distance }
	};
	int64_t stride = layout->stride;

	for (int i = request->rank - 1; i >= 0; i--) {
		array.count[first + i] = count_along(request, type, i);
		array.stride[first + i] = stride;
		stride *= i ? layout->embed[i] : 1;
	}
	return array;
}

/* ---- Plans ---- */

/* The process has one client, which lasts through forks and through restarts of fftd. */
static enum fftd_status find_client(struct fftd_client **client)
{
	static struct fftd_client *_Atomic shared;
	struct fftd_client *made = NULL, *none = NULL;
	enum fftd_status status = shared ? FFTD_OK : fftd_connect(NULL, &made);

	if (made && !atomic_compare_exchange_strong(&shared, &none, made))
		fftd_disconnect(made); /* another thread's came first */
	*client = shared;
	return status;
}

static cufftResult make_form(struct form *form, struct fftd_client *client,
                             const struct request *request, struct layout in, struct layout out)
{
	const struct kind *kind = kind_of(request->type);
	enum fftd_status status = fftd_plan_many(
		client, &form->plan, request->rank, request->n, in.embed, in.stride, in.distance,
		out.embed, out.stride, out.distance, kind->kind, request->batch);

	if (!status) {
		form->in = array_of(request, &in, kind->in);
		form->out = array_of(request, &out, kind->out);
	}
	return result_of(status, CUFFT_SETUP_FAILED);
}

static cufftResult make_basic_form(struct form *form, struct fftd_client *client,
                                   const struct request *request, bool in_place)
{
	const struct kind *kind = kind_of(request->type);
	int64_t in[MAX_RANK], out[MAX_RANK];

	return make_form(form, client, request, basic_layout(request, kind->in, in_place, in),
	                 basic_layout(request, kind->out, in_place, out));
}

static cufftResult make_basic(struct transform *made, const struct request *request)
{
	cufftResult result = make_basic_form(&made->apart, made->client, request, false);
	bool has_rows = request->rank > 1 || request->batch > 1;

	warn_if_unheeded(request);
	made->in_place = made->apart;
	if (result || !is_real(request) || !has_rows)
		return result;
	if ((result = make_basic_form(&made->in_place, made->client, request, true)))
		fftd_plan_destroy(made->client, made->apart.plan);
	return result;
}

static cufftResult make_advanced(struct transform *made, const struct request *request)
{
	cufftResult result =
		make_form(&made->apart, made->client, request, request->in, request->out);

	made->in_place = made->apart;
	return result;
}

cufftResult transform_make(struct transform *transform, const struct request *request)
{
	*transform = (struct transform){ .type = request->type };

	cufftResult result = request_check(request);

	if (result || (result = result_of(find_client(&transform->client), CUFFT_SETUP_FAILED)))
		return result;
	return is_advanced(request) ? make_advanced(transform, request)
	                            : make_basic(transform, request);
}

void transform_destroy(const struct transform *transform)
{
	if (transform->type)
		fftd_plan_destroy(transform->client, transform->apart.plan);
	if (transform->in_place.plan != transform->apart.plan)
		fftd_plan_destroy(transform->client, transform->in_place.plan);
}
