#include "host/campaign/child_output.h"

#include <fcntl.h>
#include <unistd.h>

#define TAIL_BYTES 1500U
#define LONGEST_LINE 4096U

int child_output_open(struct child_output *output)
{
	*output = (struct child_output){ 0 };
	return pipe2(output->pipe, O_CLOEXEC) ?: fcntl(output->pipe[0], F_SETFL, O_NONBLOCK);
}

void child_output_relay(struct child_output *output, struct status *status)
{
	char chunk[1 << 16];
	ssize_t length = read(output->pipe[0], chunk, sizeof(chunk));

	for (ssize_t i = 0; i < length; i++) {
		text_add(&output->line, &chunk[i], 1);
		if (chunk[i] != '\n' && output->line.length < LONGEST_LINE)
			continue;

		/* An engine may have printed a colour escape earlier on the line. */
		const char *ours = strstr(output->line.data, "rxefuzz: ");

		if (ours) {
			status_interrupt(status);
			print_plain(stderr, "%s", ours);
		}
		text_puts(&output->tail, output->line.data);
		text_keep_tail(&output->tail, TAIL_BYTES);
		text_clear(&output->line);
	}
}

void child_output_close(struct child_output *output)
{
	close(output->pipe[0]);
	close(output->pipe[1]);
	text_free(&output->tail);
	text_free(&output->line);
}
