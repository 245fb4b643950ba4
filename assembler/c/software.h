/* In place of the driver, for programs that the host computes itself. As on the coprocessor, one runs at a time. */
#ifndef PAIRC1_SOFTWARE
#define PAIRC1_SOFTWARE

/* The parts of a program. One without a stream has only the last. */
enum { PAIRC1_LAST_PART, PAIRC1_ROUND, PAIRC1_FIRST_PART };

/* The workspace has `limbs` limbs: for each port a count of its elements, and then the frames. */
typedef struct {
    void (*run)(volatile uint32_t *frame, uint32_t part);
    const pairc1_port *ports;
    uint32_t inputs, outputs, word_limbs, limbs;
} pairc1_software_program;

/* The object files know this size, and the first two members. A port's places count from `window`. */
typedef struct {
    void (*transfer)(volatile uint32_t *element, uint32_t port);
    uint32_t status;
    const pairc1_software_program *running;
    const uintptr_t *values;
    volatile uint32_t *window;
    uint32_t begun, ended;
} pairc1_software_state;

#ifdef __cplusplus
extern "C" {
#endif
extern pairc1_software_state pairc1_software;
extern volatile uint32_t pairc1_workspace[];
#ifdef __cplusplus
}
#endif

static inline bool pairc1_software_ready(void) { return true; }

PAIRC1_FUNCTION void pairc1_software_cancel(void)
{
    for (uint32_t left = pairc1_software.running ? pairc1_software.running->limbs : 0; left;)
        pairc1_workspace[--left] = 0;
    pairc1_software.running = 0;
}

#define pairc_ready pairc1_software_ready
#define pairc_cancel pairc1_software_cancel

static inline volatile uint32_t *pairc1_software_word(uint32_t place)
{
    return pairc1_software.window + place * pairc1_software.running->word_limbs;
}

PAIRC1_FUNCTION volatile uint32_t *pairc1_software_cleared(uint32_t place)
{
    volatile uint32_t *word = pairc1_software_word(place);
    for (uint32_t left = pairc1_software.running->word_limbs; left;)
        word[--left] = 0;
    return word;
}

PAIRC1_FUNCTION void pairc1_software_write(const pairc1_port *port, const pairc1_run *run, uintptr_t value, uint32_t place)
{
    (void)port;
    pairc1_unpack(pairc1_software_cleared(place), (const uint8_t *)value, run->bytes);
}

PAIRC1_FUNCTION void pairc1_software_read(const pairc1_port *port, const pairc1_run *run, uintptr_t value, uint32_t place)
{
    (void)port;
    pairc1_pack((uint8_t *)value, pairc1_software_word(place), run->bytes);
}

PAIRC1_FUNCTION void pairc1_software_transfer(volatile uint32_t *element, uint32_t n)
{
    const pairc1_port *port = &pairc1_software.running->ports[n];
    uintptr_t value = pairc1_software.values[n];
    if (port->flow == PAIRC1_ARRAY) {
        uint32_t moved = pairc1_workspace[n];
        pairc1_workspace[n] = moved + 1;
        value += moved * port->bytes;
    }
    pairc1_software.window = element;
    pairc1_move(port, value);
}

/* Move the ports from `first` to `last` that are not streamed. */
PAIRC1_FUNCTION void pairc1_software_move(const uintptr_t *values, uint32_t first, uint32_t last)
{
    const pairc1_software_program *program = pairc1_software.running;
    pairc1_software.window = pairc1_workspace + program->inputs + program->outputs;
    for (; first < last; first++)
        if (program->ports[first].flow == PAIRC1_IN_MEMORY)
            pairc1_move(&program->ports[first], values[first]);
}

/* This only takes the inputs: an array that is too large for M2 comes with the later calls. */
PAIRC1_FUNCTION pairc_status pairc1_software_start(const pairc1_software_program *program, const uintptr_t *values)
{
    if (pairc1_software.running)
        return PAIRC_BUSY;
    pairc1_software.running = program;
    pairc1_software.transfer = pairc1_software_transfer;
    pairc1_software.status = pairc1_software.begun = pairc1_software.ended = 0;
    pairc1_software_move(values, 0, program->inputs);
    return PAIRC_OK;
}

PAIRC1_FUNCTION pairc_status pairc1_software_serve(const pairc1_software_program *program, uintptr_t *values, bool finishing)
{
    const uint32_t ports = program->inputs + program->outputs;
    uint32_t given = 0, absent_inputs = 0, absent_outputs = 0;
    if (!pairc1_software.running || pairc1_software.running->run != program->run)
        return PAIRC_NOT_STARTED;
    for (uint32_t i = 0; i < ports; i++)
        if (program->ports[i].flow == PAIRC1_STREAM)
            ++*(values[i] != PAIRC1_ABSENT ? &given : i < program->inputs ? &absent_inputs : &absent_outputs);
    if (!finishing) {
        if (!given)
            return PAIRC_OK;
        pairc1_software.ended |= absent_inputs;
        if (pairc1_software.ended)
            return PAIRC_ENDED;
        if (absent_outputs) {
            pairc1_software_cancel();
            return PAIRC_OUT_OF_STEP;
        }
    }
    pairc1_software.values = values;
    if (!pairc1_software.begun)
        program->run(pairc1_workspace + ports, PAIRC1_FIRST_PART);
    pairc1_software.begun = 1;
    program->run(pairc1_workspace + ports, finishing ? PAIRC1_LAST_PART : PAIRC1_ROUND);
    if (finishing && pairc1_software.status == PAIRC_OK)
        pairc1_software_move(values, program->inputs, ports);
    if (finishing || pairc1_software.status != PAIRC_OK)
        pairc1_software_cancel();
    return (pairc_status)pairc1_software.status;
}

#endif
