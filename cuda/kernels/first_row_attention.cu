// Attention for each song's first row. first_row_products.cu makes the passes over x; this file
// holds the softmax between them, where a warp owns one head of one song.
// op.weights is [heads, rows]. A dropped weight is stored negated, so backward draws no mask.
#include "cuda/kernels/first_row_products.cuh"
#include "cuda/kernels/kernels.cuh"
#include "cuda/kernels/vectors.cuh"

namespace lyre {
namespace {

constexpr int most_threads = LYRE_MAX_HEADS * warp_lanes;

struct Head {
    size_t scores; // where its row of scores starts
    int length;
    int bias_column; // where its part of value_bias starts
    size_t out;      // and of `out`
    float score_scale;

    __device__ __forceinline__ explicit Head(const lyre_first_row_attention &op) {
        int song = blockIdx.x, head = warp_index();
        scores = element_index(head, op.batch.rows, op.batch.offsets[song]);
        length = op.batch.offsets[song + 1] - op.batch.offsets[song];
        bias_column = head * op.head_size;
        out = element_index(song, op.heads * op.head_size, bias_column);
        score_scale = 1 / sqrtf(static_cast<float>(op.head_size));
    }
};

// Turns scores into signed weights, and returns this lane's sum of the kept ones.
__device__ __forceinline__ float softmax_with_dropout(const lyre_first_row_attention &op,
                                                      const Head &head) {
    float *scores = op.weights + head.scores;
    float largest = -INFINITY, sum = 0, kept = 0;
#pragma unroll 8
    for (int key = lane_index(); key < head.length; key += warp_lanes)
        largest = fmaxf(largest, scores[key]);
    largest = warp_max(largest);
    auto exponential = [&](int key) { return expf((scores[key] - largest) * head.score_scale); };
#pragma unroll 4
    for (int key = lane_index(); key < head.length; key += warp_lanes)
        sum += exponential(key);
    float inverse_sum = 1 / warp_sum(sum);
    uint32_t words = ~0U; // each lane draws one of the next 32 mask words
    for (int block = 0; block * warp_lanes < head.length; block++) {
        if (op.dropout.threshold != 0 && block % warp_lanes == 0)
            words =
                lyre_keep_bits(op.batch.inputs->draw, op.dropout, op.batch.song_keys[blockIdx.x],
                               lyre_attention_word(warp_index(), block + lane_index()));
        bool keep = (__shfl_sync(whole_warp, words, block % warp_lanes) >> lane_index()) & 1;
        int key = block * warp_lanes + lane_index();
        if (key < head.length) {
            float weight = exponential(key) * inverse_sum;
            scores[key] = keep ? weight : -weight;
            kept += keep ? weight : 0.0F;
        }
    }
    return kept;
}

template <class T>
__global__ void __launch_bounds__(most_threads) softmax_kernel(lyre_first_row_attention op) {
    Head head(op);
    float total = warp_sum(softmax_with_dropout(op, head)) * lyre_dropout_scale(op.dropout);
    for (int i = lane_index(); i < op.head_size; i += warp_lanes)
        store_element<T>(op.out, head.out + i, op.value_bias[head.bias_column + i] * total);
}

// `gradients` holds x . d_pooled on entry and the scores' gradient on return. bias_partials is
// [songs, hidden].
template <class T>
__global__ void __launch_bounds__(most_threads)
    softmax_backward_kernel(lyre_first_row_attention op, float *gradients, float *bias_partials) {
    Head head(op);
    const float *weights = op.weights + head.scores;
    gradients += head.scores;
    float through_bias = 0, projection = 0, total = 0, scale = lyre_dropout_scale(op.dropout);
    for (int i = lane_index(); i < op.head_size; i += warp_lanes)
        through_bias +=
            load_element<T>(op.d_out, head.out + i) * op.value_bias[head.bias_column + i];
    through_bias = warp_sum(through_bias);
    auto dropped = [&](int key) { return fmaxf(weights[key], 0) * scale; };
#pragma unroll 8
    for (int key = lane_index(); key < head.length; key += warp_lanes) {
        projection += dropped(key) * (gradients[key] + through_bias);
        total += dropped(key);
    }
    projection = warp_sum(projection);
    total = warp_sum(total);
    for (int key = lane_index(); key < head.length; key += warp_lanes)
        gradients[key] = head.score_scale * (dropped(key) * (gradients[key] + through_bias) -
                                             fabsf(weights[key]) * projection);
    for (int i = lane_index(); i < op.head_size; i += warp_lanes)
        bias_partials[head.out + i] = load_element<T>(op.d_out, head.out + i) * total;
}

Grid softmax_grid(const lyre_first_row_attention &op) {
    return {dim3(op.batch.songs), op.heads * warp_lanes};
}

Coefficients dropped_weights(const lyre_first_row_attention &op) {
    return {op.weights, 0, lyre_dropout_scale(op.dropout)};
}

} // namespace

void first_row_attention_forward(Context &context, const lyre_first_row_attention &op) {
    score_rows(context, op, op.probe, op.weights);
    launch(context, "first_row_attention: softmax", softmax_grid(op),
           by_precision(context, softmax_kernel<float>, softmax_kernel<bfloat16>), op);
    pool_rows(context, op, dropped_weights(op), op.pooled);
}

void first_row_attention_backward(Context &context, const lyre_first_row_attention &op) {
    int hidden = op.heads * op.head_size;
    auto *gradients =
        static_cast<float *>(context.temporary(sizeof(float) * op.heads * op.batch.rows));
    float *bias_partials = context.scratch<float>(static_cast<size_t>(op.batch.songs) * hidden);
    score_rows(context, op, op.d_pooled, gradients);
    launch(context, "first_row_attention: softmax backward", softmax_grid(op),
           by_precision(context, softmax_backward_kernel<float>, softmax_backward_kernel<bfloat16>),
           op, gradients, bias_partials);
    sum_partials(context, bias_partials, op.batch.songs, hidden, op.d_value_bias, op.accumulate);
    Coefficients d_scores{gradients, -INFINITY, 1};
    pool_rows(context, op, d_scores, op.d_probe);
    spread_over_rows(context, op, {dropped_weights(op), op.d_pooled}, {d_scores, op.probe});
}

} // namespace lyre
