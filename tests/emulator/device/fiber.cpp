#include "tests/emulator/device/fiber.hpp"

#include <boost/context/detail/fcontext.hpp>
#include <sanitizer/common_interface_defs.h>

#include "tests/emulator/device/memory.hpp"

namespace emulator {

// The layer below boost::context::fiber, whose constructor switches stacks unseen by the sanitizer.
namespace boost_context = boost::context::detail;

namespace {

constexpr size_t usable_bytes = 512 * 1024;
constexpr size_t guard_bytes = 64 * 1024;
Fiber *destination;

} // namespace

template <class Transfer>
void Fiber::start(Transfer from) {
    Fiber &fiber = *destination;
    fiber.arrive_from(*static_cast<Fiber *>(from.data), from.fctx);
    fiber.body();
}

Fiber::Fiber(void (*function)()) : body(function) {
    // Stacks that all began at the same page offset would fight over a few cache sets.
    static size_t made = 0;
    stack_bytes = usable_bytes - made++ % 64 * 832;
    unsigned char *bottom = reserve_pages(guard_bytes + usable_bytes) + guard_bytes;
    open_pages(bottom, usable_bytes);
    stack = bottom;
    context = boost_context::make_fcontext(bottom + stack_bytes, stack_bytes,
                                           start<boost_context::transfer_t>);
}

void Fiber::switch_to(Fiber &next) {
    destination = &next;
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_start_switch_fiber(&sanitizer_state, next.stack, next.stack_bytes);
#endif
    boost_context::transfer_t from = boost_context::jump_fcontext(next.context, this);
    arrive_from(*static_cast<Fiber *>(from.data), from.fctx);
}

void Fiber::arrive_from(Fiber &previous, void *previous_context) {
    previous.context = previous_context;
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_finish_switch_fiber(sanitizer_state, &previous.stack, &previous.stack_bytes);
#endif
}

} // namespace emulator
