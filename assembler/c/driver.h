/* The driver. It keeps no state in the host's memory: what is loaded and how far it has got are read from the chip.
 * Its functions have another prefix and guard than those of release 0.1, whose header may come earlier in the file. */
#ifndef PAIRC2_DRIVER
#define PAIRC2_DRIVER
PAIRC2_BEGIN

/* A header of release 0.1 that comes later in the file runs on this driver. */
#define pairc1_wait pairc2_wait
#define pairc1_write pairc2_write
#define pairc1_read pairc2_read
#define pairc1_move pairc2_move
#define pairc1_pack pairc2_pack
#define pairc1_unpack pairc2_unpack
#define pairc1_start pairc2_start
#define pairc1_serve pairc2_serve

/* While a call holds the coprocessor, `resident` has one of these marks instead of a tag, so that a call from a handler
 * can see it. The holder is at the registers; or is, and must end the run when it leaves them, for want of random bits
 * or because it was cancelled. Marks count only while the clock runs, and are below every tag. */
enum { PAIRC2_HELD = 0x7fffc000, PAIRC2_UNDRAWN = 0x7fffd000, PAIRC2_CANCELLED = 0x7fffe000 };

/* The mark of a call that waits for the program's next request. It is that call's alone, since its run may be cancelled
 * and another task come to wait in its place. No two calls have their `values` at one address. */
static inline uint32_t pairc2_waiting(const uintptr_t *values) { return (uint32_t)(uintptr_t)values >> 2; }

enum { PAIRC2_NO_COMMAND = 0 };

/* More flows: an untrusted array, which is fed to be checked and then again to be used; the checks' verdicts;
 * and that of a last port, whose `runs` are in truth the program's `length` tables. */
enum { PAIRC2_ARRAY_TWICE = PAIRC1_STREAM + 1, PAIRC2_VERDICT, PAIRC2_TABLES };

/* Constants that arrive when they are needed: `entries` of so many `words`, each of so many `limbs`. The word of M2 at
 * `index` says which entry is wanted. */
typedef struct {
    const uint32_t *data;
    uint32_t entries, words, limbs, index;
} pairc2_table;

enum { PAIRC2_NO_INDEX = 0x7fffffff };

static inline bool pairc2_is_array(const pairc1_port *port)
{
    return port->flow == PAIRC1_ARRAY || port->flow == PAIRC2_ARRAY_TWICE;
}

/* Which entry of an array is next, once so many have moved. */
static inline uint32_t pairc2_entry(const pairc1_port *port, uint32_t moved)
{
    return port->flow == PAIRC2_ARRAY_TWICE && moved >= port->length ? moved - port->length : moved;
}

/* The limbs of `word`, which holds the widest word of any machine. */
#define PAIRC2_LIMBS 32

PAIRC2_FUNCTION bool pairc2_is_held(void)
{
    const uint32_t mark = PAIRC_COPROCESSOR_CLOCK ? PAIRC_COPROCESSOR_RESIDENT : 0;
    return mark >= PAIRC2_HELD && mark <= PAIRC2_CANCELLED;
}

PAIRC2_FUNCTION void pairc2_clear_word(void)
{
    for (volatile uint32_t *limbs = PAIRC_COPROCESSOR_WORD; limbs != PAIRC_COPROCESSOR_WORD + PAIRC2_LIMBS; limbs += 4) {
        limbs[0] = 0;
        limbs[1] = 0;
        limbs[2] = 0;
        limbs[3] = 0;
    }
}

/* Every run ends with this, under the lock. `WIPE` does not erase `word`, which has the last output. */
PAIRC2_FUNCTION pairc_status pairc2_wipe(void)
{
    PAIRC_COPROCESSOR_COMMAND = PAIRC_COMMAND_WIPE;
    if (!pairc2_settle(&PAIRC_COPROCESSOR_STATUS))
        return PAIRC_TIMED_OUT;
    pairc2_clear_word();
    PAIRC_COPROCESSOR_CLOCK = 0;
    return PAIRC_OK;
}

