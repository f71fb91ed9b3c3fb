#include "host/runner/provenance.h"

#include "base/version.h"
#include "base/file.h"
#include "host/kernel/kbuild.h"
#include "host/symbols/kernel_symbols.h"

/* Its libraries are named after the release: librdmacm.so.1.3.44.0 is of 44.0. */
static json_t *rdma_core_version(const struct names *libraries)
{
	for (size_t i = 0; i < libraries->count; i++) {
		auto_free char *path = realpath(libraries->at[i], NULL);
		char release[32];

		if (path &&
		    sscanf(strrchr(path, '/'), "/librdmacm.so.1.%*[0-9].%31s", release) == 1)
			return json_plain(release);
	}
	return NULL;
}

json_t *guest_versions_json(const struct guest *guest)
{
	return json_pack("{s:s, s:o*, s:o*}", "rxefuzz", RXEFUZZ_VERSION, "kernel",
			 *guest->hello.release ? json_plain(guest->hello.release) : NULL,
			 "rdma_core", rdma_core_version(&guest->image.libraries));
}

/* The options without which the finding may not come again. */
static json_t *options_json(const struct guest *guest)
{
	json_t *options = json_array();

	if (guest->options.siw)
		json_array_append_new(options, json_string("--device=siw"));
	if (guest->options.guard_heap)
		json_array_append_new(options, json_string("--guard-heap"));
	return options;
}

json_t *guest_setup_json(const struct guest *guest)
{
	return json_pack("{s:o, s:o}", "versions", guest_versions_json(guest), "options",
			 options_json(guest));
}

/* What a maintainer needs to know of the kernel. All but the banner is of a built one. */
static json_t *build_json(const struct guest *guest)
{
	static const char *const wanted[] = { "profile", "commit", "patches", "configs" };
	auto_free char *path = path_join(guest->image.kernel.dir ?: "", KBUILD_DESCRIPTION);
	json_auto_t *description = json_load_file(path, 0, NULL);
	json_t *build = json_pack("{s:o}", "banner", json_plain(guest->hello.version));

	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++)
		json_object_set(build, wanted[i], json_object_get(description, wanted[i]));
	return build;
}

int provenance_store_finding(const struct guest *guest, const struct catalog *catalog,
			     const char *shelf, const struct finding *finding,
			     const struct scenario *scenario, const char *log, struct error *error)
{
	auto_findings copy = { 0 };
	auto_text annotated = { 0 };

	json_object_update_new(findings_add_copy(&copy, finding)->facts, guest_setup_json(guest));
	json_object_set_new(copy.at->facts, "build", build_json(guest));
	kernel_symbols_annotate(guest->image.kernel.dir, log, &annotated);
	return catalog_add(catalog, shelf, copy.at, scenario, text_str(&annotated), error);
}
