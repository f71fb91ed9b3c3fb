/* Buffers that the library allocates, and the other verbs that rdma-core 65 has and 44 lacks. */
#include <stdlib.h>
#include <unistd.h>

#include "ops/shared/buffer.h"
#include "ops/shared/newer.h"
#include "ops/shared/support.h"
#include "ops/verbs.h"

#define OP_FAMILY buffers_family

#define WEIGHT(how_often) ROW(.requires = CAN_ALLOC_BUF, .weight = (how_often))
#define ACCESS FLAGS(access, access_flags, IBV_ACCESS_LOCAL_WRITE)

struct ibv_buf;

struct library_buffer {
	struct ibv_buf *handle;
	struct ibv_pd *pd;
	char *bytes;
};

/* It keeps its PD by pointer alone, so the kernel would not refuse to free that. */
KIND(buf, struct library_buffer *, "buf", .flags = KIND_PINS);
/* Its memory is the library's, so the ops that take an mr do not suit it. */
KIND(buf_mr, struct ibv_mr *, "mr", IN_CONTEXT(struct ibv_mr, context));

/* struct ibv_mr_init_attr of rdma-core 65. */
struct region_request {
	size_t length;
	int access;
	uint64_t comp_mask, iova;
	void *addr;
	int fd;
	uint64_t fd_offset;
	void *dmah, *buf;
};

#define REGION_IOVA 1
#define REGION_ADDR 2
#define REGION_FD_OFFSET 8

CONSTANTS(region_fields, REGION_, IOVA, ADDR, FD_OFFSET);

OP(ibv_alloc_buf, MAKES(buf), USES(pd, pd), RANGE(size, 4096, 0, 1 << 20), WEIGHT(4))
{
	void *(*allocate)(struct ibv_pd *, size_t, struct ibv_buf **) = newer_verb("ibv_alloc_buf");
	struct library_buffer buffer = { .pd = pd }, *kept;

	buffer.bytes = allocate(pd, size, &buffer.handle);
	kept = buffer.bytes ? malloc(sizeof(*kept)) : NULL;
	if (kept)
		*kept = buffer;
	return kept;
}

OP(ibv_free_buf, RETURNS_NOTHING, RELEASES(buf, buf), WEIGHT(2))
{
	void (*release)(struct ibv_buf *) = newer_verb("ibv_free_buf");

	release(buf->handle);
	free(buf);
}

/* The range may lie outside the buffer, which the library must refuse. */
OP(ibv_reg_buf_mr, MAKES(buf_mr), USES(buf, buf), RANGE(offset, 0, 0, 8192),
   RANGE(length, 4096, 0, 1 << 20), ACCESS, WEIGHT(4))
{
	struct ibv_mr *(*reg_mr)(struct ibv_pd *, struct ibv_buf *, void *, size_t, int) =
		newer_verb("ibv_reg_buf_mr");

	return reg_mr(buf->pd, buf->handle, buf->bytes + offset, length, access);
}

OP(ibv_dereg_buf_mr, RETURNS(returned_errno), RELEASES(buf_mr, mr), WEIGHT(2))
{
	return ibv_dereg_mr(mr);
}

OP(ibv_export_buf_dmabuf_fd, RETURNS(minus_one), USES(buf, buf), WEIGHT(1))
{
	int (*share)(struct ibv_buf *) = newer_verb("ibv_export_buf_dmabuf_fd");
	int fd = share(buf->handle);

	return fd < 0 ? -1 : close(fd);
}

OP(ibv_reg_mr_ex, MAKES(mr), USES(pd, pd), RANGE(length, 4096, 0, 1 << 20), ACCESS,
   FLAGS(comp_mask, region_fields, REGION_ADDR), INT(iova, 0, 0, 1 << 30), WEIGHT(4))
{
	struct ibv_mr *(*reg_mr)(struct ibv_pd *, struct region_request *) =
		newer_verb("ibv_reg_mr_ex");
	char *buffer = buffer_new(length);
	struct region_request request = { .length = length,
					  .access = access,
					  .comp_mask = comp_mask,
					  .iova = iova,
					  .addr = buffer };

	if (!buffer)
		return NULL;
	if (comp_mask & REGION_IOVA)
		buffer_set_iova(buffer, length, iova);
	return buffer_registered(reg_mr(pd, &request), buffer, length);
}

OP(ibv_query_port_speed, RETURNS(returned_errno), USES(context, ctx), INT(port_num, 1, 0, 2),
   WEIGHT(1))
{
	int (*query)(struct ibv_context *, uint32_t, uint64_t *) =
		newer_verb("ibv_query_port_speed");
	uint64_t speed;

	return query(ctx, port_num, &speed);
}

/* rxe's provider refuses these two objects. Should one ever be made, it is released at once. */
static int make_and_release(struct ibv_context *ctx, const char *maker, const char *releaser)
{
	void *(*make)(struct ibv_context *, void *) = newer_verb(maker);
	int (*release)(void *) = newer_verb(releaser);
	uint32_t no_attributes[4] = { 0 };
	void *object = make(ctx, no_attributes);

	return object ? release(object) : -1;
}

OP(ibv_alloc_dmah, RETURNS(returned_errno), USES(context, ctx), WEIGHT(1))
{
	return make_and_release(ctx, "ibv_alloc_dmah", "ibv_dealloc_dmah");
}

OP(ibv_create_comp_cntr, RETURNS(returned_errno), USES(context, ctx), WEIGHT(1))
{
	return make_and_release(ctx, "ibv_create_comp_cntr", "ibv_destroy_comp_cntr");
}