PAIRC2_FUNCTION void pairc2_cancel(void)
{
    const unsigned long saved = pairc2_lock();
    if (pairc2_is_held()) {
        PAIRC_COPROCESSOR_RESIDENT = PAIRC2_CANCELLED;
    } else {
        PAIRC_COPROCESSOR_CLOCK = 1;
        pairc2_wipe();
    }
    pairc2_unlock(saved);
}

/* Leave the registers, with this tag or mark in `resident`, and with a last command. */
PAIRC2_FUNCTION pairc_status pairc2_release(uint32_t resident, uint32_t command)
{
    pairc_status status = PAIRC_OK;
    const unsigned long saved = pairc2_lock();
    const uint32_t mark = PAIRC_COPROCESSOR_RESIDENT;
    PAIRC_COPROCESSOR_RESIDENT = resident;
    if (mark != PAIRC2_HELD || command == PAIRC_COMMAND_WIPE)
        status = pairc2_wipe();
    else if (command != PAIRC2_NO_COMMAND)
        PAIRC_COPROCESSOR_COMMAND = command;
    pairc2_unlock(saved);
    return mark == PAIRC2_UNDRAWN ? PAIRC_NO_RANDOMNESS : status;
}

/* From big-endian bytes to limbs of 32 bits, lowest first. */
PAIRC2_FUNCTION void pairc2_unpack(volatile uint32_t *limbs, const uint8_t *bytes, uint32_t count)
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

PAIRC2_FUNCTION void pairc2_pack(uint8_t *bytes, const volatile uint32_t *limbs, uint32_t count)
{
    uint32_t limb = 0;
    uint8_t *end = bytes + count;
    for (uint32_t i = 0; i < count; i++, limb >>= 8) {
        if (i % 4 == 0)
            limb = limbs[i / 4];
        *--end = (uint8_t)limb;
    }
}

/* This writes only the value's own limbs, so the others must be zero. `store` leaves them so, and `fetch` does not. */
PAIRC2_FUNCTION void pairc2_write(const pairc1_port *port, const pairc1_run *run, uintptr_t value, uint32_t place)
{
    (void)port;
    pairc2_unpack(PAIRC_COPROCESSOR_WORD, (const uint8_t *)value, run->bytes);
    PAIRC_COPROCESSOR_STORE = place;
}

PAIRC2_FUNCTION void pairc2_read(const pairc1_port *port, const pairc1_run *run, uintptr_t value, uint32_t place)
{
    (void)port;
    PAIRC_COPROCESSOR_FETCH = place;
    pairc2_pack((uint8_t *)value, PAIRC_COPROCESSOR_WORD, run->bytes);
}

PAIRC2_FUNCTION void pairc2_move(const pairc1_port *port, uintptr_t value)
{
    uint32_t place = port->place;
    for (const pairc1_run *run = port->runs; run->count; run++)
        for (uint32_t i = 0; i < run->count; i++, value += run->bytes)
            port->move(port, run, value, place++);
}

/* Give a command that zeroes `resident`, and keep the mark that is there. */
static inline void pairc2_empty(uint32_t command)
{
    const unsigned long saved = pairc2_lock();
    const uint32_t mark = PAIRC_COPROCESSOR_RESIDENT;
    PAIRC_COPROCESSOR_COMMAND = command;
    PAIRC_COPROCESSOR_RESIDENT = mark;
    pairc2_unlock(saved);
}

/* Load an overlay, unless its tag is `resident`. Returns that tag. */
PAIRC2_FUNCTION uint32_t pairc2_load(const pairc1_program *program, uint32_t overlay, uint32_t resident)
{
    const uint32_t *word = program->code + program->starts[overlay];
    const uint32_t *end = program->code + program->starts[overlay + 1];
    if (resident != program->tag + overlay) {
        pairc2_empty(PAIRC_COMMAND_LOAD);
        while (word != end)
            PAIRC_COPROCESSOR_CODE = *word++;
    }
    return program->tag + overlay;
}

