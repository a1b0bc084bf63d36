/* Learns which points lie within a circle: cc search.c $(pkg-config --cflags --libs nas) && ./a.out */
#include <nas/nas.h>

#include <stdio.h>
#include <stdlib.h>

int main(void) {
    float points[1000][2], fresh[2][2] = {{0.1f, 0.2f}, {0.9f, 0.9f}};
    int32_t inside[1000];
    for (int i = 0; i < 1000; i++) {
        float x = points[i][0] = (float)drand48(), y = points[i][1] = (float)drand48();
        inside[i] = x * x + y * y < 0.6f;
    }

    nas_data data = {.examples = points, .shape = {1000, 2}, .classes = inside};
    const char *settings[] = {"search.trials=8", "final.epochs=50", NULL};
    nas_search_options options = {.config = "mcu", .settings = settings};
    nas_error error = {0};
    nas_model *model = NULL;
    double chances[2][2]; /* for each fresh point, of the classes 0 and 1 */
    if (nas_search(&data, "circle", &options, &error) == 0 && (model = nas_model_open("circle", NULL, &error)) &&
        nas_predict(model, &(nas_data){.examples = fresh, .shape = {2, 2}}, chances[0], &error) == 0 &&
        nas_export(model, &(nas_export_options){.c = "firmware"}, &error) == 0)
        printf("inside: %.2f and %.2f\n", chances[0][1], chances[1][1]);
    else
        fprintf(stderr, "%s\n", error.message);
    nas_model_close(model);
    return error.status;
}
