#include "daemon/worker/chores.h"

#include "daemon/worker/backend.h"

static struct chore *next_chore(struct chores *chores)
{
	struct chore *chore;

	while (!(chore = list_first(&chores->needed, struct chore, node)) &&
	       !(chore = list_first(&chores->optional, struct chore, node)) && !chores->stopping)
		pthread_cond_wait(&chores->work, &chores->lock);
	if (chore)
		list_remove(&chore->node);
	return chore;
}

static void *do_chores(void *argument)
{
	struct chores *chores = argument;

	backend_enter_thread();
	pthread_mutex_lock(&chores->lock);
	for (struct chore *chore; (chore = next_chore(chores));) {
		pthread_mutex_unlock(&chores->lock);
		chore->code = chore->run(chore);
		pthread_mutex_lock(&chores->lock);
		list_append(&chores->done, &chore->node);
		chores->any_done = true;
		event_raise(chores->wake_fd);
	}
	pthread_mutex_unlock(&chores->lock);
	return NULL;
}

int chores_start(struct chores *chores, int wake_fd, int64_t deadline_ns)
{
	*chores = (struct chores){
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.work = PTHREAD_COND_INITIALIZER,
		.wake_fd = wake_fd,
		.deadline_ns = deadline_ns,
	};
	list_init(&chores->needed);
	list_init(&chores->optional);
	list_init(&chores->done);
	return pthread_create(&chores->thread, NULL, do_chores, chores);
}

void chores_stop(struct chores *chores)
{
	while (chores->unfinished) {
		struct chore *chore = chores_take_done(chores);

		if (chore)
			chore->finish(chore);
		else
			poll_until(NULL, 0, now_ns() + 100 * MICROSECOND);
	}
	pthread_mutex_lock(&chores->lock);
	chores->stopping = true;
	pthread_cond_signal(&chores->work);
	pthread_mutex_unlock(&chores->lock);
	pthread_join(chores->thread, NULL);
}

void chores_add(struct chores *chores, struct chore *chore)
{
	if (chores->unfinished++ == 0) {
		chores->since_ns = now_ns();
		chores->allowed_ns = 0;
	}
	chores->allowed_ns =
		max64(chores->allowed_ns, allowance_ns(chores->deadline_ns, chore->bytes));
	list_init(&chore->node);
	pthread_mutex_lock(&chores->lock);
	list_append(chore->optional ? &chores->optional : &chores->needed, &chore->node);
	pthread_cond_signal(&chores->work);
	pthread_mutex_unlock(&chores->lock);
}

struct chore *chores_take_done(struct chores *chores)
{
	if (!chores->any_done)
		return NULL;
	pthread_mutex_lock(&chores->lock);

	struct chore *chore = list_first(&chores->done, struct chore, node);

	list_remove(&chore->node);
	chores->any_done = !list_empty(&chores->done);
	pthread_mutex_unlock(&chores->lock);
	chores->unfinished--;
	chores->since_ns = now_ns();
	return chore;
}

int64_t chores_due_ns(const struct chores *chores)
{
	return chores->unfinished ? chores->since_ns + chores->allowed_ns : NEVER;
}
