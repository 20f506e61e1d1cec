/* The command lines of the dispatcher and the generator. A mistake ends the program. */
#ifndef ARGUMENTS_H
#define ARGUMENTS_H

/* Wants `count` arguments. `usage` is what follows the program's name in its help. */
void arguments_expect(int argc, char **argv, int count, const char *usage);

unsigned arguments_number(const char *name, const char *text, unsigned least, unsigned most);

#endif
