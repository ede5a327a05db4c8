#include "daemon/config.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "daemon/log.h"
#include "proto/address.h"
#include "proto/util.h"

#define MINUTE (60 * SECOND)
#define TIB (1024 * GIB)

struct word {
	const char *text;
	int64_t value;
};

/* A choice is one of its words. A quantity is a number, times the word that follows it. */
struct syntax {
	enum {
		CHOICE,
		QUANTITY,
		PATH
	} form;
	const char *expected;
	struct word words[20];
};

static const struct syntax a_path = { .form = PATH };
static const struct syntax a_count = { QUANTITY, "a whole number", { { "", 1 } } };
static const struct syntax a_size = { QUANTITY,
	                              "a size, such as 512K or 2G",
	                              { { "", 1 },
	                                { "B", 1 },
	                                { "K", KIB },
	                                { "KB", KIB },
	                                { "KiB", KIB },
	                                { "M", MIB },
	                                { "MB", MIB },
	                                { "MiB", MIB },
	                                { "G", GIB },
	                                { "GB", GIB },
	                                { "GiB", GIB },
	                                { "T", TIB },
	                                { "TB", TIB },
	                                { "TiB", TIB } } };
static const struct syntax a_time = { QUANTITY,
	                              "a time with its unit, such as 500ms or 10s",
	                              { { "us", MICROSECOND },
	                                { "ms", MILLISECOND },
	                                { "s", SECOND },
	                                { "sec", SECOND },
	                                { "min", MINUTE },
	                                { "h", 60 * MINUTE } } };
static const struct syntax a_switch = { CHOICE,
	                                "yes or no",
	                                { { "yes", 1 },
	                                  { "no", 0 },
	                                  { "true", 1 },
	                                  { "false", 0 },
	                                  { "on", 1 },
	                                  { "off", 0 },
	                                  { "1", 1 },
	                                  { "0", 0 } } };
static const struct syntax a_backend = { CHOICE,
	                                 "auto, cuda or cpu",
	                                 { { "auto", FFTD_BACKEND_AUTO },
	                                   { "cuda", FFTD_BACKEND_CUDA },
	                                   { "cpu", FFTD_BACKEND_CPU } } };
static const struct syntax a_fallback = {
	CHOICE,
	"cpu, wait or fail",
	{ { "cpu", FALLBACK_CPU }, { "wait", FALLBACK_WAIT }, { "fail", FALLBACK_FAIL } }
};
static const struct syntax a_level = { CHOICE,
	                               "error, warning, info or debug",
	                               { { "error", LOG_LEVEL_ERROR },
	                                 { "warning", LOG_LEVEL_WARNING },
	                                 { "info", LOG_LEVEL_INFO },
	                                 { "debug", LOG_LEVEL_DEBUG } } };

#define FIELD(name) offsetof(struct config, name)

static const struct setting {
	const char *section, *key;
	size_t offset;
	const struct syntax *syntax;
	const char *initial, *least, *most; /* as a user would write them */
} settings[] = {
	{ "daemon", "socket", FIELD(socket), &a_path, "", NULL, NULL },
	{ "daemon", "backend", FIELD(backend), &a_backend, "auto", NULL, NULL },
	{ "daemon", "state_directory", FIELD(state_directory), &a_path, "", NULL, NULL },
	{ "daemon", "log_level", FIELD(log_level), &a_level, "info", NULL, NULL },
	{ "daemon", "poll_time", FIELD(poll_ns), &a_time, "200us", "0", "100ms" },
	{ "cache", "max_plans", FIELD(cache_plans), &a_count, "256", "1", "1000000" },
	{ "cache", "max_bytes", FIELD(cache_bytes), &a_size, "1G", "1", "1024T" },
	{ "gpu", "memory", FIELD(gpu.memory_bytes), &a_size, "0", "0", "1024T" },
	{ "gpu", "chunk_size", FIELD(gpu.chunk_bytes), &a_size, "8M", "1K", "4G" },
	{ "gpu", "streams", FIELD(gpu.streams), &a_count, "4", "1", "16" },
	{ "gpu", "standby", FIELD(standby), &a_switch, "yes", NULL, NULL },
	{ "gpu", "idle_release", FIELD(idle_release_ns), &a_time, "0", "0", "8760h" },
	{ "gpu", "when_unavailable", FIELD(when_unavailable), &a_fallback, "cpu", NULL, NULL },
	{ "gpu", "worker", FIELD(gpu_worker), &a_path, "", NULL, NULL },
	{ "cpu", "threads", FIELD(cpu.streams), &a_count, "0", "0", "1024" },
	{ "cpu", "memory", FIELD(cpu.memory_bytes), &a_size, "0", "0", "1024T" },
	{ "cpu", "chunk_size", FIELD(cpu.chunk_bytes), &a_size, "512K", "1K", "4G" },
	{ "recovery", "deadline", FIELD(deadline_ns), &a_time, "5s", "10ms", "24h" },
	{ "recovery", "reap_time", FIELD(reap_ns), &a_time, "10s", "10ms", "24h" },
	{ "recovery", "probe_interval", FIELD(probe_interval_ns), &a_time, "10s", "0", "8760h" },
	{ "recovery", "max_wait", FIELD(max_wait_ns), &a_time, "5min", "10ms", "8760h" },
	{ "recovery", "allow_drills", FIELD(allow_drills), &a_switch, "no", NULL, NULL },
	{ "limits", "mapped_bytes", FIELD(user_bytes), &a_size, "0", "0", "1024T" },
	{ "limits", "buffers", FIELD(user_buffers), &a_count, "16384", "1", "1000000" },
	{ "limits", "plans", FIELD(user_plans), &a_count, "65536", "1", "1000000" },
};

