/* A command is a table of options and a function. The table drives parsing, checks and --help, so
 * the function meets only valid values. All strings point into argv or the table. */
#ifndef LYRE_HOST_CLI_COMMAND_H
#define LYRE_HOST_CLI_COMMAND_H

#include "core/error.h"

typedef enum {
    LYRE_EXIT_SUCCESS = 0,
    LYRE_EXIT_FAILURE = 1,
    LYRE_EXIT_USAGE = 2,
    LYRE_EXIT_STOPPED = 75 /* by a signal; the same command resumes */
} lyre_exit;

typedef struct {
    const char *name;  /* without the dashes */
    const char *value; /* as help shows it, such as "FILE"; "a|b|c" is a choice; NULL for a flag */
    const char *help;
    const char *fallback; /* the value where the option is absent, or NULL */
    int minimum, maximum; /* a maximum above 0 makes the value a whole number */
    bool required, repeats;
} lyre_option;

typedef struct lyre_arguments lyre_arguments;

typedef struct {
    const char *name; /* as typed: "lyre predict" */
    const char *summary;
    const char *operands; /* as help shows them, such as "[FILE...]"; NULL where there are none */
    const char *notes;    /* printed after the options, or NULL */
    void (*print_more_help)(void); /* or NULL */
    const char *example;
    const lyre_option *options; /* ends with an entry that has no name */
    /* Where it returns anything but success, the caller prints `error`. */
    lyre_exit (*run)(const lyre_arguments *, lyre_error *error);
} lyre_command;

/* Parses argv[1...], runs the command and reports any error. Returns the exit status. */
int lyre_command_main(const lyre_command *command, int argc, char **argv);

/* Fails once a write to standard output has, so that a long command need not go on. */
bool lyre_check_output(lyre_error *error);

/* The option's value, else its fallback, else NULL. A flag that was given has the value "". */
const char *lyre_argument(const lyre_arguments *arguments, const char *name);
int lyre_argument_integer(const lyre_arguments *arguments, const char *name);
/* The value's position in "a|b|c", or -1 where it has no value. */
int lyre_argument_choice(const lyre_arguments *arguments, const char *name);
/* Every value given, in order, ending with NULL. */
const char *const *lyre_argument_list(const lyre_arguments *arguments, const char *name);
/* The words that are not options, ending with NULL. */
const char *const *lyre_operands(const lyre_arguments *arguments);

#endif
