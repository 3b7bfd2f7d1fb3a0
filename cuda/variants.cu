#include "cuda/variants.cuh"

#include <algorithm>
#include <string_view>
#include <type_traits>

namespace lyre {
namespace {

struct Value {
    const char *name;
    int number;
    bool needs_hopper = false;
};

struct Variant {
    const char *name;
    const Value *values; // ends with a NULL name
    int (*get)(const Variants &);
    void (*set)(Variants &, int);
};

template <auto Member>
constexpr Variant variant(const char *name, const Value *values) {
    return {name, values, [](const Variants &all) { return static_cast<int>(all.*Member); },
            [](Variants &all, int number) {
                all.*Member = static_cast<std::remove_reference_t<decltype(all.*Member)>>(number);
            }};
}

constexpr Value attention_kernels[] = {
    {"mma", static_cast<int>(AttentionKernel::mma)},
    {"wgmma", static_cast<int>(AttentionKernel::wgmma), true},
    {"cudnn", static_cast<int>(AttentionKernel::cudnn)},
    {"cudnn_atomic", static_cast<int>(AttentionKernel::cudnn_atomic)},
    {}};
constexpr Value gelu_kernels[] = {{"separate", static_cast<int>(GeluKernel::separate)},
                                  {"fused", static_cast<int>(GeluKernel::fused), true},
                                  {"fused_pair", static_cast<int>(GeluKernel::fused_pair), true},
                                  {}};
constexpr Value tile_rows[] = {{"64", 64}, {"128", 128}, {}};
constexpr Value on_or_off[] = {{"on", 1}, {"off", 0}, {}};

const Variant variants[] = {
    variant<&Variants::attention>("attention", attention_kernels),
    variant<&Variants::forward_rows>("forward_rows", tile_rows),
    variant<&Variants::query_rows>("query_rows", tile_rows),
    variant<&Variants::key_rows>("key_rows", tile_rows),
    variant<&Variants::gelu_forward>("gelu_forward", gelu_kernels),
    variant<&Variants::gelu_backward>("gelu_backward", gelu_kernels),
    variant<&Variants::graphs>("graphs", on_or_off),
    variant<&Variants::side_stream>("side_stream", on_or_off),
    variant<&Variants::tune>("tune", on_or_off),
    variant<&Variants::fallback>("fallback", on_or_off),
    {},
};

// Finds `name` in a table, or fails with the names that it holds.
template <class Entry>
const Entry *find(Context &context, const Entry *table, std::string_view name,
                  const std::string &what) {
    std::string known;
    for (const Entry *entry = table; entry->name; entry++) {
        if (name == entry->name)
            return entry;
        known += (known.empty() ? "choose from " : ", ") + std::string(entry->name);
    }
    context.fail(("unknown " + what + " '" + std::string(name) + "'").c_str(), known.c_str());
    return nullptr;
}

std::string_view trim(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    return text.substr(0, text.find_last_not_of(" \t") + 1);
}

// Removes and returns what precedes `separator`, or everything.
std::string_view take_until(std::string_view &text, char separator) {
    std::string_view taken = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(taken.size() + 1, text.size()));
    return trim(taken);
}

void choose(Context &context, std::string_view choice) {
    std::string_view rest = choice;
    const Variant *chosen = find(context, variants, take_until(rest, '='), "kernel variant");
    if (!chosen)
        return;
    const Value *value =
        find(context, chosen->values, trim(rest), std::string(chosen->name) + " value");
    if (!value)
        return;
    if (value->needs_hopper && !context.hopper)
        context.fail(std::string(choice).c_str(),
                     "this variant needs an sm_90 card (H100, H200) and a build for it");
    chosen->set(context.variants, value->number);
}

} // namespace

Variants default_variants(bool hopper) {
    Variants chosen{};
    chosen.attention = hopper ? AttentionKernel::wgmma : AttentionKernel::mma;
    chosen.forward_rows = chosen.query_rows = chosen.key_rows = 64;
    chosen.gelu_forward = hopper ? GeluKernel::fused : GeluKernel::separate;
    chosen.gelu_backward = hopper ? GeluKernel::fused_pair : GeluKernel::separate;
    chosen.graphs = chosen.side_stream = chosen.fallback = true;
    // An H100 trains at its power limit, where the product that wins a short trial is no faster.
    chosen.tune = !hopper;
    return chosen;
}

void choose_variants(Context &context, const char *text) {
    context.variants = default_variants(context.hopper);
    for (std::string_view rest = text ? text : ""; !rest.empty();)
        if (std::string_view choice = take_until(rest, ','); !choice.empty())
            choose(context, choice);
}

std::string describe_variants(const Context &context) {
    Variants defaults = default_variants(context.hopper);
    std::string text;
    for (const Variant *each = variants; each->name; each++) {
        int number = each->get(context.variants);
        for (const Value *value = each->values; value->name; value++)
            if (value->number == number && number != each->get(defaults))
                text += std::string(", ") + each->name + "=" + value->name;
    }
    return text;
}

} // namespace lyre
