.input a: Fp2
move ra, nowhere                                ;! 10 `nowhere` is not defined
move ra, a[1]                                   ;! 10 neither a memory nor a type
move ra, Fp                                     ;! 10 not the type Fp
move ra, ra + 1                                 ;! 13 cannot join the operand ra and the number 1
move ra, [1]                                    ;! 11 a list cannot stand here
move ra, from = a                               ;! 10 cannot be given by name
.word 1 / 0                                     ;! 9 division by zero
.word 1 << -1                                   ;! 9 needs a number from 0 to 4096
.word 3 ** 4096                                 ;! 9 at most 4096 bits
.word 255 ** 4096                               ;! 11 at most 4096 bits
.word -2 ** 2                                   ;! 7 two ways
.word sqrt(2)                                   ;! 7 no function `sqrt`
.word size(3)                                   ;! 12 expected a type
.word size(Fp, Fp)                              ;! 16 one argument too many
.word montgomery(1)                             ;! 7 `field` is missing
.word modulus(Fp2)                              ;! 15 expected a prime field
.word size(kind = Fp)                           ;! 12 no option `kind`
.word size(Fp, type = Fp)                       ;! 16 `type` is given twice
