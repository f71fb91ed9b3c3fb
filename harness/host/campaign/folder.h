/*
 * An open directory that other users may write to. Every access is relative to its fd and follows
 * no symbolic link, so a link cannot lead outside, even one that appears during the merge.
 */
#pragma once

#include "base/file.h"

struct folder {
	/* -1 if the folder is missing or was passed over. Such a folder reads as empty. */
	int fd;
	/* Used only in messages. */
	char *path;
	/* The paths that were passed over so far, so that the user is told of each only once. */
	struct names *noted;
};

#define auto_folder AUTO(folder_close) struct folder
#define NO_FOLDER ((struct folder){ .fd = -1 })

/* Opens the folder, and makes it if it is missing. The user chose @path, so it may be a link. */
int folder_open(const char *path, struct names *noted, struct folder *folder, struct error *error);
/* Opens a subfolder. Returns -EINVAL, with a note, if @name is anything but a directory. */
int folder_enter(const struct folder *parent, const char *name, struct folder *child);
/* Like folder_enter(), but makes a missing subfolder. */
int folder_make(const struct folder *parent, const char *name, struct folder *child,
		struct error *error);
void folder_close(struct folder *folder);

/* Lists the entries in order, without the hidden ones. Links and special files get a note. */
struct names folder_list(const struct folder *folder);
/* Returns 0 for a regular file, -EINVAL with a note for any other type, or -ENOENT. */
int folder_check_file(const struct folder *folder, const char *name);
/* Fails as folder_check_file() does. */
int folder_read(const struct folder *folder, const char *name, size_t limit, struct text *text);
/* The file appears whole or not at all. */
int folder_write(const struct folder *folder, const char *name, const struct text *text,
		 struct error *error);

/* Tells the user, once, that @dir/@name was passed over. */
void note_passed_over(struct names *noted, const char *dir, const char *name);
