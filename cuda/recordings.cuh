// `replay` by CUDA graphs. A key's first run is plain, which lets it allocate scratch and tune its
// products; its second is recorded; later ones launch the recording.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "cuda/context.cuh"

namespace lyre {

class Recordings {
  public:
    explicit Recordings(Context &owner) : context(owner) {}
    Recordings(const Recordings &) = delete;
    ~Recordings();

    void replay(uint64_t key, void (*body)(void *), void *argument);
    // The keys keep their meaning, and are recorded again at their next run.
    void drop_graphs();
    // Every key is new again.
    void forget();

  private:
    struct Recording {
        cudaGraphExec_t graph; // NULL until recorded
        uint64_t last_use;
    };

    void run(void (*body)(void *), void *argument);
    cudaGraphExec_t record(void (*body)(void *), void *argument);
    void drop(Recording &recording);
    void make_room();

    Context &context;
    std::unordered_map<uint64_t, Recording> by_key;
    uint64_t uses = 0;
};

} // namespace lyre