static inline pairc_status pairc2_claim_under_lock(const pairc1_program *program, uint32_t *resident)
{
    if (PAIRC_COPROCESSOR_STATUS != PAIRC_STATE_IDLE || pairc2_is_held())
        return PAIRC_BUSY;
    PAIRC_COPROCESSOR_CLOCK = 1;
    if (program->rom && PAIRC_COPROCESSOR_ROM != program->rom) {
        PAIRC_COPROCESSOR_CLOCK = 0;
        return PAIRC_WRONG_ROM;
    }
    *resident = PAIRC_COPROCESSOR_RESIDENT;
    PAIRC_COPROCESSOR_RESIDENT = PAIRC2_HELD;
    return PAIRC_OK;
}

/* Take hold of an idle coprocessor, and learn what is `resident`. */
static inline pairc_status pairc2_claim(const pairc1_program *program, uint32_t *resident)
{
    const unsigned long saved = pairc2_lock();
    const pairc_status status = pairc2_claim_under_lock(program, resident);
    pairc2_unlock(saved);
    return status;
}

/* Here and below, `values` has the address of each input and then of each output. A call that is `staying`
 * goes on to wait for the run, and lends it to no other meanwhile. */
static inline pairc_status pairc2_set_off(const pairc1_program *program, const uintptr_t *values, bool staying,
                                          uint32_t resident)
{
    const uint32_t *data = program->data;
    resident = pairc2_load(program, 0, resident);
    pairc2_clear_word();
    for (uint32_t left = program->data_words; left; left--) {
        uint32_t head = *data++;
        for (uint32_t i = 0; i < (head & 0xff); i++)
            PAIRC_COPROCESSOR_WORD[i] = *data++;
        PAIRC_COPROCESSOR_STORE = head >> 8;
    }
    for (uint32_t i = 0; i < program->inputs; i++)
        if (program->ports[i].flow == PAIRC1_IN_MEMORY)
            pairc2_move(&program->ports[i], values[i]);
    return pairc2_release(staying ? pairc2_waiting(values) : resident, PAIRC_COMMAND_START);
}

PAIRC2_FUNCTION pairc_status pairc2_launch(const pairc1_program *program, const uintptr_t *values, bool staying)
{
    uint32_t resident = 0;
    const pairc_status status = pairc2_claim(program, &resident);
    return status != PAIRC_OK ? status : pairc2_set_off(program, values, staying, resident);
}

static inline pairc_status pairc2_start(const pairc1_program *program, const uintptr_t *values)
{
    return pairc2_launch(program, values, false);
}

/* A call on a running program. It is done once it `owes` nothing: no element of a stream, nor the program's end.
 * `resident` is 0 until it has first taken hold. It is `late` if its last wait passed the time limit. */
typedef struct {
    const pairc1_program *program;
    uintptr_t *values;
    uint32_t owes, resident;
    pairc_status status;
    bool finishing, polling, late;
} pairc2_call;

/* Take hold of the coprocessor, if it has a request and the call owes an answer. Returns the request's state, or else
 * BUSY. A handler may have finished or cancelled the run since the last time, and then this sets the call's status. */
static inline uint32_t pairc2_take_request(pairc2_call *call)
{
    const unsigned long saved = pairc2_lock();
    uint32_t state = PAIRC_COPROCESSOR_STATUS;
    const uint32_t found = state == PAIRC_STATE_IDLE ? 0 : PAIRC_COPROCESSOR_RESIDENT;
    if (call->resident ? found != pairc2_waiting(call->values) : found - call->program->tag >= call->program->overlays) {
        const bool marked = found && found <= PAIRC2_CANCELLED;
        call->status = marked ? PAIRC_BUSY : PAIRC_NOT_STARTED;
    } else if (call->late && state == PAIRC_STATE_BUSY) {
        pairc2_wipe();
        call->status = PAIRC_TIMED_OUT;
    }
    if (call->status != PAIRC_OK || !call->owes)
        state = PAIRC_STATE_BUSY;
    if (state != PAIRC_STATE_BUSY) {
        if (!call->resident)
            call->resident = found;
        PAIRC_COPROCESSOR_RESIDENT = PAIRC2_HELD;
    }
    pairc2_unlock(saved);
    return state;
}

