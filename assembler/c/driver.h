/* The driver. It keeps no state in the host's memory: what is loaded and how far it has got are read from the chip.
 * Names that begin with pairc1_ are private; no program's name can collide with them. */
#ifndef PAIRC1_DRIVER
#define PAIRC1_DRIVER

#ifdef __GNUC__
#define PAIRC1_FUNCTION static __attribute__((unused, noinline))
#else
#define PAIRC1_FUNCTION static inline
#endif

/* `count` words in a row, each `bytes` long on the host. `largest` is their largest value, where one is drawn. */
typedef struct {
    uint32_t count, bytes;
    const uint32_t *largest;
} pairc1_run;

enum { PAIRC1_IN_MEMORY, PAIRC1_ARRAY, PAIRC1_STREAM };

/* An input or an output. `move` carries one of its words between the host's `value` and the coprocessor's `place`. */
typedef struct pairc1_port {
    void (*move)(const struct pairc1_port *port, const pairc1_run *run, uintptr_t value, uint32_t place);
    const pairc1_run *runs; /* These end with a count of 0. */
    uint32_t length, bytes;
    uint16_t place, words;
    uint8_t flow, shares;
} pairc1_port;

/* Overlay n is `code` from starts[n] to starts[n + 1], and is tagged `tag` + n while it is resident.
 * In `data`, each word is (place << 8 | count) and then `count` limbs. A `rom` of 0 suits any chip. */
typedef struct {
    uint32_t rom, tag;
    const uint32_t *code, *starts, *data;
    const pairc1_port *ports;
    uint32_t overlays, data_words, inputs, outputs;
} pairc1_program;

/* What stands for a port's address when the call has none, has moved its element, or draws it. */
enum { PAIRC1_ABSENT, PAIRC1_MOVED, PAIRC1_DRAWN };

/* Sleep until a unit is not busy. Interrupts are held off meanwhile, or a handler could take the one that ends the
 * wait between the test and `wfi`. The CSR instructions are spelt out, so that plain -march=rv32im accepts them. */
PAIRC1_FUNCTION uint32_t pairc1_wait(volatile uint32_t *status)
{
    uint32_t state = *status;
#if defined(__riscv) && !defined(PAIRC_SLEEP)
    if (state == PAIRC_STATE_BUSY) {
        unsigned long mstatus, mie, global = 1ul << 3, external = 1ul << 11;
        __asm__ volatile(".insn i 0x73, 3, %0, %1, 0x300" : "=r"(mstatus) : "r"(global) : "memory"); /* csrrc */
        __asm__ volatile(".insn i 0x73, 2, %0, %1, 0x304" : "=r"(mie) : "r"(external) : "memory");   /* csrrs */
        while ((state = *status) == PAIRC_STATE_BUSY)
            __asm__ volatile("wfi" : : : "memory");
        __asm__ volatile(".insn i 0x73, 1, x0, %0, 0x304" : : "r"(mie) : "memory");     /* csrw */
        __asm__ volatile(".insn i 0x73, 1, x0, %0, 0x300" : : "r"(mstatus) : "memory"); /* csrw */
    }
#else
    for (; state == PAIRC_STATE_BUSY; state = *status) {
#ifdef PAIRC_SLEEP
        PAIRC_SLEEP();
#endif
    }
#endif
    return state;
}

/* Whether the coprocessor has stopped computing. An interrupt handler calls this to take the interrupt back. */
static inline bool pairc_ready(void) { return PAIRC_COPROCESSOR_STATUS != PAIRC_STATE_BUSY; }

/* Stop whatever runs, zero M0, M1 and M2, and stop the clock. The code stays resident. Every run ends with this. */
PAIRC1_FUNCTION void pairc_cancel(void)
{
    PAIRC_COPROCESSOR_CLOCK = 1;
    PAIRC_COPROCESSOR_COMMAND = PAIRC_COMMAND_WIPE;
    pairc1_wait(&PAIRC_COPROCESSOR_STATUS);
    PAIRC_COPROCESSOR_CLOCK = 0;
}

/* From big-endian bytes to limbs of 32 bits, lowest first. */
PAIRC1_FUNCTION void pairc1_unpack(volatile uint32_t *limbs, const uint8_t *bytes, uint32_t count)
{
    uint32_t limb = 0;
    while (count) {
        limb = limb << 8 | *bytes++;
        if (--count % 4 == 0) {
            limbs[count / 4] = limb;
            limb = 0;
        }
    }
}

PAIRC1_FUNCTION void pairc1_pack(uint8_t *bytes, const volatile uint32_t *limbs, uint32_t count)
{
    uint32_t limb = 0;
    uint8_t *end = bytes + count;
    for (uint32_t i = 0; i < count; i++, limb >>= 8) {
        if (i % 4 == 0)
            limb = limbs[i / 4];
        *--end = (uint8_t)limb;
    }
}

PAIRC1_FUNCTION void pairc1_write(const pairc1_port *port, const pairc1_run *run, uintptr_t value, uint32_t place)
{
    (void)port;
    pairc1_unpack(PAIRC_COPROCESSOR_WORD, (const uint8_t *)value, run->bytes);
    PAIRC_COPROCESSOR_STORE = place;
}

