/* The standard streams of a program that was started with some of them closed. */
#pragma once

/*
 * Keeps descriptors 0 to 2 from being handed out to other files. Reading or writing one that was
 * closed still fails, so that a closed input is not taken for an empty one.
 */
void streams_reserve(void);
