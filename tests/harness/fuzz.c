/* Feeds the harness noise, well-formed frames with any content, and damaged ones. */
#include <stdio.h>
#include <stdlib.h>

#include "model_verify.h"

static unsigned long replies[256];
static uint8_t reply[256];
static size_t reply_length;

static unsigned below(unsigned limit) { return (unsigned)rand() % limit; }

/* Every reply must be a whole frame of at most 63 bytes. */
static void receive(uint8_t byte)
{
    if (byte) {
        if (reply_length == 61) abort();
        reply[reply_length++] = byte;
    } else if (reply_length) {
        if (!model_verify_decode(reply, reply_length)) abort();
        replies[reply[1]]++;
        reply_length = 0;
    }
}

static size_t request(uint8_t *frame)
{
    size_t size = below(2) ? below(7) : below(MODEL_VERIFY_FRAME - 6), end = size + 7;
    for (size_t i = 1; i < end; i++) frame[i] = (uint8_t)(below(3) ? below(256) : 0);
    if (below(8)) frame[1] = (uint8_t)below(9);
    if (below(2)) frame[4] = frame[5] = frame[6] = 0; /* an offset near the buffers' ends */
    uint32_t crc = model_verify_crc(frame + 1, size + 2);
    model_verify_copy(frame + 3 + size, &crc, 4);
    frame[0] = 0;
    for (size_t i = end, next = end; i--;) {
        if (frame[i] == 0) frame[i] = (uint8_t)(next - i), next = i;
    }
    return end;
}

int main(void)
{
    model_verify_t *v = malloc(sizeof *v);
    model_verify_init(v, receive, NULL);
    for (long round = 0; round < 100000; round++) {
        uint8_t frame[600];
        size_t length = request(frame);
        if (!below(8)) frame[below((unsigned)length)] = (uint8_t)below(256);
        if (!below(16)) length = below((unsigned)length);
        if (!below(32)) while (length < sizeof frame) frame[length++] = (uint8_t)(1 + below(255));
        if (!below(2000)) model_verify_init(v, receive, NULL);
        /* ASan cannot see an overrun from one member into the next, but this does. */
        const model_verify_t before = *v;
        for (size_t i = 0; i < length; i++) model_verify_feed(v, frame[i]);
        model_verify_feed(v, 0);
        if (v->write_byte != before.write_byte || v->read_clock != before.read_clock) abort();
        for (size_t i = 0; frame[1] == MODEL_VERIFY_WRITE && i < sizeof v->result; i++) {
            if (((const uint8_t *)&v->result)[i] != ((const uint8_t *)&before.result)[i]) abort();
        }
    }
    for (int kind = MODEL_VERIFY_DONE; kind <= MODEL_VERIFY_REFUSED; kind++) printf("%lu\n", replies[kind]);
    free(v);
    return 0;
}
