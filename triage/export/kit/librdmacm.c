/* librdmacm, for a program that unloads it. */
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define LIBRDMACM_NAME "librdmacm.so.1"

static void *librdmacm;

/* A program that named one of its functions would keep the library loaded. */
#define CM(function) ((typeof(function) *)dlsym(librdmacm, #function))

/* Borrows the copy that is loaded, or else loads one for good. */
static void find_librdmacm(void)
{
	librdmacm = dlopen(LIBRDMACM_NAME, RTLD_NOW | RTLD_NOLOAD);
	if (librdmacm)
		dlclose(librdmacm);
	else if (!(librdmacm = dlopen(LIBRDMACM_NAME, RTLD_NOW)))
		GIVE_UP("%s", dlerror());
}

/* Some linkers keep -lrdmacm although nothing uses it. Then run a copy that does not ask for it. */
static void unlink_librdmacm(void)
{
	int self, copy;
	ssize_t size;
	char *image;

	if (!dlopen(LIBRDMACM_NAME, RTLD_NOW | RTLD_NOLOAD))
		return;
	self = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	copy = memfd_create("copy", MFD_CLOEXEC);
	size = sendfile(copy, self, NULL, 1 << 30);
	image = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, copy, 0);
	if (image != MAP_FAILED && strcmp(program_invocation_name, "copy") != 0) {
		strcpy(memmem(image, size, LIBRDMACM_NAME, sizeof(LIBRDMACM_NAME)), "libc.so.6");
		fexecve(copy, (char *[]){ "copy", NULL }, environ);
	}
	GIVE_UP("librdmacm cannot be unloaded; link without -lrdmacm");
}
