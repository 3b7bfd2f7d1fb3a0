#include "tests/emulator/device/report.hpp"

#include <backtrace.h>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cxxabi.h>
#include <unistd.h>

#include "tests/emulator/device/block.hpp"
#include "tests/emulator/device/memory.hpp"

namespace emulator {
namespace {

constexpr int fault_status = 70;
struct sigaction earlier_handler;

void ignore_error(void *, const char *, int) {}

void print_symbol(void *, uintptr_t, const char *symbol, uintptr_t, uintptr_t) {
    const char *readable =
        symbol ? abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr) : "unknown";
    fprintf(stderr, "  in kernel %s\n", readable ? readable : symbol);
}

int print_frame(void *, uintptr_t, const char *file, int line, const char *) {
    if (file && std::string(file).find(".cu") != std::string::npos)
        fprintf(stderr, "  at %s:%d\n", file, line);
    return 0;
}

void on_fault(int, siginfo_t *info, void *) {
    if (running_kernel)
        fail("out-of-range access: %s", describe_address(info->si_addr).c_str());
    if (in_device_range(info->si_addr))
        fail("host access to device memory: %s", describe_address(info->si_addr).c_str());
    sigaction(SIGSEGV, &earlier_handler, nullptr); // the access faults again on return
}

} // namespace

void fail(const char *format, ...) {
    fflush(stdout);
    va_list arguments;
    va_start(arguments, format);
    fputs("emulator: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);

    backtrace_state *symbols = backtrace_create_state(nullptr, 0, ignore_error, nullptr);
    if (running_kernel)
        backtrace_syminfo(symbols, reinterpret_cast<uintptr_t>(running_kernel->function),
                          print_symbol, ignore_error, nullptr);
    if (self)
        fprintf(stderr, "  in block (%u, %u, %u), thread %d\n", blockIdx.x, blockIdx.y, blockIdx.z,
                self->number);
    backtrace_full(symbols, 0, print_frame, ignore_error, nullptr);
    _exit(fault_status);
}

void watch_faults() {
    struct sigaction handler {};
    sigaction(SIGSEGV, nullptr, &handler);
    if (handler.sa_sigaction == on_fault)
        return;
    earlier_handler = handler;
    handler.sa_sigaction = on_fault;
    handler.sa_flags = SA_SIGINFO;
    sigaction(SIGSEGV, &handler, nullptr);
}

// Kernels are always compiled with -fsanitize=alignment, which calls this. Standing in for the
// sanitizer's own handler lets the report name the kernel.
extern "C" void __ubsan_handle_type_mismatch_v1_abort(void *, void *pointer) {
    fail("misaligned or invalid access: %s", describe_address(pointer).c_str());
}

} // namespace emulator
