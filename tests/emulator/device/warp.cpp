// Instructions that a warp executes together. The last lane to arrive does the work for all.
#include "tests/emulator/device/block.hpp"
#include "tests/emulator/device/card.hpp"
#include "tests/emulator/device/fragments.hpp"
#include "tests/emulator/device/report.hpp"

namespace emulator {
namespace {

struct Exchange {
    uint64_t value;
    int source_lane;
    uint64_t result;
};

struct MatrixMove {
    void *row; // eight 16-bit elements of shared memory
    uint32_t *registers;
};

struct Product {
    float *c;
    const uint32_t *a;
    uint32_t b[2];
};

template <class T>
T &of_lane(void *const operands[], int lane) {
    return *static_cast<T *>(operands[lane]);
}

void shuffle_all(void *const operands[], uint32_t mask) {
    for (uint32_t left = mask; left; left &= left - 1) {
        Exchange &mine = of_lane<Exchange>(operands, __builtin_ctz(left));
        bool present = mask >> mine.source_lane & 1;
        mine.result = present ? of_lane<Exchange>(operands, mine.source_lane).value : ~uint64_t{0};
    }
}

void count_votes(void *const operands[], uint32_t mask) {
    uint64_t votes = 0;
    for (uint32_t left = mask; left; left &= left - 1)
        votes |= of_lane<Exchange>(operands, __builtin_ctz(left)).value << __builtin_ctz(left);
    for (uint32_t left = mask; left; left &= left - 1)
        of_lane<Exchange>(operands, __builtin_ctz(left)).result = votes;
}

uint16_t &matrix_element(void *const operands[], int matrix, int row, int column) {
    return static_cast<uint16_t *>(of_lane<MatrixMove>(operands, 8 * matrix + row).row)[column];
}

template <bool Transposed>
void load_all(void *const operands[], uint32_t) {
    for (int lane = 0; lane < warp_lanes; lane++)
        for (int matrix = 0; matrix < 4; matrix++) {
            auto element = [&](int i) -> uint32_t {
                auto [row, column] = a_place(lane, i);
                return Transposed ? matrix_element(operands, matrix, column, row)
                                  : matrix_element(operands, matrix, row, column);
            };
            of_lane<MatrixMove>(operands, lane).registers[matrix] = element(0) | element(1) << 16;
        }
}

void store_all(void *const operands[], uint32_t) {
    for (int lane = 0; lane < warp_lanes; lane++)
        for (int matrix = 0; matrix < 4; matrix++) {
            auto [row, column] = a_place(lane, 0);
            memcpy(&matrix_element(operands, matrix, row, column),
                   &of_lane<MatrixMove>(operands, lane).registers[matrix], sizeof(uint32_t));
        }
}

void multiply_all(void *const operands[], uint32_t) {
    float a[16][16], b[16][8], c[16][8] = {};
    for (int lane = 0; lane < warp_lanes; lane++) {
        const Product &mine = of_lane<Product>(operands, lane);
        unpack_a(a, lane, mine.a);
        for (int i = 0; i < 4; i++)
            b[b_place(lane, i).row][b_place(lane, i).column] = packed_element(mine.b, i);
    }
    multiply_tiles(&c[0][0], a, &b[0][0], 8);
    for (int lane = 0; lane < warp_lanes; lane++)
        for (int i = 0; i < 4; i++)
            of_lane<Product>(operands, lane).c[i] +=
                c[c_place(lane, i).row][c_place(lane, i).column];
}

} // namespace

int lane_number() {
    return self->lane;
}

uint64_t shuffle(uint32_t mask, uint64_t value, int source_lane) {
    Exchange mine{value, source_lane, 0};
    meet("a shuffle", mask & self->warp->existing, &mine, shuffle_all);
    return mine.result;
}

uint32_t ballot(uint32_t mask, bool vote) {
    Exchange mine{vote, 0, 0};
    meet("a vote", mask & self->warp->existing, &mine, count_votes);
    return uint32_t(mine.result);
}

void load_matrices(uint32_t *to, uint32_t row, bool transposed) {
    MatrixMove mine{self->block->shared.at(row, 16, 16, "ldmatrix"), to};
    if (transposed)
        meet("ldmatrix.trans", all_lanes, &mine, load_all<true>);
    else
        meet("ldmatrix", all_lanes, &mine, load_all<false>);
}

void store_matrices(uint32_t row, const uint32_t *from) {
    require_capability(9, "stmatrix");
    uint32_t registers[4] = {from[0], from[1], from[2], from[3]};
    MatrixMove mine{self->block->shared.at(row, 16, 16, "stmatrix"), registers};
    meet("stmatrix", all_lanes, &mine, store_all);
}

void mma(float *c, const uint32_t *a, uint32_t b0, uint32_t b1) {
    require_capability(8, "mma on bfloat16");
    Product mine{c, a, {b0, b1}};
    meet("mma", all_lanes, &mine, multiply_all);
}

} // namespace emulator
