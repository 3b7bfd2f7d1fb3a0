// A cuBLASLt product: its column-major description, and the arithmetic.
#pragma once

#include <cublasLt.h>

namespace emulator {

struct Layout {
    cudaDataType type;
    uint64_t rows, columns;
    int64_t leading;
    int32_t batches = 1;
    int64_t batch_stride = 0;

    size_t element_bytes() const {
        return type == CUDA_R_16BF ? 2 : 4;
    }
    // From the first element of the first batch to the last of the last.
    size_t extent_bytes() const {
        return ((batches - 1) * batch_stride + (columns - 1) * leading + rows) * element_bytes();
    }
};

struct Operation {
    cublasOperation_t a = CUBLAS_OP_N, b = CUBLAS_OP_N;
    cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
    const void *bias = nullptr; // one value a row of d, of d's type
};

struct Shapes {
    Operation operation;
    Layout a, b, c, d;

    uint64_t depth() const {
        return operation.a == CUBLAS_OP_N ? a.columns : a.rows;
    }
};

// d = alpha a b + beta c + bias, summing `splits` parts of the depth apart.
struct MatrixProduct {
    Shapes shapes;
    int splits;
    float alpha, beta;
    const void *a, *b, *c;
    void *d;

    void run() const;
};

} // namespace emulator