/* ---- Values ---- */

static bool parse_word(const struct syntax *syntax, const char *text, int64_t *value)
{
	for (const struct word *word = syntax->words; word->text; word++) {
		if (strcasecmp(word->text, text) == 0) {
			*value = word->value;
			return true;
		}
	}
	return false;
}

/* Zero needs no unit, and only a number with a unit may have a fraction. */
static bool parse_quantity(const struct syntax *syntax, const char *text, double *value)
{
	size_t digits = strspn(text, "0123456789.");
	const char *unit = text + digits + strspn(text + digits, " \t");
	int64_t factor = 1;
	char *end;

	*value = strtod(text, &end);
	if (!digits || end != text + digits)
		return false;
	if ((*value != 0 || *unit) && !parse_word(syntax, unit, &factor))
		return false;
	*value *= factor;
	return factor > 1 || !memchr(text, '.', digits);
}

static enum fftd_status apply(struct config *config, const struct setting *setting,
                              const char *text, struct error *error)
{
	const struct syntax *syntax = setting->syntax;
	void *field = (char *)config + setting->offset;
	double value = 0, least, most;

	if (syntax->form == PATH) {
		snprintf(field, PATH_MAX, "%s", text);
		return FFTD_OK;
	}
	if (syntax->form == CHOICE ? !parse_word(syntax, text, field)
	                           : !parse_quantity(syntax, text, &value))
		return fail(error, FFTD_E_INVALID, "%s must be %s, not \"%s\"", setting->key,
		            syntax->expected, text);
	if (syntax->form == CHOICE)
		return FFTD_OK;
	parse_quantity(syntax, setting->least, &least);
	parse_quantity(syntax, setting->most, &most);
	if (value < least || value > most)
		return fail(error, FFTD_E_INVALID, "%s must be from %s to %s, not %s", setting->key,
		            setting->least, setting->most, text);
	*(int64_t *)field =
		(int64_t)(value + 0.5); // NOLINT(bugprone-incorrect-roundings): not negative
	return FFTD_OK;
}

static const struct setting *find_setting(const char *section, const char *key, struct error *error)
{
	const struct setting *elsewhere = NULL;

	for (const struct setting *s = settings; s < settings + ARRAY_SIZE(settings); s++) {
		if (strcasecmp(s->key, key) != 0)
			continue;
		if (strcasecmp(s->section, section) == 0)
			return s;
		elsewhere = elsewhere ?: s;
	}
	error_set(error, FFTD_E_INVALID, "unknown key \"%s\" in section [%s]", key, section);
	if (elsewhere)
		error_set(error, FFTD_E_INVALID, "unknown key \"%s\" in section [%s]; [%s] has one",
		          key, section, elsewhere->section);
	return NULL;
}

enum fftd_status config_set(struct config *config, const char *section, const char *key,
                            const char *value, struct error *error)
{
	const struct setting *setting = find_setting(section, key, error);

	return setting ? apply(config, setting, value, error) : error->status;
}

void config_init(struct config *config)
{
	struct error error;

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		apply(config, &settings[i], settings[i].initial, &error);
}

/* The first word for a choice, and the largest unit that divides a quantity. */
static void print_number(const struct syntax *syntax, int64_t value, FILE *file)
{
	struct word best = { "", 1 };

	for (const struct word *word = syntax->words; word->text; word++) {
		if (syntax->form == CHOICE && word->value == value) {
			fputs(word->text, file);
			return;
		}
		if (syntax->form == QUANTITY && value && word->value > best.value &&
		    value % word->value == 0)
			best = *word;
	}
	fprintf(file, "%" PRId64 "%s", value / best.value, best.text);
}

