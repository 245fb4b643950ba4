.input a: Fp2
.input xs: Fp, stream
.reserve table: 3
.data two = 1, 2
.output r: Fp, at = m2[100]
.output s: Fp
.overlay 0
again:  receive table, xs                       ;= e8380401
        overlay 1, again                        ;= e8340201
.overlay 1
        move    r, two + 1                      ;= d1900c00
again:  move    s, a                            ;= d1940000
        jump    again                           ;= e80c0001
