/*
 * Runs a small job on the core of the caller that waits for it. The job then takes no core from
 * anyone else, and finds its data in that core's cache. A seat is a thread that is bound to one
 * core. Seats are added as they are needed, and after that the idle ones move.
 */
#ifndef CPU_SEATS_H
#define CPU_SEATS_H

#include <stdbool.h>

/* False if memory ran out. */
bool seats_open(int most, void (*work)(void *context));
void seats_close(void); /* once all work is done */

/* False if that core is at work already, or is not for this process to use, or can get no seat. */
bool seats_offer(int core, void *context);

#endif
