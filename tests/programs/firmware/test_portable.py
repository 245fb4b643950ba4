"""The host's layer on boards without the chip's units: the chip with none, and a Cortex-M4."""

import random
import shutil
import subprocess
from hashlib import sha256

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

import pairc
from pairc.isa import load_machine, read_rom
from support import cortex_m
from support.bls import LONG, POP, secret_key
from support.firmware import GCC, build

BARE = {"sha": False, "aes": False, "base": 0x50000000}
WITH_PORT = ['-DPAIRC_PORT="board.h"']
MAIN = """
int main(void)
{
    static uint8_t head[3], data[300], digest[32];
    while (host_read(head, 3)) {
        if (head[0] == 's') {
            host_sha256_begin();
            host_sha256_update(data, host_read(data, head[1]));
            host_sha256_update(data + 1, host_read(data + 1, head[2]));
            host_sha256_finish(digest);
            host_write(digest, 32);
        } else {
            host_read(data, 16u + head[1]);
            (head[0] == 'e' ? host_aes_encrypt : host_aes_decrypt)(data + 16, head[1], data, data);
            host_write(data, 16);
        }
    }
    return 0;
}
"""


@pytest.fixture(scope="module", params=[(None, "-Os"), (None, "-O3"), (GCC, "-Os"), (GCC, "-O3")], ids=str)
def bare(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bare")
    (folder / "board.h").write_text("#define PAIRC_BASE 0x50000000\n")
    cc, level = request.param
    elf = build(folder, MAIN, cc, [level, *WITH_PORT])
    return lambda input: pairc.run_firmware(elf, input=input, **BARE)


def test_sha256_of_every_size_in_two_parts(bare):
    draw = random.Random(1)
    messages = [(draw.randbytes(size), draw.randint(0, size)) for size in range(200)]
    given = b"".join(b"s" + bytes([cut, len(each) - cut]) + each for each, cut in messages)
    assert bare(given).output == b"".join(sha256(each).digest() for each, _ in messages)


@pytest.mark.parametrize("size", [16, 32])
def test_aes_both_ways(bare, size):
    draw = random.Random(size)
    given = expected = b""
    for _ in range(12):
        key, block = draw.randbytes(size), draw.randbytes(16)
        cipher = Cipher(algorithms.AES(key), modes.ECB())
        given += b"e" + bytes([size, 0]) + block + key + b"d" + bytes([size, 0]) + block + key
        expected += cipher.encryptor().update(block) + cipher.decryptor().update(block)
    assert bare(given).output == expected


def test_no_secret_changes_the_path_or_the_time(bare):
    results = []
    for data in (bytes(48), b"\xff" * 48, random.Random(2).randbytes(48), random.Random(3).randbytes(48)):
        results.append(bare(b"s\x20\x10" + data + b"e\x20\0" + data + b"d\x10\0" + data[:32]))
    assert len({(each.path, each.cycles) for each in results}) == 1
    assert len({each.output for each in results}) == 4


OWN = """#define PAIRC_SHA256_BEGIN() host_print("(")
#define PAIRC_SHA256_UPDATE(bytes, size) host_write(bytes, size)
#define PAIRC_SHA256_FINISH(digest) (host_print(")"), memset(digest, 'D', 32))
#define PAIRC_AES(encrypting, key, key_size, block, result) memcpy(result, encrypting ? key + key_size - 16 : block, 16)
#define PAIRC_RANDOM(words, count) do { for (uint32_t i = 0; i < count; i++) words[i] = 0x52525252; } while (0)
"""


def test_a_port_brings_its_own_hash_cipher_and_generator(tmp_path):
    (tmp_path / "board.h").write_text(OWN)
    main = MAIN.replace("    return 0;", "    host_random(data, 70);\n    host_write(data, 70);\n    return 0;")
    given = b"s\2\1abc" + b"e\x20\0" + b"B" * 16 + b"k" * 16 + b"K" * 16
    result = pairc.run_firmware(build(tmp_path, main, flags=WITH_PORT), input=given, sha=False, aes=False)
    assert result.output == b"(abc)" + b"D" * 32 + b"K" * 16 + b"R" * 70


@pytest.mark.parametrize("call", ["host_random", "protocol_random_scalar"])
def test_firmware_that_wants_random_bits_does_not_link_without_a_source(tmp_path, call):
    pairc.write_protocols(["common"], tmp_path)
    arguments = "key, 32" if call == "host_random" else "key"
    main = f'#include "common/protocol.h"\nint main(void) {{ uint8_t key[32]; {call}({arguments}); return 0; }}'
    for port in (cortex_m.PORT, None):
        with pytest.raises(RuntimeError, match=f"{call}_needs_PAIRC_RANDOM_in_the_port"):
            cortex_m.build(tmp_path, main, port)


def c_bytes(name, data):
    return f"static const uint8_t {name}[] = {{{', '.join(map(str, data))}}};\n"


SECRET = secret_key("board")
SIGNED = '#include "bls.h"\n' + c_bytes("key", LONG.public_key(SECRET))
SIGNED += c_bytes("signature", LONG.sign(POP, SECRET, b"yes"))
VERIFIER = f"""{SIGNED}
static protocol_status polled(const char *message)
{{
    protocol_job job;
    protocol_status status;
    bls_verify_start(&job, BLS_POP, key, message, 3, signature);
    while ((status = protocol_poll(&job)) == PAIRC_PENDING)
        continue;
    return status;
}}

int main(void)
{{
    if (bls_verify(BLS_POP, key, "yes", 3, signature) != PROTOCOL_OK || polled("yes") != PROTOCOL_OK)
        return 1;
    return bls_verify(BLS_POP, key, "no!", 3, signature) + polled("no!");
}}
"""
TWICE_REJECTED = 2 * 17


@pytest.mark.slow
def test_a_signature_is_verified_on_the_chip_with_no_sha_unit(tmp_path):
    (tmp_path / "board.h").write_text("#define PAIRC_BASE 0x50000000\n#define PAIRC_SLEEP() rest()\nvoid rest(void);\n")
    main = VERIFIER.replace("        continue;", "        rest();")
    main += "void rest(void) { for (volatile int i = 300; i; i--) continue; }\n"
    elf = build(tmp_path, main, flags=WITH_PORT, protocols=["bls"])
    assert pairc.run_firmware(elf, **BARE).status == TWICE_REJECTED


def test_a_signature_is_verified_on_a_cortex_m4(tmp_path):
    pairc.write_protocols(["bls"], tmp_path)
    host = cortex_m.Board(cortex_m.build(tmp_path, VERIFIER), read_rom(load_machine().description.rom))
    assert (host.run(), host.coprocessor.faults) == (TWICE_REJECTED, [])
    assert host.coprocessor.multiplications > 4 * 17_000


RESTLESS = """
static protocol_job job;
volatile uint8_t refused, served;
void handler(void)
{
    *(protocol_poll(&job) == PAIRC_BUSY ? &refused : &served) = 1;
}

int main(void)
{
    protocol_status status;
    bls_verify_start(&job, BLS_POP, key, "yes", 3, signature);
    while ((status = protocol_poll(&job)) == PAIRC_PENDING)
        continue;
    return status;
}
"""


def test_a_handler_may_poll_a_job_that_the_main_loop_polls(tmp_path):
    pairc.write_protocols(["bls"], tmp_path)
    elf = cortex_m.build(tmp_path, SIGNED + RESTLESS)
    host = cortex_m.Board(elf, read_rom(load_machine().description.rom))
    assert host.run(20_000) is None
    while (status := host.run(7)) is None:
        if not host.masked:
            host.interrupt()
    assert (status, host.variable("refused"), host.variable("served")) == (0, b"\1", b"\1")


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler for this computer")
def test_the_files_link_beside_a_libc_with_no_port_and_no_special_option(tmp_path):
    sources = [str(path) for path in pairc.write_protocols(["kzg"], tmp_path) if path.suffix == ".c"]
    main = """#include <stdio.h>
    #include <string.h>
    #include "kzg.h"
    int main(void) { uint8_t digest[32]; host_sha256("abc", 3, digest); fwrite(digest, 1, 32, stdout); }"""
    (tmp_path / "main.c").write_text(main)
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wmissing-prototypes", "-Wshadow", "-Werror"]
    done = subprocess.run(["cc", *strict, "-I.", "main.c", *sources, "-o", "main"], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert subprocess.run([tmp_path / "main"], capture_output=True).stdout == sha256(b"abc").digest()
