// The whole system on a ULX3S. No board has run this.
// After power-on it copies the firmware from a ROM into the code memory, and starts it. The console has no input, and
// its output goes to the USB serial port. LED 0: the firmware has ended; 1: with a status that is not 0; 2: it is stuck
// on an access that nothing takes.
`include "firmware.vh"
`include "pairc_system.v"
`include "vexriscv.v"
`include "pairc_core.v"

module ulx3s (
  input wire clk_25mhz,
  output wire ftdi_rxd,
  output reg [2:0] led = 0
);
  // Half the board's clock leaves a wide margin, wherever the placer puts things.
  reg clk = 0;
  always @(posedge clk_25mhz) clk <= ~clk;

  reg [31:0] firmware [0:`FIRMWARE_WORDS - 1];
  initial $readmemh("firmware.hex", firmware);
  reg [31:0] copied = 0, load_address, load_data;
  reg rst = 1, load = 0;
  always @(posedge clk) begin
    load <= copied < `FIRMWARE_WORDS;
    load_address <= `CODE_START + 4 * copied;
    load_data <= firmware[copied[$clog2(`FIRMWARE_WORDS) - 1:0]];
    if (copied <= `FIRMWARE_WORDS) copied <= copied + 1;
    else rst <= 0;
  end

  wire sent, exited, unanswered, refused;
  wire [7:0] character;
  wire [31:0] status;
  pairc_system system (
    .clk(clk), .rst(rst), .entry(`ENTRY), .base(`BASE), .load(load), .load_address(load_address), .load_data(load_data),
    .console_in(32'hffff_ffff), .console_out(character), .console_sent(sent), .exited(exited), .status(status),
    .ext_stb(unanswered), .ext_dat_r(32'b0), .ext_ack(1'b0), .ext_irq(1'b0), .refused(refused)
  );
  always @(posedge clk)
    if (!rst) led <= led | {unanswered | refused, exited & (status != 0), exited};

  serial_port #(.CYCLES_PER_BIT(12_500_000 / 115_200)) port (.clk(clk), .send(sent), .data(character), .line(ftdi_rxd));
endmodule

// Eight bits, no parity and one stop bit. The firmware never waits, so up to 2,047 bytes do. More than that are lost.
module serial_port #(parameter CYCLES_PER_BIT = 1) (
  input wire clk,
  input wire send,
  input wire [7:0] data,
  output reg line = 1
);
  reg [7:0] queue [0:2047];
  reg [10:0] written = 0, taken = 0;
  reg [7:0] first;
  reg has_first = 0;
  always @(posedge clk) begin
    if (send && written + 11'd1 != taken) begin
      queue[written] <= data;
      written <= written + 1;
    end
    first <= queue[taken];
    has_first <= written != taken;
  end

  // What is left of a frame, lowest bit first. Its highest one is the stop bit.
  reg [8:0] frame = 0;
  reg [$clog2(CYCLES_PER_BIT) - 1:0] delay = 0;
  always @(posedge clk)
    if (delay != 0) delay <= delay - 1;
    else begin
      delay <= CYCLES_PER_BIT - 1;
      if (frame != 0) {frame, line} <= {1'b0, frame};
      else if (has_first) begin
        {frame, line} <= {1'b1, first, 1'b0};
        taken <= taken + 1;
      end
    end
endmodule
