"""Translation validation: confirms that the words of an image compute what the optimised IR says.

The IR and the decoded words are each executed on the same unknown inputs, and must give the same outputs. An unknown
is a random number, and arithmetic on it is real, so two results agree only if they are the same polynomial of the
inputs, but for a chance of about 2^-200 (Schwartz and Zippel). A comparison, shift or `select` of unknowns gives a hash
of its operands: so both arms of every `select` are checked, whatever the condition would have been.

Nothing here is shared with the passes that select, schedule, allocate, pack or link. docs/compiler.md lists what the
method cannot see.
"""

from .comparison import Miscompilation, validate

__all__ = ["Miscompilation", "validate"]
