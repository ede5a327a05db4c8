/*
 * A whole life of fftd, from server_run() to its return, inside this process and on a clock that
 * the input controls. Its clients are callers and its workers are puppets.
 *
 * An input is a byte that picks the configuration, and a script. Each line of that is a cue, a byte
 * that says whom it is for, and whatever that cue takes. A bystander is connected throughout, and
 * must be served at the end. After that, fftd must stop and leave nothing behind.
 */
#ifndef TESTS_FUZZ_SCENE_H
#define TESTS_FUZZ_SCENE_H

#include "tests/fuzz/caller.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/puppet.h"

enum cue {
	CUE_WAIT,    /* so many turns of the loop */
	CUE_SKIP,    /* 2^n nanoseconds */
	CUE_RELOAD,  /* this configuration */
	CUE_MOOD,    /* the workers of a device take on this struct mood */
	CUE_CRASH,   /* those workers die */
	CUE_HANG_UP, /* the caller's next line is on a new connection */
	CUE_LISTEN,  /* whether the caller reads its replies */
	SCENE_CUES   /* the target's own start here */
};

enum who {
	ADMIN,
	STRANGER,
	STRANGER_AGAIN, /* another connection of the same user */
	CALLERS,
	RUSH = 0x80, /* added to those: the next line follows before fftd has had a turn */
};

enum {
	CONFIGURATIONS = 6
};

struct play {
	int cues; /* with the scene's */
	/* Optional. The script begins once all that this asks has been answered. */
	void (*prologue)(struct caller callers[CALLERS]);
	void (*act)(int cue, struct caller *caller, struct input *line);
};

void scene_run(const struct play *play, struct input input);

/* ---- For seeds ---- */

struct script {
	uint8_t bytes[4096];
	size_t size;
};

struct script script_new(int configuration);
void script_begin_line(struct script *script, int cue, int who);
void script_append(struct script *script, const void *bytes, size_t size);

/* A line whose cue takes only bytes. */
#define script_line(script, cue, who, ...)    \
	(script_begin_line(script, cue, who), \
	 script_append(script, (uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ })))

#endif
