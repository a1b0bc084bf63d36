/* Prints the objects in an exported model's test input: their count, and for each its class and the bits of its score
 * and its centre. */
#include "model_test.h"
#include "start.h"

static __attribute__((noinline)) void run(void) {
    static model_object objects[64];
    int count = model_locate(model_test_input, objects, 64);
    print((uint32_t)count);
    for (const model_object *object = objects; object < objects + count; object++) {
        const union {
            float values[3];
            uint32_t bits[3];
        } numbers = {{object->score, object->x, object->y}};
        print((uint32_t)object->class_index);
        for (int i = 0; i < 3; i++)
            print(numbers.bits[i]);
    }
}
