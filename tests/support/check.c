#include "tests/support/check.h"

#include <stdio.h>
#include <stdlib.h>

void *must_allocate(size_t bytes)
{
	void *memory = calloc(1, bytes ? bytes : 1);

	if (!memory) {
		fprintf(stderr, "the test has no memory for %zu bytes\n", bytes);
		abort();
	}
	return memory;
}
