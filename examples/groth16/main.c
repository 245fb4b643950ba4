/* Reads a verifying key, a statement and a proof from the console. Only the proof may come from a stranger. */
#include "pairc_host.h"
#include "groth16.h"

int main(void)
{
    struct {
        pairc_groth16_key key;
        pairc_fq statement[2];
        pairc_groth16_proof proof;
    } in;
    bool ok;
    if (host_read(&in, sizeof in) != sizeof in || pairc_groth16(&in.key, in.statement, &in.proof, &ok) != PAIRC_OK)
        return 2;
    host_print(ok ? "valid\n" : "invalid\n");
    return !ok;
}
