#include "host/vm/image.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/hash.h"
#include "host/kernel/rdma_core.h"
#include "scenario/kernel_user.h"
#include "wire/wire.h"

#define LARGEST_FILE ((size_t)1 << 30)

static const char *const wanted_modules[] = {
	"virtio_pci", "virtio_console", "crc32_generic", "ipv6",
	"veth",	      "rdma_ucm",	"rdma_rxe",	 "siw",
};

struct packer {
	const struct image *image;
	struct archive *archive;
	struct names modules;
	struct error *error;
};

static uint64_t hash_file_status(uint64_t seed, const char *path)
{
	struct stat status = { 0 };

	stat(path, &status);
	seed = hash_number(hash_string(seed, path), (uint64_t)status.st_size);
	return hash_number(seed, (uint64_t)(status.st_mtime * 1000000000 + status.st_mtim.tv_nsec));
}

static int compute_key(struct image *image, struct error *error)
{
	auto_text agent = { 0 };
	int err = file_read(image->agent, LARGEST_FILE, &agent, error);

	image->key =
		hash_file_status(XXH64(text_str(&agent), agent.length, 0), image->kernel.image);
	for (size_t i = 0; i < image->modules.count; i++)
		image->key = hash_string(image->key, image->modules.at[i]);
	for (size_t i = 0; i < image->libraries.count; i++)
		if (!streq(image->libraries.at[i], image->agent))
			image->key = hash_file_status(image->key, image->libraries.at[i]);
	/* A sum, because a folder's order is not fixed. */
	for (size_t i = 0; i < image->kernel.modules.count; i++)
		image->key += hash_file_status(0, image->kernel.modules.at[i]);
	return err;
}

int image_plan_programs(struct image *image, const char *rdma_core, struct error *error)
{
	*image = (struct image){ .agent = path_own_program(AGENT_PROGRAM, error) };
	return image->agent ? rdma_core_find(rdma_core, &image->libraries, error) : -ENOENT;
}

int image_plan(struct image *image, const char *kernel, const char *rdma_core,
	       const char *const *more_modules, struct error *error)
{
	int err = image_plan_programs(image, rdma_core, error);

	if (err)
		return err;
	for (size_t i = 0; i < ARRAY_SIZE(wanted_modules); i++)
		names_add(&image->modules, wanted_modules[i]);
	for_each_kernel_user(user) {
		for_each_user_module(module, user)
			names_add(&image->modules, module->name);
	}
	for (; more_modules && *more_modules; more_modules++)
		names_add(&image->modules, *more_modules);
	names_add(&image->libraries, image->agent);
	err = kernel_find(kernel, &image->kernel, error);
	err = err ?: libraries_add_needed(&image->libraries, error);
	return err ?: compute_key(image, error);
}

bool image_needs_new_cpu(const struct image *image)
{
	static const char refusal[] = "CPU does not support x86-64-v";
	auto_text loader = { 0 };
	struct error ignored;

	for (size_t i = 0; i < image->libraries.count; i++)
		if (starts_with(basename(image->libraries.at[i]), "ld-linux"))
			file_read(image->libraries.at[i], LARGEST_FILE, &loader, &ignored);
	return memmem(text_str(&loader), loader.length, refusal, strlen(refusal));
}

void image_free(struct image *image)
{
	kernel_free(&image->kernel);
	names_free(&image->libraries);
	names_free(&image->modules);
	free(image->agent);
}

/* Takes over @entry. @content may be NULL. */
static int write_entry(struct packer *packer, struct archive_entry *entry, const char *name,
		       const struct text *content)
{
	size_t size = content ? content->length : 0;

	archive_entry_set_pathname(entry, name);
	archive_entry_set_size(entry, (la_int64_t)size);
	archive_entry_set_nlink(entry, 1);

	bool failed = archive_write_header(packer->archive, entry) < ARCHIVE_WARN ||
		      (size && archive_write_data(packer->archive, content->data, size) < 0);

	archive_entry_free(entry);
	if (failed)
		return error_set(packer->error, -EIO, "cannot put %s into the guest's image: %s",
				 name, archive_error_string(packer->archive));
	return 0;
}

/* Adds a file, or a folder if @content is NULL. */
static int add_entry(struct packer *packer, const char *name, const struct text *content)
{
	struct archive_entry *entry = archive_entry_new();

	archive_entry_set_mode(entry, (content ? AE_IFREG : AE_IFDIR) | 0755);
	return write_entry(packer, entry, name, content);
}

