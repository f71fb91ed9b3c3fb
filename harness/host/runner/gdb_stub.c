#include "host/runner/gdb_stub.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/deadline.h"
#include "base/text.h"

#define REPLY_DEADLINE SECONDS(30)

/* Sends one packet of gdb's remote protocol, and waits for its "OK". */
static int command(int stub, const char *payload)
{
	micros deadline = deadline_in(REPLY_DEADLINE);
	auto_text packet = { 0 }, replies = { 0 };
	unsigned int checksum = 0;
	char chunk[256];

	for (const char *at = payload; *at; at++)
		checksum += (unsigned char)*at;
	text_printf(&packet, "$%s#%02x", payload, checksum % 256);
	if (send(stub, packet.data, packet.length, MSG_NOSIGNAL) < 0)
		return -errno;
	while (!strstr(text_str(&replies), "$OK#9a")) {
		int err = strstr(text_str(&replies), "$E") ?
				  -EFAULT :
				  deadline_wait_fd(stub, POLLIN, deadline);
		ssize_t length = err ? 0 : read(stub, chunk, sizeof(chunk));

		if (length <= 0)
			return err ?: -EPIPE;
		text_add(&replies, chunk, (size_t)length);
	}
	return 0;
}

int gdb_stub_write(const char *path, uint64_t address, uint32_t value, struct error *error)
{
	auto_close int stub = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	/* The bytes are sent in the order that they have in memory. */
	auto_free char *store = xasprintf("M%" PRIx64 ",4:%08x", address, __builtin_bswap32(value));
	struct sockaddr_un name = { .sun_family = AF_UNIX };

	SET_TEXT(name.sun_path, "%s", path);

	/* Connecting stops the guest, and "D" detaches. */
	int err = connect(stub, (struct sockaddr *)&name, sizeof(name)) ? -errno : 0;

	err = err ?: command(stub, store) ?: command(stub, "D");
	return err ? error_file(error, err, "write to the guest's memory through", path) : 0;
}
