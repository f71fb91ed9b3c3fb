/* A check's own work folder, which lies in the user's and holds only the latest check. */
#pragma once

#include "host/state/campaign.h"

#define CHECK_DIR "check"

/* Replaces the earlier check, and starts from the user's findings. Returns the folder's lock. */
int check_dir_open(const struct campaign_settings *settings, struct error *error);
/* Adds an input for the workers to run first. */
int check_dir_add_first(const char *dir, const struct scenario *scenario, struct error *error);
/* Makes the links "base" and "patched", for --kernel. */
int check_dir_link_kernels(const struct campaign_settings *settings, struct error *error);
