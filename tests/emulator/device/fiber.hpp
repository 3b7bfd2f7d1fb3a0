// Stacks that take turns on one host thread. A fiber is never destroyed, so that it can be reused.
#pragma once

#include <cstddef>

namespace emulator {

class Fiber {
  public:
    // Stands for the stack of the host thread that switches away through it.
    Fiber() = default;
    // `function` starts at the first switch to this fiber, and must not return.
    explicit Fiber(void (*function)());

    // Called on the running fiber. Returns when another switches back to it.
    void switch_to(Fiber &next);

  private:
    template <class Transfer>
    static void start(Transfer from);
    void arrive_from(Fiber &previous, void *previous_context);

    void (*body)() = nullptr;
    void *context = nullptr;
    const void *stack = nullptr;
    size_t stack_bytes = 0;
    void *sanitizer_state = nullptr;
};

} // namespace emulator
