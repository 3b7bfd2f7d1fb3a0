#include "cuda/kernels/tensor_map.cuh"

#include <cudaTypedefs.h>

#include "cuda/kernels/wgmma_layout.cuh"

namespace lyre {
namespace {

// Found at run time, so that the library loads where there is no driver.
PFN_cuTensorMapEncodeTiled_v12000 find_map_encoder(Context &context) {
    void *function = nullptr;
    const char *name = "cuTensorMapEncodeTiled";
#if CUDART_VERSION >= 12050
    LYRE_CHECK(context, cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault,
                                                         nullptr));
#else
    LYRE_CHECK(context, cudaGetDriverEntryPoint(name, &function, cudaEnableDefault, nullptr));
#endif
    return reinterpret_cast<PFN_cuTensorMapEncodeTiled_v12000>(function);
}

} // namespace

CUtensorMap map_matrix(Context &context, const void *matrix, int rows, int columns, int box_rows) {
    static const auto encode = find_map_encoder(context);
    CUtensorMap map{};
    const cuuint64_t size[] = {static_cast<cuuint64_t>(columns), static_cast<cuuint64_t>(rows)};
    const cuuint64_t row_bytes = size[0] * sizeof(uint16_t);
    const cuuint32_t box[] = {panel_columns, static_cast<cuuint32_t>(box_rows)}, steps[] = {1, 1};
    if (!encode || encode(&map, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, 2, const_cast<void *>(matrix),
                          size, &row_bytes, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                          CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                          CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) != CUDA_SUCCESS)
        context.fail("cuTensorMapEncodeTiled", "the driver cannot describe this matrix");
    return map;
}

} // namespace lyre
