#include "daemon/quota.h"

#include <inttypes.h>
#include <stdlib.h>

struct account {
	struct list node;
	struct quotas *quotas;
	uid_t uid;
	int64_t charges;
	int64_t used[RESOURCES];
};

void quotas_init(struct quotas *quotas, const struct config *config)
{
	*quotas = (struct quotas){ .config = config };
	list_init(&quotas->users);
}

static struct account *find_account(struct quotas *quotas, uid_t uid)
{
	list_for_each (account, &quotas->users, struct account, node)
		if (account->uid == uid)
			return account;
	return NULL;
}

static void book(struct charge *charge, int sign)
{
	struct account *account = charge->account;

	account->charges += sign;
	for (int i = 0; i < RESOURCES; i++) {
		account->used[i] += sign * charge->amount[i];
		account->quotas->total[i] += sign * charge->amount[i];
	}
}

enum fftd_status quota_charge(struct quotas *quotas, uid_t uid, struct charge *charge,
                              struct error *error)
{
	const struct {
		const char *setting;
		int64_t most;
	} limits[RESOURCES] = {
		[RESOURCE_BYTES] = { "mapped_bytes", quotas->config->user_bytes },
		[RESOURCE_BUFFERS] = { "buffers", quotas->config->user_buffers },
		[RESOURCE_PLANS] = { "plans", quotas->config->user_plans },
	};
	struct account *account = find_account(quotas, uid);

	for (int i = 0; i < RESOURCES; i++) {
		int64_t used = account ? account->used[i] : 0;

		if (charge->amount[i] > limits[i].most - used)
			return fail(error, FFTD_E_LIMIT,
			            "user %u has %" PRId64 " and asks for %" PRId64
			            " more, but fftd's [limits] %s is %" PRId64,
			            uid, used, charge->amount[i], limits[i].setting,
			            limits[i].most);
	}
	if (!account) {
		if (!(account = malloc(sizeof(*account))))
			return fail_no_memory(error);
		*account = (struct account){ .quotas = quotas, .uid = uid };
		list_init(&account->node);
		list_append(&quotas->users, &account->node);
	}
	charge->account = account;
	book(charge, +1);
	return FFTD_OK;
}

void quota_release(struct charge *charge)
{
	struct account *account = charge->account;

	if (!account)
		return;
	book(charge, -1);
	charge->account = NULL;
	if (account->charges == 0) {
		list_remove(&account->node);
		free(account);
	}
}
