/* What each user holds, over all connections, against the limits. A charge lives in what uses it.
 */
#ifndef DAEMON_QUOTA_H
#define DAEMON_QUOTA_H

#include <sys/types.h>

#include "daemon/config.h"
#include "proto/list.h"

enum resource {
	RESOURCE_BYTES,
	RESOURCE_BUFFERS,
	RESOURCE_PLANS,
	RESOURCES
};

struct quotas {
	const struct config *config;
	struct list users;
	int64_t total[RESOURCES];
};

/* A zeroed charge is for nothing. */
struct charge {
	struct account *account;
	int64_t amount[RESOURCES];
};

void quotas_init(struct quotas *quotas, const struct config *config);

/* Makes a charge of the amounts already in it, whole or not at all. */
enum fftd_status quota_charge(struct quotas *quotas, uid_t uid, struct charge *charge,
                              struct error *error);
void quota_release(struct charge *charge);

#endif
