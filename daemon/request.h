/* What each message from a client means. A bad one costs only itself. */
#ifndef DAEMON_REQUEST_H
#define DAEMON_REQUEST_H

#include "daemon/session.h"

void request_handle(struct session *session, const Wire__Request *request, int *fd);

#endif
