/* librdmacm, for a program that unloads it. */
#include <dlfcn.h>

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

/* clang-format off */

/* Some linkers keep -lrdmacm although nothing uses it. */
#define check_unlinked() (dlopen(LIBRDMACM_NAME, RTLD_NOW | RTLD_NOLOAD) ? GIVE_UP("link without -lrdmacm") : (void)0)
