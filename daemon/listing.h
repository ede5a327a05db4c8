/* The lists of plans, clients and faults. Only an administrator sees what other users do. */
#ifndef DAEMON_LISTING_H
#define DAEMON_LISTING_H

#include "daemon/session.h"

/* Each answers the request, unless it fails. */
enum fftd_status list_plans(struct session *session, uint64_t id, struct error *error);
enum fftd_status list_clients(struct session *session, uint64_t id, struct error *error);
enum fftd_status list_events(struct session *session, uint64_t id);

#endif
