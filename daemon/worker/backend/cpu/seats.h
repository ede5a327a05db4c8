/*
 * Runs a small job on the core of the caller that waits for it. The job then takes no core from
 * anyone else, and finds its data in that core's cache. A core gets its thread when first offered.
 */
#ifndef CPU_SEATS_H
#define CPU_SEATS_H

#include <stdbool.h>

void seats_open(void (*work)(void *context));
void seats_close(void); /* once all work is done */

/* False if that core is at work already, or is not for this process to use. */
bool seats_offer(int core, void *context);

#endif
