.const N = 1
.machine bls12-381                              ;! 1 must come first
.set m2 = 4                                     ;! 1 must come right after
.const N = 2                                    ;! 8 `N` is defined twice
.const 2                                        ;! 1 expected one name and its value
.imput a: Fp                                    ;! 1 no directive `.imput`
ad ra, ra, ra                                   ;! 1 no instruction word or macro `ad`
.program again                                  ;! 1 only one program
.overlay 2                                      ;! 10 the next is 1
.constant 1                                     ;! 1 belongs in microcode
.include "absent.inc"                           ;! 10 there is no file
.include 3                                      ;! 10 expected a name
.debug ["nonsense"]                             ;! 8 debug record is malformed
.microcode
.input a: Fp                                    ;! 1 belongs in a program
.rom other                                      ;! 1 only one ROM
halt                                            ;! 1 no microcode word or macro `halt`
.declassify                                     ;! 1 no word follows
