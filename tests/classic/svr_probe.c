/* Runs the SVR solver for tests/parity/test_svr.py: svr_probe cpu|cuda FOLDER C...
 * It reads features.f32 and targets.f32 in the folder, fits each C in turn with the default
 * options, and writes the fits to fits.json there. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/files.h"
#include "core/json.h"
#include "core/svr_operations.h"
#include "host/classic/svr.h"
#include "host/device/device.h"

static lyre_error error;

static void require(bool ok) {
    if (ok)
        return;
    (void)fprintf(stderr, "svr_probe: %s\n", error.message);
    exit(1);
}

static lyre_mapping map(const char *folder, const char *name) {
    char path[4096];
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    lyre_mapping mapping;
    require(lyre_map_file(path, &mapping, &error));
    require(mapping.size >= sizeof(float) || lyre_fail(&error, "%s is empty", path));
    return mapping;
}

static json_t *fit(lyre_svr *svr, int columns, double c) {
    lyre_svr_options options = LYRE_SVR_DEFAULTS;
    options.c = c;
    float weights[LYRE_SVR_MAX_COLUMNS];
    lyre_svr_result result;
    require(lyre_svr_fit(svr, &options, weights, &result, &error));
    json_t *list = json_array();
    for (int column = 0; column < columns; column++)
        json_array_append_new(list, json_real(weights[column]));
    return json_pack("{so sf sf sf si sb}", "weights", list, "intercept", result.intercept,
                     "objective", result.objective, "gap", result.gap, "iterations",
                     result.iterations, "converged", result.converged);
}

int main(int count, char **words) {
    require(count > 3 || lyre_fail(&error, "usage: svr_probe cpu|cuda FOLDER C..."));
    lyre_device_kind kind = strcmp(words[1], "cuda") == 0 ? LYRE_DEVICE_CUDA : LYRE_DEVICE_CPU;
    lyre_error fallback;
    lyre_device *device = lyre_device_open(kind, &(lyre_device_options){0}, &fallback, &error);
    require(device);

    lyre_mapping features = map(words[2], "features.f32");
    lyre_mapping targets = map(words[2], "targets.f32");
    float *resident = device->ops->allocate(device, features.size, &error);
    require(resident);
    device->ops->upload(device, resident, features.data, features.size);
    lyre_svr_data data = {.rows = (int)(targets.size / sizeof(float)),
                          .columns = (int)(features.size / targets.size),
                          .features = resident,
                          .targets = (const float *)targets.data};
    lyre_svr *svr = lyre_svr_create(device, &data, &error);
    require(svr);
    device->ops->release(device, resident);
    lyre_unmap_file(&features);
    lyre_unmap_file(&targets);

    json_t *fits = json_array();
    for (int word = 3; word < count; word++)
        json_array_append_new(fits, fit(svr, data.columns, strtod(words[word], NULL)));
    require(lyre_json_write(words[2], "fits.json", fits, &error));
    json_decref(fits);
    lyre_svr_free(svr);
    device->ops->close(device);
    return 0;
}
