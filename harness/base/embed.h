/* Embeds files of the source tree in the program. */
#pragma once

/*
 * Defines the NUL-terminated string @name as the file at @path, from the project's root.
 * The build finds the dependency by this macro's use, so keep both arguments on one line.
 */
#define EMBED(name, path)                                                          \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" SOURCE_ROOT "/" path \
		"\"\n.byte 0\n.popsection");                                       \
	extern const char name[] __attribute__((visibility("hidden")))
