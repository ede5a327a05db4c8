#include "client/fftctl/recordings/product.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/fftctl/cli/text.h"
#include "proto/base/util.h"

/* IN may be a file of metadata, and the inlet a decoder's pipe. */
static bool is_the_recording(const struct analysis *analysis, const char *path)
{
	const char *name = analysis->settings.in_path;
	struct stat out, in;

	if (strcmp(path, "-") == 0 || stat(path, &out) < 0 || !S_ISREG(out.st_mode))
		return false;
	if (fstat(analysis->recording.source.inlet.fd, &in) == 0 && same_file(&in, &out))
		return true;
	return !(strcmp(name, "-") ? stat(name, &in) : fstat(STDIN_FILENO, &in)) &&
	       same_file(&in, &out);
}

int product_open(struct product *product, const struct analysis *analysis,
                 const struct product_kind *kind)
{
	const char *path = analysis->settings.out_path;

	product->analysis = analysis;
	product->kind = kind;
	if (kind && kind->access == OUTPUT_GROWING && is_the_recording(analysis, path))
		return complain("cannot write %s: it is the recording, and would be emptied before "
		                "it is read",
		                path);
	return kind && (output_open(&product->output, path, kind->access) ||
	                (kind->begin && kind->begin(product)));
}

int product_flush(struct product *product)
{
	size_t bytes = product->pending_bytes;

	product->pending_bytes = 0;
	return output_write(&product->output, product->pending, bytes);
}

int product_put(struct product *product, const void *data, size_t bytes)
{
	if (product->pending_bytes + bytes > sizeof(product->pending) && product_flush(product))
		return EXIT_FAILURE;
	memcpy(product->pending + product->pending_bytes, data, bytes);
	product->pending_bytes += bytes;
	return EXIT_SUCCESS;
}

int product_add(struct product *product, const struct row *row)
{
	const struct product_kind *kind = product->kind;

	return kind && (kind->add(product, row) ||
	                (kind->access == OUTPUT_GROWING && product_flush(product)));
}

int product_commit(struct product *product)
{
	const struct product_kind *kind = product->kind;

	return kind && (product_flush(product) || (kind->finish && kind->finish(product)) ||
	                output_commit(&product->output));
}

void product_close(struct product *product)
{
	output_close(&product->output);
	raster_free(product->raster);
}
