"""What is synthesised: any Verilog, of which nothing more is known than this."""

import re
from dataclasses import dataclass

MODULE = re.compile(r"^module\s+(\w+).*?^endmodule\b", re.MULTILINE | re.DOTALL)
# Amaranth numbers these ports by their place in the whole design.
UNNAMED_PORT = re.compile(r"\\port\$\d+\$\d+ ")


@dataclass(frozen=True)
class Design:
    """Its clock is the pin `clk` of the module `top`.

    The modules whose names match `srams` are synchronous memories. An array anywhere else counts as flip-flops. On an
    FPGA, the outputs that match `unconnected` get no pins. Both are patterns with `*`.
    """

    verilog: str
    top: str
    srams: str = "pairc_sram_*"
    unconnected: str = "retire_*"

    def modules(self) -> dict[str, str]:
        """Each module's text, in a form that a change to another module seldom disturbs."""
        numbers: dict[str, int] = {}
        text = UNNAMED_PORT.sub(lambda port: f"\\port${numbers.setdefault(port[0], len(numbers))} ", self.verilog)
        return {module[1]: module[0] for module in MODULE.finditer(text)}
