// A loop that outlasts many slices keeps its carry and its registers.
// Each round: bypassed 2
// At most: budget 0
// Tiers: optimised
#include "snippet.h"

SNIPPET(long_addition, R"(
	mov ecx, 50000
1:	adc r9, r10
	adc r10, r11
	adc r11, rax
	dec ecx
	jnz 1b
)");

void step(int round)
{
	choose_registers(round);
	run_snippet(long_addition);
}
