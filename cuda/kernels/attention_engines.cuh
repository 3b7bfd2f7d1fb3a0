// Attention's two products, on three kinds of hardware. The kernels are written once over these.
//
// A warp owns 16 rows. With g = lane / 4 and t = lane % 4, element [n][i] of an accumulator is row
// g + 8 (i / 2), column 8 n + 2 t + i % 2: the layout that mma.sync and wgmma share.
//   scores:      s[16, step]  = operand[16, head] tile[step, head]'
//   accumulate:  o[16, head] += weights[16, step] tile[step, head]
// Both may run on in the background, until wait<N> leaves only the latest N.
#pragma once

#include "cuda/kernels/attention_tile.cuh"
#include "cuda/kernels/wgmma_layout.cuh"
#include "cuda/ptx_hopper.cuh"

namespace lyre {

// Dropout's words for a thread's two rows, [row][32 keys], shifted so that its first column is bit
// 0.
template <int Step>
struct KeepBits {
    uint32_t words[2][Step / 32];

    __device__ bool kept(int n, int i) const {
        return words[i / 2][n / 4] & (1U << (n % 4 * 8 + i % 2));
    }
};

enum class Loader { plain, async_copies, copy_engine };

struct Synchronous {
    template <int Pending, class... Accumulators>
    __device__ static void wait(Accumulators &...) {}
};

template <int Head>
struct TensorCores {
    using Element = __nv_bfloat16;
    using Rows = Tile<Element, Head>;
    static constexpr int head = Head, step = 64;
    struct Weights {
        uint32_t fragments[step / 16][4];
    };

    // Two neighbouring accumulator blocks are exactly one fragment of the next product.
    __device__ static Weights weights(const float (&p)[step / 8][4]) {
        Weights weights;
#pragma unroll
        for (int n = 0; n < step / 8; n++) {
            weights.fragments[n / 2][n % 2 * 2] = pack_bf16(p[n][0], p[n][1]);
            weights.fragments[n / 2][n % 2 * 2 + 1] = pack_bf16(p[n][2], p[n][3]);
        }
        return weights;
    }

    // Moves each keep bit to a byte's sign, from where one permute spreads a pair's whole mask.
    __device__ static void drop(Weights &weights, const KeepBits<step> &keep) {
#pragma unroll
        for (int n = 0; n < step / 8; n++)
#pragma unroll
            for (int row = 0; row < 2; row++) {
                uint32_t word = keep.words[row][n / 4];
                weights.fragments[n / 2][n % 2 * 2 + row] &=
                    permute_bytes(word << 7, word << 6, 0xCC88 + 0x1111 * (n % 4));
            }
    }
};

// mma.sync, for sm_80 and later.
template <int Head>
struct MmaEngine : TensorCores<Head>, Synchronous {
    using Base = TensorCores<Head>;
    static constexpr bool compiled = LYRE_HAS_SM80;
    static constexpr Loader loader = Loader::async_copies;
    static constexpr int stages = 2;
    struct Operand {
        uint32_t fragments[Head / 16][4];
    };

    __device__ static Operand operand(typename Base::Rows own, int warp) {
        int lane = threadIdx.x % 32;
        Operand operand;
#pragma unroll
        for (int k = 0; k < Head / 16; k++)
            load_matrices(operand.fragments[k],
                          own.below(16 * warp).address(lane % 16, 2 * k + lane / 16));
        return operand;
    }

    __device__ static void scores(float (&s)[8][4], const Operand &a, typename Base::Rows tile) {
        int lane = threadIdx.x % 32;
#pragma unroll
        for (int n = 0; n < 8; n++) {
            s[n][0] = s[n][1] = s[n][2] = s[n][3] = 0;
#pragma unroll
            for (int k = 0; k < Head / 16; k += 2) {
                uint32_t b[4];
                load_matrices(b, tile.below(8 * n).address(lane % 8, 2 * k + lane / 8));
                mma_16x8x16(s[n], a.fragments[k], b[0], b[1]);
                mma_16x8x16(s[n], a.fragments[k + 1], b[2], b[3]);
            }
        }
    }

    __device__ static void accumulate(float (&o)[Head / 8][4], const typename Base::Weights &a,
                                      typename Base::Rows tile) {
        int lane = threadIdx.x % 32;
#pragma unroll
        for (int k = 0; k < 4; k++)
#pragma unroll
            for (int n = 0; n < Head / 8; n += 2) {
                uint32_t b[4];
                load_matrices_transposed(b, tile.below(16 * k).address(lane % 16, n + lane / 16));
                mma_16x8x16(o[n], a.fragments[k], b[0], b[1]);
                mma_16x8x16(o[n + 1], a.fragments[k], b[2], b[3]);
            }
    }
};

// wgmma, for Hopper. Four warps share each read of the tile, and products overlap the softmax.
struct WgmmaEngine : TensorCores<panel_columns> {
    static constexpr bool compiled = LYRE_HAS_SM90A;
    static constexpr Loader loader = Loader::copy_engine;
    static constexpr int stages = 2;

