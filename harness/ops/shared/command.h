/* Giving the kernel's connection manager a command, without librdmacm. */
#pragma once

#include <rdma/rdma_cma_abi.h>
#include <stddef.h>

/* Fills in the head that every command starts with. Returns 0, or -1 with errno. */
int give_command(int file, int number, void *command, size_t size, size_t out);
/* An address of either version of IP, as the commands hold it. All zero if there is none. */
struct sockaddr_in6 ip_address(const char *address, int port);