/* This and the next four return the command that answers a request. */
static inline uint32_t pairc2_fail(pairc2_call *call, pairc_status status)
{
    call->status = status;
    return PAIRC_COMMAND_WIPE;
}

static inline uint32_t pairc2_move_element(pairc2_call *call, uint32_t n, bool is_input)
{
    const pairc1_port *port = &call->program->ports[n];
    if (port->flow == PAIRC1_IN_MEMORY || port->flow == PAIRC2_TABLES)
        return pairc2_fail(call, PAIRC_FAULT);
    uintptr_t value = call->values[n];
    if (port->flow == PAIRC2_VERDICT) {
        PAIRC_COPROCESSOR_FETCH = 0;
        const bool valid = PAIRC_COPROCESSOR_WORD[0] == 1;
        pairc2_clear_word();
        return valid ? PAIRC_COMMAND_RESUME : pairc2_fail(call, PAIRC_INVALID_INPUT);
    }
    if (pairc2_is_array(port)) {
        const uint32_t element = pairc2_entry(port, PAIRC_COPROCESSOR_ELEMENT);
        value = element < port->length ? value + element * port->bytes : (uintptr_t)PAIRC1_ABSENT;
    }
    if (value == PAIRC1_ABSENT && is_input)
        return PAIRC_COMMAND_RESUME_EMPTY;
    if (value == PAIRC1_ABSENT || value == PAIRC1_MOVED)
        return pairc2_fail(call, PAIRC_OUT_OF_STEP);
    pairc2_move(port, value);
    if (!is_input)
        pairc2_clear_word();
    if (port->flow == PAIRC1_STREAM) {
        call->values[n] = PAIRC1_MOVED;
        call->owes--;
    }
    return PAIRC_COMMAND_RESUME;
}

/* An entry counts as no element, so that tables leave the core's few counters to the arrays. */
static inline uint32_t pairc2_load_entry(pairc2_call *call, uint32_t n)
{
    const pairc1_program *program = call->program;
    const uint32_t ports = program->inputs + program->outputs;
    if (!ports || program->ports[ports - 1].flow != PAIRC2_TABLES || n >= program->ports[ports - 1].length)
        return pairc2_fail(call, PAIRC_FAULT);
    const pairc2_table *table = (const pairc2_table *)(const void *)program->ports[ports - 1].runs + n;
    const uint32_t words = table->words, limbs = table->limbs;
    uint32_t entry = 0;
    if (table->index != PAIRC2_NO_INDEX) {
        PAIRC_COPROCESSOR_FETCH = table->index;
        entry = PAIRC_COPROCESSOR_WORD[0];
    }
    if (entry >= table->entries)
        return pairc2_fail(call, PAIRC_FAULT);
    const uint32_t *data = table->data + entry * words * limbs;
    for (uint32_t place = 0; place < words; place++) {
        for (volatile uint32_t *limb = PAIRC_COPROCESSOR_WORD; limb != PAIRC_COPROCESSOR_WORD + limbs; limb++)
            *limb = *data++;
        PAIRC_COPROCESSOR_STORE = place;
    }
    return PAIRC_COMMAND_RESUME_EMPTY;
}

/* The program has halted. Only `_finish` takes its outputs. */
static inline uint32_t pairc2_conclude(pairc2_call *call)
{
    const pairc1_program *program = call->program;
    call->owes = 0;
    if (!call->finishing)
        call->status = PAIRC_ENDED;
    if (!call->finishing || call->polling)
        return PAIRC2_NO_COMMAND;
    for (uint32_t i = program->inputs; i < program->inputs + program->outputs; i++)
        if (program->ports[i].flow == PAIRC1_IN_MEMORY)
            pairc2_move(&program->ports[i], call->values[i]);
    return PAIRC_COMMAND_WIPE;
}

