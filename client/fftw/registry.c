/* Entries are used again but never unlinked or freed, so a reader can always follow a chain. */
#include "client/fftw/registry.h"

#include <stdatomic.h>
#include <stdlib.h>

struct entry {
	const void *_Atomic plan; /* NULL while vacant */
	struct twin *twin;
	struct entry *next;
};

_Atomic uint32_t registry_counts[REGISTRY_BUCKETS];
static struct entry *_Atomic chains[REGISTRY_BUCKETS];

static struct entry *entry_of(const void *plan)
{
	struct entry *entry = plan ? chains[registry_bucket(plan)] : NULL;

	while (entry && entry->plan != plan)
		entry = entry->next;
	return entry;
}

struct twin *registry_find(const void *plan)
{
	const struct entry *entry = entry_of(plan);

	return entry ? entry->twin : NULL;
}

struct twin *registry_take(const void *plan)
{
	struct entry *entry = entry_of(plan);

	if (!entry)
		return NULL;

	struct twin *twin = entry->twin;

	entry->plan = NULL;
	registry_counts[registry_bucket(plan)]--;
	return twin;
}

static struct entry *claim_entry(const void *plan)
{
	struct entry *_Atomic *chain = &chains[registry_bucket(plan)];
	struct entry *entry;

	for (entry = *chain; entry; entry = entry->next)
		if (atomic_compare_exchange_strong(&entry->plan, &(const void *){ NULL }, plan))
			return entry;
	if (!(entry = malloc(sizeof(*entry))))
		return NULL;
	*entry = (struct entry){ .plan = plan, .next = *chain };
	while (!atomic_compare_exchange_weak(chain, &entry->next, entry))
		continue;
	return entry;
}

bool registry_add(const void *plan, struct twin *twin)
{
	struct entry *entry = claim_entry(plan);

	if (!entry)
		return false;
	entry->twin = twin;
	registry_counts[registry_bucket(plan)]++;
	return true;
}
