/* Files and folders. file_write() is atomic: a file appears whole or not at all. */
#pragma once

#include "base/error.h"
#include "base/names.h"
#include "base/text.h"

/* Appends to @text until the end of the file; -EFBIG past @limit bytes. */
int file_read_fd(int fd, size_t limit, struct text *text);
int file_read(const char *path, size_t limit, struct text *text, struct error *error);
/* Reads only a regular file, and gives -EINVAL for a link or a special file. */
int file_read_plain(const char *path, size_t limit, struct text *text);
int file_read_plain_at(int dir, const char *path, size_t limit, struct text *text);
int file_write_fd(int fd, const char *bytes, size_t length);
int file_write(const char *path, const char *bytes, size_t length, struct error *error);
/* Writes a setting into a file of /proc or /sys. */
int file_set(const char *path, const char *value);
bool file_exists(const char *path);
/* Takes an exclusive lock that lasts until the returned fd is closed; -EAGAIN if it is held. */
int file_try_lock(const char *path, struct error *error);

bool dir_exists(const char *path);
/* Makes the folder and its parents. */
int dir_make(const char *path, struct error *error);
/* Like rm -rf: links are removed, never followed. */
int dir_remove(const char *path);
int dir_remove_at(int parent, const char *path);

char *path_join(const char *dir, const char *name);
/* Returns a hidden temporary name beside @path, to be renamed by path_publish(). */
char *path_draft(const char *path);
/* Renames @draft to @path and syncs the directory, so that the name survives a power loss. */
int path_publish(const char *draft, const char *path);
/* Removes the folder's stale temporary files, which killed processes left behind. */
void dir_remove_drafts(const char *path);
void dir_remove_drafts_at(int parent, const char *path);
/* Removes the entries of a cache that were changed longest ago, until @most are left. */
void dir_keep_newest(const char *dir, size_t most);
/* Returns the match of the glob @pattern with the highest version, or NULL. */
char *path_newest(const char *dir, const char *pattern);
/* $XDG_CACHE_HOME/rxefuzz/@name, made if missing. */
char *path_cache(const char *name, struct error *error);
/* Finds a program or data folder that is built and installed with rxefuzz. */
char *path_own_program(const char *name, struct error *error);

/* The folder's entries in order, without the hidden ones. */
int dir_list(const char *path, struct names *names);
