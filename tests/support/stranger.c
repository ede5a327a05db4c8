#include "tests/support/stranger.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static void become(enum stranger who)
{
	cr_assert(setegid(who) == 0 && seteuid(who) == 0, "cannot become user %d", who);
}

void stranger_leave(void)
{
	cr_assert(seteuid(0) == 0 && setegid(0) == 0);
}

void only_with_strangers(void)
{
	struct ucred peer;
	int pair[2];

	if (geteuid() != 0 || seteuid(STRANGER_A) < 0)
		cr_skip_test("only root can act as other users");
	assert_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, pair), 0);
	stranger_leave();
	assert_equal(
		getsockopt(pair[0], SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }),
		0);
	close(pair[0]);
	close(pair[1]);
	if (peer.uid != STRANGER_A)
		cr_skip_test("this kernel's SO_PEERCRED does not tell who the peer is");
}

void stranger_become(struct rig *rig, enum stranger who)
{
	assert_equal(chmod(rig->directory, 0711), 0);
	become(who);
}

struct fftd_client *stranger_connect(struct rig *rig, enum stranger who)
{
	stranger_become(rig, who);

	struct fftd_client *client = rig_connect(rig, 0);

	stranger_leave();
	return client;
}

struct peer *stranger_open(struct rig *rig, enum stranger who)
{
	stranger_become(rig, who);

	struct peer *peer = peer_open(rig->socket);

	stranger_leave();
	return peer;
}
