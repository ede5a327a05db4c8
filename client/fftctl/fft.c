/* fft: one .npy file through libfftd into another. */
#include <errno.h>
#include <fftd.h>
#include <string.h>
#include <unistd.h>

#include "client/fftctl/command.h"
#include "client/fftctl/npy_reader.h"
#include "client/fftctl/output.h"
#include "client/fftctl/text.h"
#include "client/fftctl/transform.h"
#include "proto/description.h"
#include "proto/util.h"

enum {
	OPTION_AXES,
	OPTION_SIZE,
	OPTION_INVERSE,
	OPTION_REAL,
	OPTION_NORM
};

/* One run of the command. Each step explains its own failure, and returns an exit code. */
struct task {
	const char *socket, *in_path, *out_path;
	struct transform transform;
	struct npy_reader reader;
	struct fftd_description description;
	struct fftd_client *client; /* owns the shared buffers */
	fftd_plan plan;
	void *in, *out;
	void *piped; /* `in`, if that is ordinary memory */
	int64_t in_bytes, out_bytes;
};

static int read_list(const struct invocation *invocation, int option, struct number_list *list)
{
	const char *name = fft_command.options[option].name, *text = invocation->options[option];

	for (const char *at = text; at;) {
		char *end;

		if (list->count == FFTD_MAX_AXES)
			return misuse(&fft_command, "%s takes at most %d numbers", name,
			              FFTD_MAX_AXES);
		errno = 0;
		list->values[list->count++] = strtoll(at, &end, 10);
		if (end == at || errno || (*end && *end != ','))
			return misuse(&fft_command,
			              "%s takes 64-bit whole numbers separated by commas, not '%s'",
			              name, text);
		at = *end ? end + 1 : NULL;
	}
	return EXIT_SUCCESS;
}

static int read_norm(const char *name, uint32_t *scaling)
{
	static const char *const names[] = {
		[FFTD_SCALE_BACKWARD] = "backward",
		[FFTD_SCALE_ORTHO] = "ortho",
		[FFTD_SCALE_FORWARD] = "forward",
	};

	for (*scaling = 0; *scaling < ARRAY_SIZE(names); ++*scaling)
		if (strcmp(name, names[*scaling]) == 0)
			return EXIT_SUCCESS;
	return misuse(&fft_command, "--norm must be backward, ortho or forward, not '%s'", name);
}

static int read_options(const struct invocation *invocation, struct transform *transform)
{
	const char *norm = invocation->options[OPTION_NORM];
	struct number_list *axes = &transform->axes, *sizes = &transform->sizes;

	transform->inverse = invocation->options[OPTION_INVERSE];
	transform->real = invocation->options[OPTION_REAL];
	if (read_list(invocation, OPTION_AXES, axes) || read_list(invocation, OPTION_SIZE, sizes) ||
	    (norm && read_norm(norm, &transform->scaling)))
		return EXIT_USAGE;
	if (axes->count && sizes->count && axes->count != sizes->count)
		return misuse(&fft_command, "--axes has %d numbers, but --size has %d", axes->count,
		              sizes->count);
	for (int i = 0; i < sizes->count; i++)
		if (sizes->values[i] < 1 && sizes->values[i] != -1)
			return misuse(&fft_command,
			              "each --size must be at least 1, or -1 for the whole axis");
	return EXIT_SUCCESS;
}

/* Finds all that can be found wrong without fftd, and before any memory is spent. */
static int inspect(struct task *task)
{
	const struct npy_header *header = &task->reader.header;
	int64_t memory_bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
	struct error error;

	if (npy_reader_open(&task->reader, task->in_path, &error))
		return complain("cannot read %s: %s", task->in_path, error.text);
	if (transform_describe(&task->transform, header, npy_reader_type(&task->reader),
	                       &task->description, &error))
		return complain("cannot transform %s: %s", task->in_path, error.text);
	task->in_bytes = header->elements * type_bytes(task->description.in_type);
	task->out_bytes = description_bytes(&task->description, SIDE_OUT);
	if (task->in_bytes + task->out_bytes > memory_bytes)
		return complain("cannot transform %s: the input takes %s and the output %s, but "
		                "this machine has %s of memory",
		                task->in_path, show_bytes(task->in_bytes).text,
		                show_bytes(task->out_bytes).text, show_bytes(memory_bytes).text);
	if (npy_part_bytes(header) > type_part_bytes(task->description.in_type))
		complain("%s holds long doubles, which are transformed in double precision",
		         task->in_path);
	return EXIT_SUCCESS;
}

