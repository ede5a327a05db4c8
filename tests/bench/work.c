#include "tests/bench/work.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Returns what follows the axis. */
static const char *parse_axis(struct work_axis *axis, const char *text)
{
	int used = 0;

	axis->is_batch = sscanf(text, " [%" SCNd64 "] %n", &axis->length, &used) == 1;
	if (!axis->is_batch)
		sscanf(text, "%" SCNd64 " %n", &axis->length, &used);
	if (!used || axis->length < 1)
		errx(1, "not an axis: %s", text);
	return text + used;
}

void work_parse(struct work *work, const char *text)
{
	int used = 0;

	*work = (struct work){ .points = 1 };
	if (sscanf(text, "%31s %n", work->method, &used) != 1)
		errx(1, "no method is named");
	for (text += used; *text; work->rank++) {
		if (work->rank == WORK_MAX_AXES)
			errx(1, "too many axes: %s", text);
		text = parse_axis(&work->axes[work->rank], text);
	}
	if (work->rank < 2)
		errx(1, "a number of jobs and an axis must follow the method");

	work->axes[0].is_batch = true;
	for (int i = work->rank - 1; i >= 0; i--) {
		work->axes[i].stride = work->points;
		work->points *= work->axes[i].length;
	}
}

bool work_uses(const struct work *work, const char *method)
{
	return strcmp(work->method, method) == 0;
}

void *must_have(void *memory)
{
	if (!memory)
		errx(1, "out of memory");
	return memory;
}
