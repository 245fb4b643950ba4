; Each `;=` gives the words of its line, worked out by hand from the patterns in the manual.
start:  add     m2[1], m2[2], m2[3]             ;= 08040403
        mul2    m1[0], c[0], rr                 ;= 340281f2
        move    d[0], x[47]                     ;= d5837e00
        literal y[47], 511                      ;= e7bc07ff
        loop    65535                           ;= e818ffff
        next                                    ;= e8200000
        branch  start                           ;= e8100000
        jump    end                             ;= e80c0009
        .word   0xdeadbeef                      ;= deadbeef
end:    halt                                    ;= e8040000
.microcode
        add     m1[1], d[0], y[7]               ;= 041837
        mulconst.ret rr, ra, c[21]              ;= b7ae15
here:   call.ret here                           ;= e86002