static int plan(struct task *task)
{
	struct fftd_options options = { .size = sizeof(options), .socket = task->socket };

	if (fftd_connect(&options, &task->client) ||
	    fftd_plan_create(task->client, &task->description, &task->plan))
		return complain("%s", fftd_error());
	return EXIT_SUCCESS;
}

/*
 * A shared buffer is paid for at once, so a pipe, which may bring far less than its header says,
 * is read into ordinary memory.
 */
static int load(struct task *task)
{
	int64_t bytes = max64(task->in_bytes, 1);
	struct error error;

	if (!task->reader.complete) {
		task->in = task->piped = malloc(bytes);
		if (!task->in)
			return complain("cannot allocate %s for the input", show_bytes(bytes).text);
	} else if (fftd_alloc(task->client, bytes, &task->in)) {
		return complain("%s", fftd_error());
	}
	if (npy_reader_load(&task->reader, task->description.in_type, task->in, &error))
		return complain("cannot read %s: %s", task->in_path, error.text);
	return EXIT_SUCCESS;
}

static int compute(struct task *task)
{
	if (fftd_alloc(task->client, max64(task->out_bytes, 1), &task->out) ||
	    fftd_execute(task->client, task->plan, task->in, task->in_bytes, task->out,
	                 task->out_bytes, 0))
		return complain("%s", fftd_error());
	return EXIT_SUCCESS;
}

static int save(const struct task *task)
{
	struct array array = description_array(&task->description, SIDE_OUT);
	char header[NPY_MAX_FORMATTED_BYTES];
	const struct iovec parts[] = {
		{ header, npy_header_format(&array, header) },
		{ task->out, task->out_bytes },
	};
	int result = output_write(task->out_path, parts, ARRAY_SIZE(parts));

	if (result < 0)
		return complain("cannot write %s: %s", task->out_path, strerror(-result));
	return EXIT_SUCCESS;
}

static int run_fft(const struct invocation *invocation)
{
	struct task task = {
		.socket = invocation->socket,
		.in_path = invocation->operands[0],
		.out_path = invocation->operands[1],
	};

	if (read_options(invocation, &task.transform))
		return EXIT_USAGE;

	bool failed = inspect(&task) || plan(&task) || load(&task) || compute(&task) || save(&task);

	fftd_disconnect(task.client);
	free(task.piped);
	npy_reader_close(&task.reader);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command fft_command = {
	.name = "fft",
	.operands = "IN OUT",
	.min_operands = 2,
	.max_operands = 2,
	.summary = "Transform the array in one .npy file into another, as NumPy does",
	.details = "IN may hold any numeric type. float16, float32 and complex64 give single\n"
	           "precision, and all others double. OUT is written whole or not at all, and may be\n"
	           "IN. \"-\" is standard input or output.\n",
	.options = {
		[OPTION_AXES] = { "--axes", "A,B",
		                  "the axes to transform (default: the last, or one per size)" },
		[OPTION_SIZE] = { "--size", "N,M",
		                  "crop or zero-pad each axis to this length; -1 keeps it" },
		[OPTION_INVERSE] = { "--inverse", NULL, "the inverse transform" },
		[OPTION_REAL] = { "--real", NULL,
		                  "rfftn, or with --inverse irfftn; halves the last axis named" },
		[OPTION_NORM] = { "--norm", "NORM", "backward (default), ortho or forward" },
	},
	.run = run_fft,
};
