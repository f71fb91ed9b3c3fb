#include "ops/shared/buffer.h"

void buffer_set_iova(char *buffer, size_t length, uint64_t iova)
{
	memcpy(buffer + length, &iova, sizeof(iova));
}

char *buffer_new(size_t length)
{
	char *buffer = mmap(NULL, length + sizeof(uint64_t), PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (buffer == MAP_FAILED)
		return NULL;
	buffer_set_iova(buffer, length, (uintptr_t)buffer);
	return buffer;
}

void buffer_free(void *buffer, size_t length)
{
	if (buffer)
		munmap(buffer, length + sizeof(uint64_t));
}

struct ibv_mr *buffer_registered(struct ibv_mr *mr, char *buffer, size_t length)
{
	if (!mr)
		buffer_free(buffer, length);
	return mr;
}

uint64_t mr_iova(const struct ibv_mr *mr)
{
	uint64_t iova = 0;

	if (mr->addr)
		memcpy(&iova, (char *)mr->addr + mr->length, sizeof(iova));
	return iova;
}

bool mr_contains(const struct ibv_mr *mr, int offset, int length)
{
	return mr->addr && offset >= 0 && length >= 0 && (size_t)offset + length <= mr->length;
}
