#include "ops/shared/support.h"

struct sockaddr *socket_address(struct sockaddr_storage *storage, const char *address, int port)
{
	struct sockaddr_in *v4 = (struct sockaddr_in *)storage;
	struct sockaddr_in6 *v6 = (struct sockaddr_in6 *)storage;
	struct sockaddr_ib *ib = (struct sockaddr_ib *)storage;

	if (!address)
		return NULL;
	memset(storage, 0, sizeof(*storage));
	if (inet_pton(AF_INET, address, &v4->sin_addr) == 1) {
		v4->sin_family = AF_INET;
		v4->sin_port = htons(port);
	} else if (strncmp(address, "ib:", 3) == 0) {
		inet_pton(AF_INET6, address + 3, &ib->sib_addr);
		ib->sib_family = AF_IB;
		ib->sib_pkey = 0xffff;
		/* The port of a service in TCP's port space. */
		ib->sib_sid = htobe64(0x1060000 | port);
		ib->sib_sid_mask = ~0ULL;
	} else {
		inet_pton(AF_INET6, address, &v6->sin6_addr);
		v6->sin6_family = AF_INET6;
		v6->sin6_port = htons(port);
	}
	return (struct sockaddr *)storage;
}

socklen_t address_length(const char *address)
{
	return !address		    ? 0 :
	       strchr(address, ':') ? sizeof(struct sockaddr_in6) :
				      sizeof(struct sockaddr_in);
}

void make_nonblocking(int fd)
{
	fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
}

int fail_with(int error)
{
	errno = error;
	return -1;
}

const uint8_t *private_bytes(uint8_t storage[255])
{
	for (int i = 0; i < 255; i++)
		storage[i] = (uint8_t)(255 - i);
	return storage;
}
