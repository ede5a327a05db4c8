/* The requests that look inside. Each answers the request unless it fails. */
#ifndef DAEMON_REPORT_H
#define DAEMON_REPORT_H

#include "daemon/session.h"

enum fftd_status report_status(struct session *session, uint64_t id);
enum fftd_status report_plans(struct session *session, uint64_t id, struct error *error);
enum fftd_status report_events(struct session *session, uint64_t id);

#endif
