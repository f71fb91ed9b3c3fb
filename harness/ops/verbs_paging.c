/* Regions that are paged in on demand, and changes to the pages under a region. */
#include "ops/shared/work.h"

#define OP_FAMILY paging_family

#define PAGE_BYTES 4096
#define PAGING(how, how_often) \
	ROW(.requires = CAN_PAGE_ON_DEMAND, .flags = (how), .weight = (how_often))

/* No page is present at first. An implicit region spans the address space, and has no buffer. */
OP(ibv_reg_mr_on_demand, MAKES(mr), USES(pd, pd), RANGE(length, 16384, 0, 1 << 20),
   FLAGS(access, access_flags, IBV_ACCESS_LOCAL_WRITE), RANGE(implicit, 0, 0, 1), PAGING(0, 10))
{
	if (implicit)
		return ibv_reg_mr(pd, NULL, SIZE_MAX, access | IBV_ACCESS_ON_DEMAND);

	char *buffer = buffer_new(length);

	if (!buffer)
		return NULL;
	madvise(buffer, length - length % PAGE_BYTES, MADV_DONTNEED);
	return buffer_registered(ibv_reg_mr(pd, buffer, length, access | IBV_ACCESS_ON_DEMAND),
				 buffer, length);
}

/* One piece of advice for several ranges. `spoil` damages only the last one's key. */
OP(ibv_advise_mr_list, RETURNS(returned_errno), USES(mr, mr),
   CHOICE(advice, advices, IBV_ADVISE_MR_ADVICE_PREFETCH), INT(offset, 0, 0, 8192),
   INT(length, 8192, 0, 16384), RANGE(num_sge, 2, 1, MOST_SGES), RANGE(flush, 1, 0, 1), SPOIL,
   ROW(.requires = CAN_PAGE_ON_DEMAND | CAN_PREFETCH, .weight = 6))
{
	struct ibv_sge sges[MOST_SGES];

	split_range(sges, num_sge, mr, offset, length, 0, spoil);
	for (int i = 0; i < num_sge - 1; i++)
		sges[i].lkey = mr->lkey;
	return ibv_advise_mr(mr->pd, advice, flush ? IBV_ADVISE_MR_FLAG_FLUSH : 0, sges, num_sge);
}

/* Only whole pages of the region may change: what follows them holds the region's iova. */
#define PAGES(...)                                                          \
	USES(mr, mr, __VA_ARGS__), INT(page, 0, 0, 3), INT(pages, 1, 1, 2), \
		SKIP_IF(!mr->addr || page < 0 || pages < 1 ||               \
			((size_t)page + pages) * PAGE_BYTES > mr->length)

static int replace_pages(struct ibv_mr *mr, size_t page, size_t pages, int protection)
{
	void *mapped = mmap((char *)mr->addr + page * PAGE_BYTES, pages * PAGE_BYTES, protection,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);

	return mapped == MAP_FAILED ? -1 : 0;
}

OP(mr_discard, RETURNS(minus_one), PAGES(), PAGING(OP_NO_FAULTS, 6))
{
	return madvise((char *)mr->addr + (size_t)page * PAGE_BYTES, (size_t)pages * PAGE_BYTES,
		       MADV_DONTNEED);
}

/* A real hole could be given to another mapping, which the device would then overwrite. */
OP(mr_unmap, RETURNS(minus_one), PAGES(.sets = MR_UNMAPPED), PAGING(OP_NO_FAULTS | OP_ALONE, 6))
{
	return replace_pages(mr, page, pages, PROT_NONE);
}

OP(mr_remap, RETURNS(minus_one), PAGES(),
   THEN(if (!step->error && (size_t)pages == mr->length / PAGE_BYTES) OBJECT(mr)->state &=
	~MR_UNMAPPED),
   PAGING(OP_NO_FAULTS, 4))
{
	return replace_pages(mr, page, pages, PROT_READ | PROT_WRITE);
}
