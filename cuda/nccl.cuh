// NCCL's functions, loaded only when a run has several ranks. The library is never unloaded.
#pragma once

#include <dlfcn.h>
#include <nccl.h>

#define LYRE_NCCL_FUNCTIONS(each)                                                                  \
    each(GetVersion) each(GetErrorString) each(GetLastError) each(GetUniqueId)                     \
        each(CommInitRankConfig) each(CommGetAsyncError) each(CommFinalize) each(CommDestroy)      \
            each(CommAbort) each(GroupStart) each(GroupEnd) each(AllReduce)

namespace lyre {

struct Nccl {
#define LYRE_NCCL_MEMBER(name) decltype(&nccl##name) name = nullptr;
    LYRE_NCCL_FUNCTIONS(LYRE_NCCL_MEMBER)

    // After a failure, dlerror says why. Non-blocking communicators came with NCCL 2.14.
    bool load(const char *file) {
        void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
#define LYRE_NCCL_FIND(name)                                                                       \
    &&(name = reinterpret_cast<decltype(name)>(dlsym(library, "nccl" #name)))
        return library LYRE_NCCL_FUNCTIONS(LYRE_NCCL_FIND);
    }
};

} // namespace lyre
