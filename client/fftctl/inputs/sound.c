#include "client/fftctl/inputs/sound.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/fftctl/cli/program.h"
#include "client/fftctl/cli/text.h"
#include "client/fftctl/formats/decoded.h"
#include "proto/base/util.h"

#define PROGRAM "fftd-decode"

enum {
	DESCRIPTORS = DECODER_START_FD + 1
};

/* In the child. Ctrl-C is for the parent to handle, and the child ends with the parent. */
__attribute__((noreturn)) static void become_decoder(char *const *arguments, int fds[DESCRIPTORS])
{
	signal(SIGINT, SIG_IGN);
	signal(SIGTERM, SIG_IGN);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (int i = 0; i < DESCRIPTORS; i++)
		fds[i] = fcntl(fds[i], F_DUPFD_CLOEXEC, DESCRIPTORS);
	for (int i = 0; i < DESCRIPTORS; i++)
		dup2(fds[i], i);
	execv(arguments[0], arguments);
	dprintf(STDERR_FILENO, "cannot run %s: %s\n", arguments[0], strerror(errno));
	_exit(EXIT_FAILURE);
}

/* Gives the descriptor that the samples come from, or -1 with errno. */
static int spawn(struct decoder *decoder, char *const *arguments, const struct inlet *inlet)
{
	const int start_fd = memfd_create("start", MFD_CLOEXEC);
	int samples[2] = { -1, -1 };

	decoder->message_fd = max64(descriptor_off_stdio(memfd_create("message", MFD_CLOEXEC)), 0);

	bool ready =
		start_fd >= 0 && decoder->message_fd && pipe2(samples, O_CLOEXEC) == 0 &&
		pwrite(start_fd, inlet->start, inlet->is_file ? 0 : inlet->start_bytes, 0) >= 0;
	pid_t pid = ready ? fork() : -1;
	const int cause = errno;

	if (pid == 0)
		become_decoder(arguments,
		               (int[]){ inlet->fd, samples[1], decoder->message_fd, start_fd });
	close(start_fd);
	close(samples[1]);
	if (pid < 0)
		close(samples[0]);
	decoder->pid = max64(pid, 0);
	errno = cause;
	return pid < 0 ? -1 : descriptor_off_stdio(samples[0]);
}

/* Its libraries may have printed other lines before. */
static const char *last_line(int fd, char *text, size_t size)
{
	const off_t start = max64(lseek(fd, 0, SEEK_END) - (off_t)size, 0);
	const ssize_t got = pread(fd, text, size, start);

	text[max64(got - 1, 0)] = '\0';
	return strrchr(text, '\n') ? strrchr(text, '\n') + 1 : text;
}

static enum fftd_status check_decoder(struct source *source, struct error *error)
{
	struct decoder *decoder = source->context;
	char text[MAX_MESSAGE_BYTES + 1];
	int ending = 0;

	waitpid(decoder->pid, &ending, 0);
	decoder->pid = 0;

	const char *message = last_line(decoder->message_fd, text, sizeof(text));

	if (WIFSIGNALED(ending))
		return fail(error, FFTD_E_FAILED, PROGRAM " died: %s", strsignal(WTERMSIG(ending)));
	if (WEXITSTATUS(ending))
		return fail(error, FFTD_E_FAILED, "%s", message);
	if (*message)
		complain("%s: %s", source->path, message);
	return FFTD_OK;
}

static enum fftd_status read_description(struct source *source, struct error *error)
{
	struct decoded sound;
	int64_t got;

	if (inlet_read(&source->inlet, &sound, sizeof(sound), sizeof(sound), &got, error))
		return error->status;
	if (got < (int64_t)sizeof(sound))
		return check_decoder(source, error)
		               ?: fail(error, FFTD_E_INVALID, "it has no samples");

	const double full_scale = encoding_full_scale(&sound.encoding);

	source->encoding = sound.encoding;
	source->channels = sound.channels;
	source->precision = sound.fits_float ? FFTD_FLOAT32 : FFTD_FLOAT64;
	source->offset = sound.encoding.kind == NUMBER_UNSIGNED ? full_scale : 0;
	source->scale = 1 / full_scale;
	source->rate_hz = sound.rate_hz;
	source->length = sound.length;
	source->position = sound.first;
	return FFTD_OK;
}

enum fftd_status sound_start(struct source *source, struct decoder *decoder, const char *kind,
                             struct cue cue, struct error *error)
{
	char path[PATH_MAX], start[32], rate[32];
	char *const arguments[] = { path, (char *)kind, start, rate, NULL };
	struct inlet coded = source->inlet;

	if (!program_find(PROGRAM, path))
		return fail(error, FFTD_E_UNSUPPORTED,
		            "sound needs " PROGRAM
		            ", which is neither beside fftctl nor in " LIBEXECDIR);
	snprintf(start, sizeof(start), "%a", cue.start_s);
	snprintf(rate, sizeof(rate), "%a", cue.rate_hz);
	source->check_end = check_decoder;
	source->context = decoder;
	signal(SIGCHLD, SIG_DFL); /* or its exit code could be lost */

	enum fftd_status status =
		inlet_adopt(&source->inlet, spawn(decoder, arguments, &coded), error);

	inlet_close(&coded);
	return status ?: read_description(source, error);
}

static void kill_decoder(struct decoder *decoder)
{
	kill(decoder->pid, SIGKILL);
	waitpid(decoder->pid, NULL, 0);
	decoder->pid = 0;
}

void sound_remark(struct decoder *decoder, const char *path)
{
	char text[MAX_MESSAGE_BYTES + 1];

	if (!decoder->pid)
		return;

	const char *message = last_line(decoder->message_fd, text, sizeof(text));

	kill_decoder(decoder); /* only now, so that being killed is no remark */
	if (*message)
		complain("%s: %s", path, message);
}

void sound_stop(struct decoder *decoder)
{
	if (decoder->pid)
		kill_decoder(decoder);
	if (decoder->message_fd)
		close(decoder->message_fd);
	*decoder = (struct decoder){ 0 };
}
