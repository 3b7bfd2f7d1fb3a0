#include "host/device/cuda_library.h"

#include <dlfcn.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

bool lyre_cuda_library_path(char path[PATH_MAX], lyre_error *error) {
    const char *chosen = getenv("LYRE_CUDA_LIBRARY");
    if (chosen && *chosen)
        return realpath(chosen, path) ||
               lyre_fail_errno(error, "cannot find %s, which LYRE_CUDA_LIBRARY names", chosen);

    char program[PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        return lyre_fail_errno(error, "cannot find this program's folder");
    const char *folder = dirname(program);
    if (snprintf(path, PATH_MAX, "%s/liblyre_cuda.so", folder) >= PATH_MAX)
        return lyre_fail(error, "this program's path is too long: move it to a shorter one");
    if (access(path, F_OK) != 0)
        return lyre_fail(error,
                         "there is no liblyre_cuda.so in %s; to use a GPU, install the CUDA "
                         "Toolkit and build again",
                         folder);
    return true;
}

static void *find_function(const char *name, lyre_error *error) {
    char path[PATH_MAX];
    if (!lyre_cuda_library_path(path, error))
        return NULL;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    void *function = library ? dlsym(library, name) : NULL;
    if (!function)
        lyre_fail(error, "cannot load the CUDA back end: %s", dlerror());
    return function;
}

lyre_device *lyre_cuda_library_open(const lyre_device_options *options, lyre_error *error) {
    lyre_open_function *open_cuda = (lyre_open_function *)find_function("lyre_cuda_open", error);
    return open_cuda ? open_cuda(options, error) : NULL;
}

int lyre_cuda_library_count_gpus(void) {
    lyre_error ignored;
    lyre_count_gpus_function *count =
        (lyre_count_gpus_function *)find_function("lyre_cuda_count_gpus", &ignored);
    return count ? count() : 0;
}

lyre_group *lyre_cuda_library_open_group(lyre_device *device, lyre_error *error) {
    lyre_open_group_function *open_group =
        (lyre_open_group_function *)find_function("lyre_cuda_open_group", error);
    return open_group ? open_group(device, error) : NULL;
}
