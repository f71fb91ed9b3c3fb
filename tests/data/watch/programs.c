/*
 * Small programs for 'rxefuzz watch'. The first argument chooses one; a second argument, "mended",
 * runs it without its bug.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/udmabuf.h>
#include <netdb.h>
#include <pthread.h>
#include <rdma/rdma_cma.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static bool mended;
static char buffer[4096];

static struct ibv_context *open_device(void)
{
	struct ibv_device **list = ibv_get_device_list(NULL);
	struct ibv_context *context = list && list[0] ? ibv_open_device(list[0]) : NULL;

	if (list)
		ibv_free_device_list(list);
	return context;
}

static int export_dmabuf(void)
{
	int memory = memfd_create("buffer", MFD_ALLOW_SEALING),
	    device = open("/dev/udmabuf", O_RDWR);
	struct udmabuf_create request = { .memfd = memory, .size = 4096 };
	int fd = -1;

	if (ftruncate(memory, 4096) == 0 && fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK) == 0)
		fd = ioctl(device, UDMABUF_CREATE, &request);
	close(device);
	close(memory);
	return fd;
}

static int register_fd(struct ibv_pd *pd, int fd)
{
	struct ibv_mr *mr = ibv_reg_dmabuf_mr(pd, 0, 4096, 0, fd, IBV_ACCESS_LOCAL_WRITE);

	printf("ibv_reg_dmabuf_mr: %s\n", mr ? "ok" : strerror(errno));
	if (mr)
		ibv_dereg_mr(mr);
	if (mended)
		close(fd);
	return fd < 0;
}

static int dmabuf(struct ibv_pd *pd)
{
	return register_fd(pd, export_dmabuf());
}

static int foreign_fd(struct ibv_pd *pd)
{
	return register_fd(pd, memfd_create("handed", 0));
}

static int dmabuf_skip(struct ibv_pd *pd)
{
	struct ibv_device_attr attr;
	int fd = export_dmabuf();

	if (ibv_query_device(pd->context, &attr) == 0 && attr.vendor_part_id != 4123)
		puts("skipped: not that card");
	if (mended)
		close(fd);
	return fd < 0;
}

static int inline_verbs(struct ibv_pd *pd)
{
	struct ibv_cq_ex *cq =
		ibv_create_cq_ex(pd->context, &(struct ibv_cq_init_attr_ex){ .cqe = 4 });
	struct ibv_mw *mw = ibv_alloc_mw(pd, IBV_MW_TYPE_1);
	struct ibv_qp *qp = ibv_create_qp_ex(
		pd->context,
		&(struct ibv_qp_init_attr_ex){ .send_cq = ibv_cq_ex_to_cq(cq),
					       .recv_cq = ibv_cq_ex_to_cq(cq),
					       .cap = { 1, 1, 1, 1 },
					       .qp_type = IBV_QPT_RC,
					       .comp_mask = IBV_QP_INIT_ATTR_PD |
							    IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
					       .pd = pd,
					       .send_ops_flags = IBV_QP_EX_WITH_SEND });

	if (mended) {
		ibv_dealloc_mw(mw);
		ibv_destroy_qp(qp);
	}
	ibv_destroy_cq(ibv_cq_ex_to_cq(cq));
	return !mw || !qp;
}

static int bound_id(struct ibv_pd *pd)
{
	struct rdma_event_channel *channel = rdma_create_event_channel();
	struct addrinfo *address;
	struct rdma_cm_id *id;

	(void)pd;
	if (getaddrinfo(getenv("RXEFUZZ_ADDR"), NULL, NULL, &address) ||
	    rdma_create_id(channel, &id, NULL, RDMA_PS_TCP) || rdma_bind_addr(id, address->ai_addr))
		return 1;
	freeaddrinfo(address);
	if (mended)
		rdma_destroy_id(id);
	rdma_destroy_event_channel(channel);
	return 0;
}

static void *make_cq(void *context)
{
	return ibv_create_cq(context, 4, NULL, NULL, 0);
}

static int thread(struct ibv_pd *pd)
{
	pthread_t other;
	void *cq = NULL;

	pthread_create(&other, NULL, make_cq, pd->context);
	pthread_join(other, &cq);
	return !cq || (mended && ibv_destroy_cq(cq));
}

/* The child inherits its parent's objects, which must not count as the child's leak. */
static int forked(struct ibv_pd *pd)
{
	int status = 1;

	(void)pd;
	if (fork() == 0) {
		struct ibv_context *own = open_device();

		_exit(!own || (mended && ibv_close_device(own)));
	}
	wait(&status);
	return status != 0;
}

static int replaced(struct ibv_pd *pd)
{
	struct ibv_context *context = pd->context;

	if (mended)
		ibv_dealloc_pd(pd);
	ibv_close_device(context);
	return execlp("true", "true", NULL);
}

/* The mended version builds up a working set at the start, and then stays level. */
static int endless(struct ibv_pd *pd)
{
	for (int round = 0;; round++) {
		struct ibv_mr *mr = ibv_reg_mr(pd, buffer, sizeof(buffer), 0);

		if (!mr)
			return 1;
		if (mended && round >= 5)
			ibv_dereg_mr(mr);
		if (round == 30) {
			puts("under way");
			fflush(stdout);
		}
		usleep(round < 5 ? 0 : 20000);
	}
}

static int crash(struct ibv_pd *pd)
{
	(void)pd;
	return ibv_dereg_mr(NULL);
}

/* One error path leaks, one crashes and one hangs. */
static int error_paths(struct ibv_pd *pd)
{
	struct ibv_cq *cq = ibv_create_cq(pd->context, 4, NULL, NULL, 0);
	struct ibv_device_attr attr;

	if (!cq && mended)
		return 1;
	printf("%d entries\n", cq->cqe);
	while (ibv_query_device(pd->context, &attr) && !mended)
		pause();

	struct ibv_mr *mr = ibv_reg_mr(pd, buffer, sizeof(buffer), 0);

	if (!mr && !mended)
		return 1;
	if (mr)
		ibv_dereg_mr(mr);
	return ibv_destroy_cq(cq);
}

#define PROGRAM(name)       \
	{                   \
#name, name \
	}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		int (*run)(struct ibv_pd *pd);
	} programs[] = {
		PROGRAM(dmabuf),       PROGRAM(dmabuf_skip), PROGRAM(foreign_fd),
		PROGRAM(inline_verbs), PROGRAM(bound_id),    PROGRAM(thread),
		PROGRAM(forked),       PROGRAM(replaced),    PROGRAM(endless),
		PROGRAM(crash),	       PROGRAM(error_paths),
	};
	struct ibv_context *context = open_device();
	struct ibv_pd *pd = context ? ibv_alloc_pd(context) : NULL;
	int status = 2;

	mended = argc > 2 && strcmp(argv[2], "mended") == 0;
	for (size_t i = 0; pd && argc > 1 && i < sizeof(programs) / sizeof(programs[0]); i++)
		if (strcmp(argv[1], programs[i].name) == 0)
			status = programs[i].run(pd);
	if (pd)
		ibv_dealloc_pd(pd);
	if (context)
		ibv_close_device(context);
	return status;
}
