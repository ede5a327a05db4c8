#include "daemon/notify.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <systemd/sd-daemon.h>

#include "daemon/health.h"
#include "daemon/server.h"

#define STATUS_INTERVAL_NS SECOND

void notify_init(struct notifier *notifier)
{
	uint64_t watchdog_us;

	if (sd_watchdog_enabled(false, &watchdog_us) > 0)
		notifier->watchdog_ns = watchdog_us * MICROSECOND;
}

static void send_status(struct server *server, int64_t now_ns)
{
	struct notifier *notifier = &server->notifier;
	struct health health = health_of(server);
	char status[sizeof(notifier->status)];

	snprintf(status, sizeof(status), "%s, serving %s: %s. Clients: %d, jobs done: %" PRId64,
	         health.state, health.serving, health.reason, server->session_count,
	         server->jobs.completed);
	status[strcspn(status, "\n")] = '\0'; /* which would start another assignment */
	notifier->status_ns = now_ns;
	if (strcmp(status, notifier->status) == 0)
		return;
	memcpy(notifier->status, status, sizeof(status));
	sd_notifyf(false, "STATUS=%s", status);
}

void notify_tend(struct server *server, int64_t now_ns)
{
	struct notifier *notifier = &server->notifier;
	bool now_ready = !notifier->said_ready && server->fleet.has_served && !server->stopping;

	if (now_ready || now_ns > notifier->status_ns + STATUS_INTERVAL_NS)
		send_status(server, now_ns);
	if (now_ready)
		sd_notify(false, "READY=1");
	notifier->said_ready |= now_ready;
	if (notifier->watchdog_ns && now_ns > notifier->fed_ns + notifier->watchdog_ns / 4) {
		notifier->fed_ns = now_ns;
		sd_notify(false, "WATCHDOG=1");
	}
}

void notify_reloading(struct notifier *notifier)
{
	if (notifier->said_ready)
		sd_notifyf(false, "RELOADING=1\nMONOTONIC_USEC=%" PRId64, now_ns() / MICROSECOND);
	notifier->said_ready = false;
}

void notify_stopping(void)
{
	sd_notify(false, "STOPPING=1");
}
