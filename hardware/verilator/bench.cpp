// The clock and a Wishbone master for a core that Verilator has translated. bench.py calls the functions at the end.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

#include "Vtop.h"
// bench.py writes SAMPLED, STROBES and TALLIED there: each applies a macro to names of the retirement port.
#include "pins.h"

// No access takes this long, unless the core is broken.
constexpr int PATIENCE = 16;
// As many as `retire_memory` can name.
constexpr int MEMORIES = 4;

struct Tally {
#define DECLARE(name) uint64_t name = 0;
    TALLIED(DECLARE)
    uint64_t transfers[MEMORIES] = {};
};

struct Context : VerilatedContext {
    Context() {
        threads(1);
        // Whatever has no reset starts as all ones, so that nothing can rely on zeros from power-on.
        randReset(1);
    }
};

struct Bench {
    Context context;
    Vtop core{&context};
    uint64_t cycle = 0;
    Tally tally;
    bool traces = false;
    std::vector<uint8_t> samples;

    void reset() {
        core.wb_cyc = core.wb_stb = 0;
#ifdef PATCHED
        core.patch_microcode = core.patch_constant = core.patch_ends = 0;
#endif
        core.rst = 1;
        clock();
        core.rst = 0;
        core.eval();
    }

    void clock() {
        core.clk = 0;
        core.eval();
        core.clk = 1;
        core.eval();
    }

    // One cycle. The port is read before the rising edge, once the inputs have taken effect.
    void tick() {
        core.clk = 0;
        core.eval();
#define OR(name) || core.retire_##name
        if (traces && (false STROBES(OR))) sample(samples);
#ifdef MICROCODED
#define COUNT(name) tally.name += core.retire_##name;
        TALLIED(COUNT)
        tally.transfers[core.retire_memory] += core.retire_transfer;
#endif
        core.clk = 1;
        core.eval();
        cycle++;
    }

    // The cycle, and then each signal as Verilator holds it.
    void sample(std::vector<uint8_t>& into) const {
        append(into, cycle);
#define APPEND(name) append(into, core.retire_##name);
        SAMPLED(APPEND)
    }

    template <typename Value>
    static void append(std::vector<uint8_t>& into, const Value& value) {
        const auto* bytes = reinterpret_cast<const uint8_t*>(&value);
        into.insert(into.end(), bytes, bytes + sizeof value);
    }
};

#pragma GCC visibility push(default)
extern "C" {

Bench* bench_open(bool traces) {
    auto* bench = new Bench;
    bench->traces = traces;
    bench->reset();
    return bench;
}

void bench_close(Bench* bench) { delete bench; }

uint64_t bench_cycle(const Bench* bench) { return bench->cycle; }

// Returns what was read, or -1 if the core refuses.
int64_t bench_access(Bench* bench, uint32_t offset, bool writes, uint32_t value) {
    Vtop& core = bench->core;
    core.wb_adr = offset / 4;
    core.wb_we = writes;
    core.wb_dat_w = value;
    core.wb_sel = 0xf;
    core.wb_cyc = core.wb_stb = 1;
    for (int waited = 0; waited < PATIENCE && !core.wb_ack && !core.wb_err; waited++) bench->tick();
    const int64_t answer = core.wb_ack ? int64_t{core.wb_dat_r} : -1;
    bench->tick();
    core.wb_cyc = core.wb_stb = 0;
    core.eval();
    return answer;
}

// Returns `irq`.
bool bench_run(Bench* bench, uint64_t cycles, bool until_interrupt) {
    for (; cycles && !(until_interrupt && bench->core.irq); cycles--) bench->tick();
    return bench->core.irq;
}

const Tally* bench_tally(const Bench* bench) { return &bench->tally; }

// The size of each signal in a sample, in bytes, and then 0.
const uint32_t* bench_sizes() {
#define SIZE(name) sizeof(Vtop::retire_##name),
    static const uint32_t sizes[] = {SAMPLED(SIZE) 0};
    return sizes;
}

void bench_peek(const Bench* bench, uint8_t* into) {
    std::vector<uint8_t> sample;
    bench->sample(sample);
    std::memcpy(into, sample.data(), sample.size());
}

uint64_t bench_sample_bytes(const Bench* bench) { return bench->samples.size(); }

void bench_take_samples(Bench* bench, uint8_t* into) {
    std::copy(bench->samples.begin(), bench->samples.end(), into);
    bench->samples.clear();
}

#ifdef PATCHED
// One step of loading a ROM, as patch.py describes. `data` has as many bytes as Verilator gives `patch_data`.
void bench_patch(Bench* bench, bool microcode, bool constant, bool ends, uint32_t address, const uint8_t* data) {
    Vtop& core = bench->core;
    core.patch_microcode = microcode;
    core.patch_constant = constant;
    core.patch_ends = ends;
    core.patch_address = address;
    std::memcpy(&core.patch_data, data, sizeof core.patch_data);
    bench->clock();
    core.patch_microcode = core.patch_constant = core.patch_ends = 0;
}

uint64_t bench_patch_bytes() { return sizeof(Vtop::patch_data); }
#endif
}
#pragma GCC visibility pop
