.macro one a
.end
.macro ONE                                      ;! 8 defined twice
.end
.macro two a, a                                 ;! 1 each a different one
.end
one                                             ;! 1 `a` is missing
one 1, 2                                        ;! 8 one argument too many
.repeat                                         ;! 1 takes one count
.end
.repeat -1                                      ;! 9 from 0 to 200000
.end
