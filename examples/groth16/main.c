/* Reads a verifying key, a statement and a proof from the console. All but the key may be a stranger's. */
#include "pairc_host.h"
#include "groth16.h"

int main(void)
{
    struct {
        pairc_groth16_key key;
        pairc_groth16_statement statement;
        pairc_groth16_proof proof;
    } in;
    if (host_read(&in, sizeof in) != sizeof in)
        return 2;
    bool ok = false; /* An invalid input leaves it so. */
    const pairc_status status = pairc_groth16(&in.key, &in.statement, &in.proof, &ok);
    if (status != PAIRC_OK && status != PAIRC_INVALID_INPUT)
        return 2;
    host_print(ok ? "valid\n" : "invalid\n");
    return !ok;
}
