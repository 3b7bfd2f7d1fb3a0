// Prints CUTLASS's layouts for the emulated instructions, one table a line: a name, the number of
// rows, and the entries. tests/parity/test_emulator_layouts.py compiles and runs it.
#include <cstdio>
#include <string>

#include <cute/tensor.hpp>

#include <cute/atom/copy_traits_sm75.hpp>
#include <cute/atom/copy_traits_sm90.hpp>
#include <cute/atom/mma_traits_sm80.hpp>
#include <cute/atom/mma_traits_sm90_gmma.hpp>

using namespace cute;
using GMMA::Major;

namespace {

template <class Entry>
void print_table(const std::string &name, int rows, int columns, Entry entry) {
    printf("table %s %d", name.c_str(), rows);
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++)
            printf(" %llu", static_cast<unsigned long long>(entry(row, column)));
    printf("\n");
}

// From (thread, value) to a place in a column-major tile, counted in `unit`s.
template <class Layout>
void print_fragment(const char *name, Layout layout, int unit = 1) {
    print_table(name, size<0>(layout), size<1>(layout) / unit,
                [&](int thread, int value) { return layout(thread, value * unit) / unit; });
}

// Where each element of a 128 x 64 operand lies, and the descriptor of each 16 steps along k.
template <Major Along, class Atom>
void print_operand(const std::string &name, Atom atom) {
    alignas(1024) static bfloat16_t memory[128 * 64];
    auto tile = make_tensor(make_smem_ptr(memory), tile_to_shape(atom, Shape<_128, _64>{}));
    print_table(name, 128, 64, [&](int i, int k) { return &tile(i, k) - memory; });
    uint64_t descriptors[4];
    for (int step = 0; step < 4; step++) {
        auto slice = local_tile(tile, Shape<_128, _16>{}, make_coord(0, step));
        GmmaDescriptor descriptor = GMMA::make_gmma_desc<Along>(slice);
        // On a host CuTe cannot take a shared address, and says so.
        descriptor.bitfield.start_address_ = (&slice(0, 0) - memory) / 8;
        descriptors[step] = descriptor;
    }
    print_table(name + "_descriptors", 1, 4, [&](int, int step) { return descriptors[step]; });
}

template <Major Along>
void print_operands(const std::string &name) {
    print_operand<Along>(name + "_plain", GMMA::Layout_INTER_Atom<bfloat16_t, Along>{});
    print_operand<Along>(name + "_32", GMMA::Layout_SW32_Atom<bfloat16_t, Along>{});
    print_operand<Along>(name + "_64", GMMA::Layout_SW64_Atom<bfloat16_t, Along>{});
    print_operand<Along>(name + "_128", GMMA::Layout_SW128_Atom<bfloat16_t, Along>{});
}

} // namespace

int main() {
    using Mma = MMA_Traits<SM80_16x8x16_F32BF16BF16F32_TN>;
    print_fragment("mma_a", Mma::ALayout{});
    print_fragment("mma_b", Mma::BLayout{});
    print_fragment("mma_c", Mma::CLayout{});
    using Wgmma = MMA_Traits<SM90_64x128x16_F32BF16BF16_RS<Major::K, Major::K>>;
    print_fragment("wgmma_a", Wgmma::ALayout{});
    print_fragment("wgmma_c", Wgmma::CLayout{});
    print_fragment("ldmatrix", Copy_Traits<SM75_U32x4_LDSM_N>::DstLayout{}, 16);
    print_fragment("ldmatrix_transposed", Copy_Traits<SM75_U16x8_LDSM_T>::DstLayout{}, 16);
    print_fragment("stmatrix", Copy_Traits<SM90_U32x4_STSM_N>::SrcLayout{}, 16);
    print_operands<Major::K>("k");
    print_operands<Major::MN>("n");
}
