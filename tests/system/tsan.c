/*
 * Lets Criterion run under ThreadSanitizer. Criterion maps the memory that it shares with a test
 * at 0x2000'0000'0000 plus 16 MiB times a number from rand_r(), which nothing else here calls. On
 * x86-64 most of that range is the sanitizer's own, but not the stretch just below the program.
 */
#include <stdlib.h>

#if defined(__SANITIZE_THREAD__) && defined(__x86_64__)
enum {
	FIRST_SLOT = (0x550000000000 - 0x200000000000) >> 24,
	SLOTS = 4096
};

int rand_r(unsigned *seed)
{
	return FIRST_SLOT + ++*seed % SLOTS;
}
#endif
