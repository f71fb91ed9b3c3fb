/* Small macros, scope-bound ownership and allocation that cannot fail. */
#pragma once

#include <dirent.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(n) (1U << (n))
#define PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define MAYBE_UNUSED __attribute__((unused))
#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif

#define AUTO(release) __attribute__((cleanup(release), unused))
#define auto_free AUTO(free_indirect)
#define auto_close AUTO(close_indirect)
#define auto_fclose AUTO(fclose_indirect)
#define auto_closedir AUTO(closedir_indirect)

/* Takes ownership of a pointer: yields it, and sets the variable to NULL. */
#define TAKE(pointer)                              \
	({                                         \
		typeof(pointer) taken = (pointer); \
		(pointer) = NULL;                  \
		taken;                             \
	})

/* Adds @object, a constant of @type, to a table that the linker gathers from every file. */
#define REGISTER(table, type, object) \
	static const type *const table##_##object __attribute__((used, section(#table))) = &(object)
#define DECLARE_TABLE(table, type) \
	extern const type *const __start_##table[], *const __stop_##table[]
#define TABLE_SIZE(table) ((size_t)(__stop_##table - __start_##table))
#define TABLE_AT(table, index) (__start_##table[index])

void free_indirect(void *address_of_pointer);
void close_indirect(int *fd);
void fclose_indirect(FILE **file);
void closedir_indirect(DIR **dir);
int take_fd(int *fd);

__attribute__((returns_nonnull)) void *xcalloc(size_t count, size_t size);
__attribute__((returns_nonnull)) void *xreallocarray(void *old, size_t count, size_t size);
__attribute__((returns_nonnull)) char *xstrdup(const char *string);
__attribute__((returns_nonnull)) char *xasprintf(const char *format, ...) PRINTF(1, 2);
__attribute__((returns_nonnull)) char *xvasprintf(const char *format, va_list args) PRINTF(1, 0);

/* Makes room for one more element at the end of a heap array, and yields its address. */
#define APPEND(array, count)                                                                   \
	({                                                                                     \
		if (((count) & ((count)-1)) == 0)                                              \
			(array) = xreallocarray(array, MAX(2 * (count), 1), sizeof(*(array))); \
		memset(&(array)[count], 0, sizeof(*(array)));                                  \
		&(array)[(count)++];                                                           \
	})

/* Like snprintf(), for fixed-size fields where truncation is intended. */
void format_into(char *field, size_t size, const char *format, ...) PRINTF(3, 4);
#define SET_TEXT(field, ...) format_into(field, sizeof(field), __VA_ARGS__)

static inline bool streq(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline bool starts_with(const char *string, const char *prefix)
{
	return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *string, const char *suffix);
