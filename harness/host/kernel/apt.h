/* The default kernel and source, which come from Debian. Nothing is ever installed. */
#pragma once

#include "base/file.h"

/*
 * Adds the packages of Debian's generic kernel, the one named linux-image-RELEASE first.
 * Adds none if apt is missing or knows no such kernel. Needs no network.
 */
void apt_kernel_packages(struct names *packages);
/* The newest linux-source-VERSION package, or NULL. Needs no network. */
char *apt_source_package(void);
/* Downloads the packages and unpacks them into @dir, which appears whole or not at all. */
int apt_fetch(const struct names *packages, const char *dir, struct error *error);
