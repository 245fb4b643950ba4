// The clock of the system, which runs until something happens that bench.py must see to.

#include <cstdint>

#include "Vtop.h"
#include "states.h"  // STATE_BUSY and STATE_FAULT, which bench.py writes.

// As `Event` in bench.py.
enum Event { SENT = 1, TAKEN = 2, EXITED = 4, ASKS = 8, REFUSED = 16, TRAPPED = 32, FAULTED = 64, STUCK = 128 };

constexpr uint32_t JUMP_TO_ITSELF = 0x0000006f;
// Far longer than any unit but the coprocessor works.
constexpr uint64_t MOST_VAIN_JUMPS = 1000;
// Of the hash FNV-1a.
constexpr uint64_t FNV_PRIME = 0x100000001b3;

// As `View` in bench.py.
struct View {
    uint64_t cycles, transfer_cycles, working_cycles, idle_cycles, products, path, pc, trap_cause;
    uint64_t console_out, status, address, writes, selected, data, fault_cause, in_microcode, core_address;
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
    Vtop top{&context};
    View view = {};
    uint64_t vain_jumps = 0;

    void clock() {
        top.clk = 0;
        top.eval();
        top.clk = 1;
        top.eval();
    }

    // Returns the events of the next cycle.
    uint32_t tick() {
        const bool had_faulted = top.state == STATE_FAULT;
        clock();
        top.ext_ack = 0;
        const bool is_busy = top.state == STATE_BUSY;
        view.transfer_cycles += top.transfers;
        view.working_cycles += is_busy;
        view.idle_cycles += top.clocked && !is_busy;
        view.products += top.products;
        if (top.retires) {
            if (top.pc != view.pc + 4) view.path = (view.path ^ top.pc) * FNV_PRIME;
            view.pc = top.pc;
            vain_jumps = top.instruction == JUMP_TO_ITSELF && !is_busy ? vain_jumps + 1 : 0;
        }
        return SENT * top.console_sent | TAKEN * top.console_taken | EXITED * top.exited | ASKS * top.ext_stb |
               REFUSED * top.refused | TRAPPED * top.traps | FAULTED * (top.state == STATE_FAULT && !had_faulted) |
               STUCK * (vain_jumps > MOST_VAIN_JUMPS);
    }

    void look() {
        view.cycles = top.cycles;
        view.trap_cause = top.trap_cause;
        view.console_out = top.console_out;
        view.status = top.status;
        view.address = top.ext_address;
        view.writes = top.ext_we;
        view.selected = top.ext_sel;
        view.data = top.ext_dat_w;
        view.fault_cause = top.fault_cause;
        view.in_microcode = top.in_microcode;
        view.core_address = top.core_address;
    }
};

#pragma GCC visibility push(default)
extern "C" {

// The system stays in reset until it first runs.
Bench* bench_open(uint32_t entry, uint32_t base) {
    auto* bench = new Bench;
    Vtop& top = bench->top;
    top.entry = entry;
    top.base = base;
    top.load = top.ext_ack = top.ext_irq = 0;
    top.rst = 1;
    return bench;
}

void bench_close(Bench* bench) { delete bench; }

const View* bench_view(const Bench* bench) { return &bench->view; }

void bench_load(Bench* bench, uint32_t address, const uint8_t* bytes, uint32_t size) {
    Vtop& top = bench->top;
    top.load = 1;
    for (uint32_t at = 0; at < size; at += 4) {
        top.load_address = address + at;
        top.load_data = bytes[at] | bytes[at + 1] << 8 | bytes[at + 2] << 16 | uint32_t{bytes[at + 3]} << 24;
        bench->clock();
    }
    top.load = 0;
}

// Ends the access on the outer bus in the next cycle.
void bench_answer(Bench* bench, uint32_t value) {
    bench->top.ext_dat_r = value;
    bench->top.ext_ack = 1;
}

uint32_t bench_run(Bench* bench, uint64_t cycles, uint32_t console_in, bool irq) {
    bench->top.rst = 0;
    bench->top.console_in = console_in;
    bench->top.ext_irq = irq;
    uint32_t events = 0;
    for (; cycles && !events; cycles--) events = bench->tick();
    bench->look();
    return events;
}
}
#pragma GCC visibility pop
