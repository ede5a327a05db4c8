#include "client/fftctl/command.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "client/fftctl/text.h"

int misuse(const struct command *command, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vcomplain(format, arguments);
	va_end(arguments);
	fprintf(stderr, "Try `fftctl %s%s--help`.\n", command ? command->name : "",
	        command ? " " : "");
	return EXIT_USAGE;
}

bool command_number(const struct command *command, const char *what, const char *text, int64_t min,
                    int64_t max, int64_t *number)
{
	char *end;

	errno = 0;
	*number = strtoll(text, &end, 10);
	if (end != text && !*end && !errno && *number >= min && *number <= max)
		return true;
	misuse(command, "%s must be a whole number from %" PRId64 " to %" PRId64 ", not '%s'", what,
	       min, max, text);
	return false;
}

bool option_number(const struct invocation *invocation, int option, int64_t min, int64_t max,
                   int64_t *number)
{
	const struct command *command = invocation->command;
	const char *text = invocation->options[option];

	return !text ||
	       command_number(command, command->options[option].name, text, min, max, number);
}

void command_print_help(const struct command *command)
{
	printf("Usage: fftctl [--socket PATH] %s", command->name);
	if (command->operands)
		printf(" %s", command->operands);
	printf("%s\n\n%s.\n", command->options[0].name ? " [OPTION...]" : "", command->summary);
	for (int i = 0; i < MAX_OPTIONS && command->options[i].name; i++) {
		const struct command_option *option = &command->options[i];
		char synopsis[64];

		snprintf(synopsis, sizeof(synopsis), "%s %s", option->name,
		         option->value ? option->value : "");
		printf("%s  %-18s %s\n", i ? "" : "\n", synopsis, option->help);
	}
	if (command->details)
		printf("\n%s", command->details);
}
