// Ends the process on a fault that a card would punish, or might, and says where it happened.
#pragma once

#include <string>

namespace emulator {

// Prints the message with the running kernel, block, thread and stack, and exits with status 70.
[[noreturn]] __attribute__((format(printf, 1, 2))) void fail(const char *format, ...);

// Reports segmentation faults in kernels and in device memory, and leaves the others to the
// handler that was there before. Test frameworks replace handlers, so call it often.
void watch_faults();

} // namespace emulator
