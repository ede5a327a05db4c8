/* The program's own FFTW, wherever it was loaded. */
#ifndef FFTW_ORIGINAL_H
#define FFTW_ORIGINAL_H

#include <fftd.h>

#define QUOTE(word) #word
#define NAME_OF(function) QUOTE(function)

/*
 * FFTW's function of that name, which stays loaded from now on. `caller` is an address in the code
 * that asked for it. Without any FFTW this ends the process, as the dynamic linker would have.
 */
void *original_find(enum fftd_type precision, const char *name, const void *caller);

/* The function that X(name) stands in for, looked up once. */
#define ORIGINAL(name)                                                      \
	({                                                                  \
		static void *_Atomic found;                                 \
		if (!found)                                                 \
			found = original_find(PRECISION, NAME_OF(X(name)),  \
			                      __builtin_return_address(0)); \
		(__typeof__(&X(name)))found;                                \
	})

#endif
