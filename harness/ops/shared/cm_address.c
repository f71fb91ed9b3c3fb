#include "ops/shared/cm_address.h"

int check_address(const struct sockaddr *found, const char *address, int port)
{
	const struct sockaddr_in *v4 = (const struct sockaddr_in *)found;
	const struct sockaddr_in6 *v6 = (const struct sockaddr_in6 *)found;
	char text[INET6_ADDRSTRLEN] = "";

	if (found->sa_family == AF_INET6)
		inet_ntop(AF_INET6, &v6->sin6_addr, text, sizeof(text));
	else
		inet_ntop(AF_INET, &v4->sin_addr, text, sizeof(text));
	if ((address && strcmp(text, address) != 0) || (port && ntohs(v4->sin_port) != port))
		return fail_with(ENOMSG);
	return 0;
}
