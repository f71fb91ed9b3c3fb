#include "ops/shared/command.h"

#include <unistd.h>

#include "ops/shared/support.h"

int give_command(int file, int number, void *command, size_t size, size_t out)
{
	struct ucma_abi_cmd_hdr head = { number, size - sizeof(head), out };

	memcpy(command, &head, sizeof(head));
	return write(file, command, size) < 0 ? -1 : 0;
}

struct sockaddr_in6 ip_address(const char *address, int port)
{
	struct sockaddr_storage storage = { 0 };
	struct sockaddr_in6 either;

	socket_address(&storage, address, port);
	memcpy(&either, &storage, sizeof(either));
	return either;
}
