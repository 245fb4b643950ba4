"""The native engine: an executor that LLVM builds from the machine's templates, and images translated for it.

kernels      each template, with what follows from it: its operands, and when it can bypass M0
translation  an image's words as slots of a table: threaded code for the executor
layout       the structures that Python and the executor share
executor     LLVM IR for the loop that runs slots, in the `skeleton` that all its pieces share
emitter      the stepper's domain of code, which makes a kernel's piece from its template and the `functions`
repeaters    code of their own for short, hot loops, whose slots come from `forwarding`
words        the arithmetic that the pieces use, in any representation: `scalar`, `x86` or `lanes`
jit          compilation, and its cache
core         one executor at work; `engine` makes it an `Engine`, and the simulator's `lockstep` runs batches on it
replay       the same arithmetic over a tape, for power analysis
tapes        a segment of a parallel machine's run, for the `tape_executor`, which also has `polynomials`
"""
