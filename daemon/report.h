/* What fftd says of itself as a whole, to anyone who asks. */
#ifndef DAEMON_REPORT_H
#define DAEMON_REPORT_H

#include "daemon/session.h"

/* Each answers the request. */
enum fftd_status report_status(struct session *session, uint64_t id);
enum fftd_status report_metrics(struct session *session, uint64_t id);

#endif
