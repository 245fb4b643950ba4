.machine bls12-381
.type E1 = weierstrass(Fp, identity = [0x0, 0x0], generator = [0x17f1d3a73197d7942695638c4fa9ac0fc3688c4f9774b905a14e3a3f171bac586c55e83ff97a1aeffb3af00adb22c6bb, 0x8b3f481e3aaa0f1a09e30ed741d8ae4fcf5e095d5d00af600db18cb2c04b3edd03cc744a2888ae40caa232946c5e7e1], b = [0x4])
.type Word = word(0x1a0111ea397fe69a4b1ba7b6434bacd764774b84f38512bf6730d2a0f6b0f6241eabfffeb153ffffb9feffffffffaaab)

.program sample
.input  k: Fq, secret, at = m2[247]
.input  a: Fp6, at = m2[250]
.input  p: E1, at = m2[248]
.input  xs: Fp, stream
.output m: Fq, at = m2[247]
.output b: Fp6, at = m2[250]
.output r: E1, at = m2[248]
.output sum: Fp, at = m2[246]
.output count: Word, at = m2[245]
.output ys: Fp, stream
.data 0x15f65ec3fa80e4935c071a97a256ec6d77ce5853705257455f48985753c758baebf4000bc40c0002760900000002fffd, at = m2[0]
.data 0x0, at = m2[1]

