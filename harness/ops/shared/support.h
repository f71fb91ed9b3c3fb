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
/* The same as expressions. A reproducer has the short forms for a known IP address. */
/* clang-format off */

#define SOCKET_ADDRESS(text, port) socket_address(&(struct sockaddr_storage){ 0 }, text, port)
#define ADDRESS_LENGTH(text) address_length(text)
#define IPV4(text, port) ((struct sockaddr *)&(struct sockaddr_in){ AF_INET, htons(port), { inet_addr(text) }, { 0 } })
#define IN6(text) ({ struct in6_addr parsed_; inet_pton(AF_INET6, text, &parsed_); parsed_; })
#define IPV6(text, port) ((struct sockaddr *)&(struct sockaddr_in6){ AF_INET6, htons(port), 0, IN6(text), 0 })
/* clang-format on */
/* 0 if there is no @address. */
socklen_t address_length(const char *address);
void make_nonblocking(int fd);
int fail_with(int error);
/* What every connection message carries, as far as its length goes. No byte is 0. */
const uint8_t *private_bytes(uint8_t storage[255]);
