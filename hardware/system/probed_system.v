// The system for the bench, which also watches some signals inside it, to count and to say why a run went wrong.
module probed_system (
  input wire clk, rst, load, ext_ack, ext_irq,
  input wire [31:0] entry, base, load_address, load_data, console_in, ext_dat_r,
  output wire console_taken, console_sent, exited, ext_stb, ext_we, refused,
  output wire [7:0] console_out,
  output wire [3:0] ext_sel,
  output wire [31:0] status, ext_address, ext_dat_w,
  output wire [63:0] cycles,
  output wire retires, traps, transfers, clocked, in_microcode,
  output wire [31:0] pc, instruction, trap_cause, state, fault_cause, core_address, products
);
  pairc_system system (.*);

  assign retires = system.cpu.lastStageIsFiring;
  assign pc = system.cpu.lastStagePc;
  assign instruction = system.cpu.lastStageInstruction;
  assign traps = system.cpu.CsrPlugin_hadException;
  assign trap_cause = 32'(system.cpu.CsrPlugin_trapCause);
  assign transfers = system.asks & system.at_core;
  assign clocked = system.core.enable_core;
  `include "probes.vh"  // `products` and `in_microcode`, which bench.py writes.
  assign core_address = 32'(system.core.retire_address);
  assign state = 32'(system.core.host_interface.state);
  assign fault_cause = 32'(system.core.host_interface.cause);
endmodule