/* The guest has the host's loader, and each distribution's loader searches other folders. */
static int add_library_links(struct packer *packer)
{
	static const char *const names[] = { "lib64", "usr/lib64", "usr/lib" };
	int err = 0;

	for (size_t i = 0; !err && i < ARRAY_SIZE(names); i++) {
		struct archive_entry *entry = archive_entry_new();

		archive_entry_set_mode(entry, AE_IFLNK | 0777);
		archive_entry_set_symlink(entry, "/" GUEST_LIBRARY_DIR);
		err = write_entry(packer, entry, names[i], NULL);
	}
	return err;
}

static int add_file(struct packer *packer, const char *dir, const char *name, const char *path)
{
	auto_free char *inside = path_join(dir, name);
	auto_text content = { 0 };

	return file_read(path, LARGEST_FILE, &content, packer->error) ?:
		       add_entry(packer, inside, &content);
}

static int add_tree(struct packer *packer, const char *dir, const char *source)
{
	auto_names names = { 0 };
	int err = 0;

	dir_list(source, &names);
	for (size_t i = 0; !err && i < names.count; i++) {
		auto_free char *path = path_join(source, names.at[i]);
		auto_free char *inside = path_join(dir, names.at[i]);

		if (dir_exists(path))
			err = add_entry(packer, inside, NULL) ?: add_tree(packer, inside, path);
		else
			err = add_file(packer, dir, names.at[i], path);
	}
	return err;
}

static int add_module(struct packer *packer, const char *name)
{
	const char *path = kernel_module(&packer->image->kernel, name);
	auto_free char *inside = xasprintf("." MODULE_DIR "/%s.ko", name);
	auto_text content = { 0 };
	auto_names needs = { 0 };

	if (!path || names_contain(&packer->modules, name))
		return 0;
	names_add(&packer->modules, name);

	/* Unpacking on the host is far quicker than under emulation. */
	int err = kernel_read_module(path, &content, &needs, packer->error);

	err = err ?: add_entry(packer, inside, &content);
	for (size_t i = 0; !err && i < needs.count; i++)
		err = add_module(packer, needs.at[i]);
	return err;
}

static int add_unit_list(struct packer *packer)
{
	const struct names *covered = &packer->image->kernel.covered;
	auto_text list = { 0 };

	for (size_t i = 0; i < covered->count; i++)
		text_printf(&list, "%s\n", covered->at[i]);
	return add_entry(packer, "." MODULE_UNIT_LIST, &list);
}

static int add_everything(struct packer *packer)
{
	static const char *const folders[] = { "lib", GUEST_LIBRARY_DIR,  "usr",	   "tmp",
					       "etc", "etc/libibverbs.d", ("." MODULE_DIR) };
	const struct image *image = packer->image;
	auto_free char *extras = xasprintf("%s/guest", image->kernel.dir);
	int err = 0;

	for (size_t i = 0; !err && i < ARRAY_SIZE(folders); i++)
		err = add_entry(packer, folders[i], NULL);
	err = err ?: add_library_links(packer);
	for (size_t i = 0; !err && i < image->libraries.count; i++) {
		const char *path = image->libraries.at[i], *name = basename(path);

		if (streq(path, image->agent))
			err = add_file(packer, ".", "init", path);
		else
			err = add_file(packer, GUEST_LIBRARY_DIR, name, path);
	}
	for (size_t i = 0; !err && i < image->modules.count; i++)
		err = add_module(packer, image->modules.at[i]);
	err = err ?: add_unit_list(packer);
	return err ?: add_tree(packer, ".", extras);
}

int image_write_initramfs(const struct image *image, struct error *error)
{
	auto_close int fd = memfd_create("initramfs", MFD_CLOEXEC);
	struct packer packer = { .image = image, .archive = archive_write_new(), .error = error };
	int err = 0;

	if (fd < 0 || archive_write_set_format_cpio_newc(packer.archive) ||
	    archive_write_open_fd(packer.archive, fd))
		err = error_set(error, -ENOMEM, "cannot make the guest's image in memory");
	err = err ?: add_everything(&packer);
	if (archive_write_free(packer.archive) && !err)
		err = error_set(error, -ENOMEM, "cannot finish the guest's image");
	names_free(&packer.modules);
	return err ?: take_fd(&fd);
}
