/* Lets gdb attach to the guest's kernel, through a socket in a private folder. */
#pragma once

#include "watch/host/session.h"

/* Starts as { 0 }. */
struct debugger {
	char *folder, *socket;
	/* The path of a script for 'gdb -x', which loads the available symbols and attaches. */
	char *script;
};

#define auto_debugger AUTO(debugger_close) struct debugger

/* Starts the session's guest with a gdb socket, and writes the script. */
int debugger_open(struct debugger *debugger, struct session *session, struct error *error);
void debugger_close(struct debugger *debugger);
