/* Plain C that the bodies of several families share. */
#pragma once

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <infiniband/ib.h>
#include <stdint.h>
#include <string.h>

/* Returns @storage filled in, or NULL if there is no @address. */
struct sockaddr *socket_address(struct sockaddr_storage *storage, const char *address, int port);
void make_nonblocking(int fd);
int fail_with(int error);
/* What every connection message carries, as far as its length goes. No byte is 0. */
const uint8_t *private_bytes(uint8_t storage[255]);
