/* Firmware of release 0.1: it prints what sample.pair gives for k = 6 and the stream 2, 0, 3. */
#include "pairc_host.h"
#include "sample.h"

int main(void)
{
    static pairc_fq k, m;
    static pairc_fp6 a, b;
    static pairc_e1 p, r;
    static pairc_fp x, y, sum;
    static pairc_word count;
    static const uint8_t stream[] = {2, 0, 3};

    k.bytes[31] = 6;
    pairc_status status = pairc_sample_begin(&k, &a, &p);
    for (int i = 0; i < 3 && status == PAIRC_OK; i++) {
        x.bytes[47] = stream[i];
        status = pairc_sample_next(&x, &y);
        host_print_number(y.bytes[47]);
        host_print(" ");
    }
    if (status == PAIRC_OK)
        status = pairc_sample_finish(&m, &b, &r, &sum, &count);
    host_print_number(m.bytes[30] * 256 + m.bytes[31]);
    return status;
}
