#include "tests/emulator/nccl/hall.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/emulator/device/memory.hpp"
#include "tests/emulator/device/report.hpp"

namespace emulator {

constexpr size_t chunk_floats = 1 << 16;

struct Hall::Seat {
    std::atomic<long> arrivals;
    int size;
    char gpu[128];
    size_t count;
    float chunk[chunk_floats];
};

Hall::Hall(const std::string &id, int own_rank, int ranks, const std::string &gpu)
    : name(id), rank(own_rank), size(ranks) {
    constexpr size_t bytes = most_ranks * sizeof(Seat);
    int file = shm_open(name.c_str(), O_RDWR | O_CREAT, 0600);
    void *memory = file < 0 || ftruncate(file, bytes) != 0
                       ? MAP_FAILED
                       : mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory == MAP_FAILED)
        fail("cannot share %s: %s", name.c_str(), strerror(errno));
    close(file);
    seats = static_cast<Seat *>(memory);
    if (seats[rank].arrivals != 0)
        fail("two processes are rank %d of one communicator", rank);
    seats[rank].size = size;
    snprintf(seats[rank].gpu, sizeof seats[rank].gpu, "%s", gpu.c_str());
}

Hall::~Hall() {
    munmap(seats, most_ranks * sizeof(Seat));
}

void Hall::remove_name() const {
    shm_unlink(name.c_str());
}

void Hall::arrive() {
    seats[rank].arrivals++;
}

bool Hall::all_arrived() const {
    return std::all_of(seats, seats + size,
                       [&](const Seat &seat) { return seat.arrivals >= seats[rank].arrivals; });
}

int Hall::twin() const {
    for (int other = 0; other < size; other++) {
        if (seats[other].size != size)
            fail("ranks %d and %d disagree on the communicator's size", rank, other);
        if (other != rank && strcmp(seats[other].gpu, seats[rank].gpu) == 0)
            return other;
    }
    return -1;
}

bool Hall::meet() {
    arrive();
    while (!aborted && !all_arrived())
        usleep(200);
    return !aborted;
}

void Hall::sum(const float *from, float *to, size_t count) {
    for (size_t done = 0; done < count && !aborted; done += chunk_floats) {
        size_t part = std::min(chunk_floats, count - done);
        seats[rank].count = count;
        std::copy_n(from + done, part, seats[rank].chunk);
        if (!meet())
            break;
        std::fill_n(to + done, part, 0.0F);
        for (int other = 0; other < size; other++) {
            if (seats[other].count != count)
                fail("rank %d reduces %zu elements where rank %d reduces %zu", rank, count, other,
                     seats[other].count);
            for (size_t i = 0; i < part; i++)
                to[done + i] += seats[other].chunk[i];
        }
        meet();
    }
    if (aborted)
        memset(to, poison_byte, count * sizeof(float));
}

} // namespace emulator
