#include "tests/support/describe.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/check.h"

/* Moves past `word` if it comes next. */
static bool take(char **text, const char *word)
{
	*text += strspn(*text, " ");
	if (strncmp(*text, word, strlen(word)) != 0)
		return false;
	*text += strlen(word);
	return true;
}

/* The index of whichever of the words comes next, or `count`. */
static uint32_t take_one_of(char **text, const char *const *words, uint32_t count)
{
	uint32_t i = 0;

	while (i < count && !take(text, words[i]))
		i++;
	return i;
}

static uint32_t take_type(char **text)
{
	static const char *const letters[] = { "r", "d", "c", "z" };
	static const char *const names[] = { "float32", "float64", "complex64", "complex128" };
	uint32_t index = take_one_of(text, names, ARRAY_SIZE(names));

	if (index == ARRAY_SIZE(names))
		index = take_one_of(text, letters, ARRAY_SIZE(letters));
	return FFTD_FLOAT32 + index;
}

static bool is_complex(uint32_t type)
{
	return type >= FFTD_COMPLEX64;
}

static int64_t count_of(const struct fftd_axis *axis, uint32_t type)
{
	bool bins = axis->role == FFTD_AXIS_HALVED && is_complex(type);

	return bins ? axis->length / 2 + 1 : axis->length;
}

static bool take_axis(char **text, uint32_t in_type, struct fftd_axis *axis)
{
	bool batch = take(text, "[");
	const char *start = *text;
	int64_t first = strtoll(start, text, 10);

	if (*text == start)
		return false;

	bool resized = take(text, ":");

	axis->length = resized ? strtoll(*text, text, 10) : first;
	if (batch && take(text, "]"))
		axis->role = FFTD_AXIS_BATCH;
	else
		axis->role = take(text, "h") ? FFTD_AXIS_HALVED : FFTD_AXIS_FFT;
	axis->extent = resized ? first : count_of(axis, in_type);
	return true;
}

/* Unsigned, because a description that is meant to overflow does so here first. */
static void pack(struct fftd_description *d)
{
	uint64_t in_stride = 1, out_stride = 1;

	for (int i = (int)d->rank - 1; i >= 0; i--) {
		struct fftd_axis *axis = &d->axes[i];

		axis->in_stride = in_stride;
		axis->out_stride = out_stride;
		in_stride *= max64(min64(count_of(axis, d->in_type), axis->extent), 1);
		out_stride *= max64(count_of(axis, d->out_type), 1);
	}
}

static bool take_clause(char **text, struct fftd_description *d)
{
	static const char *const scalings[] = { "backward", "ortho", "forward", "none" };
	static const char *const backends[] = { "auto", "cuda", "cpu" };

	if (take(text, ", input strides"))
		for (uint32_t i = 0; i < d->rank; i++)
			d->axes[i].in_stride = strtoll(*text, text, 10);
	else if (take(text, ", output strides"))
		for (uint32_t i = 0; i < d->rank; i++)
			d->axes[i].out_stride = strtoll(*text, text, 10);
	else if (take(text, ", scaling"))
		d->scaling = take_one_of(text, scalings, ARRAY_SIZE(scalings));
	else if (take(text, ", on"))
		d->backend = take_one_of(text, backends, ARRAY_SIZE(backends));
	else
		return false;
	return true;
}

struct fftd_description describe(const char *format, ...)
{
	struct fftd_description d = { .size = sizeof(d) };
	char whole[2048], *text = whole;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(whole, sizeof(whole), format, arguments);
	va_end(arguments);

	d.in_type = take_type(&text);
	if (take(&text, ">") || take(&text, "2"))
		d.out_type = take_type(&text);
	if (take(&text, "forward"))
		d.direction = FFTD_FORWARD;
	else if (take(&text, "inverse"))
		d.direction = FFTD_INVERSE;
	else
		d.direction = is_complex(d.out_type) ? FFTD_FORWARD : FFTD_INVERSE;
	while (d.rank < FFTD_MAX_AXES && take_axis(&text, d.in_type, &d.axes[d.rank]))
		d.rank++;
	pack(&d);
	while (take_clause(&text, &d))
		continue;
	if (*text) {
		fprintf(stderr, "cannot read \"%s\" in the description \"%s\"\n", text, whole);
		abort();
	}
	return d;
}
