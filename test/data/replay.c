/* Steps an exported machine through rows of "step input...", and prints "state output..." for each. */
#define ESMAC_DECLARATIONS_ONLY
#include "machine.c"

#include <stdio.h>

int main(void)
{
    struct esmac_machine machine;
    float in[ESMAC_INPUTS], out[ESMAC_OUTPUTS];
    int step;
    while (scanf("%d", &step) == 1) {
        if (step == 1) esmac_reset(&machine);
        for (int i = 0; i < ESMAC_INPUTS; i++) {
            if (scanf("%f", &in[i]) != 1) return 1;
        }
        for (const char *byte = esmac_state_names[esmac_step(&machine, in, out)]; *byte; byte++) {
            printf("%02x", (unsigned char)*byte);
        }
        for (int i = 0; i < ESMAC_OUTPUTS; i++) printf(" %.9g", out[i]);
        printf("\n");
    }
    return 0;
}
