/* The config that a command line names, with its overrides. */
#ifndef LYRE_HOST_CLI_SETTINGS_H
#define LYRE_HOST_CLI_SETTINGS_H

#include "host/cli/command.h"
#include "host/train/config.h"

#define LYRE_CONFIG_OPTION                                                                         \
    { "config", "FILE", "the run's settings", .required = true }
#define LYRE_DATA_OPTION                                                                           \
    { "data", "FILE", .help = "the songs, in place of data.path" }
#define LYRE_START_MODEL_OPTION                                                                    \
    { "model", "NAME_OR_DIR", .help = "the model to start from, in place of model.name" }
#define LYRE_SET_OPTION                                                                            \
    { "set", "section.key=value", "change a setting", .repeats = true }

/* For a command with those four options. The config is checked, and is the caller's to free. */
lyre_config *lyre_config_from_arguments(const lyre_arguments *arguments, lyre_error *error);

#endif
