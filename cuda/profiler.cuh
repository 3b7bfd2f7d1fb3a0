// Times operations on the device, each between two events.
#pragma once

#include <deque>
#include <string>

#include "cuda/event.cuh"

namespace lyre {

class Profiler {
  public:
    explicit Profiler(Context &owner) : context(owner) {}

    void begin();
    void start_call(std::string name);
    void stop_call();
    // Calls of one name share an entry. Names past `capacity` are left out.
    int end(lyre_profile_entry *entries, int capacity);

  private:
    struct Call {
        std::string name;
        Timestamp start, stop;
    };

    Context &context;
    std::deque<Call> calls;
};

} // namespace lyre
