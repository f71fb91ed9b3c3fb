/* The forms of a report. Each appends a whole file to @out. */
#pragma once

#include "triage/report/dossier.h"

/* One page that needs no other file and runs no script. */
void report_html(const struct dossier *dossier, struct text *out);
/* SARIF 2.1.0. */
void report_sarif(const struct dossier *dossier, struct text *out);
void report_junit(const struct dossier *dossier, struct text *out);
/* An mbox with a plain-text message for each finding that is not known. */
void report_mail(const struct dossier *dossier, struct text *out);
