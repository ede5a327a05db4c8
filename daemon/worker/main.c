/* A worker process: started by fftd, and never outliving it. This file does its waiting. */
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemon/worker/run/engine.h"
#include "daemon/worker/run/fault.h"
#include "proto/base/thread.h"
#include "proto/wire/memfd.h"

#define SHORT_WORK TRANSFORM_WORK(19) /* which takes all threads some hundreds of microseconds */

struct worker {
	struct engine engine;
	struct channel channel;
	int wake_fd;
	int64_t poll_ns;
	uint64_t commands_read;
	bool dismissed; /* fftd has hung up */
};

static void set_up(struct worker *worker, const Control__Setup *setup, int board_fd)
{
	struct engine *engine = &worker->engine;
	Control__Notice notice = CONTROL__NOTICE__INIT;

	worker->poll_ns = setup->poll_ns;
	engine->board = memfd_map(board_fd, sizeof(*engine->board));
	if (!engine->board || worker->wake_fd < 0)
		fault_die("out of memory or descriptors");
	engine_open(engine, setup, worker->wake_fd);
	notice.body_case = CONTROL__NOTICE__BODY_DEVICE;
	notice.device = engine->resources.traits.device;
	notice.no_programs = engine->resources.traits.no_programs;
	notice.lacks = engine->resources.traits.lacks;
	notice.gpu_count = engine->resources.traits.gpu_count;
	channel_send(&worker->channel, &notice.base, -1);
}

static void read_commands(struct worker *worker)
{
	ProtobufCMessage *message;
	int fd, result;

	while (!(result = channel_receive(&worker->channel, &control__command__descriptor, &message,
	                                  &fd))) {
		const Control__Command *command = (Control__Command *)message;

		if (!command)
			continue;
		if (command->body_case == CONTROL__COMMAND__BODY_SETUP)
			set_up(worker, command->setup, fd);
		else
			engine_obey(&worker->engine, command, fd);
		worker->commands_read++;
		protobuf_c_message_free_unpacked(message, NULL);
		if (fd >= 0)
			close(fd);
	}
	worker->dismissed = result != -EAGAIN;
}

static void wait_for_news(struct worker *worker, int64_t until_ns)
{
	struct pollfd fds[] = {
		{ .fd = worker->channel.fd, .events = channel_events(&worker->channel) },
		{ .fd = worker->wake_fd, .events = POLLIN },
	};

	poll_until(fds, ARRAY_SIZE(fds), until_ns);
	if (fds[0].revents) {
		channel_flush(&worker->channel);
		read_commands(worker);
	}
	if (fds[1].revents)
		event_clear(worker->wake_fd);
}

static void take_order(struct worker *worker)
{
	struct engine *engine = &worker->engine;
	struct order order;
	bool arrived = ring_pop(&engine->orders, &order, sizeof(order));

	while (worker->commands_read < engine->board->commands_sent && !worker->dismissed)
		wait_for_news(worker, NEVER);
	resources_read_clocks(&engine->resources);
	if (arrived && !worker->dismissed)
		engine_accept(engine, &order);
}

/*
 * Lanes that will wake us are threads of our own, which need the core more than polling does,
 * unless they leave one in reserve.
 */
static int64_t poll_time_ns(const struct worker *worker)
{
	const struct lanes *lanes = &worker->engine.resources.lanes;
	bool has_core = lanes->traits->reserves && lanes->busy_work < SHORT_WORK;

	if (lanes_need_polling(lanes))
		return RESULT_POLL_FACTOR * worker->poll_ns;
	return list_empty(&lanes->busy) || has_core ? worker->poll_ns : 0;
}

static void serve(struct worker *worker)
{
	struct engine *engine = &worker->engine;

	prctl(PR_SET_TIMERSLACK, MICROSECOND); /* the default would triple each nap */
	ask_for_short_turns();
	ring_wake(&engine->orders);
	while (!worker->dismissed) {
		take_order(worker);
		if (engine_advance(engine))
			continue;

		int64_t idle_ns = engine->resources.now_ns - engine->progress_ns;

		if (idle_ns < poll_time_ns(worker)) {
			spin_pause(idle_ns);
			continue;
		}
		if (ring_sleep(&engine->orders))
			wait_for_news(worker, engine_wake_time(engine));
		ring_wake(&engine->orders);
	}
}

int main(int argc, char **argv)
{
	static struct worker worker;
	int type;

	if (argc != 1 || getsockopt(WORKER_SOCKET_FD, SOL_SOCKET, SO_TYPE, &type,
	                            &(socklen_t){ sizeof(type) })) {
		fprintf(stderr, "%s: fftd starts this program itself\n", argv[0]);
		return 2;
	}
	channel_init(&worker.channel, WORKER_SOCKET_FD, MAX_PROGRAM_REQUEST_BYTES);
	worker.engine.channel = &worker.channel;
	fault_report_to(&worker.channel, &worker.engine.resources.traits);
	worker.wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	while (!worker.engine.board && !worker.dismissed)
		wait_for_news(&worker, NEVER);
	if (!worker.engine.board)
		return EXIT_SUCCESS;
	serve(&worker);
	if (!list_empty(&worker.engine.active))
		_exit(EXIT_FAILURE); /* fftd died, and nobody awaits the results */
	engine_close(&worker.engine);
	channel_close(&worker.channel);
	return EXIT_SUCCESS;
}
