// The shared memory in which the processes of one emulated communicator meet. Like NCCL, it never
// times out and cannot tell that a process has died: only an abort ends a wait.
#pragma once

#include <atomic>
#include <cstddef>
#include <string>

namespace emulator {

class Hall {
  public:
    static constexpr int most_ranks = 8;

    // `gpu` names the host and the device.
    Hall(const std::string &id, int own_rank, int ranks, const std::string &gpu);
    Hall(const Hall &) = delete;
    ~Hall();

    // These two do not wait. After `arrive`, `all_arrived` tells whether the others have too.
    void arrive();
    bool all_arrived() const;
    // Once all have arrived: another rank on this rank's GPU, or -1.
    int twin() const;
    // Fails unless all ranks give the same count. After an abort it leaves NaN.
    void sum(const float *from, float *to, size_t count);
    // The processes keep their mappings.
    void remove_name() const;

    std::atomic<bool> aborted{false};

  private:
    struct Seat;
    bool meet();

    std::string name;
    int rank, size;
    Seat *seats;
};

} // namespace emulator
