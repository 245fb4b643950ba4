; Evaluates a polynomial over Fp2 by Horner's rule: y = c0·z³ + c1·z² + c2·z + c3.
;
;     pairc run polynomial coefficients=[[1,0],[0,0],[0,0],[5,0]] z=[0,1]
;
; It shows ports, data, a macro, a hardware loop with indexed addressing, and a microcode routine.

.machine bls12-381

.const TERMS = 4                        ; `-D TERMS=8` changes it

.program polynomial
.input  coefficients: Fp2[TERMS]        ; each port takes the next free words of M2, and its name is their address
.input  z: Fp2
.output y: Fp2

; The host sees ordinary numbers, but `mul` gives a·b/R. So z is multiplied by R² to become z·R. Then each product
; with it is an ordinary number again, and nothing else needs converting.
.data r_squared = montgomery(montgomery(1, Fp), Fp)

.const term = m1[0]

; Calls a microcode routine on elements of Fp2. It finds its result at the base d, and its arguments at x and y.
.macro apply routine, result, first, second
    bind    result, first, second
    micro2  routine
.end

    scale2  z, z, r_squared
    clear   y, size(Fp2)
    loop    TERMS
        count   ra                      ; 0, 1, 2, ...
        index   ra, 0
        get     term, coefficients, size(Fp2)
        apply   multiply_add, y, z, term
    next
    halt

; With a section like this, the program brings its own ROM instead of the standard one.
.microcode polynomial

; d = d·x + y, in Fp or in Fp2 as the caller chooses. The product stays in M0, which saves its transfers.
multiply_add:
    mul     rr, d[0], x[0]
    add.ret d[0], rr, y[0]
