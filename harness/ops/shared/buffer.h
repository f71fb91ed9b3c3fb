/*
 * The memory under a region. It has pages of its own, so that no stray write reaches the heap,
 * and is followed by the address under which work requests know it.
 */
#pragma once

#include <infiniband/verbs.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

void buffer_set_iova(char *buffer, size_t length, uint64_t iova);
/* Zeroed, or NULL with errno. */
char *buffer_new(size_t length);
void buffer_free(void *buffer, size_t length);
/* Passes on the result of registering @buffer, which is freed if that failed. */
struct ibv_mr *buffer_registered(struct ibv_mr *mr, char *buffer, size_t length);
/* A region over a dma-buf has no buffer of ours. */
uint64_t mr_iova(const struct ibv_mr *mr);
/* Whether these bytes lie in the region's buffer. */
bool mr_contains(const struct ibv_mr *mr, int offset, int length);
