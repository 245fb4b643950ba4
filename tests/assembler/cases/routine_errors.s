halt
.microcode
.routine absent                                 ;! 10 no label `absent`
.routine here, width = 3                        ;! 24 from 1 to 2
.routine here, may_alias = [d]                  ;! 29 only x and y
here: nop.ret
