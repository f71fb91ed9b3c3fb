/* Debian packages and other archives: fetched and unpacked, never installed. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* The package that the meta-package @name depends on, or NULL. Needs no network. */
char *package_behind(const char *name);
/* Downloads @name into @dir, an empty folder, and returns the file's path. */
char *package_download(const char *name, const char *dir, struct error *error);
/* Unpacks a tarball, or the files of a .deb, into @dir, which appears whole or not at all. */
int package_unpack(const char *archive, const char *dir, struct error *error);
/* Appends a file, unpacked if it is compressed. */
int package_read_file(const char *path, struct text *content, struct error *error);
