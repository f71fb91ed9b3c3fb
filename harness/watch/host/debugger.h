/* gdb for the guest's kernel, through a socket in a folder that only this user can enter. */
#pragma once

#include "watch/host/session.h"

/* Starts as { 0 }. */
struct debugger {
	char *folder, *socket;
	/* For 'gdb -x': it loads the symbols that there are, and attaches. */
	char *script;
};

#define auto_debugger AUTO(debugger_close) struct debugger

/* Starts the session's guest, with the socket. */
int debugger_open(struct debugger *debugger, struct session *session, struct error *error);
void debugger_close(struct debugger *debugger);
