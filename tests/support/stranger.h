/* Connections of other Unix users. They need root: without it, these calls skip the test. */
#ifndef TESTS_STRANGER_H
#define TESTS_STRANGER_H

#include "tests/support/rig.h"

/* Numbers that need no entry in /etc/passwd. Each is also that user's primary group. */
enum stranger {
	STRANGER_A = 61001,
	STRANGER_B = 61002,
};

/* Call this before the rig starts, so that a skipped test leaves nothing behind. */
void only_with_strangers(void);

/* Sockets that are made, or connected, between these two belong to that user. */
void stranger_become(struct rig *rig, enum stranger who);
void stranger_leave(void);

struct fftd_client *stranger_connect(struct rig *rig, enum stranger who);
struct peer *stranger_open(struct rig *rig, enum stranger who);

#endif
