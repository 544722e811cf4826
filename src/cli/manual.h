/* `tailrace manual`: the option table and the commands' help, in the forms that other programs read. */
#pragma once

#include <stdio.h>

#include "cli/cli.h"

/* manual_pages.c */
void print_man_page(void);
void print_markdown(void);

/* manual_shells.c */
void print_bash(void);
void print_zsh(void);
void print_fish(void);

/* manual.c */
/* Prints text with each of the `special` characters between `before` and `after`. */
void put_escaped(const char *text, size_t len, const char *special, const char *before, const char *after);