void config_print(const struct config *config, FILE *file)
{
	for (const struct setting *s = settings; s < settings + ARRAY_SIZE(settings); s++) {
		const void *field = (const char *)config + s->offset;

		if (s == settings || strcmp(s[-1].section, s->section) != 0)
			fprintf(file, "[%s]\n", s->section);
		fprintf(file, "%s = ", s->key);
		if (s->syntax->form == PATH)
			fputs(field, file);
		else
			print_number(s->syntax, *(const int64_t *)field, file);
		fputc('\n', file);
	}
}

/* ---- The file ---- */

struct reader {
	struct config *config;
	FILE *file;
	int line;
	int set_on_line[ARRAY_SIZE(settings)];
	struct error error; /* the first, which ends the reading */
};

static bool starts_comment(const char *line, const char *c)
{
	return (*c == '#' || *c == ';') && (c == line || isspace((unsigned char)c[-1]));
}

/*
 * Feeds inih one line. Left to itself, it would take an indented line for the rest of the value
 * before it, a trailing # for part of a value, and a long line for two.
 */
static char *read_line(char *line, int size, void *argument)
{
	struct reader *reader = argument;
	bool comment = false;
	int length = 0, c;

	if (reader->error.status || feof(reader->file))
		return NULL;
	reader->line++;
	while ((c = getc(reader->file)) != EOF && c != '\n' && c != '\r') {
		if (c == 0xA0 && length && line[length - 1] == '\xC2') { /* a no-break space */
			length--;
			c = ' ';
		}
		line[length] = c;
		comment |= starts_comment(line, &line[length]);
		if (c == '\0' || length == size - 2) {
			error_set(&reader->error, FFTD_E_INVALID,
			          c ? "the line is too long"
			            : "this is not UTF-8 text: save it as such");
			return NULL;
		}
		length += !comment && (length || !isspace(c));
		if (reader->line == 1 && length == 3 && memcmp(line, "\xEF\xBB\xBF", 3) == 0)
			length = 0;
	}
	if (c == '\r' && (c = getc(reader->file)) != '\n')
		ungetc(c, reader->file);
	if (ferror(reader->file))
		error_set(&reader->error, FFTD_E_INVALID, "%s", strerror(errno));
	line[length] = '\0';
	return line;
}

static int take_setting(void *argument, const char *section, const char *key, const char *value)
{
	struct reader *reader = argument;
	const struct setting *setting = find_setting(section, key, &reader->error);
	int length = strlen(value);
	bool quoted = length >= 2 && strchr("\"'", *value) && value[length - 1] == *value;
	char text[PATH_MAX];

	if (!setting)
		return false;

	int *set_on_line = &reader->set_on_line[setting - settings];

	if (*set_on_line)
		return !fail(&reader->error, FFTD_E_INVALID, "%s is already set on line %d", key,
		             *set_on_line);
	*set_on_line = reader->line;
	snprintf(text, sizeof(text), "%.*s", length - 2 * quoted, value + quoted);
	return !apply(reader->config, setting, text, &reader->error);
}

enum fftd_status config_read(struct config *config, const char *path, struct error *error)
{
	struct reader reader = { .config = config, .file = fopen(path, "re") };

	if (!reader.file)
		return fail(error, FFTD_E_INVALID, "cannot read %s: %s", path, strerror(errno));

	int bad_line = ini_parse_stream(read_line, &reader, take_setting, &reader);

	fclose(reader.file);
	if (bad_line && (!reader.error.status || bad_line < reader.line))
		return fail(error, FFTD_E_INVALID, "%s, line %d: expected [section] or key = value",
		            path, bad_line);
	if (reader.error.status)
		return fail(error, FFTD_E_INVALID, "%s, line %d: %s", path, reader.line,
		            reader.error.text);
	return FFTD_OK;
}

/* ---- Defaults that depend on the machine ---- */

/* Sets a path that is still empty from an environment variable, if that is set. */
static void default_path(char *path, const char *variable, const char *suffix)
{
	const char *value = getenv(variable);

	if (!*path && value && *value)
		snprintf(path, PATH_MAX, "%s%s", value, suffix);
}

void config_resolve(struct config *config)
{
	default_path(config->socket, "FFTD_SOCKET", "");
	if (geteuid() != 0)
		default_path(config->socket, "XDG_RUNTIME_DIR", "/fftd.sock");
	if (!*config->socket)
		snprintf(config->socket, PATH_MAX, "%s", SYSTEM_SOCKET);

	default_path(config->state_directory, "STATE_DIRECTORY", "");
	default_path(config->state_directory, "XDG_STATE_HOME", "/fftd");
	default_path(config->state_directory, "HOME", "/.local/state/fftd");

	if (!config->cpu.streams)
		config->cpu.streams = core_count();
	if (core_count() < MIN_POLLING_CORES)
		config->poll_ns = 0;
	if (!config->user_bytes)
		config->user_bytes = machine_memory_bytes();
	if (!config->cpu.memory_bytes)
		config->cpu.memory_bytes = machine_memory_bytes() / 2;
}
