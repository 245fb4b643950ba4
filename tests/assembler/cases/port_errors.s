.input a: Fp
.input a: Fq                                    ;! 8 `a` is defined twice
.input b                                        ;! 1 expected a name and a type
.input b: Fp, sekret                            ;! 15 no flag `sekret`
.input b: Fp, at = m1[0]                        ;! 20 expected a place such as m2[0]
.input b: Fp, stream, at = m2[0]                ;! 23 no option `at`
.input b: Fp, shares = 9                        ;! 24 from 1 to 8
.input e: Bool, shares = 2                      ;! 8 only field elements can
.input f: Fp2, at = m2[255]                     ;! 1 this needs 1 more
.input g: Fp[257], stream                       ;! 8 does not fit the 256 words
.data                                           ;! 1 at least one value
.data -1                                        ;! 7 from 0 to 2^384 - 1
.data 2 ** 384                                  ;! 7 from 0 to 2^384 - 1
.data 1, at = m2[9]
.data 1, at = m2[9]                             ;! 7 already holds data
.reserve 3                                      ;! 1 a name and a number of words
.microcode
.constant 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22
.constant 23                                    ;! 1 holds 22 constants
