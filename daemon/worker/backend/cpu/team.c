#include "daemon/worker/backend/cpu/team.h"

#include <stdalign.h>
#include <stdatomic.h>

#include "proto/base/util.h"

enum {
	OFFERS = 64, /* a bit for each */
};

/* Whoever takes a part may read the rest, since the owner waits for that part. */
struct offer {
	alignas(CACHE_LINE) _Atomic int untaken;
	void (*work)(void *context, int part);
	void *context;
	alignas(CACHE_LINE) _Atomic int unfinished;
};

static struct {
	struct offer offers[OFFERS];
	_Atomic uint64_t in_use;
	_Atomic int wanted;
	void (*summon)(int helpers);
} team;

void team_summon_with(void (*summon)(int helpers))
{
	team.summon = summon;
}

static struct offer *reserve_offer(void)
{
	for (uint64_t in_use = team.in_use; ~in_use;) {
		int vacant = __builtin_ctzll(~in_use);

		if (atomic_compare_exchange_weak(&team.in_use, &in_use,
		                                 in_use | UINT64_C(1) << vacant))
			return &team.offers[vacant];
	}
	return NULL;
}

static bool do_part(struct offer *offer)
{
	int part = atomic_fetch_sub(&offer->untaken, 1) - 1;

	if (part < 0)
		return false;
	offer->work(offer->context, part);
	offer->unfinished--;
	return true;
}

static void wait_for_helpers(const struct offer *offer)
{
	for (int64_t start_ns = now_ns(); offer->unfinished;) {
		int64_t waited_ns = now_ns() - start_ns;

		if (waited_ns < MILLISECOND)
			spin_pause(waited_ns);
		else
			poll_until(NULL, 0, now_ns() + 20 * MICROSECOND);
	}
}

void team_run(void (*work)(void *context, int part), void *context, int parts)
{
	struct offer *offer = parts > 1 && team.summon ? reserve_offer() : NULL;

	if (!offer) {
		for (int part = 0; part < parts; part++)
			work(context, part);
		return;
	}
	offer->work = work;
	offer->context = context;
	offer->unfinished = parts;
	offer->untaken = parts;
	team.summon(atomic_fetch_add(&team.wanted, parts - 1) + parts - 1);
	while (do_part(offer))
		continue;
	wait_for_helpers(offer);
	team.wanted -= parts - 1;
	team.in_use &= ~(UINT64_C(1) << (offer - team.offers));
}

static struct offer *open_offer(void)
{
	for (uint64_t in_use = team.in_use; in_use; in_use &= in_use - 1)
		if (team.offers[__builtin_ctzll(in_use)].untaken > 0)
			return &team.offers[__builtin_ctzll(in_use)];
	return NULL;
}

bool team_needs_help(void)
{
	return open_offer();
}

bool team_help(void)
{
	struct offer *offer = open_offer();

	return offer && do_part(offer);
}
