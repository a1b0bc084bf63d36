/* Runs an exported model's test input on an ATmega1284P, whose `int` has 16 bits. It prints hexadecimal numbers: the
 * class and the bits of each score, and then the same as the export expects them. */
#include "model_test.h"

#include <avr/io.h>
#include <avr/sleep.h>
#include <string.h>

static void put(char letter) {
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = letter;
}

static void print(uint32_t number) {
    put(' ');
    for (int shift = 28; shift >= 0; shift -= 4)
        put("0123456789abcdef"[number >> shift & 15]);
    put('\n');
}

static void print_answer(int chosen, const float *scores) {
    print((uint32_t)chosen);
    for (int i = 0; i < MODEL_CLASSES; i++) {
        uint32_t bits;
        memcpy(&bits, scores + i, sizeof bits);
        print(bits);
    }
}

int main(void) {
    float scores[MODEL_CLASSES];
    UCSR0B = 1 << TXEN0;
    print_answer(model_predict(model_test_input, scores), scores);
    print_answer(MODEL_TEST_CLASS, model_test_scores);
    sleep_mode(); /* with interrupts off, this ends the simulator */
    return 0;
}
