// A whole system: VexRiscv, its two memories, a console, a cycle counter, and the core on its data bus.
// The addresses are those of pairc's register map, from which pairc_map.vh is written.
`include "pairc_map.vh"

module pairc_system (
  input wire clk,
  input wire rst,
  // Taken during reset: where the firmware begins, where the registers are, and the words of the memories.
  input wire [31:0] entry,
  input wire [31:0] base,
  input wire load,
  input wire [31:0] load_address,
  input wire [31:0] load_data,
  // `console_in` is the next byte of input, or all ones at its end. Each strobe is high for one cycle.
  input wire [31:0] console_in,
  output reg console_taken,
  output reg [7:0] console_out,
  output reg console_sent,
  output reg exited,
  output reg [31:0] status,
  output reg [63:0] cycles,
  // A Wishbone master for every access that nothing here takes, and the interrupt of whatever does.
  output wire ext_stb,
  output wire ext_we,
  output wire [31:0] ext_address,
  output wire [3:0] ext_sel,
  output wire [31:0] ext_dat_w,
  input wire [31:0] ext_dat_r,
  input wire ext_ack,
  input wire ext_irq,
  // The core refuses the access that the pins above describe. VexRiscv would wait for ever.
  output wire refused
);
  localparam [31:0] BOOT = 32'h0000_1000;
  localparam CODE_BITS = $clog2(`CODE_BYTES), DATA_BITS = $clog2(`DATA_BYTES);

  reg [31:0] entry_held, base_held;
  always @(posedge clk)
    if (rst) {entry_held, base_held} <= {entry, base};

  wire i_cyc, i_stb, d_cyc, d_stb, core_ack, core_irq;
  wire [29:0] i_adr, d_adr;
  wire [31:0] core_word;
  reg i_ack, d_ack;
  wire [31:0] i_word, d_word;

  VexRiscv cpu (
    .clk(clk), .reset(rst), .externalResetVector(BOOT),
    .timerInterrupt(1'b0), .softwareInterrupt(1'b0), .externalInterruptArray({31'b0, core_irq | ext_irq}),
    .iBusWishbone_CYC(i_cyc), .iBusWishbone_STB(i_stb), .iBusWishbone_ADR(i_adr), .iBusWishbone_ACK(i_ack),
    .iBusWishbone_DAT_MISO(i_word), .iBusWishbone_ERR(1'b0), .iBusWishbone_WE(), .iBusWishbone_DAT_MOSI(),
    .iBusWishbone_SEL(), .iBusWishbone_CTI(), .iBusWishbone_BTE(),
    .dBusWishbone_CYC(d_cyc), .dBusWishbone_STB(d_stb), .dBusWishbone_ADR(d_adr), .dBusWishbone_WE(ext_we),
    .dBusWishbone_SEL(ext_sel), .dBusWishbone_DAT_MOSI(ext_dat_w), .dBusWishbone_ACK(d_ack | core_ack | ext_ack),
    .dBusWishbone_DAT_MISO(d_ack ? d_word : core_ack ? core_word : ext_dat_r), .dBusWishbone_ERR(1'b0),
    .dBusWishbone_CTI(), .dBusWishbone_BTE()
  );

  // Who takes an access of the data bus.
  assign ext_address = {d_adr, 2'b00};
  wire [31:0] offset = ext_address - base_held;
  wire asks = d_cyc & d_stb, is_whole = &ext_sel;
  wire at_code = ext_address - `CODE_START < `CODE_BYTES & ~ext_we;
  wire at_data = ext_address - `DATA_START < `DATA_BYTES;
  wire at_core = offset < `CORE_BYTES;
  wire at_console = offset == `CONSOLE & is_whole;
  wire at_exit = offset == `EXIT & is_whole & ext_we;
  wire at_cycles = offset - `CYCLES < 8 & ~ext_we;
  wire is_here = at_code | at_data | at_console | at_exit | at_cycles;
  wire takes = asks & is_here & ~d_ack & ~rst;
  assign ext_stb = asks & ~is_here & ~at_core;

  pairc_core core (
    .clk(clk), .rst(rst), .irq(core_irq),
    .wb_cyc(d_cyc & at_core), .wb_stb(d_stb), .wb_we(ext_we), .wb_adr(offset[$clog2(`CORE_BYTES) - 1:2]),
    .wb_sel(ext_sel), .wb_dat_w(ext_dat_w), .wb_dat_r(core_word), .wb_ack(core_ack), .wb_err(refused)
  );

  // Each read goes straight into a register, and each memory has one port for writing, so that block RAM can serve.
  reg [31:0] code [0:`CODE_BYTES / 4 - 1];
  reg [31:0] data [0:`DATA_BYTES / 4 - 1];
  reg [31:0] code_word, data_word, register_word, fetched_word, boot_word;
  reg from_code, from_data, fetched_code;
  wire [31:0] fetched = {i_adr, 2'b00};
  wire loads = rst & load;
  wire [31:0] address = rst ? load_address : ext_address, written = rst ? load_data : ext_dat_w;
  wire loads_data = loads & load_address - `DATA_START < `DATA_BYTES;
  wire [3:0] lanes = {4{loads_data}} | {4{takes & at_data & ext_we}} & ext_sel;
  integer lane;
  always @(posedge clk) begin
    if (loads & load_address - `CODE_START < `CODE_BYTES) code[address[CODE_BITS - 1:2]] <= written;
    else code_word <= code[address[CODE_BITS - 1:2]];
    if (~rst) fetched_word <= code[fetched[CODE_BITS - 1:2]];
    for (lane = 0; lane < 4; lane = lane + 1)
      if (lanes[lane]) data[address[DATA_BITS - 1:2]][8 * lane +: 8] <= written[8 * lane +: 8];
    if (lanes == 0) data_word <= data[address[DATA_BITS - 1:2]];
  end
  assign d_word = from_code ? code_word : from_data ? data_word : register_word;
  assign i_word = fetched_code ? fetched_word : boot_word;

  always @(posedge clk) begin
    d_ack <= takes;
    console_sent <= takes & at_console & ext_we;
    console_taken <= takes & at_console & ~ext_we;
    exited <= takes & at_exit;
    cycles <= rst ? 64'd0 : cycles + 64'd1;
    if (takes & at_console) console_out <= ext_dat_w[7:0];
    if (takes & at_exit) status <= ext_dat_w;
    {from_code, from_data} <= {at_code, at_data};
    register_word <= at_console ? console_in : offset == `CYCLES ? cycles[31:0] : cycles[63:32];
  end

  // VexRiscv masks its interrupts in a register of its own, which firmware for the chip knows nothing of. Four
  // instructions open that mask, and jump to the firmware. The cache fetches ahead, so a fetch from elsewhere is no
  // error: it gives zero, which is an illegal instruction.
  wire [19:0] entry_high = entry_held[31:12] + {19'b0, entry_held[11]};
  always @(posedge clk) begin
    i_ack <= i_cyc & i_stb & ~i_ack & ~rst;
    fetched_code <= fetched - `CODE_START < `CODE_BYTES;
    case (fetched)
      BOOT: boot_word <= 32'h00100293;                     // li t0, 1
      BOOT + 4: boot_word <= 32'hbc029073;                 // csrw 0xbc0, t0
      BOOT + 8: boot_word <= {entry_high, 12'h2b7};        // lui t0, %hi(entry)
      BOOT + 12: boot_word <= {entry_held[11:0], 20'h28067};  // jr %lo(entry)(t0)
      default: boot_word <= 32'b0;
    endcase
  end
endmodule
