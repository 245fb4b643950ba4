"""Synchronous SRAMs. In Verilog each is a module of its own, for which a foundry's macro can stand."""

from amaranth import ClockSignal, Instance, Module
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out


class Sram(wiring.Component):
    """With `enable`, a rising edge writes or reads. `read_data` then holds until the next read, through writes too."""

    def __init__(self, name: str, depth: int, bits: int) -> None:
        self.module, self.depth, self.bits = f"pairc_sram_{name}", depth, bits
        address = max(1, (depth - 1).bit_length())
        super().__init__(
            {"enable": In(1), "write": In(1), "address": In(address), "write_data": In(bits), "read_data": Out(bits)}
        )

    def elaborate(self, platform: "Macros | None") -> Module:
        m = Module()
        if isinstance(platform, Macros):
            platform.srams[self.module] = self.verilog()
            inputs = {f"i_{name}": getattr(self, name) for name in ("enable", "write", "address", "write_data")}
            m.submodules.macro = Instance(self.module, i_clk=ClockSignal(), **inputs, o_read_data=self.read_data)
            return m
        cells = m.submodules.cells = memory.Memory(shape=self.bits, depth=self.depth, init=[])
        reader, writer = cells.read_port(), cells.write_port()
        m.d.comb += [
            reader.addr.eq(self.address),
            reader.en.eq(self.enable & ~self.write),
            self.read_data.eq(reader.data),
            writer.addr.eq(self.address),
            writer.en.eq(self.enable & self.write),
            writer.data.eq(self.write_data),
        ]
        return m

    def verilog(self) -> str:
        return f"""\
module {self.module} (
  input wire clk,
  input wire enable,
  input wire write,
  input wire [{len(self.address) - 1}:0] address,
  input wire [{self.bits - 1}:0] write_data,
  output reg [{self.bits - 1}:0] read_data
);
  reg [{self.bits - 1}:0] cells [0:{self.depth - 1}];
  always @(posedge clk)
    if (enable) begin
      if (write) cells[address] <= write_data;
      else read_data <= cells[address];
    end
endmodule
"""


class DualPortSram(wiring.Component):
    """One port reads and one writes. A word that is read and written at one edge gives what it held before."""

    def __init__(self, name: str, depth: int, bits: int) -> None:
        self.module, self.depth, self.bits = f"pairc_sram_{name}_{depth}", depth, bits
        address = In(max(1, (depth - 1).bit_length()))
        reading = {"read": In(1), "read_address": address, "read_data": Out(bits)}
        super().__init__({**reading, "write": In(1), "write_address": address, "write_data": In(bits)})

    def elaborate(self, platform: "Macros | None") -> Module:
        m = Module()
        if isinstance(platform, Macros):
            platform.srams[self.module] = self.verilog()
            inputs = {f"i_{name}": getattr(self, name) for name in self.signature.members if name != "read_data"}
            m.submodules.macro = Instance(self.module, i_clk=ClockSignal(), **inputs, o_read_data=self.read_data)
            return m
        cells = m.submodules.cells = memory.Memory(shape=self.bits, depth=self.depth, init=[])
        reader, writer = cells.read_port(), cells.write_port()
        m.d.comb += [reader.addr.eq(self.read_address), reader.en.eq(self.read), self.read_data.eq(reader.data)]
        m.d.comb += [writer.addr.eq(self.write_address), writer.en.eq(self.write), writer.data.eq(self.write_data)]
        return m

    def verilog(self) -> str:
        address, data = f"[{len(self.read_address) - 1}:0]", f"[{self.bits - 1}:0]"
        return f"""\
module {self.module} (
  input wire clk,
  input wire read,
  input wire {address} read_address,
  output reg {data} read_data,
  input wire write,
  input wire {address} write_address,
  input wire {data} write_data
);
  reg {data} cells [0:{self.depth - 1}];
  always @(posedge clk) begin
    if (read) read_data <= cells[read_address];
    if (write) cells[write_address] <= write_data;
  end
endmodule
"""


class Macros:
    """The platform for Verilog. On it an SRAM is only an instance, as is logic that is `shared` by many.

    Both have the text of each such module, by its name.
    """

    def __init__(self) -> None:
        self.srams: dict[str, str] = {}
        self.shared: dict[str, str] = {}
