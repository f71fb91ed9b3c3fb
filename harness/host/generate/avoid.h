/*
 * Keeps a bug that has been met from eating the campaign's time. Of the traits that all its
 * inputs share, the one seen least in clean runs is banned for a while. A wrong guess costs
 * one rare trait for that while, and the next sighting corrects it.
 */
#pragma once

#include "base/deadline.h"
#include "scenario/scenario.h"

struct avoidance;

struct avoidance *avoidance_new(void);
void avoidance_free(struct avoidance *avoidance);
void avoidance_note_clean(struct avoidance *avoidance, const struct scenario *scenario);
/* The scenario spent @cost, up to @now, on meeting @cause. */
void avoidance_note_waste(struct avoidance *avoidance, const struct scenario *scenario,
			  const char *cause, micros cost, micros now);
/* The scenario spent @cost, up to @now, because its call @at waited. */
void avoidance_note_wait(struct avoidance *avoidance, const struct scenario *scenario, size_t at,
			 micros cost, micros now);
bool avoidance_bans(const struct avoidance *avoidance, const struct scenario *scenario, micros now);
