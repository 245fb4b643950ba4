.include "parts/skip.inc"
.macro twice value
    .const doubled = 2 * value
    .word doubled
.end
.macro both value, target
    twice value + 1
    skip_to target
.end
.macro nothing
.end
top:
    both 1, top                                 ;= 00000004 e8100003 e80c0000
    BOTH target = out, value = 2                ;= 00000006 e8100006 e80c000c
    nothing
.repeat i: 2                                    ;= 00000000 00000001 00000002 00000010 00000011 00000012
    .repeat j: 3
        .word 16 * i + j
    .end
.end
.repeat 0
    never assembled
.end
out: halt                                       ;= e8040000
