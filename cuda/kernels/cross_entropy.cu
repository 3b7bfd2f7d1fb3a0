// loss = loss_weight sum(-log softmax(logits)[label]), and its gradient. One block, so that the
// sum has a fixed order; a warp takes a song at a time.
#include "cuda/kernels/kernels.cuh"
#include "cuda/kernels/vectors.cuh"

namespace lyre {
namespace {

constexpr int warps = 32, threads = warps * warp_lanes;

__device__ __forceinline__ float song_loss(const lyre_cross_entropy &op, int song, float weight) {
    const float *logits = op.logits + element_index(song, op.classes, 0);
    int label = op.batch.labels[song];
    float largest = -INFINITY, sum = 0;
    for (int i = lane_index(); i < op.classes; i += warp_lanes)
        largest = fmaxf(largest, logits[i]);
    largest = warp_max(largest);
    for (int i = lane_index(); i < op.classes; i += warp_lanes)
        sum += expf(logits[i] - largest);
    sum = warp_sum(sum);
    for (int i = lane_index(); i < op.classes; i += warp_lanes)
        op.d_logits[element_index(song, op.classes, i)] =
            weight * (expf(logits[i] - largest) / sum - (i == label ? 1.0F : 0.0F));
    return logf(sum) - (logits[label] - largest);
}

__global__ void __launch_bounds__(threads) cross_entropy_kernel(lyre_cross_entropy op) {
    float weight = op.batch.inputs->loss_weight, loss = 0;
    for (int song = warp_index(); song < op.batch.songs; song += warps)
        loss += song_loss(op, song, weight);
    loss = weight * sum_of_warps(loss);
    if (threadIdx.x == 0)
        op.results->loss = op.accumulate ? op.results->loss + loss : loss;
}

} // namespace

void cross_entropy(Context &context, const lyre_cross_entropy &op) {
    launch(context, "cross_entropy", {dim3(1), threads, sizeof(float) * warps},
           cross_entropy_kernel, op);
}

} // namespace lyre
