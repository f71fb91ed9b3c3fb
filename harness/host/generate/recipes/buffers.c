/* Registering a buffer that the library has allocated. */
#include "host/generate/recipes/cm.h"
#include "ops/verbs.h"

#define OP_FAMILY buffers_family

RECIPE(library_buffer, 1)
{
	text_printf(
		out,
		"ctx = ibv_open_device(dev=0)\npd = ibv_alloc_pd(ctx)\nbuf = ibv_alloc_buf(pd, size=8192)\nmr = ibv_reg_buf_mr(buf%s)\n",
		ONE_OF(rng, "", ", offset=4096", ", offset=100, length=8192",
		       ", access=on_demand"));
	SOME_OF(rng, out, "ibv_export_buf_dmabuf_fd(buf)\n", "ibv_dereg_buf_mr(mr)\n",
		"other = ibv_reg_mr_ex(pd, comp_mask=addr|iova)\n");
}
