/* Reading tarballs, Debian packages and compressed files. */
#pragma once

#include "base/file.h"

/*
 * Unpacks tarballs, and the files of Debian packages, into @dir, which appears whole or not at
 * all. No link may lead to @dir. -EINVAL if an archive is at fault.
 */
int unpack_archives(const struct names *archives, const char *dir, struct error *error);
int unpack_archive(const char *archive, const char *dir, struct error *error);
/* Appends a file, unpacked if it is compressed. */
int unpack_file(const char *path, struct text *content, struct error *error);
/* Appends the control file of a Debian package. False if @path is not one. */
bool unpack_control(const char *path, struct text *control);