PAIRC1_FUNCTION void pairc1_read(const pairc1_port *port, const pairc1_run *run, uintptr_t value, uint32_t place)
{
    (void)port;
    PAIRC_COPROCESSOR_FETCH = place;
    pairc1_pack((uint8_t *)value, PAIRC_COPROCESSOR_WORD, run->bytes);
}

PAIRC1_FUNCTION void pairc1_move(const pairc1_port *port, uintptr_t value)
{
    uint32_t place = port->place;
    for (const pairc1_run *run = port->runs; run->count; run++)
        for (uint32_t i = 0; i < run->count; i++, value += run->bytes)
            port->move(port, run, value, place++);
}

PAIRC1_FUNCTION void pairc1_load(const pairc1_program *program, uint32_t overlay)
{
    const uint32_t *word = program->code + program->starts[overlay];
    const uint32_t *end = program->code + program->starts[overlay + 1];
    if (PAIRC_COPROCESSOR_RESIDENT == program->tag + overlay)
        return;
    PAIRC_COPROCESSOR_COMMAND = PAIRC_COMMAND_LOAD;
    while (word != end)
        PAIRC_COPROCESSOR_CODE = *word++;
    PAIRC_COPROCESSOR_RESIDENT = program->tag + overlay;
}

/* Here and below, `values` has the address of each input and then of each output. */
PAIRC1_FUNCTION pairc_status pairc1_start(const pairc1_program *program, const uintptr_t *values)
{
    const uint32_t *data = program->data;
    if (PAIRC_COPROCESSOR_STATUS != PAIRC_STATE_IDLE)
        return PAIRC_BUSY;
    PAIRC_COPROCESSOR_CLOCK = 1;
    if (program->rom && PAIRC_COPROCESSOR_ROM != program->rom) {
        PAIRC_COPROCESSOR_CLOCK = 0;
        return PAIRC_WRONG_ROM;
    }
    pairc1_load(program, 0);
    for (uint32_t left = program->data_words; left; left--) {
        uint32_t head = *data++;
        for (uint32_t i = 0; i < (head & 0xff); i++)
            PAIRC_COPROCESSOR_WORD[i] = *data++;
        PAIRC_COPROCESSOR_STORE = head >> 8;
    }
    for (uint32_t i = 0; i < program->inputs; i++)
        if (program->ports[i].flow == PAIRC1_IN_MEMORY)
            pairc1_move(&program->ports[i], values[i]);
    PAIRC_COPROCESSOR_COMMAND = PAIRC_COMMAND_START;
    return PAIRC_OK;
}

/* Answer the program's requests: until it halts if `finishing`, or else until each stream's element has moved. */
PAIRC1_FUNCTION pairc_status pairc1_serve(const pairc1_program *program, uintptr_t *values, bool finishing)
{
    const uint32_t ports = program->inputs + program->outputs;
    pairc_status result = PAIRC_FAULT;
    uint32_t owed = finishing;
    if (PAIRC_COPROCESSOR_STATUS == PAIRC_STATE_IDLE || PAIRC_COPROCESSOR_RESIDENT - program->tag >= program->overlays)
        return PAIRC_NOT_STARTED;
    for (uint32_t i = 0; i < ports; i++)
        owed += program->ports[i].flow == PAIRC1_STREAM && values[i] != PAIRC1_ABSENT;

    while (owed) {
        uint32_t state = pairc1_wait(&PAIRC_COPROCESSOR_STATUS), n = PAIRC_COPROCESSOR_REQUEST;
        uint32_t command = PAIRC_COMMAND_RESUME;
        if (state == PAIRC_STATE_HALT) {
            if (!finishing)
                return PAIRC_ENDED;
            for (n = program->inputs; n < ports; n++)
                if (program->ports[n].flow == PAIRC1_IN_MEMORY)
                    pairc1_move(&program->ports[n], values[n]);
            result = PAIRC_OK;
            break;
        }
        if (state == PAIRC_STATE_OVERLAY && n < program->overlays) {
            pairc1_load(program, n);
        } else if (state == PAIRC_STATE_SEND ? (n += program->inputs) < ports
                                             : state == PAIRC_STATE_RECEIVE && n < program->inputs) {
            const pairc1_port *port = &program->ports[n];
            uintptr_t value = values[n];
            if (port->flow == PAIRC1_IN_MEMORY)
                break;
            if (port->flow == PAIRC1_ARRAY) {
                uint32_t element = PAIRC_COPROCESSOR_ELEMENT;
                value = element < port->length ? value + element * port->bytes : (uintptr_t)PAIRC1_ABSENT;
            }
            if (value == PAIRC1_ABSENT && state == PAIRC_STATE_RECEIVE) {
                command = PAIRC_COMMAND_RESUME_EMPTY;
            } else if (value == PAIRC1_ABSENT || value == PAIRC1_MOVED) {
                result = PAIRC_OUT_OF_STEP;
                break;
            } else {
                pairc1_move(port, value);
                if (port->flow == PAIRC1_STREAM) {
                    values[n] = PAIRC1_MOVED;
                    owed--;
                }
            }
        } else {
            break;
        }
        PAIRC_COPROCESSOR_COMMAND = command;
    }
    if (!owed)
        return PAIRC_OK;
    pairc_cancel();
    return result;
}

#endif
