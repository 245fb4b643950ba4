.type A = field(1)                              ;! 11 modulus of at least 2
.type B = word(0)                               ;! 11 limit of at least 1
.type C = extension(Bool, 2)                    ;! 11 needs a field as its base
.type D = record(Fp)                            ;! 18 needs a name
.type E = record(a: Fp, a: Fq)                  ;! 11 two fields of one name
.type F = weierstrass(Fp, [0])                  ;! 11 needs 2 words for its identity
.type G = weierstrass(Bool, [0, 0])             ;! 11 coordinates in a field
.type H = edwards(Fq, [0, modulus(Fq)])         ;! 11 outside its field
.type I = edwards(Fq, 0)                        ;! 23 expected a list
.type J = matrix(Fp)                            ;! 11 no kind of type `matrix`
.type K = Fp[2000][2000]                        ;! 11 words at most
.type L = word(2 ** 400)
.type L = Fp                                    ;! 7 defined twice
.input l: L                                     ;! 8 does not fit a word
