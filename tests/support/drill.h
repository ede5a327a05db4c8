/* What the tests of recovery share: ways to cause a fault, and to have work under way for it. */
#ifndef TESTS_DRILL_H
#define TESTS_DRILL_H

#include "tests/support/rig.h"

/* Begins a configuration, and leaves it in the section [recovery]. */
#define ALLOW_DRILLS "[recovery]\nallow_drills = yes\n"

/* Initialises a message, as in DRILL(POISON, .length = 100). */
#define DRILL(name, ...)                                                   \
	((Wire__Drill){ PROTOBUF_C_MESSAGE_INIT(&wire__drill__descriptor), \
	                .kind = WIRE__DRILL__KIND__##name, __VA_ARGS__ })
#define PRIMITIVE(name) WIRE__DRILL__PRIMITIVE__##name

/* Has fftd do one of FLUSH, RESET, SUSPEND and RESUME. */
#define administer(rig, name) assert_granted(peer_ask((rig)->peer, WIRE__REQUEST__BODY_##name))

enum error_class {
	ERROR_OF_REQUEST,
	ERROR_OF_MEMORY,
	ERROR_OF_PLAN,
	ERROR_FATAL,
	ERROR_UNKNOWN,
};

/* A code of that class, for the worker of this mode. */
int drill_error_code(enum error_class kind);

void drill_start(struct rig *rig, Wire__Drill drill);

/* Makes a primitive fail once, after `skip` calls that succeed. */
void drill_fail_once(struct rig *rig, enum error_class kind, Wire__Drill__Primitive primitive,
                     int skip);

/* Starts a rig that allows drills, and whose deadline is short enough to wait for. */
struct rig *drill_rig_with_deadline(bool standby);

/* Stops the worker and gives it these jobs, so that they are running until it is gone. */
pid_t submit_stalled(struct rig *rig, struct trial *const *trials, int count);

/* Waits for a submitted trial, which must succeed and be right. */
void assert_ends_right(struct trial *trial);

/* Runs a trial again, which must be right. Returns whether it was the GPU that did it. */
bool runs_on_gpu(struct rig *rig, struct trial *trial);

/* The fault of that worker among fftd's events. Valid as long as a rig_status(). */
const Wire__Event *event_of(struct rig *rig, pid_t worker);

/* The description, for one backend only. */
struct fftd_description pinned(struct fftd_description description, enum fftd_backend backend);

/*
 * A rig under --backend auto, yet to be launched, whose GPU worker is a script that runs these
 * shell commands and then imitates a GPU. To them, $0 is the file "gpu" in the rig's directory.
 */
struct rig *scripted_rig(const char *config, const char *commands);

/* The path of a file in the rig's directory. Valid until the next call. */
const char *path_in(const struct rig *rig, const char *name);

/* These skip the test in the modes that it does not apply to. */
void only_with_a_gpu_or_its_imitation(void);
void only_with_the_imitation(void);
void only_without_a_real_gpu(void);

/*
 * Two jobs submitted together, X to Y and then Y back to X. Both run forward, so that neither
 * undoes the other. Like a trial, a relay is safe in a forked child.
 */
struct relay {
	struct trial *there; /* owns X and Y */
	struct trial *judge; /* of the way back; never run */
	fftd_job back;
};

/* Input and output must have the same layout. */
struct relay relay_new(struct fftd_client *client, struct fftd_description description,
                       uint64_t seed);
void relay_free(struct relay *relay);
enum fftd_status relay_submit(struct relay *relay);

/* Like trial_verdict(), once both jobs are collected. Leaves the relay ready to run again. */
const char *relay_verdict(struct relay *relay);

#endif
