#ifndef BASE_THREAD_H
#define BASE_THREAD_H

#include <pthread.h>

/* Starts a thread that takes none of the program's signals. Gives 0 or an error number. */
int start_thread(pthread_t *thread, void *(*run)(void *), void *argument);

/*
 * From Linux 6.12, the calling thread then takes a busy core as soon as it wakes, and not at the
 * next tick. Its share of the time stays the same, and what it starts does not inherit this.
 */
void ask_for_short_turns(void);

#endif