sample:
    ; sample.pair:10: program sample(secret k: Fq, a: Fp6, p: E1, xs: Fp[]) -> (m: Fq, b: Fp6, r: E1, sum: Fp, count: Word, ys: Fp[]) {
    modulus    1                                                     @0
    mul        m1[0], m2[247], c[3]                                  @1
    ; sample.pair:13: m = select(bit(Word(k), i), m * m, m + i);
    mul        m1[1], rr, c[0]                                       @2
    index      c[5], 0                                               @3
    digit      m1[2], rr, 1                                          @3
    index      rb, 0                                                 @3
    digit      m1[3], m1[1], 1                                       @3
    index      c[14], 0                                              @3
    digit      m1[4], m1[1], 1                                       @3
    index      c[12], 0                                              @3
    digit      m1[5], m1[1], 1                                       @3
    index      c[10], 0                                              @3
    digit      m1[1], m1[1], 1                                       @3
    square     m1[6], m1[0]                                          @4
    add        rr, ra, c[11]                                         @5
    bit        m1[1], 0                                              @6
    select     m1[0], m1[6], rr                                      @7
    square     m1[1], rr                                             @4
    add        rr, m1[0], c[13]                                      @5
    bit        m1[5], 0                                              @6
    select     m1[0], m1[1], rr                                      @7
    square     m1[1], rr                                             @4
    add        rr, m1[0], c[15]                                      @5
    bit        m1[4], 0                                              @6
    select     m1[0], m1[1], rr                                      @7
    square     m1[1], rr                                             @4
    add        rr, m1[0], c[4]                                       @5
    bit        m1[3], 0                                              @6
    select     m1[0], m1[1], rr                                      @7
    square     rr, rr                                                @4
    bit        m1[2], 0                                              @6
    select     m1[30], rr, m1[0]                                     @8
    ; sample.pair:10: program sample(secret k: Fq, a: Fp6, p: E1, xs: Fp[]) -> (m: Fq, b: Fp6, r: E1, sum: Fp, count: Word, ys: Fp[]) {
    modulus    0                                                     @9
    scale2     m1[12], m2[250], c[1]                                 @10
    scale2     m1[14], m2[252], rb                                   @11
    scale2     m1[16], m2[254], rb                                   @12
    ; pairc:bls12_381/fields.pair:23: #[inline] fn +(a: Fp2, b: Fp2) -> Fp2 = @add(a, b);
    add2       m1[18], m1[12], m2[0]                                 @13
    ; sample.pair:15: b = a * (a + 1);
    copy       m1[20], m1[14], 4                                     @14
    bind       m1[24], m1[12], m1[18]                                @14
    micro2     mul_Fp6                                               @15
    ; sample.pair:10: program sample(secret k: Fq, a: Fp6, p: E1, xs: Fp[]) -> (m: Fq, b: Fp6, r: E1, sum: Fp, count: Word, ys: Fp[]) {
    scale2     m1[5], m2[248], c[1]                                  @16
    ; pairc:weierstrass.pair:23: fn is_infinite<F>(p: Affine<F>) -> Bool = p.y == 0;
    zero       m1[6]                                                 @17
    ; pairc:weierstrass.pair:28: return T(p.x, select(infinite, 1, p.y), select(infinite, F(0), F(1)));
    select     m1[6], c[2], ra                                       @18
    select     m1[7], c[5], rb                                       @19
    ; pairc:weierstrass.pair:92: rewrite<F, B, N>(p: Point<F, B, N>) p + p => double(p);
    bind       m1[21], m1[5], m1[21]                                 @20
    micro      double_E1                                             @21
    ; sample.pair:18: for x in xs {
    literal    m1[31], 0                                             @22
    literal    m2[245], 0                                            @23
sample_1:
    receive    m2[255], 3                                            @23
    branchnot  sample_2                                              @23
    mul        m1[0], m2[255], c[1]                                  @24
    ; sample.pair:19: if x != 0 {
    zero       rr                                                    @25
    branch     sample_4                                              @26
sample_3:
    ; pairc:core.pair:76: table[k + 1] = table[i] * table[j];
    square     rr, m1[0]                                             @27
    mul        rr, rr, ra                                            @28
    ; sample.pair:8: fn +<F>(tally: Tally<F>, x: F) = Tally(tally.sum + x, tally.count + 1);
    add        m1[31], m1[31], rr                                    @29
    add        m2[245], m2[245], c[0]                                @30
sample_4:
    ; sample.pair:22: ys.push(tally.sum);
    mul        m2[255], m1[31], c[0]                                 @31
    send       m2[255], 5                                            @32
    ; sample.pair:18: for x in xs {
    jump       sample_1                                              @23
sample_2:
    ; sample.pair:10: program sample(secret k: Fq, a: Fp6, p: E1, xs: Fp[]) -> (m: Fq, b: Fp6, r: E1, sum: Fp, count: Word, ys: Fp[]) {
    modulus    1                                                     @33
    mul        m2[247], m1[30], c[0]                                 @34
    modulus    0                                                     @35
    scale2     m2[250], m1[24], rb                                   @35
    scale2     m2[252], m1[26], rb                                   @35
    scale2     m2[254], m1[28], rb                                   @35
    ; pairc:core.pair:63: for k in 0..N {
    move       m1[0], m1[23]                                         @36
    clear      m1[1], 20                                             @37
    loop       20                                                    @37
sample_5:
    count      m1[23]                                                @38
    ; pairc:core.pair:64: let (i, j) = steps[k];
    index      rr, 0                                                 @39
    digit      rr, c[6], 5                                           @40
    ; pairc:core.pair:65: table[k + 1] = table[i] * table[j];
    index      rr, 0                                                 @41
    get        m1[25], m1[0], 1                                      @41
    ; pairc:core.pair:64: let (i, j) = steps[k];
    index      m1[23], 0                                             @42
    digit      rr, c[7], 4                                           @43
    ; pairc:core.pair:65: table[k + 1] = table[i] * table[j];
    index      rr, 0                                                 @44
    get        m1[26], m1[0], 1                                      @44
    mul        m1[24], m1[25], m1[26]                                @45
    index      m1[23], 1                                             @46
    put        m1[0], m1[24], 1                                      @47
    ; pairc:core.pair:63: for k in 0..N {
    next                                                             @37
sample_6:
    ; pairc:core.pair:85: for (shift, entry) in windows {
    move       m1[23], m1[16]                                        @48
    loop       51                                                    @49
sample_7:
    count      rr                                                    @49
    index      rr, 0                                                 @50
    digit      m1[25], c[8], 4                                       @51
    digit      m1[24], c[9], 5                                       @52
    ; pairc:core.pair:13: for _ in 0..n {
    loopword   m1[25], sample_10                                     @53
sample_9:
    ; pairc:core.pair:7: fn square<T>(x: T) -> T = x * x;
    square     m1[23], m1[23]                                        @54
    ; pairc:core.pair:13: for _ in 0..n {
    next                                                             @53
sample_10:
    ; pairc:core.pair:86: power = squarings(power, shift) * table[entry];
    index      m1[24], 0                                             @55
    get        m1[25], m1[0], 1                                      @56
    mul        m1[23], m1[23], m1[25]                                @57
    ; pairc:core.pair:85: for (shift, entry) in windows {
    next                                                             @49
sample_8:
    ; pairc:weierstrass.pair:33: return Affine(p.x * scale, p.y * scale);
    mul        m1[0], m1[21], m1[23]                                 @58
    mul        rr, m1[22], rb                                        @59
    ; pairc:weierstrass.pair:47: fn -<F>(p: Affine<F>) = Affine(p.x, -p.y);
    negate     m1[1], rr                                             @60
    ; sample.pair:10: program sample(secret k: Fq, a: Fp6, p: E1, xs: Fp[]) -> (m: Fq, b: Fp6, r: E1, sum: Fp, count: Word, ys: Fp[]) {
    scale2     m2[248], m1[0], c[0]                                  @61
    mul        m2[246], m1[31], rb                                   @62
    halt                                                             @63

.microcode custom
.constant 0x1  ; c[0]
.constant 0x11988fe592cae3aa9a793e85b519952d67eb88a9939d83c08de5476c4c95b6d50a76e6a609d104f1f4df1f341c341746  ; c[1]
.constant 0x15f65ec3fa80e4935c071a97a256ec6d77ce5853705257455f48985753c758baebf4000bc40c0002760900000002fffd  ; c[2]
.constant 0x6e2a5bb9c8db33e973d13c71c7b5f4181b3e0d188cf06990c62c1807439b73af  ; c[3]
.constant 0x2dbeaf1fd4843acb7abbe5687369510a9277efb8ac0a600dcf2ab21bf81f712d  ; c[4]
.constant 0x0  ; c[5]
.constant 0x9462e7b9a95a9283948418820  ; c[6]
.constant 0x88480788441674323100  ; c[7]
.constant 0x5838889a58889686d6c893c585a75b3859387c6565a5a81bb63  ; c[8]
.constant 0x2d83a5294a1e94641543cd73698b26414b1c5669262674e4e718f05ca898ce53  ; c[9]
.constant 0x4  ; c[10]
.constant 0x430d152c28736de5b7b5bd99c4036c24f6221adfb02b24383caac870e07dc4b3  ; c[11]
.constant 0x3  ; c[12]
.constant 0x154e660c53ef331a3cf9d831509a1b1a63aa2b270420c42a6d801654e85e5386  ; c[13]
.constant 0x2  ; c[14]
.constant 0x5b7d5e3fa9087596f577cad0e6d2a21524efdf715814c01b9e556437f03ee25a  ; c[15]
.routine "mul(Fp6, Fp6)", entry = mul_Fp6, width = 2, modulus = 0, d = 6, x = 6, y = 6, clobbers = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11], may_alias = [x, y], fingerprint = eb97730d593e5dbb72d0094c462bde73
.routine "double(E1)", entry = double_E1, width = 1, modulus = 0, d = 3, x = 3, y = 0, clobbers = [0, 1, 2, 3, 4], may_alias = [x, y], fingerprint = "2fdbe9d64c0e2218487e950547768602"
mul_Fp6:
    ; pairc:bls12_381/fields.pair:26: #[inline] fn *(a: Fp2, b: Fp2) -> Fp2 = @mul(a, b);
    mul        m1[0], x[0], y[0]                                     @64
    mul        m1[1], x[1], y[1]                                     @65
    mul        m1[2], x[2], y[2]                                     @66
    ; pairc:bls12_381/fields.pair:23: #[inline] fn +(a: Fp2, b: Fp2) -> Fp2 = @add(a, b);
    add        rr, x[1], ra                                          @67
    add        ra, y[1], y[2]                                        @68
    ; pairc:bls12_381/fields.pair:26: #[inline] fn *(a: Fp2, b: Fp2) -> Fp2 = @mul(a, b);
    mul        rr, rr, ra                                            @69
    ; pairc:bls12_381/fields.pair:24: #[inline] fn -(a: Fp2, b: Fp2) -> Fp2 = @sub(a, b);
    sub        rr, rr, m1[1]                                         @70
    sub        m1[3], rr, m1[2]                                      @71
    ; pairc:bls12_381/fields.pair:23: #[inline] fn +(a: Fp2, b: Fp2) -> Fp2 = @add(a, b);
    add        rr, x[0], x[1]                                        @72
    add        ra, y[0], y[1]                                        @73
    ; pairc:bls12_381/fields.pair:26: #[inline] fn *(a: Fp2, b: Fp2) -> Fp2 = @mul(a, b);
    mul        rr, rr, ra                                            @74
    ; pairc:bls12_381/fields.pair:24: #[inline] fn -(a: Fp2, b: Fp2) -> Fp2 = @sub(a, b);
    sub        rr, rr, m1[0]                                         @75
    sub        rr, rr, m1[1]                                         @76
    ; pairc:bls12_381/fields.pair:23: #[inline] fn +(a: Fp2, b: Fp2) -> Fp2 = @add(a, b);
    addxi      d[1], rr, m1[2]                                       @77
    add        rr, x[0], x[2]                                        @78
    add        ra, y[0], y[2]                                        @79
    ; pairc:bls12_381/fields.pair:26: #[inline] fn *(a: Fp2, b: Fp2) -> Fp2 = @mul(a, b);
    mul        rr, rr, ra                                            @80
    ; pairc:bls12_381/fields.pair:24: #[inline] fn -(a: Fp2, b: Fp2) -> Fp2 = @sub(a, b);
    sub        rr, rr, m1[0]                                         @81
    sub        rr, rr, m1[2]                                         @82
    ; pairc:bls12_381/fields.pair:23: #[inline] fn +(a: Fp2, b: Fp2) -> Fp2 = @add(a, b);
    add        d[2], rr, m1[1]                                       @83
    addxi.ret  d[0], m1[0], m1[3]                                    @84
double_E1:
    ; pairc:core.pair:7: fn square<T>(x: T) -> T = x * x;
    square     m1[0], x[1]                                           @85
    square     rr, x[2]                                              @86
    ; pairc:weierstrass.pair:66: let (yy, bzz) = (square(p.y), square(p.z) * (3 * B));
    triple     rr, rr                                                @87
    double     rr, rr                                                @87
    double     m1[1], rr                                             @88
    ; pairc:weierstrass.pair:67: let (xy, yz) = (p.x * p.y, p.y * p.z);
    mul        m1[2], x[0], x[1]                                     @89
    mul        m1[3], rb, x[2]                                       @90
    ; pairc:weierstrass.pair:68: let (difference, yy8) = (yy - 3 * bzz, 8 * yy);
    sub        rr, m1[0], m1[1]                                      @91
    subtwice   m1[4], rr, rb                                         @92
    ; pairc:weierstrass.pair:69: return Point::<F, B, N>(2 * (difference * xy), difference * (yy + bzz) + yy8 * bzz, yy8 * yz);
    mul        rr, rr, m1[2]                                         @93
    double     d[0], rr                                              @94
    ; pairc:weierstrass.pair:68: let (difference, yy8) = (yy - 3 * bzz, 8 * yy);
    double     rr, ra                                                @95
    double     rr, rr                                                @95
    double     m1[2], rr                                             @96
    ; pairc:weierstrass.pair:69: return Point::<F, B, N>(2 * (difference * xy), difference * (yy + bzz) + yy8 * bzz, yy8 * yz);
    mul        d[2], rr, m1[3]                                       @97
    mul        rr, m1[2], m1[1]                                      @98
    add        ra, m1[0], rb                                         @99
    mul        ra, m1[4], ra                                         @100
    add.ret    d[1], ra, rr                                          @101

; Only the simulator runs this: it checks an input of the type E1.
.check E1, name = is_valid
.input  value: E1, at = m2[254]
.output valid: Bool, at = m2[255]

is_valid:
    ; sample.pair:10: program sample(secret k: Fq, a: Fp6, p: E1, xs: Fp[]) -> (m: Fq, b: Fp6, r: E1, sum: Fp, count: Word, ys: Fp[]) {
    scale2     m1[0], m2[254], c[1]                                  @102
    ; pairc:weierstrass.pair:23: fn is_infinite<F>(p: Affine<F>) -> Bool = p.y == 0;
    zero       m1[1]                                                 @103
    ; pairc:weierstrass.pair:28: return T(p.x, select(infinite, 1, p.y), select(infinite, F(0), F(1)));
    select     rr, c[2], ra                                          @104
    ; pairc:core.pair:7: fn square<T>(x: T) -> T = x * x;
    square     m1[1], rr                                             @105
    ; pairc:weierstrass.pair:28: return T(p.x, select(infinite, 1, p.y), select(infinite, F(0), F(1)));
    select     m1[2], c[5], rb                                       @106
    ; pairc:core.pair:7: fn square<T>(x: T) -> T = x * x;
    square     rr, rr                                                @107
    ; pairc:weierstrass.pair:84: fn is_on_curve<F, B, N>(p: Point<F, B, N>) -> Bool = (square(p.y) - square(p.z) * B) * p.z == square(p.x) * p.x;
    double     rr, rr                                                @108
    subtwice   rr, m1[1], rr                                         @108
    mul        rr, rr, m1[2]                                         @109
    ; pairc:core.pair:7: fn square<T>(x: T) -> T = x * x;
    square     rb, m1[0]                                             @110
    ; pairc:weierstrass.pair:84: fn is_on_curve<F, B, N>(p: Point<F, B, N>) -> Bool = (square(p.y) - square(p.z) * B) * p.z == square(p.x) * p.x;
    mul        ra, rb, ra                                            @111
    equal      rr, ra                                                @112
    flag       m2[255]                                               @112
    ; sample.pair:10: program sample(secret k: Fq, a: Fp6, p: E1, xs: Fp[]) -> (m: Fq, b: Fp6, r: E1, sum: Fp, count: Word, ys: Fp[]) {
    halt                                                             @113

; Only the simulator runs this: the program again, with its prints and asserts.
.instrumented sample
.input  k: Fq, secret, at = m2[247]
.input  a: Fp6, at = m2[250]
.input  p: E1, at = m2[248]
.input  xs: Fp, stream
.output m: Fq, at = m2[247]
.output b: Fp6, at = m2[250]
.output r: E1, at = m2[248]
.output sum: Fp, at = m2[246]
.output count: Word, at = m2[245]
.output ys: Fp, stream
.output probe0_: Bool, stream
.data 0x15f65ec3fa80e4935c071a97a256ec6d77ce5853705257455f48985753c758baebf4000bc40c0002760900000002fffd, at = m2[0]
.data 0x0, at = m2[1]
.data 0x64, at = m2[2]

sample:
    ; sample.pair:10: program sample(secret k: Fq, a: Fp6, p: E1, xs: Fp[]) -> (m: Fq, b: Fp6, r: E1, sum: Fp, count: Word, ys: Fp[]) {
    modulus    1                                                     @0
    mul        m1[0], m2[247], c[3]                                  @1
    ; sample.pair:13: m = select(bit(Word(k), i), m * m, m + i);
    mul        m1[1], rr, c[0]                                       @2
    index      c[5], 0                                               @3
    digit      m1[2], rr, 1                                          @3
    index      rb, 0                                                 @3
    digit      m1[3], m1[1], 1                                       @3
    index      c[14], 0                                              @3
    digit      m1[4], m1[1], 1                                       @3
    index      c[12], 0                                              @3
    digit      m1[5], m1[1], 1                                       @3
    index      c[10], 0                                              @3
    digit      m1[1], m1[1], 1                                       @3
    square     m1[6], m1[0]                                          @4
    add        rr, ra, c[11]                                         @5
    bit        m1[1], 0                                              @6
    select     m1[0], m1[6], rr                                      @7
    square     m1[1], rr                                             @4
    add        rr, m1[0], c[13]                                      @5
    bit        m1[5], 0                                              @6
    select     m1[0], m1[1], rr                                      @7
    square     m1[1], rr                                             @4
    add        rr, m1[0], c[15]                                      @5
    bit        m1[4], 0                                              @6
    select     m1[0], m1[1], rr                                      @7
    square     m1[1], rr                                             @4
    add        rr, m1[0], c[4]                                       @5
    bit        m1[3], 0                                              @6
    select     m1[0], m1[1], rr                                      @7
    square     rr, rr                                                @4
    bit        m1[2], 0                                              @6
    select     m1[30], rr, m1[0]                                     @8
    ; sample.pair:10: program sample(secret k: Fq, a: Fp6, p: E1, xs: Fp[]) -> (m: Fq, b: Fp6, r: E1, sum: Fp, count: Word, ys: Fp[]) {
    modulus    0                                                     @9
    scale2     m1[12], m2[250], c[1]                                 @10
    scale2     m1[14], m2[252], rb                                   @11
    scale2     m1[16], m2[254], rb                                   @12
    ; pairc:bls12_381/fields.pair:23: #[inline] fn +(a: Fp2, b: Fp2) -> Fp2 = @add(a, b);
    add2       m1[18], m1[12], m2[0]                                 @13
    ; sample.pair:15: b = a * (a + 1);
    copy       m1[20], m1[14], 4                                     @14
    bind       m1[24], m1[12], m1[18]                                @14
    micro2     mul_Fp6                                               @15
    ; sample.pair:10: program sample(secret k: Fq, a: Fp6, p: E1, xs: Fp[]) -> (m: Fq, b: Fp6, r: E1, sum: Fp, count: Word, ys: Fp[]) {
    scale2     m1[5], m2[248], c[1]                                  @16
    ; pairc:weierstrass.pair:23: fn is_infinite<F>(p: Affine<F>) -> Bool = p.y == 0;
    zero       m1[6]                                                 @17
    ; pairc:weierstrass.pair:28: return T(p.x, select(infinite, 1, p.y), select(infinite, F(0), F(1)));
    select     m1[6], c[2], ra                                       @18
    select     m1[7], c[5], rb                                       @19
    ; pairc:weierstrass.pair:92: rewrite<F, B, N>(p: Point<F, B, N>) p + p => double(p);
    bind       m1[21], m1[5], m1[21]                                 @20
    micro      double_E1                                             @21
    ; sample.pair:18: for x in xs {
    literal    m1[31], 0                                             @22
    literal    m2[245], 0                                            @23
sample_1:
    receive    m2[255], 3                                            @23
    branchnot  sample_2                                              @23
    mul        m1[0], m2[255], c[1]                                  @24
    ; sample.pair:19: if x != 0 {
    zero       rr                                                    @25
    branch     sample_4                                              @26
sample_3:
    ; pairc:core.pair:76: table[k + 1] = table[i] * table[j];
    square     rr, m1[0]                                             @27
    mul        rr, rr, ra                                            @28
    ; sample.pair:8: fn +<F>(tally: Tally<F>, x: F) = Tally(tally.sum + x, tally.count + 1);
    add        m1[31], m1[31], rr                                    @29
    add        m2[245], m2[245], c[0]                                @30
sample_4:
    ; sample.pair:22: ys.push(tally.sum);
    mul        m2[255], m1[31], c[0]                                 @31
    send       m2[255], 5                                            @32
    ; sample.pair:18: for x in xs {
    jump       sample_1                                              @23
sample_2:
    ; sample.pair:24: assert(tally.count < 100);
    less       m2[245], m2[2]                                        @114
    flag       m2[255]                                               @115
    send       m2[255], 6                                            @115
    ; sample.pair:10: program sample(secret k: Fq, a: Fp6, p: E1, xs: Fp[]) -> (m: Fq, b: Fp6, r: E1, sum: Fp, count: Word, ys: Fp[]) {
    modulus    1                                                     @34
    mul        m2[247], m1[30], c[0]                                 @34
    modulus    0                                                     @35
    scale2     m2[250], m1[24], rb                                   @35
    scale2     m2[252], m1[26], rb                                   @35
    scale2     m2[254], m1[28], rb                                   @35
    ; pairc:core.pair:63: for k in 0..N {
    move       m1[0], m1[23]                                         @36
    clear      m1[1], 20                                             @37
    loop       20                                                    @37
sample_5:
    count      m1[23]                                                @38
    ; pairc:core.pair:64: let (i, j) = steps[k];
    index      rr, 0                                                 @39
    digit      rr, c[6], 5                                           @40
    ; pairc:core.pair:65: table[k + 1] = table[i] * table[j];
    index      rr, 0                                                 @41
    get        m1[25], m1[0], 1                                      @41
    ; pairc:core.pair:64: let (i, j) = steps[k];
    index      m1[23], 0                                             @42
    digit      rr, c[7], 4                                           @43
    ; pairc:core.pair:65: table[k + 1] = table[i] * table[j];
    index      rr, 0                                                 @44
    get        m1[26], m1[0], 1                                      @44
    mul        m1[24], m1[25], m1[26]                                @45
    index      m1[23], 1                                             @46
    put        m1[0], m1[24], 1                                      @47
    ; pairc:core.pair:63: for k in 0..N {
    next                                                             @37
sample_6:
    ; pairc:core.pair:85: for (shift, entry) in windows {
    move       m1[23], m1[16]                                        @48
    loop       51                                                    @49
sample_7:
    count      rr                                                    @49
    index      rr, 0                                                 @50
    digit      m1[25], c[8], 4                                       @51
    digit      m1[24], c[9], 5                                       @52
    ; pairc:core.pair:13: for _ in 0..n {
    loopword   m1[25], sample_10                                     @53
sample_9:
    ; pairc:core.pair:7: fn square<T>(x: T) -> T = x * x;
    square     m1[23], m1[23]                                        @54
    ; pairc:core.pair:13: for _ in 0..n {
    next                                                             @53
sample_10:
    ; pairc:core.pair:86: power = squarings(power, shift) * table[entry];
    index      m1[24], 0                                             @55
    get        m1[25], m1[0], 1                                      @56
    mul        m1[23], m1[23], m1[25]                                @57
    ; pairc:core.pair:85: for (shift, entry) in windows {
    next                                                             @49
sample_8:
    ; pairc:weierstrass.pair:33: return Affine(p.x * scale, p.y * scale);
    mul        m1[0], m1[21], m1[23]                                 @58
    mul        rr, m1[22], rb                                        @59
    ; pairc:weierstrass.pair:47: fn -<F>(p: Affine<F>) = Affine(p.x, -p.y);
    negate     m1[1], rr                                             @60
    ; sample.pair:10: program sample(secret k: Fq, a: Fp6, p: E1, xs: Fp[]) -> (m: Fq, b: Fp6, r: E1, sum: Fp, count: Word, ys: Fp[]) {
    scale2     m2[248], m1[0], c[0]                                  @61
    mul        m2[246], m1[31], rb                                   @62
    halt                                                             @63

; The debug table. A word with `@n` has note n; a word without one is traced to its line in this file.
.debug ["source","pairc:bls12_381/fields.pair",{"23":"#[inline] fn +(a: Fp2, b: Fp2) -> Fp2 = @add(a, b);"}]
.debug ["source","pairc:core.pair",{"7":"fn square<T>(x: T) -> T = x * x;","13":"    for _ in 0..n {","14":"        power = square(power);","34":"        return power_by_chain(x, exponent);","36":"    return power_by_windows(x, exponent);","63":"    for k in 0..N {","64":"        let (i, j) = steps[k];","65":"        table[k + 1] = table[i] * table[j];","76":"        table[k + 1] = table[i] * table[j];","83":"    let table = powers(x, dictionary);","85":"    for (shift, entry) in windows {","86":"        power = squarings(power, shift) * table[entry];","93":"fn inverse<F>(x: F) -> F = x ** (modulus(F) - 2);"}]
.debug ["source","pairc:tower.pair",{"47":"fn +<F, N>(a: Cubic<F, N>, b: Cubic<F, N>) = Cubic::<F, N>(a.c0 + b.c0, a.c1 + b.c1, a.c2 + b.c2);"}]
.debug ["source","pairc:weierstrass.pair",{"23":"fn is_infinite<F>(p: Affine<F>) -> Bool = p.y == 0;","27":"    let infinite = is_infinite(p);","28":"    return T(p.x, select(infinite, 1, p.y), select(infinite, F(0), F(1)));","32":"    let scale = inverse(p.z);","33":"    return Affine(p.x * scale, p.y * scale);","37":"fn to_wire<F, B, N>(p: Point<F, B, N>) -> Affine<F> = affine(p);","40":"fn from_wire<F, B, N>(T: type Point<F, B, N>, p: Affine<F>) -> T = projective(T, p);","47":"fn -<F>(p: Affine<F>) = Affine(p.x, -p.y);","84":"fn is_on_curve<F, B, N>(p: Point<F, B, N>) -> Bool = (square(p.y) - square(p.z) * B) * p.z == square(p.x) * p.x;","86":"fn is_valid<F, B, N>(p: Point<F, B, N>) -> Bool = is_on_curve(p) && is_infinite(N * Point::<F, B, 0>(p));","91":"rewrite<F, B, N>(p: Point<F, B, N>) affine(-p) => -affine(p);","92":"rewrite<F, B, N>(p: Point<F, B, N>) p + p => double(p);"}]
.debug ["source","sample.pair",{"1":"// A source of release 0.1, with most constructs of the language.","2":"use bls12_381;","4":"const ROUNDS = 5;","6":"record Tally<F> { sum: F, count: Word }","8":"fn +<F>(tally: Tally<F>, x: F) = Tally(tally.sum + x, tally.count + 1);","10":"program sample(secret k: Fq, a: Fp6, p: E1, xs: Fp[]) -> (m: Fq, b: Fp6, r: E1, sum: Fp, count: Word, ys: Fp[]) {","11":"    m = k;","12":"    for i in reverse 0..ROUNDS {","13":"        m = select(bit(Word(k), i), m * m, m + i);","14":"    }","15":"    b = a * (a + 1);","16":"    r = -(p + p);","17":"    var tally = Tally(Fp(0), Word(0));","18":"    for x in xs {","19":"        if x != 0 {","20":"            tally += x ** 3;","21":"        }","22":"        ys.push(tally.sum);","23":"    }","24":"    assert(tally.count < 100);","25":"    (sum, count) = (tally.sum, tally.count);","26":"}"}]
.debug ["rom-source","pairc:bls12_381/fields.pair",{"23":"#[inline] fn +(a: Fp2, b: Fp2) -> Fp2 = @add(a, b);","24":"#[inline] fn -(a: Fp2, b: Fp2) -> Fp2 = @sub(a, b);","26":"#[inline] fn *(a: Fp2, b: Fp2) -> Fp2 = @mul(a, b);"}]
.debug ["rom-source","pairc:core.pair",{"7":"fn square<T>(x: T) -> T = x * x;"}]
.debug ["rom-source","pairc:tower.pair",{"61":"    let (v0, v1, v2) = (a.c0 * b.c0, a.c1 * b.c1, a.c2 * b.c2);","62":"    let cross12 = (a.c1 + a.c2) * (b.c1 + b.c2) - v1 - v2;","63":"    let cross01 = (a.c0 + a.c1) * (b.c0 + b.c1) - v0 - v1;","64":"    let cross02 = (a.c0 + a.c2) * (b.c0 + b.c2) - v0 - v2;","65":"    return Cubic::<F, N>(v0 + cross12 * N, cross01 + v2 * N, cross02 + v1);"}]
.debug ["rom-source","pairc:weierstrass.pair",{"66":"    let (yy, bzz) = (square(p.y), square(p.z) * (3 * B));","67":"    let (xy, yz) = (p.x * p.y, p.y * p.z);","68":"    let (difference, yy8) = (yy - 3 * bzz, 8 * yy);","69":"    return Point::<F, B, N>(2 * (difference * xy), difference * (yy + bzz) + yy8 * bzz, yy8 * yz);"}]
.debug ["probe",{"kind":"assert","port":"probe0_","location":["sample.pair",24,5],"text":"assert(tally.count < 100);"}]
.debug ["frame",0,["sample",["sample.pair",10,23]]]
.debug ["frame",1,["sample",["sample.pair",11,5]]]
.debug ["frame",2,["sample",["sample.pair",13,24]]]
.debug ["frame",3,["sample",["sample.pair",13,20]]]
.debug ["frame",4,["sample",["sample.pair",13,39]]]
.debug ["frame",5,["sample",["sample.pair",13,46]]]
.debug ["frame",6,["sample",["sample.pair",13,13]]]
.debug ["frame",7,["sample",["sample.pair",13,9]]]
.debug ["frame",8,["sample",["sample.pair",10,30]]]
.debug ["frame",9,["sample",["sample.pair",15,16]]]
.debug ["frame",10,["Fp6.add",["pairc:tower.pair",47,4]]]
.debug ["frame",11,["Fp6.add",["pairc:tower.pair",47,65]]]
.debug ["frame",12,["Fp2.add",["pairc:bls12_381/fields.pair",23,41]]]
.debug ["frame",13,["sample",["sample.pair",15,11]]]
.debug ["frame",14,["sample",["sample.pair",15,5]]]
.debug ["frame",15,["sample",["sample.pair",10,38]]]
.debug ["frame",16,["from_wire",["pairc:weierstrass.pair",40,68]]]
.debug ["frame",17,["projective",["pairc:weierstrass.pair",26,4]]]
.debug ["frame",18,["projective",["pairc:weierstrass.pair",27,20]]]
.debug ["frame",19,["is_infinite",["pairc:weierstrass.pair",23,47]]]
.debug ["frame",20,["projective",["pairc:weierstrass.pair",28,19]]]
.debug ["frame",21,["projective",["pairc:weierstrass.pair",28,45]]]
.debug ["frame",22,["sample",["sample.pair",16,13]]]
.debug ["frame",23,["rewrite",["pairc:weierstrass.pair",92,46]]]
.debug ["frame",24,["sample",["sample.pair",16,5]]]
.debug ["frame",25,["sample",["sample.pair",10,74]]]
.debug ["frame",26,["to_wire",["pairc:weierstrass.pair",37,55]]]
.debug ["frame",27,["rewrite",["pairc:weierstrass.pair",91,52]]]
.debug ["frame",28,["affine",["pairc:weierstrass.pair",31,4]]]
.debug ["frame",29,["affine",["pairc:weierstrass.pair",32,17]]]
.debug ["frame",30,["inverse",["pairc:core.pair",93,4]]]
.debug ["frame",31,["inverse",["pairc:core.pair",93,30]]]
.debug ["frame",32,["Fp.pow",["pairc:core.pair",20,4]]]
.debug ["frame",33,["Fp.pow",["pairc:core.pair",36,12]]]
.debug ["frame",34,["power_by_windows",["pairc:core.pair",81,4]]]
.debug ["frame",35,["power_by_windows",["pairc:core.pair",83,17]]]
.debug ["frame",36,["powers",["pairc:core.pair",60,4]]]
.debug ["frame",37,["powers",["pairc:core.pair",62,11]]]
.debug ["frame",38,["sample",["sample.pair",18,5]]]
.debug ["frame",39,["sample",["sample.pair",17,17]]]
.debug ["frame",40,["sample",["sample.pair",20,19]]]
.debug ["frame",41,["Tally<Fp>.add",["sample.pair",8,4]]]
.debug ["frame",42,["sample",["sample.pair",20,24]]]
.debug ["frame",43,["Fp.pow",["pairc:core.pair",34,16]]]
.debug ["frame",44,["power_by_chain",["pairc:core.pair",71,4]]]
.debug ["frame",45,["power_by_chain",["pairc:core.pair",73,18]]]
.debug ["frame",46,["sample",["sample.pair",19,14]]]
.debug ["frame",47,["sample",["sample.pair",19,9]]]
.debug ["frame",48,["power_by_chain",["pairc:core.pair",76,33]]]
.debug ["frame",49,["power_by_chain",["pairc:core.pair",76,17]]]
.debug ["frame",50,["Tally<Fp>.add",["sample.pair",8,50]]]
.debug ["frame",51,["sample",["sample.pair",20,13]]]
.debug ["frame",52,["Tally<Fp>.add",["sample.pair",8,67]]]
.debug ["frame",53,["sample",["sample.pair",22,12]]]
.debug ["frame",54,["sample",["sample.pair",10,59]]]
.debug ["frame",55,["sample",["sample.pair",25,6]]]
.debug ["frame",56,["sample",["sample.pair",25,11]]]
.debug ["frame",57,["sample",["sample.pair",10,66]]]
.debug ["frame",58,["powers",["pairc:core.pair",63,5]]]
.debug ["frame",59,["powers",["pairc:core.pair",61,20]]]
.debug ["frame",60,["powers",["pairc:core.pair",64,28]]]
.debug ["frame",61,["powers",["pairc:core.pair",65,30]]]
.debug ["frame",62,["powers",["pairc:core.pair",65,41]]]
.debug ["frame",63,["powers",["pairc:core.pair",65,33]]]
.debug ["frame",64,["powers",["pairc:core.pair",65,17]]]
.debug ["frame",65,["power_by_windows",["pairc:core.pair",85,5]]]
.debug ["frame",66,["power_by_windows",["pairc:core.pair",84,23]]]
.debug ["frame",67,["power_by_windows",["pairc:core.pair",86,17]]]
.debug ["frame",68,["squarings",["pairc:core.pair",11,4]]]
.debug ["frame",69,["squarings",["pairc:core.pair",12,17]]]
.debug ["frame",70,["squarings",["pairc:core.pair",13,5]]]
.debug ["frame",71,["squarings",["pairc:core.pair",14,17]]]
.debug ["frame",72,["square",["pairc:core.pair",7,29]]]
.debug ["frame",73,["squarings",["pairc:core.pair",14,9]]]
.debug ["frame",74,["power_by_windows",["pairc:core.pair",86,49]]]
.debug ["frame",75,["power_by_windows",["pairc:core.pair",86,41]]]
.debug ["frame",76,["power_by_windows",["pairc:core.pair",86,9]]]
.debug ["frame",77,["affine",["pairc:weierstrass.pair",33,23]]]
.debug ["frame",78,["affine",["pairc:weierstrass.pair",33,36]]]
.debug ["frame",79,["rewrite",["pairc:weierstrass.pair",91,51]]]
.debug ["frame",80,["Affine<Fp>.negate",["pairc:weierstrass.pair",47,37]]]
.debug ["frame",81,["sample",["sample.pair",10,81]]]
.debug ["frame",82,["sample",["sample.pair",10,103]]]
.debug ["frame",83,["Fp6.mul",["pairc:tower.pair",61,30]]]
.debug ["frame",84,["Fp2.mul",["pairc:bls12_381/fields.pair",26,41]]]
.debug ["frame",85,["Fp6.mul",["pairc:tower.pair",60,4]]]
.debug ["frame",86,["Fp6.mul",["pairc:tower.pair",61,43]]]
.debug ["frame",87,["Fp6.mul",["pairc:tower.pair",61,56]]]
.debug ["frame",88,["Fp6.mul",["pairc:tower.pair",62,25]]]
.debug ["frame",89,["Fp6.mul",["pairc:tower.pair",62,41]]]
.debug ["frame",90,["Fp6.mul",["pairc:tower.pair",62,33]]]
.debug ["frame",91,["Fp6.mul",["pairc:tower.pair",62,49]]]
.debug ["frame",92,["Fp2.sub",["pairc:bls12_381/fields.pair",24,41]]]
.debug ["frame",93,["Fp6.mul",["pairc:tower.pair",62,54]]]
.debug ["frame",94,["Fp6.mul",["pairc:tower.pair",63,25]]]
.debug ["frame",95,["Fp6.mul",["pairc:tower.pair",63,41]]]
.debug ["frame",96,["Fp6.mul",["pairc:tower.pair",63,33]]]
.debug ["frame",97,["Fp6.mul",["pairc:tower.pair",63,49]]]
.debug ["frame",98,["Fp6.mul",["pairc:tower.pair",63,54]]]
.debug ["frame",99,["Fp6.mul",["pairc:tower.pair",65,52]]]
.debug ["frame",100,["Fp6.mul",["pairc:tower.pair",64,25]]]
.debug ["frame",101,["Fp6.mul",["pairc:tower.pair",64,41]]]
.debug ["frame",102,["Fp6.mul",["pairc:tower.pair",64,33]]]
.debug ["frame",103,["Fp6.mul",["pairc:tower.pair",64,49]]]
.debug ["frame",104,["Fp6.mul",["pairc:tower.pair",64,54]]]
.debug ["frame",105,["Fp6.mul",["pairc:tower.pair",65,70]]]
.debug ["frame",106,["Fp6.mul",["pairc:tower.pair",65,29]]]
.debug ["frame",107,["double",["pairc:weierstrass.pair",66,22]]]
.debug ["frame",108,["double",["pairc:weierstrass.pair",65,4]]]
.debug ["frame",109,["double",["pairc:weierstrass.pair",66,35]]]
.debug ["frame",110,["double",["pairc:weierstrass.pair",66,47]]]
.debug ["frame",111,["double",["pairc:weierstrass.pair",67,25]]]
.debug ["frame",112,["double",["pairc:weierstrass.pair",67,36]]]
.debug ["frame",113,["double",["pairc:weierstrass.pair",68,33]]]
.debug ["frame",114,["double",["pairc:weierstrass.pair",69,45]]]
.debug ["frame",115,["double",["pairc:weierstrass.pair",69,31]]]
.debug ["frame",116,["double",["pairc:weierstrass.pair",68,46]]]
.debug ["frame",117,["double",["pairc:weierstrass.pair",69,93]]]
.debug ["frame",118,["double",["pairc:weierstrass.pair",69,82]]]
.debug ["frame",119,["double",["pairc:weierstrass.pair",69,69]]]
.debug ["frame",120,["double",["pairc:weierstrass.pair",69,63]]]
.debug ["frame",121,["double",["pairc:weierstrass.pair",69,76]]]
.debug ["frame",122,["is_valid",["sample.pair",10,9]]]
.debug ["frame",123,["is_valid",["pairc:weierstrass.pair",86,4]]]
.debug ["frame",124,["is_valid",["pairc:weierstrass.pair",86,51]]]
.debug ["frame",125,["is_on_curve",["pairc:weierstrass.pair",84,4]]]
.debug ["frame",126,["is_on_curve",["pairc:weierstrass.pair",84,55]]]
.debug ["frame",127,["is_on_curve",["pairc:weierstrass.pair",84,69]]]
.debug ["frame",128,["is_on_curve",["pairc:weierstrass.pair",84,67]]]
.debug ["frame",129,["is_on_curve",["pairc:weierstrass.pair",84,86]]]
.debug ["frame",130,["is_on_curve",["pairc:weierstrass.pair",84,95]]]
.debug ["frame",131,["is_on_curve",["pairc:weierstrass.pair",84,107]]]
.debug ["frame",132,["is_on_curve",["pairc:weierstrass.pair",84,92]]]
.debug ["frame",133,["sample",["sample.pair",24,24]]]
.debug ["type",0,{"kind":"field","name":"Fq","modulus":52435875175126190479447740508185965837690552500527637822603658699938581184513}]
.debug ["type",1,{"kind":"extension","name":"Fp6","base":{"kind":"extension","name":"Fp2","base":{"kind":"field","name":"Fp","modulus":4002409555221667393417789825735904156556882819939007885332058136124031650490837864442687629129015664037894272559787},"degree":2},"degree":3}]
.debug ["type",2,{"kind":"point","name":"Affine<Fp>","coordinate":{"kind":"field","name":"Fp","modulus":4002409555221667393417789825735904156556882819939007885332058136124031650490837864442687629129015664037894272559787},"model":"weierstrass","identity":[0,0]}]
.debug ["type",3,{"kind":"point","name":"E1","coordinate":{"kind":"field","name":"Fp","modulus":4002409555221667393417789825735904156556882819939007885332058136124031650490837864442687629129015664037894272559787},"model":"weierstrass","identity":[0,0],"b":[4],"coordinates":3}]
.debug ["type",4,{"kind":"bool"}]
.debug ["type",5,{"kind":"field","name":"Fp","modulus":4002409555221667393417789825735904156556882819939007885332058136124031650490837864442687629129015664037894272559787}]
.debug ["type",6,{"kind":"array","element":{"kind":"field","name":"Fp","modulus":4002409555221667393417789825735904156556882819939007885332058136124031650490837864442687629129015664037894272559787},"length":21}]
.debug ["type",7,{"kind":"record","name":"Tally<Fp>","fields":[["sum",{"kind":"field","name":"Fp","modulus":4002409555221667393417789825735904156556882819939007885332058136124031650490837864442687629129015664037894272559787}],["count",{"kind":"word","limit":4002409555221667393417789825735904156556882819939007885332058136124031650490837864442687629129015664037894272559787}]]}]
.debug ["type",8,{"kind":"array","element":{"kind":"field","name":"Fp","modulus":4002409555221667393417789825735904156556882819939007885332058136124031650490837864442687629129015664037894272559787},"length":3}]
.debug ["type",9,{"kind":"word","limit":4002409555221667393417789825735904156556882819939007885332058136124031650490837864442687629129015664037894272559787}]
.debug ["type",10,{"kind":"extension","name":"Fp2","base":{"kind":"field","name":"Fp","modulus":4002409555221667393417789825735904156556882819939007885332058136124031650490837864442687629129015664037894272559787},"degree":2}]
.debug ["note",0,[0],[]]
.debug ["note",1,[0],[["sample","k",0,0,[["m1",0]],false,[0]],["sample","m",0,0,[["m1",0]],false,[1]]]]
.debug ["note",2,[2],[]]
.debug ["note",3,[3],[]]
.debug ["note",4,[4],[]]
.debug ["note",5,[5],[]]
.debug ["note",6,[6],[]]
.debug ["note",7,[6],[["sample","m",0,0,[["m1",0]],false,[7]]]]
.debug ["note",8,[6],[["sample","m",0,0,[["m1",30]],false,[7]]]]
.debug ["note",9,[8],[]]
.debug ["note",10,[8],[["sample","a",1,0,[["m1",12],["m1",13]],false,[8]],["Fp6.add","a",1,0,[["m1",12],["m1",13]],false,[9,10]]]]
.debug ["note",11,[8],[["sample","a",1,2,[["m1",14],["m1",15]],false,[8]],["Fp6.add","a",1,2,[["m1",14],["m1",15]],false,[9,10]]]]
.debug ["note",12,[8],[["sample","a",1,4,[["m1",16],["m1",17]],false,[8]],["Fp6.add","a",1,4,[["m1",16],["m1",17]],false,[9,10]]]]
.debug ["note",13,[9,11,12],[["Fp6.add","b",1,0,[3380320199399472671518931668520476396067793891014375699959770179129436917079669831430077592723774664465579537268733,0,0,0,0,0],true,[9,10]]]]
.debug ["note",14,[13],[]]
.debug ["note",15,[13],[["sample","b",1,0,[["m1",24],["m1",25],["m1",26],["m1",27],["m1",28],["m1",29]],false,[14]]]]
.debug ["note",16,[15],[["projective","p",2,0,[["m1",5],["m1",6]],false,[15,16,17]],["sample","p",3,0,[["m1",5]],false,[15]]]]
.debug ["note",17,[15,16,18,19],[["projective","infinite",4,0,[null],true,[15,16,18]]]]
.debug ["note",18,[15,16,20],[["sample","p",3,1,[["m1",6]],false,[15]]]]
.debug ["note",19,[15,16,21],[["sample","p",3,2,[["m1",7]],false,[15]]]]
.debug ["note",20,[22,23],[]]
.debug ["note",21,[22,23],[["sample","r",3,0,[["m1",21],null,["m1",23]],false,[24]],["affine","p",3,0,[["m1",21],["m1",22],["m1",23]],false,[25,26,27,28]],["inverse","x",5,0,[["m1",23]],false,[25,26,27,29,30]],["Fp.pow","x",5,0,[["m1",23]],false,[25,26,27,29,31,32]],["power_by_windows","x",5,0,[["m1",23]],false,[25,26,27,29,31,33,34]],["powers","x",5,0,[["m1",23]],false,[25,26,27,29,31,33,35,36]],["powers","table",6,0,[["m1",23]],false,[25,26,27,29,31,33,35,37]]]]
.debug ["note",22,[38],[["sample","tally",7,0,[0,0],true,[39]]]]
.debug ["note",23,[38],[]]
.debug ["note",24,[38],[["sample","tally",7,0,[["m1",31],["m2",245]],true,[38]],["Tally<Fp>.add","tally",7,0,[["m1",31],["m2",245]],true,[40,41]],["sample","x",5,0,[["m1",0]],false,[38]],["Fp.pow","x",5,0,[["m1",0]],false,[42,32]],["power_by_chain","x",5,0,[["m1",0]],false,[42,43,44]],["power_by_chain","table",8,0,[["m1",0],["m1",0],["m1",0]],false,[42,43,45]]]]
.debug ["note",25,[46],[]]
.debug ["note",26,[47],[]]
.debug ["note",27,[42,43,48],[["power_by_chain","table",8,1,[["m0",4]],false,[42,43,49]]]]
.debug ["note",28,[42,43,48],[["power_by_chain","table",8,2,[["m0",4]],false,[42,43,49]],["Tally<Fp>.add","x",5,0,[["m0",4]],false,[40,41]]]]
.debug ["note",29,[40,50],[["sample","tally",7,0,[["m1",31]],false,[51]]]]
.debug ["note",30,[40,52],[["sample","tally",7,1,[["m2",245]],false,[51]]]]
.debug ["note",31,[53],[["sample","tally",7,0,[["m1",31],["m2",245]],true,[47]]]]
.debug ["note",32,[53],[]]
.debug ["note",33,[54],[["sample","tally",7,0,[["m1",31],["m2",245]],true,[38]],["sample","sum",5,0,[["m1",31]],true,[55]],["sample","count",9,0,[["m2",245]],true,[56]]]]
.debug ["note",34,[54],[]]
.debug ["note",35,[57],[]]
.debug ["note",36,[25,26,27,29,31,33,35,58],[["powers","table",6,0,[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0],true,[25,26,27,29,31,33,35,59]]]]
.debug ["note",37,[25,26,27,29,31,33,35,58],[]]
.debug ["note",38,[25,26,27,29,31,33,35,58],[["powers","k",9,0,[["m1",23]],false,[25,26,27,29,31,33,35,58]]]]
.debug ["note",39,[25,26,27,29,31,33,35,60],[["powers","table",6,0,[["m1",0],["m1",1],["m1",2],["m1",3],["m1",4],["m1",5],["m1",6],["m1",7],["m1",8],["m1",9],["m1",10],["m1",11],["m1",12],["m1",13],["m1",14],["m1",15],["m1",16],["m1",17],["m1",18],["m1",19],["m1",20]],true,[25,26,27,29,31,33,35,58]],["powers","k",9,0,[["m1",23]],true,[25,26,27,29,31,33,35,58]]]]
.debug ["note",40,[25,26,27,29,31,33,35,60],[["powers","i",9,0,[["m0",4]],false,[25,26,27,29,31,33,35,60]]]]
.debug ["note",41,[25,26,27,29,31,33,35,61],[]]
.debug ["note",42,[25,26,27,29,31,33,35,60],[]]
.debug ["note",43,[25,26,27,29,31,33,35,60],[["powers","j",9,0,[["m0",4]],false,[25,26,27,29,31,33,35,60]]]]
.debug ["note",44,[25,26,27,29,31,33,35,62],[]]
.debug ["note",45,[25,26,27,29,31,33,35,63],[]]
.debug ["note",46,[25,26,27,29,31,33,35,64],[]]
.debug ["note",47,[25,26,27,29,31,33,35,64],[["powers","table",6,0,[["m1",0],["m1",1],["m1",2],["m1",3],["m1",4],["m1",5],["m1",6],["m1",7],["m1",8],["m1",9],["m1",10],["m1",11],["m1",12],["m1",13],["m1",14],["m1",15],["m1",16],["m1",17],["m1",18],["m1",19],["m1",20]],false,[25,26,27,29,31,33,35,64]]]]
.debug ["note",48,[25,26,27,29,31,33,65],[["powers","table",6,0,[["m1",0],["m1",1],["m1",2],["m1",3],["m1",4],["m1",5],["m1",6],["m1",7],["m1",8],["m1",9],["m1",10],["m1",11],["m1",12],["m1",13],["m1",14],["m1",15],["m1",16],["m1",17],["m1",18],["m1",19],["m1",20]],true,[25,26,27,29,31,33,35,58]],["power_by_windows","table",6,0,[["m1",0],["m1",1],["m1",2],["m1",3],["m1",4],["m1",5],["m1",6],["m1",7],["m1",8],["m1",9],["m1",10],["m1",11],["m1",12],["m1",13],["m1",14],["m1",15],["m1",16],["m1",17],["m1",18],["m1",19],["m1",20]],true,[25,26,27,29,31,33,35]],["power_by_windows","power",5,0,[["m1",16]],true,[25,26,27,29,31,33,66]]]]
.debug ["note",49,[25,26,27,29,31,33,65],[]]
.debug ["note",50,[25,26,27,29,31,33,65],[["power_by_windows","power",5,0,[["m1",23]],true,[25,26,27,29,31,33,65]],["squarings","x",5,0,[["m1",23]],true,[25,26,27,29,31,33,67,68]],["squarings","power",5,0,[["m1",23]],true,[25,26,27,29,31,33,67,69]]]]
.debug ["note",51,[25,26,27,29,31,33,65],[["power_by_windows","shift",9,0,[["m1",25]],false,[25,26,27,29,31,33,65]],["squarings","n",9,0,[["m1",25]],false,[25,26,27,29,31,33,67,68]]]]
.debug ["note",52,[25,26,27,29,31,33,65],[["power_by_windows","entry",9,0,[["m1",24]],false,[25,26,27,29,31,33,65]]]]
.debug ["note",53,[25,26,27,29,31,33,67,70],[]]
.debug ["note",54,[25,26,27,29,31,33,67,71,72],[["squarings","power",5,0,[["m1",23]],true,[25,26,27,29,31,33,67,70]],["squarings","_",9,0,[["m1",25]],true,[25,26,27,29,31,33,67,70]],["squarings","power",5,0,[["m1",23]],false,[25,26,27,29,31,33,67,73]]]]
.debug ["note",55,[25,26,27,29,31,33,74],[["squarings","power",5,0,[["m1",23]],true,[25,26,27,29,31,33,67,70]]]]
.debug ["note",56,[25,26,27,29,31,33,74],[]]
.debug ["note",57,[25,26,27,29,31,33,75],[["power_by_windows","power",5,0,[["m1",23]],false,[25,26,27,29,31,33,76]]]]
.debug ["note",58,[25,26,27,77],[["affine","scale",5,0,[["m1",23]],true,[25,26,27,29]],["power_by_windows","power",5,0,[["m1",23]],true,[25,26,27,29,31,33,65]]]]
.debug ["note",59,[25,26,27,78],[]]
.debug ["note",60,[25,26,79,80],[]]
.debug ["note",61,[25],[]]
.debug ["note",62,[81],[]]
.debug ["note",63,[82],[]]
.debug ["note",64,[83,84],[["Fp6.mul","a",1,0,[["x",0],["x",1],["x",2],["x",3],["x",4],["x",5]],true,[85]],["Fp6.mul","b",1,0,[["y",0],["y",1],["y",2],["y",3],["y",4],["y",5]],true,[85]],["Fp6.mul","v0",10,0,[["m1",0],["m1",1]],false,[83]]]]
.debug ["note",65,[86,84],[["Fp6.mul","v1",10,0,[["m1",2],["m1",3]],false,[83]]]]
.debug ["note",66,[87,84],[["Fp6.mul","v2",10,0,[["m1",4],["m1",5]],false,[83]]]]
.debug ["note",67,[88,12],[]]
.debug ["note",68,[89,12],[]]
.debug ["note",69,[90,84],[]]
.debug ["note",70,[91,92],[]]
.debug ["note",71,[93,92],[["Fp6.mul","cross12",10,0,[["m1",6],["m1",7]],false,[93]]]]
.debug ["note",72,[94,12],[]]
.debug ["note",73,[95,12],[]]
.debug ["note",74,[96,84],[]]
.debug ["note",75,[97,92],[]]
.debug ["note",76,[98,92],[["Fp6.mul","cross01",10,0,[["m0",4],["m0",5]],false,[98]]]]
.debug ["note",77,[99,12],[]]
.debug ["note",78,[100,12],[]]
.debug ["note",79,[101,12],[]]
.debug ["note",80,[102,84],[]]
.debug ["note",81,[103,92],[]]
.debug ["note",82,[104,92],[["Fp6.mul","cross02",10,0,[["m0",4],["m0",5]],false,[104]]]]
.debug ["note",83,[105,12],[]]
.debug ["note",84,[106,12],[]]
.debug ["note",85,[107,72],[["double","p",3,0,[["x",0],["x",1],["x",2]],true,[108]],["double","yy",5,0,[["m1",0]],false,[107]]]]
.debug ["note",86,[109,72],[]]
.debug ["note",87,[110],[]]
.debug ["note",88,[110],[["double","bzz",5,0,[["m1",1]],false,[107]]]]
.debug ["note",89,[111],[["double","xy",5,0,[["m1",2]],false,[111]]]]
.debug ["note",90,[112],[["double","yz",5,0,[["m1",3]],false,[111]]]]
.debug ["note",91,[113],[]]
.debug ["note",92,[113],[["double","difference",5,0,[["m1",4]],false,[113]]]]
.debug ["note",93,[114],[]]
.debug ["note",94,[115],[]]
.debug ["note",95,[116],[]]
.debug ["note",96,[116],[["double","yy8",5,0,[["m1",2]],false,[113]]]]
.debug ["note",97,[117],[]]
.debug ["note",98,[118],[]]
.debug ["note",99,[119],[]]
.debug ["note",100,[120],[]]
.debug ["note",101,[121],[]]
.debug ["note",102,[122],[["projective","p",2,0,[["m1",0],["m1",1]],false,[122,16,17]],["is_valid","p",3,0,[["m1",0]],false,[122,123]],["is_on_curve","p",3,0,[["m1",0]],false,[122,124,125]]]]
.debug ["note",103,[122,16,18,19],[["projective","infinite",4,0,[null],true,[122,16,18]]]]
.debug ["note",104,[122,16,20],[["is_valid","p",3,1,[["m0",4]],false,[122,123]],["is_on_curve","p",3,1,[["m0",4]],false,[122,124,125]]]]
.debug ["note",105,[122,124,126,72],[]]
.debug ["note",106,[122,16,21],[["is_valid","p",3,2,[["m1",2]],false,[122,123]],["is_on_curve","p",3,2,[["m1",2]],false,[122,124,125]]]]
.debug ["note",107,[122,124,127,72],[]]
.debug ["note",108,[122,124,128],[]]
.debug ["note",109,[122,124,129],[]]
.debug ["note",110,[122,124,130,72],[]]
.debug ["note",111,[122,124,131],[]]
.debug ["note",112,[122,124,132],[]]
.debug ["note",113,[122],[]]
.debug ["note",114,[133],[["sample","tally",7,0,[["m1",31],["m2",245]],true,[38]],["sample","sum",5,0,[["m1",31]],true,[55]],["sample","count",9,0,[["m2",245]],true,[56]]]]
.debug ["note",115,[133],[]]
