/* Reads three shares from the console, and prints the group's signature. A share is its signer's number, which
 * must be below q, and the bytes that this signer sent. */
#include "pairc_host.h"
#include "threshold.h"

int main(void)
{
    pairc_threshold_share shares[3];
    pairc_compressed_g2 signature;
    bool ok;
    if (host_read(shares, sizeof shares) != sizeof shares || pairc_threshold(shares, &signature, &ok) != PAIRC_OK)
        return 2;
    if (ok)
        host_print_hex(signature.bytes, sizeof signature.bytes);
    host_print(ok ? "\n" : "invalid\n");
    return !ok;
}
