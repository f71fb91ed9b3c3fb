#include "host/campaign/child_output.h"

#include <fcntl.h>
#include <unistd.h>

#define KEPT 1500U
#define LONGEST_LINE 4096U

int chatter_open(struct chatter *chatter)
{
	*chatter = (struct chatter){ 0 };
	return pipe2(chatter->pipe, O_CLOEXEC) ?: fcntl(chatter->pipe[0], F_SETFL, O_NONBLOCK);
}

void chatter_relay(struct chatter *chatter, struct status *status)
{
	char chunk[1 << 16];
	ssize_t length = read(chatter->pipe[0], chunk, sizeof(chunk));

	for (ssize_t i = 0; i < length; i++) {
		text_add(&chatter->line, &chunk[i], 1);
		if (chunk[i] != '\n' && chatter->line.length < LONGEST_LINE)
			continue;

		/* An engine may have left a change of colour in front of it. */
		const char *ours = strstr(chatter->line.data, "rxefuzz: ");

		if (ours) {
			status_interrupt(status);
			print_plain(stderr, "%s", ours);
		}
		text_puts(&chatter->heard, chatter->line.data);
		text_keep_tail(&chatter->heard, KEPT);
		text_clear(&chatter->line);
	}
}

void chatter_close(struct chatter *chatter)
{
	close(chatter->pipe[0]);
	close(chatter->pipe[1]);
	text_free(&chatter->heard);
	text_free(&chatter->line);
}
