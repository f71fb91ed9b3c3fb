#include "guest/world/native.h"

#include <arpa/inet.h>
#include <errno.h>
#include <ifaddrs.h>

#include "base/file.h"
#include "scenario/address.h"
#include "wire/wire.h"

static bool is_like_guest;

bool world_is_native(void)
{
	return getenv(NATIVE_VARIABLE);
}

bool world_may_change(void)
{
	return !world_is_native() || (is_like_guest && getenv(LINK_CHANGES_VARIABLE));
}

/* A link-local one would need a scope. NULL if there is none. */
static char *address_of(const char *interface, int family)
{
	char text[INET6_ADDRSTRLEN] = "";
	struct ifaddrs *all = NULL;

	getifaddrs(&all);
	for (const struct ifaddrs *at = all; at && !*text; at = at->ifa_next) {
		const struct sockaddr_in *v4 = (const struct sockaddr_in *)at->ifa_addr;
		const struct sockaddr_in6 *v6 = (const struct sockaddr_in6 *)at->ifa_addr;

		if (!v4 || v4->sin_family != family || !streq(at->ifa_name, interface))
			continue;
		if (family == AF_INET)
			inet_ntop(family, &v4->sin_addr, text, sizeof(text));
		else if (!IN6_IS_ADDR_LINKLOCAL(&v6->sin6_addr))
			inet_ntop(family, &v6->sin6_addr, text, sizeof(text));
	}
	freeifaddrs(all);
	return *text ? xstrdup(text) : NULL;
}

/* False unless the device is the driver's, and has an IPv4 address. */
static bool describe(const char *device, struct network_end *end)
{
	auto_free char *dir = xasprintf(DEVICES_DIR "/%s", device);
	auto_free char *description = xasprintf("%s/node_desc", dir);
	auto_free char *link = xasprintf("%s/ports/1/gid_attrs/ndevs/0", dir);
	auto_text driver = { 0 }, interface = { 0 };
	struct error ignored;

	if (file_read(description, 256, &driver, &ignored) ||
	    !strstr(text_str(&driver), driver_is_siw() ? "iWARP" : "rxe") ||
	    file_read(link, 256, &interface, &ignored) || !interface.length)
		return false;
	interface.data[strcspn(interface.data, "\n")] = '\0';

	const char *v4 = address_of(interface.data, AF_INET);

	if (!v4)
		return false;
	end->device = xstrdup(device);
	end->addresses[0] = v4;
	end->addresses[1] = address_of(interface.data, AF_INET6) ?: end->addresses[1];
	end->interface = TAKE(interface.data);
	return true;
}

int world_adopt(struct error *error)
{
	static struct network_end ends[DEVICE_COUNT];
	auto_names devices = { 0 };
	int found = 0;

	dir_list(DEVICES_DIR, &devices);
	for (size_t i = 0; i < devices.count && found < DEVICE_COUNT; i++) {
		ends[found] = *network_end(found);
		found += describe(devices.at[i], &ends[found]);
	}
	if (!found)
		return error_set(error, -ENODEV,
				 "no %s device is on an interface with an IPv4 address",
				 driver_module());
	ends[1] = ends[found - 1];
	is_like_guest = true;
	for (int dev = 0; dev < DEVICE_COUNT; dev++)
		is_like_guest &= streq(ends[dev].device, network_end(dev)->device) &&
				 streq(ends[dev].interface, network_end(dev)->interface) &&
				 streq(ends[dev].addresses[0], network_end(dev)->addresses[0]);
	address_adopt(ends);
	return 0;
}
