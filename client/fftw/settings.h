/* The environment variables, read when the program makes its first plan. */
#ifndef FFTW_SETTINGS_H
#define FFTW_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

struct settings {
	bool enabled;
	int64_t min_bytes;
	bool races; /* the user has set no threshold, so large transforms go where they are faster
	             */
	bool reports;
};

const struct settings *settings(void);

#endif