static inline uint32_t pairc2_answer(pairc2_call *call, uint32_t state)
{
    const pairc1_program *program = call->program;
    const bool is_input = state == PAIRC_STATE_RECEIVE;
    if (state == PAIRC_STATE_HALT)
        return pairc2_conclude(call);
    if (state == PAIRC_STATE_FAULT)
        return pairc2_fail(call, PAIRC_FAULT);
    const uint32_t n = PAIRC_COPROCESSOR_REQUEST;
    if (state == PAIRC_STATE_OVERLAY && n < program->overlays) {
        call->resident = pairc2_load(program, n, call->resident);
        return PAIRC_COMMAND_RESUME;
    }
    if (is_input ? n < program->inputs : state == PAIRC_STATE_SEND && n < program->outputs)
        return pairc2_move_element(call, is_input ? n : program->inputs + n, is_input);
    return is_input ? pairc2_load_entry(call, n - program->inputs) : pairc2_fail(call, PAIRC_FAULT);
}

/* Answer the program's requests: until it halts if `finishing`, or else until each stream's element has moved.
 * A call that is `polling` answers one at most. One that has `stayed` since the launch has its mark there already. */
PAIRC2_FUNCTION pairc_status pairc2_attend(const pairc1_program *program, uintptr_t *values, bool finishing, bool polling,
                                           bool stayed)
{
    pairc2_call call;
    call.program = program;
    call.values = values;
    call.owes = call.finishing = finishing;
    call.polling = polling;
    call.late = false;
    call.resident = stayed ? program->tag : 0;
    call.status = PAIRC_OK;
    for (uint32_t i = 0; i < program->inputs + program->outputs; i++)
        call.owes += program->ports[i].flow == PAIRC1_STREAM && values[i] > PAIRC1_MOVED;
    for (;;) {
        const uint32_t state = pairc2_take_request(&call);
        const uint32_t command = state == PAIRC_STATE_BUSY ? (uint32_t)PAIRC2_NO_COMMAND : pairc2_answer(&call, state);
        const bool done = call.status != PAIRC_OK || !call.owes;
        if (state != PAIRC_STATE_BUSY) {
            const pairc_status status = pairc2_release(done || polling ? call.resident : pairc2_waiting(values), command);
            if (status != PAIRC_OK)
                return status;
        }
        if (done)
            return call.status;
        if (polling)
            return PAIRC_PENDING;
        call.late = !pairc2_wait(&PAIRC_COPROCESSOR_STATUS);
    }
}

static inline pairc_status pairc2_serve(const pairc1_program *program, uintptr_t *values, bool finishing)
{
    return pairc2_attend(program, values, finishing, false, false);
}

static inline pairc_status pairc2_run(const pairc1_program *program, uintptr_t *values)
{
    const pairc_status status = pairc2_launch(program, values, true);
    return status != PAIRC_OK ? status : pairc2_attend(program, values, true, false, true);
}

static inline pairc_status pairc2_poll(const pairc1_program *program, uintptr_t *values)
{
    return pairc2_attend(program, values, true, true, false);
}

/* Bit n of `*moved` says that an earlier call has moved this round's element of stream n. The top bit is set during a
 * call, for a handler that would otherwise move the same element again. */
PAIRC2_FUNCTION pairc_status pairc2_offer(const pairc1_program *program, uintptr_t *values, volatile uint32_t *moved)
{
    const uint32_t ports = program->inputs + program->outputs, entered = 0x80000000u;
    const unsigned long saved = pairc2_lock();
    uint32_t streams = *moved;
    *moved = streams | entered;
    pairc2_unlock(saved);
    if (streams & entered)
        return PAIRC_BUSY;
    for (uint32_t i = 0, bit = 1; i < ports; i++)
        if (program->ports[i].flow == PAIRC1_STREAM) {
            if (streams & bit)
                values[i] = PAIRC1_MOVED;
            bit <<= 1;
        }
    const pairc_status status = pairc2_attend(program, values, false, true, false);
    for (uint32_t i = 0, bit = 1; i < ports; i++)
        if (program->ports[i].flow == PAIRC1_STREAM) {
            if (values[i] == PAIRC1_MOVED)
                streams |= bit;
            bit <<= 1;
        }
    *moved = status == PAIRC_PENDING || status == PAIRC_BUSY ? streams : 0;
    return status;
}

PAIRC2_END
#endif