    // A descriptor, not registers: ptxas 13.0 reuses the registers of a fragment that only wgmma
    // reads for other values, although the next turn of the loop still needs it.
    using Operand = uint64_t;

    __device__ static Operand operand(Rows own, int warp) {
        return panel_descriptor(shared_address(own.below(warp / 4 * 64).start));
    }

    __device__ static void scores(float (&s)[8][4], Operand a, Rows tile) {
        uint64_t b = panel_descriptor(shared_address(tile.start));
        wgmma_fence();
#pragma unroll
        for (int k = 0; k < 4; k++)
            wgmma<false>(s, a + k * k_step_along_row, b + k * k_step_along_row, k > 0);
        wgmma_commit();
    }

    __device__ static void accumulate(float (&o)[8][4], const Weights &a, Rows tile) {
        uint64_t b = panel_descriptor(shared_address(tile.start));
        pin_registers(o);
        wgmma_fence();
#pragma unroll
        for (int k = 0; k < 4; k++)
            wgmma<true>(o, a.fragments[k], b + k * k_step_down_rows, true);
        wgmma_commit();
    }

    template <int Pending, class... Accumulators>
    __device__ static void wait(Accumulators &...finished) {
        wgmma_wait<Pending>();
        (pin_registers(finished), ...);
    }
};

// Plain float arithmetic, for fp32 precision on any card. Its one short stage fits Turing's 64 KB.
template <int Head>
struct FloatEngine : Synchronous {
    using Element = float;
    using Rows = Tile<float, Head>;
    static constexpr bool compiled = true;
    static constexpr Loader loader = Loader::plain;
    static constexpr int head = Head, step = 32, stages = 1;
    using Operand = Rows;
    struct Weights {
        float values[step / 8][4];
    };

    __device__ static Operand operand(Rows own, int warp) {
        return own.below(16 * warp);
    }

    __device__ static Weights weights(const float (&p)[step / 8][4]) {
        Weights weights;
#pragma unroll
        for (int e = 0; e < step / 2; e++)
            weights.values[e / 4][e % 4] = p[e / 4][e % 4];
        return weights;
    }

    __device__ static void drop(Weights &weights, const KeepBits<step> &keep) {
#pragma unroll
        for (int e = 0; e < step / 2; e++)
            if (!keep.kept(e / 4, e % 4))
                weights.values[e / 4][e % 4] = 0;
    }

    __device__ static void scores(float (&s)[step / 8][4], Operand a, Rows tile) {
        int g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;
#pragma unroll
        for (int n = 0; n < step / 8; n++)
            s[n][0] = s[n][1] = s[n][2] = s[n][3] = 0;
#pragma unroll 1
        for (int k = 0; k < Head; k += 4)
#pragma unroll
            for (int e = 0; e < step / 2; e++) {
                int n = e / 4, i = e % 4;
                float4 x = a.template at<float4>(g + i / 2 * 8, k);
                float4 y = tile.template at<float4>(8 * n + 2 * t + i % 2, k);
                s[n][i] = fmaf(x.w, y.w, fmaf(x.z, y.z, fmaf(x.y, y.y, fmaf(x.x, y.x, s[n][i]))));
            }
    }

    __device__ static void accumulate(float (&o)[Head / 8][4], const Weights &a, Rows tile) {
        int t = threadIdx.x % 4;
        // A row's weights are spread over four lanes, which take turns to pass theirs round.
#pragma unroll 1
        for (int owner = 0; owner < 4; owner++)
#pragma unroll
            for (int e = 0; e < step / 4; e++) {
                int key = e / 2 * 8 + 2 * owner + e % 2;
                float upper = __shfl_sync(~0U, a.values[e / 2][e % 2], owner, 4);
                float lower = __shfl_sync(~0U, a.values[e / 2][e % 2 + 2], owner, 4);
#pragma unroll
                for (int n = 0; n < Head / 8; n++) {
                    float2 y = tile.pair(key, 8 * n + 2 * t);
                    o[n][0] = fmaf(upper, y.x, o[n][0]);
                    o[n][1] = fmaf(upper, y.y, o[n][1]);
                    o[n][2] = fmaf(lower, y.x, o[n][2]);
                    o[n][3] = fmaf(lower, y.y, o[n][3]);
                }
            }
    }
};

} // namespace lyre
