next                                            ;! 1 ends no loop
same:
same:                                           ;! 1 defined twice
add ra, rb                                      ;! 1 it takes d, a, b
move ra, 5                                      ;! 10 expected an operand
literal ra, rb                                  ;! 13 expected a number
move c[0], ra                                   ;! 6 cannot be written
copy m2[0], ra, 1                               ;! 13 takes an address here
add.ret ra, ra, ra                              ;! 1 has no return bit
jump sane                                       ;! 6 no label `sane`
micro same                                      ;! 7 no label `same` in the ROM
overlay 1, same                                 ;! 9 no overlay 1
.word 1 << 32                                   ;! 7 one number of 32 bits
loop 2                                          ;! 1 has no `next`
