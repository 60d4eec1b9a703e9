/* SPDX-License-Identifier: GPL-2.0 */
/* Made by scripts/make_opcodes.py. Do not edit. The fields are those of struct opcode. */
{ KEY(LEGACY, 0, 0x00, NP), REG | MEM, 0x01, 0xff, GET8, PUT8, ZERO, 0, 1, 0, UB_OP_OTHER }, /* add */
{ KEY(LEGACY, 0, 0x01, NP), REG | MEM, 0x01, 0xff, GET, PUT, ZERO, 0, 4, 0, UB_OP_ZERO_EXTEND }, /* add */
{ KEY(LEGACY, 0, 0x01, NP), REG | MEM, 0x10, 0xff, GET, PUT, ZERO, 0, 8, 0, UB_OP_OTHER }, /* add */
{ KEY(LEGACY, 0, 0x01, P66), REG | MEM, 0x01, 0xff, GET, PUT, ZERO, 0, 2, 0, UB_OP_OTHER }, /* add */
{ KEY(LEGACY, 0, 0x02, NP), REG | MEM, 0x01, 0xff, PUT8, GET8, ZERO, 0, 0, 0, UB_OP_OTHER }, /* add */
{ KEY(LEGACY, 0, 0x03, NP), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* add */
{ KEY(LEGACY, 0, 0x03, NP), REG | MEM, 0x10, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* add */
{ KEY(LEGACY, 0, 0x03, P66), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* add */
{ KEY(LEGACY, 0, 0x04, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 1, 0, 1, UB_OP_OTHER }, /* add */
{ KEY(LEGACY, 0, 0x05, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 4, 0, 1, UB_OP_ZERO_EXTEND }, /* add */
{ KEY(LEGACY, 0, 0x05, NP), 0, 0x10, 0xff, ZERO, ZERO, ZERO, 4, 0, 1, UB_OP_ADD }, /* add */
{ KEY(LEGACY, 0, 0x05, P66), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 2, 0, 1, UB_OP_OTHER }, /* add */
{ KEY(LEGACY, 0, 0x08, NP), REG | MEM, 0x01, 0xff, GET8, PUT8, ZERO, 0, 1, 0, UB_OP_OTHER }, /* or */
{ KEY(LEGACY, 0, 0x09, NP), REG | MEM, 0x01, 0xff, GET, PUT, ZERO, 0, 4, 0, UB_OP_ZERO_EXTEND }, /* or */
{ KEY(LEGACY, 0, 0x09, NP), REG | MEM, 0x10, 0xff, GET, PUT, ZERO, 0, 8, 0, UB_OP_OTHER }, /* or */
{ KEY(LEGACY, 0, 0x09, P66), REG | MEM, 0x01, 0xff, GET, PUT, ZERO, 0, 2, 0, UB_OP_OTHER }, /* or */
{ KEY(LEGACY, 0, 0x0a, NP), REG | MEM, 0x01, 0xff, PUT8, GET8, ZERO, 0, 0, 0, UB_OP_OTHER }, /* or */
{ KEY(LEGACY, 0, 0x0b, NP), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* or */
{ KEY(LEGACY, 0, 0x0b, NP), REG | MEM, 0x10, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* or */
{ KEY(LEGACY, 0, 0x0b, P66), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* or */
{ KEY(LEGACY, 0, 0x0c, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 1, 0, 1, UB_OP_OTHER }, /* or */
{ KEY(LEGACY, 0, 0x0d, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 4, 0, 1, UB_OP_ZERO_EXTEND }, /* or */
{ KEY(LEGACY, 0, 0x0d, NP), 0, 0x10, 0xff, ZERO, ZERO, ZERO, 4, 0, 1, UB_OP_OR }, /* or */
{ KEY(LEGACY, 0, 0x0d, P66), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 2, 0, 1, UB_OP_OTHER }, /* or */
{ KEY(LEGACY, 0, 0x10, NP), REG | MEM, 0x01, 0xff, GET8, PUT8, ZERO, 0, 1, 0, UB_OP_OTHER }, /* adc */
{ KEY(LEGACY, 0, 0x11, NP), REG | MEM, 0x01, 0xff, GET, PUT, ZERO, 0, 4, 0, UB_OP_ZERO_EXTEND }, /* adc */
{ KEY(LEGACY, 0, 0x11, NP), REG | MEM, 0x10, 0xff, GET, PUT, ZERO, 0, 8, 0, UB_OP_OTHER }, /* adc */
{ KEY(LEGACY, 0, 0x11, P66), REG | MEM, 0x01, 0xff, GET, PUT, ZERO, 0, 2, 0, UB_OP_OTHER }, /* adc */
{ KEY(LEGACY, 0, 0x12, NP), REG | MEM, 0x01, 0xff, PUT8, GET8, ZERO, 0, 0, 0, UB_OP_OTHER }, /* adc */
{ KEY(LEGACY, 0, 0x13, NP), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* adc */
{ KEY(LEGACY, 0, 0x13, NP), REG | MEM, 0x10, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* adc */
{ KEY(LEGACY, 0, 0x13, P66), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* adc */
{ KEY(LEGACY, 0, 0x14, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 1, 0, 1, UB_OP_OTHER }, /* adc */
{ KEY(LEGACY, 0, 0x15, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 4, 0, 1, UB_OP_ZERO_EXTEND }, /* adc */
{ KEY(LEGACY, 0, 0x15, NP), 0, 0x10, 0xff, ZERO, ZERO, ZERO, 4, 0, 1, UB_OP_OTHER }, /* adc */
{ KEY(LEGACY, 0, 0x15, P66), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 2, 0, 1, UB_OP_OTHER }, /* adc */
{ KEY(LEGACY, 0, 0x18, NP), REG | MEM, 0x01, 0xff, GET8, PUT8, ZERO, 0, 1, 0, UB_OP_OTHER }, /* sbb */
{ KEY(LEGACY, 0, 0x19, NP), REG | MEM, 0x01, 0xff, GET, PUT, ZERO, 0, 4, 0, UB_OP_ZERO_EXTEND }, /* sbb */
{ KEY(LEGACY, 0, 0x19, NP), REG | MEM, 0x10, 0xff, GET, PUT, ZERO, 0, 8, 0, UB_OP_OTHER }, /* sbb */
{ KEY(LEGACY, 0, 0x19, P66), REG | MEM, 0x01, 0xff, GET, PUT, ZERO, 0, 2, 0, UB_OP_OTHER }, /* sbb */
{ KEY(LEGACY, 0, 0x1a, NP), REG | MEM, 0x01, 0xff, PUT8, GET8, ZERO, 0, 0, 0, UB_OP_OTHER }, /* sbb */
{ KEY(LEGACY, 0, 0x1b, NP), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* sbb */
{ KEY(LEGACY, 0, 0x1b, NP), REG | MEM, 0x10, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* sbb */
{ KEY(LEGACY, 0, 0x1b, P66), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* sbb */
{ KEY(LEGACY, 0, 0x1c, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 1, 0, 1, UB_OP_OTHER }, /* sbb */
{ KEY(LEGACY, 0, 0x1d, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 4, 0, 1, UB_OP_ZERO_EXTEND }, /* sbb */
{ KEY(LEGACY, 0, 0x1d, NP), 0, 0x10, 0xff, ZERO, ZERO, ZERO, 4, 0, 1, UB_OP_OTHER }, /* sbb */
{ KEY(LEGACY, 0, 0x1d, P66), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 2, 0, 1, UB_OP_OTHER }, /* sbb */
{ KEY(LEGACY, 0, 0x20, NP), REG | MEM, 0x01, 0xff, GET8, PUT8, ZERO, 0, 1, 0, UB_OP_OTHER }, /* and */
{ KEY(LEGACY, 0, 0x21, NP), REG | MEM, 0x01, 0xff, GET, PUT, ZERO, 0, 4, 0, UB_OP_ZERO_EXTEND }, /* and */
{ KEY(LEGACY, 0, 0x21, NP), REG | MEM, 0x10, 0xff, GET, PUT, ZERO, 0, 8, 0, UB_OP_OTHER }, /* and */
{ KEY(LEGACY, 0, 0x21, P66), REG | MEM, 0x01, 0xff, GET, PUT, ZERO, 0, 2, 0, UB_OP_OTHER }, /* and */
{ KEY(LEGACY, 0, 0x22, NP), REG | MEM, 0x01, 0xff, PUT8, GET8, ZERO, 0, 0, 0, UB_OP_OTHER }, /* and */
{ KEY(LEGACY, 0, 0x23, NP), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* and */
{ KEY(LEGACY, 0, 0x23, NP), REG | MEM, 0x10, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* and */
{ KEY(LEGACY, 0, 0x23, P66), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* and */
{ KEY(LEGACY, 0, 0x24, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 1, 0, 1, UB_OP_OTHER }, /* and */
{ KEY(LEGACY, 0, 0x25, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 4, 0, 1, UB_OP_ZERO_EXTEND }, /* and */
{ KEY(LEGACY, 0, 0x25, NP), 0, 0x10, 0xff, ZERO, ZERO, ZERO, 4, 0, 1, UB_OP_AND }, /* and */
{ KEY(LEGACY, 0, 0x25, P66), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 2, 0, 1, UB_OP_OTHER }, /* and */
{ KEY(LEGACY, 0, 0x28, NP), REG | MEM, 0x01, 0xff, GET8, PUT8, ZERO, 0, 1, 0, UB_OP_OTHER }, /* sub */
{ KEY(LEGACY, 0, 0x29, NP), REG | MEM, 0x01, 0xff, GET, PUT, ZERO, 0, 4, 0, UB_OP_ZERO_EXTEND }, /* sub */
{ KEY(LEGACY, 0, 0x29, NP), REG | MEM, 0x10, 0xff, GET, PUT, ZERO, 0, 8, 0, UB_OP_OTHER }, /* sub */
{ KEY(LEGACY, 0, 0x29, P66), REG | MEM, 0x01, 0xff, GET, PUT, ZERO, 0, 2, 0, UB_OP_OTHER }, /* sub */
{ KEY(LEGACY, 0, 0x2a, NP), REG | MEM, 0x01, 0xff, PUT8, GET8, ZERO, 0, 0, 0, UB_OP_OTHER }, /* sub */
{ KEY(LEGACY, 0, 0x2b, NP), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* sub */
{ KEY(LEGACY, 0, 0x2b, NP), REG | MEM, 0x10, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* sub */
{ KEY(LEGACY, 0, 0x2b, P66), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* sub */
{ KEY(LEGACY, 0, 0x2c, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 1, 0, 1, UB_OP_OTHER }, /* sub */
{ KEY(LEGACY, 0, 0x2d, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 4, 0, 1, UB_OP_ZERO_EXTEND }, /* sub */
{ KEY(LEGACY, 0, 0x2d, NP), 0, 0x10, 0xff, ZERO, ZERO, ZERO, 4, 0, 1, UB_OP_SUB }, /* sub */
{ KEY(LEGACY, 0, 0x2d, P66), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 2, 0, 1, UB_OP_OTHER }, /* sub */
{ KEY(LEGACY, 0, 0x30, NP), REG | MEM, 0x01, 0xff, GET8, PUT8, ZERO, 0, 1, 0, UB_OP_OTHER }, /* xor */
{ KEY(LEGACY, 0, 0x31, NP), REG | MEM, 0x01, 0xff, GET, PUT, ZERO, 0, 4, 0, UB_OP_ZERO_EXTEND }, /* xor */
{ KEY(LEGACY, 0, 0x31, NP), REG | MEM, 0x10, 0xff, GET, PUT, ZERO, 0, 8, 0, UB_OP_OTHER }, /* xor */
{ KEY(LEGACY, 0, 0x31, P66), REG | MEM, 0x01, 0xff, GET, PUT, ZERO, 0, 2, 0, UB_OP_OTHER }, /* xor */
{ KEY(LEGACY, 0, 0x32, NP), REG | MEM, 0x01, 0xff, PUT8, GET8, ZERO, 0, 0, 0, UB_OP_OTHER }, /* xor */
{ KEY(LEGACY, 0, 0x33, NP), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* xor */
{ KEY(LEGACY, 0, 0x33, NP), REG | MEM, 0x10, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* xor */
{ KEY(LEGACY, 0, 0x33, P66), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* xor */
{ KEY(LEGACY, 0, 0x34, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 1, 0, 1, UB_OP_OTHER }, /* xor */
{ KEY(LEGACY, 0, 0x35, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 4, 0, 1, UB_OP_ZERO_EXTEND }, /* xor */
{ KEY(LEGACY, 0, 0x35, NP), 0, 0x10, 0xff, ZERO, ZERO, ZERO, 4, 0, 1, UB_OP_OTHER }, /* xor */
{ KEY(LEGACY, 0, 0x35, P66), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 2, 0, 1, UB_OP_OTHER }, /* xor */
{ KEY(LEGACY, 0, 0x38, NP), REG | MEM, 0x01, 0xff, GET8, GET8, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmp */
{ KEY(LEGACY, 0, 0x39, NP), REG | MEM, 0x11, 0xff, GET, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmp */
{ KEY(LEGACY, 0, 0x39, P66), REG | MEM, 0x01, 0xff, GET, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmp */
{ KEY(LEGACY, 0, 0x3a, NP), REG | MEM, 0x01, 0xff, GET8, GET8, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmp */
{ KEY(LEGACY, 0, 0x3b, NP), REG | MEM, 0x11, 0xff, GET, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmp */
{ KEY(LEGACY, 0, 0x3b, P66), REG | MEM, 0x01, 0xff, GET, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmp */
{ KEY(LEGACY, 0, 0x3c, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 1, 0, 0, UB_OP_OTHER }, /* cmp */
{ KEY(LEGACY, 0, 0x3d, NP), 0, 0x11, 0xff, ZERO, ZERO, ZERO, 4, 0, 0, UB_OP_OTHER }, /* cmp */
{ KEY(LEGACY, 0, 0x3d, P66), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 2, 0, 0, UB_OP_OTHER }, /* cmp */
{ KEY(LEGACY, 0, 0x63, NP), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* movsxd */
{ KEY(LEGACY, 0, 0x63, NP), REG | MEM, 0x10, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movsxd */
{ KEY(LEGACY, 0, 0x69, NP), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 4, 0, 0, UB_OP_ZERO_EXTEND }, /* imul */
{ KEY(LEGACY, 0, 0x69, NP), REG | MEM, 0x10, 0xff, PUT, GET, ZERO, 4, 0, 0, UB_OP_OTHER }, /* imul */
{ KEY(LEGACY, 0, 0x69, P66), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 2, 0, 0, UB_OP_OTHER }, /* imul */
{ KEY(LEGACY, 0, 0x6b, NP), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 1, 0, 0, UB_OP_ZERO_EXTEND }, /* imul */
{ KEY(LEGACY, 0, 0x6b, NP), REG | MEM, 0x10, 0xff, PUT, GET, ZERO, 1, 0, 0, UB_OP_OTHER }, /* imul */
{ KEY(LEGACY, 0, 0x6b, P66), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 1, 0, 0, UB_OP_OTHER }, /* imul */
{ KEY(LEGACY, 0, 0x70, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 1, 0, 0, UB_OP_BRANCH }, /* jo */
{ KEY(LEGACY, 0, 0x71, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 1, 0, 0, UB_OP_BRANCH }, /* jno */
{ KEY(LEGACY, 0, 0x72, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 1, 0, 0, UB_OP_BRANCH }, /* jb */
{ KEY(LEGACY, 0, 0x73, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 1, 0, 0, UB_OP_BRANCH }, /* jae */
{ KEY(LEGACY, 0, 0x74, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 1, 0, 0, UB_OP_BRANCH }, /* je */
{ KEY(LEGACY, 0, 0x75, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 1, 0, 0, UB_OP_BRANCH }, /* jne */
{ KEY(LEGACY, 0, 0x76, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 1, 0, 0, UB_OP_BRANCH }, /* jbe */
{ KEY(LEGACY, 0, 0x77, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 1, 0, 0, UB_OP_BRANCH }, /* ja */
{ KEY(LEGACY, 0, 0x78, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 1, 0, 0, UB_OP_BRANCH }, /* js */
{ KEY(LEGACY, 0, 0x79, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 1, 0, 0, UB_OP_BRANCH }, /* jns */
{ KEY(LEGACY, 0, 0x7a, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 1, 0, 0, UB_OP_BRANCH }, /* jp */
{ KEY(LEGACY, 0, 0x7b, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 1, 0, 0, UB_OP_BRANCH }, /* jnp */
{ KEY(LEGACY, 0, 0x7c, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 1, 0, 0, UB_OP_BRANCH }, /* jl */
{ KEY(LEGACY, 0, 0x7d, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 1, 0, 0, UB_OP_BRANCH }, /* jge */
{ KEY(LEGACY, 0, 0x7e, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 1, 0, 0, UB_OP_BRANCH }, /* jle */
{ KEY(LEGACY, 0, 0x7f, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 1, 0, 0, UB_OP_BRANCH }, /* jg */
{ KEY(LEGACY, 0, 0x80, NP), REG | MEM, 0x01, 0x7f, LOW, PUT8, ZERO, 1, 1, 0, UB_OP_OTHER }, /* adc add and or sbb sub xor */
{ KEY(LEGACY, 0, 0x80, NP), REG | MEM, 0x01, 0x80, LOW, GET8, ZERO, 1, 0, 0, UB_OP_OTHER }, /* cmp */
{ KEY(LEGACY, 0, 0x81, NP), REG | MEM, 0x10, 0x01, LOW, PUT, ZERO, 4, 8, 0, UB_OP_ADD }, /* add */
{ KEY(LEGACY, 0, 0x81, NP), REG | MEM, 0x10, 0x02, LOW, PUT, ZERO, 4, 8, 0, UB_OP_OR }, /* or */
{ KEY(LEGACY, 0, 0x81, NP), REG | MEM, 0x10, 0x10, LOW, PUT, ZERO, 4, 8, 0, UB_OP_AND }, /* and */
{ KEY(LEGACY, 0, 0x81, NP), REG | MEM, 0x10, 0x20, LOW, PUT, ZERO, 4, 8, 0, UB_OP_SUB }, /* sub */
{ KEY(LEGACY, 0, 0x81, NP), REG | MEM, 0x10, 0x4c, LOW, PUT, ZERO, 4, 8, 0, UB_OP_OTHER }, /* adc sbb xor */
{ KEY(LEGACY, 0, 0x81, NP), REG | MEM, 0x01, 0x7f, LOW, PUT, ZERO, 4, 4, 0, UB_OP_ZERO_EXTEND }, /* adc add and or sbb sub xor */
{ KEY(LEGACY, 0, 0x81, NP), REG | MEM, 0x11, 0x80, LOW, GET, ZERO, 4, 0, 0, UB_OP_OTHER }, /* cmp */
{ KEY(LEGACY, 0, 0x81, P66), REG | MEM, 0x01, 0x7f, LOW, PUT, ZERO, 2, 2, 0, UB_OP_OTHER }, /* adc add and or sbb sub xor */
{ KEY(LEGACY, 0, 0x81, P66), REG | MEM, 0x01, 0x80, LOW, GET, ZERO, 2, 0, 0, UB_OP_OTHER }, /* cmp */
{ KEY(LEGACY, 0, 0x83, NP), REG | MEM, 0x10, 0x01, LOW, PUT, ZERO, 1, 8, 0, UB_OP_ADD }, /* add */
{ KEY(LEGACY, 0, 0x83, NP), REG | MEM, 0x10, 0x02, LOW, PUT, ZERO, 1, 8, 0, UB_OP_OR }, /* or */
{ KEY(LEGACY, 0, 0x83, NP), REG | MEM, 0x10, 0x10, LOW, PUT, ZERO, 1, 8, 0, UB_OP_AND }, /* and */
{ KEY(LEGACY, 0, 0x83, NP), REG | MEM, 0x10, 0x20, LOW, PUT, ZERO, 1, 8, 0, UB_OP_SUB }, /* sub */
{ KEY(LEGACY, 0, 0x83, NP), REG | MEM, 0x10, 0x4c, LOW, PUT, ZERO, 1, 8, 0, UB_OP_OTHER }, /* adc sbb xor */
{ KEY(LEGACY, 0, 0x83, NP), REG | MEM, 0x01, 0x7f, LOW, PUT, ZERO, 1, 4, 0, UB_OP_ZERO_EXTEND }, /* adc add and or sbb sub xor */
{ KEY(LEGACY, 0, 0x83, NP), REG | MEM, 0x11, 0x80, LOW, GET, ZERO, 1, 0, 0, UB_OP_OTHER }, /* cmp */
{ KEY(LEGACY, 0, 0x83, P66), REG | MEM, 0x01, 0x7f, LOW, PUT, ZERO, 1, 2, 0, UB_OP_OTHER }, /* adc add and or sbb sub xor */
{ KEY(LEGACY, 0, 0x83, P66), REG | MEM, 0x01, 0x80, LOW, GET, ZERO, 1, 0, 0, UB_OP_OTHER }, /* cmp */
{ KEY(LEGACY, 0, 0x84, NP), REG | MEM, 0x01, 0xff, GET8, GET8, ZERO, 0, 0, 0, UB_OP_OTHER }, /* test */
{ KEY(LEGACY, 0, 0x85, NP), REG | MEM, 0x11, 0xff, GET, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* test */
{ KEY(LEGACY, 0, 0x85, P66), REG | MEM, 0x01, 0xff, GET, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* test */
{ KEY(LEGACY, 0, 0x86, NP), REG | MEM | LOCKED, 0x01, 0xff, PUT8, PUT8, ZERO, 0, 1, 0, UB_OP_OTHER }, /* xchg */
{ KEY(LEGACY, 0, 0x87, NP), REG | MEM | LOCKED, 0x01, 0xff, PUT, PUT, ZERO, 0, 4, 0, UB_OP_OTHER }, /* xchg */
{ KEY(LEGACY, 0, 0x87, NP), REG | MEM | LOCKED, 0x10, 0xff, PUT, PUT, ZERO, 0, 8, 0, UB_OP_OTHER }, /* xchg */
{ KEY(LEGACY, 0, 0x87, P66), REG | MEM | LOCKED, 0x01, 0xff, PUT, PUT, ZERO, 0, 2, 0, UB_OP_OTHER }, /* xchg */
{ KEY(LEGACY, 0, 0x88, NP), REG | MEM, 0x01, 0xff, GET8, PUT8, ZERO, 0, 0, 0, UB_OP_OTHER }, /* mov */
{ KEY(LEGACY, 0, 0x89, NP), REG | MEM, 0x01, 0xff, GET, PUT, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* mov */
{ KEY(LEGACY, 0, 0x89, NP), REG | MEM, 0x10, 0xff, GET, PUT, ZERO, 0, 0, 0, UB_OP_MOVE }, /* mov */
{ KEY(LEGACY, 0, 0x89, P66), REG | MEM, 0x01, 0xff, GET, PUT, ZERO, 0, 0, 0, UB_OP_OTHER }, /* mov */
{ KEY(LEGACY, 0, 0x8a, NP), REG | MEM, 0x01, 0xff, PUT8, GET8, ZERO, 0, 0, 0, UB_OP_OTHER }, /* mov */
{ KEY(LEGACY, 0, 0x8b, NP), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* mov */
{ KEY(LEGACY, 0, 0x8b, NP), REG | MEM, 0x10, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_MOVE }, /* mov */
{ KEY(LEGACY, 0, 0x8b, P66), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* mov */
{ KEY(LEGACY, 0, 0x8d, NP), MEM | NO_ACCESS, 0x01, 0xff, PUT, ZERO, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* lea */
{ KEY(LEGACY, 0, 0x8d, NP), MEM | NO_ACCESS, 0x10, 0xff, PUT, ZERO, ZERO, 0, 0, 0, UB_OP_LEA }, /* lea */
{ KEY(LEGACY, 0, 0x8d, P66), MEM | NO_ACCESS, 0x01, 0xff, PUT, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* lea */
{ KEY(LEGACY, 0, 0x90, NP), EMBEDDED | LOCKED, 0x11, 0xff, ZERO, PUT, ZERO, 0, 0, 1, UB_OP_OTHER }, /* xchg */
{ KEY(LEGACY, 0, 0x90, P66), EMBEDDED | LOCKED, 0x01, 0xff, ZERO, PUT, ZERO, 0, 0, 1, UB_OP_OTHER }, /* xchg */
{ KEY(LEGACY, 0, 0x90, PF3), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pause */
{ KEY(LEGACY, 0, 0x91, NP), EMBEDDED | LOCKED, 0x11, 0xff, ZERO, PUT, ZERO, 0, 0, 1, UB_OP_OTHER }, /* xchg */
{ KEY(LEGACY, 0, 0x91, P66), EMBEDDED | LOCKED, 0x01, 0xff, ZERO, PUT, ZERO, 0, 0, 1, UB_OP_OTHER }, /* xchg */
{ KEY(LEGACY, 0, 0x92, NP), EMBEDDED | LOCKED, 0x11, 0xff, ZERO, PUT, ZERO, 0, 0, 1, UB_OP_OTHER }, /* xchg */
{ KEY(LEGACY, 0, 0x92, P66), EMBEDDED | LOCKED, 0x01, 0xff, ZERO, PUT, ZERO, 0, 0, 1, UB_OP_OTHER }, /* xchg */
{ KEY(LEGACY, 0, 0x93, NP), EMBEDDED | LOCKED, 0x11, 0xff, ZERO, PUT, ZERO, 0, 0, 1, UB_OP_OTHER }, /* xchg */
{ KEY(LEGACY, 0, 0x93, P66), EMBEDDED | LOCKED, 0x01, 0xff, ZERO, PUT, ZERO, 0, 0, 1, UB_OP_OTHER }, /* xchg */
{ KEY(LEGACY, 0, 0x94, NP), EMBEDDED | LOCKED, 0x11, 0xff, ZERO, PUT, ZERO, 0, 0, 1, UB_OP_OTHER }, /* xchg */
{ KEY(LEGACY, 0, 0x94, P66), EMBEDDED | LOCKED, 0x01, 0xff, ZERO, PUT, ZERO, 0, 0, 1, UB_OP_OTHER }, /* xchg */
{ KEY(LEGACY, 0, 0x95, NP), EMBEDDED | LOCKED, 0x11, 0xff, ZERO, PUT, ZERO, 0, 0, 1, UB_OP_OTHER }, /* xchg */
{ KEY(LEGACY, 0, 0x95, P66), EMBEDDED | LOCKED, 0x01, 0xff, ZERO, PUT, ZERO, 0, 0, 1, UB_OP_OTHER }, /* xchg */
{ KEY(LEGACY, 0, 0x96, NP), EMBEDDED | LOCKED, 0x11, 0xff, ZERO, PUT, ZERO, 0, 0, 1, UB_OP_OTHER }, /* xchg */
{ KEY(LEGACY, 0, 0x96, P66), EMBEDDED | LOCKED, 0x01, 0xff, ZERO, PUT, ZERO, 0, 0, 1, UB_OP_OTHER }, /* xchg */
{ KEY(LEGACY, 0, 0x97, NP), EMBEDDED | LOCKED, 0x11, 0xff, ZERO, PUT, ZERO, 0, 0, 1, UB_OP_OTHER }, /* xchg */
{ KEY(LEGACY, 0, 0x97, P66), EMBEDDED | LOCKED, 0x01, 0xff, ZERO, PUT, ZERO, 0, 0, 1, UB_OP_OTHER }, /* xchg */
{ KEY(LEGACY, 0, 0x98, NP), 0, 0x11, 0xff, ZERO, ZERO, ZERO, 0, 0, 1, UB_OP_OTHER }, /* cdqe cwde */
{ KEY(LEGACY, 0, 0x98, P66), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 0, 0, 1, UB_OP_OTHER }, /* cbw */
{ KEY(LEGACY, 0, 0x99, NP), 0, 0x11, 0xff, ZERO, ZERO, ZERO, 0, 0, 4, UB_OP_OTHER }, /* cdq cqo */
{ KEY(LEGACY, 0, 0x99, P66), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 0, 0, 4, UB_OP_OTHER }, /* cwd */
{ KEY(LEGACY, 0, 0x9e, NP), TRAPS, 0x01, 0xff, ZERO, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* sahf */
{ KEY(LEGACY, 0, 0x9f, NP), TRAPS, 0x01, 0xff, ZERO, ZERO, ZERO, 0, 0, 1, UB_OP_OTHER }, /* lahf */
{ KEY(LEGACY, 0, 0xa8, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 1, 0, 0, UB_OP_OTHER }, /* test */
{ KEY(LEGACY, 0, 0xa9, NP), 0, 0x11, 0xff, ZERO, ZERO, ZERO, 4, 0, 0, UB_OP_OTHER }, /* test */
{ KEY(LEGACY, 0, 0xa9, P66), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 2, 0, 0, UB_OP_OTHER }, /* test */
{ KEY(LEGACY, 0, 0xb0, NP), EMBEDDED, 0x01, 0xff, ZERO, PUT8, ZERO, 1, 0, 0, UB_OP_OTHER }, /* mov */
{ KEY(LEGACY, 0, 0xb1, NP), EMBEDDED, 0x01, 0xff, ZERO, PUT8, ZERO, 1, 0, 0, UB_OP_OTHER }, /* mov */
{ KEY(LEGACY, 0, 0xb2, NP), EMBEDDED, 0x01, 0xff, ZERO, PUT8, ZERO, 1, 0, 0, UB_OP_OTHER }, /* mov */
{ KEY(LEGACY, 0, 0xb3, NP), EMBEDDED, 0x01, 0xff, ZERO, PUT8, ZERO, 1, 0, 0, UB_OP_OTHER }, /* mov */
{ KEY(LEGACY, 0, 0xb4, NP), EMBEDDED, 0x01, 0xff, ZERO, PUT8, ZERO, 1, 0, 0, UB_OP_OTHER }, /* mov */
{ KEY(LEGACY, 0, 0xb5, NP), EMBEDDED, 0x01, 0xff, ZERO, PUT8, ZERO, 1, 0, 0, UB_OP_OTHER }, /* mov */
{ KEY(LEGACY, 0, 0xb6, NP), EMBEDDED, 0x01, 0xff, ZERO, PUT8, ZERO, 1, 0, 0, UB_OP_OTHER }, /* mov */
{ KEY(LEGACY, 0, 0xb7, NP), EMBEDDED, 0x01, 0xff, ZERO, PUT8, ZERO, 1, 0, 0, UB_OP_OTHER }, /* mov */
{ KEY(LEGACY, 0, 0xb8, NP), EMBEDDED, 0x01, 0xff, ZERO, PUT, ZERO, 4, 0, 0, UB_OP_ZERO_EXTEND }, /* mov */
{ KEY(LEGACY, 0, 0xb8, NP), EMBEDDED, 0x10, 0xff, ZERO, PUT, ZERO, 8, 0, 0, UB_OP_CONSTANT }, /* mov */
{ KEY(LEGACY, 0, 0xb8, P66), EMBEDDED, 0x01, 0xff, ZERO, PUT, ZERO, 2, 0, 0, UB_OP_OTHER }, /* mov */
{ KEY(LEGACY, 0, 0xb9, NP), EMBEDDED, 0x01, 0xff, ZERO, PUT, ZERO, 4, 0, 0, UB_OP_ZERO_EXTEND }, /* mov */
{ KEY(LEGACY, 0, 0xb9, NP), EMBEDDED, 0x10, 0xff, ZERO, PUT, ZERO, 8, 0, 0, UB_OP_CONSTANT }, /* mov */
{ KEY(LEGACY, 0, 0xb9, P66), EMBEDDED, 0x01, 0xff, ZERO, PUT, ZERO, 2, 0, 0, UB_OP_OTHER }, /* mov */
{ KEY(LEGACY, 0, 0xba, NP), EMBEDDED, 0x01, 0xff, ZERO, PUT, ZERO, 4, 0, 0, UB_OP_ZERO_EXTEND }, /* mov */
{ KEY(LEGACY, 0, 0xba, NP), EMBEDDED, 0x10, 0xff, ZERO, PUT, ZERO, 8, 0, 0, UB_OP_CONSTANT }, /* mov */
{ KEY(LEGACY, 0, 0xba, P66), EMBEDDED, 0x01, 0xff, ZERO, PUT, ZERO, 2, 0, 0, UB_OP_OTHER }, /* mov */
{ KEY(LEGACY, 0, 0xbb, NP), EMBEDDED, 0x01, 0xff, ZERO, PUT, ZERO, 4, 0, 0, UB_OP_ZERO_EXTEND }, /* mov */
{ KEY(LEGACY, 0, 0xbb, NP), EMBEDDED, 0x10, 0xff, ZERO, PUT, ZERO, 8, 0, 0, UB_OP_CONSTANT }, /* mov */
{ KEY(LEGACY, 0, 0xbb, P66), EMBEDDED, 0x01, 0xff, ZERO, PUT, ZERO, 2, 0, 0, UB_OP_OTHER }, /* mov */
{ KEY(LEGACY, 0, 0xbc, NP), EMBEDDED, 0x01, 0xff, ZERO, PUT, ZERO, 4, 0, 0, UB_OP_ZERO_EXTEND }, /* mov */
{ KEY(LEGACY, 0, 0xbc, NP), EMBEDDED, 0x10, 0xff, ZERO, PUT, ZERO, 8, 0, 0, UB_OP_CONSTANT }, /* mov */
{ KEY(LEGACY, 0, 0xbc, P66), EMBEDDED, 0x01, 0xff, ZERO, PUT, ZERO, 2, 0, 0, UB_OP_OTHER }, /* mov */
{ KEY(LEGACY, 0, 0xbd, NP), EMBEDDED, 0x01, 0xff, ZERO, PUT, ZERO, 4, 0, 0, UB_OP_ZERO_EXTEND }, /* mov */
{ KEY(LEGACY, 0, 0xbd, NP), EMBEDDED, 0x10, 0xff, ZERO, PUT, ZERO, 8, 0, 0, UB_OP_CONSTANT }, /* mov */
{ KEY(LEGACY, 0, 0xbd, P66), EMBEDDED, 0x01, 0xff, ZERO, PUT, ZERO, 2, 0, 0, UB_OP_OTHER }, /* mov */
{ KEY(LEGACY, 0, 0xbe, NP), EMBEDDED, 0x01, 0xff, ZERO, PUT, ZERO, 4, 0, 0, UB_OP_ZERO_EXTEND }, /* mov */
{ KEY(LEGACY, 0, 0xbe, NP), EMBEDDED, 0x10, 0xff, ZERO, PUT, ZERO, 8, 0, 0, UB_OP_CONSTANT }, /* mov */
{ KEY(LEGACY, 0, 0xbe, P66), EMBEDDED, 0x01, 0xff, ZERO, PUT, ZERO, 2, 0, 0, UB_OP_OTHER }, /* mov */
{ KEY(LEGACY, 0, 0xbf, NP), EMBEDDED, 0x01, 0xff, ZERO, PUT, ZERO, 4, 0, 0, UB_OP_ZERO_EXTEND }, /* mov */
{ KEY(LEGACY, 0, 0xbf, NP), EMBEDDED, 0x10, 0xff, ZERO, PUT, ZERO, 8, 0, 0, UB_OP_CONSTANT }, /* mov */
{ KEY(LEGACY, 0, 0xbf, P66), EMBEDDED, 0x01, 0xff, ZERO, PUT, ZERO, 2, 0, 0, UB_OP_OTHER }, /* mov */
{ KEY(LEGACY, 0, 0xc0, NP), REG | MEM, 0x01, 0xbf, LOW, PUT8, ZERO, 1, 0, 0, UB_OP_OTHER }, /* rcl rcr rol ror sar shl shr */
{ KEY(LEGACY, 0, 0xc1, NP), REG | MEM, 0x11, 0x0c, LOW, PUT, ZERO, 1, 0, 0, UB_OP_OTHER }, /* rcl rcr */
{ KEY(LEGACY, 0, 0xc1, NP), REG | MEM, 0x01, 0xb3, LOW, PUT, ZERO, 1, 0, 0, UB_OP_ZERO_EXTEND }, /* rol ror sar shl shr */
{ KEY(LEGACY, 0, 0xc1, NP), REG | MEM, 0x10, 0xb3, LOW, PUT, ZERO, 1, 0, 0, UB_OP_OTHER }, /* rol ror sar shl shr */
{ KEY(LEGACY, 0, 0xc1, P66), REG | MEM, 0x01, 0xbf, LOW, PUT, ZERO, 1, 0, 0, UB_OP_OTHER }, /* rcl rcr rol ror sar shl shr */
{ KEY(LEGACY, 0, 0xc6, NP), REG | MEM, 0x01, 0x01, LOW, PUT8, ZERO, 1, 0, 0, UB_OP_OTHER }, /* mov */
{ KEY(LEGACY, 0, 0xc7, NP), REG | MEM, 0x01, 0x01, LOW, PUT, ZERO, 4, 0, 0, UB_OP_ZERO_EXTEND }, /* mov */
{ KEY(LEGACY, 0, 0xc7, NP), REG | MEM, 0x10, 0x01, LOW, PUT, ZERO, 4, 0, 0, UB_OP_CONSTANT }, /* mov */
{ KEY(LEGACY, 0, 0xc7, P66), REG | MEM, 0x01, 0x01, LOW, PUT, ZERO, 2, 0, 0, UB_OP_OTHER }, /* mov */
{ KEY(LEGACY, 0, 0xd0, NP), REG | MEM, 0x01, 0xbf, LOW, PUT8, ZERO, 0, 0, 0, UB_OP_OTHER }, /* rcl rcr rol ror sar shl shr */
{ KEY(LEGACY, 0, 0xd1, NP), REG | MEM, 0x11, 0x0c, LOW, PUT, ZERO, 0, 0, 0, UB_OP_OTHER }, /* rcl rcr */
{ KEY(LEGACY, 0, 0xd1, NP), REG | MEM, 0x01, 0xb3, LOW, PUT, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* rol ror sar shl shr */
{ KEY(LEGACY, 0, 0xd1, NP), REG | MEM, 0x10, 0xb3, LOW, PUT, ZERO, 0, 0, 0, UB_OP_OTHER }, /* rol ror sar shl shr */
{ KEY(LEGACY, 0, 0xd1, P66), REG | MEM, 0x01, 0xbf, LOW, PUT, ZERO, 0, 0, 0, UB_OP_OTHER }, /* rcl rcr rol ror sar shl shr */
{ KEY(LEGACY, 0, 0xd2, NP), REG | MEM, 0x01, 0xbf, LOW, PUT8, ZERO, 0, 0, 0, UB_OP_OTHER }, /* rcl rcr rol ror sar shl shr */
{ KEY(LEGACY, 0, 0xd3, NP), REG | MEM, 0x11, 0xbf, LOW, PUT, ZERO, 0, 0, 0, UB_OP_OTHER }, /* rcl rcr rol ror sar shl shr */
{ KEY(LEGACY, 0, 0xd3, P66), REG | MEM, 0x01, 0xbf, LOW, PUT, ZERO, 0, 0, 0, UB_OP_OTHER }, /* rcl rcr rol ror sar shl shr */
{ KEY(LEGACY, 0, 0xd9, NP), MEM | TRAPS, 0x01, 0xa0, LOW, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* fldcw fnstcw */
{ KEY(LEGACY, 0, 0xe3, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 1, 0, 0, UB_OP_BRANCH }, /* jrcxz */
{ KEY(LEGACY, 0, 0xe9, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 4, 0, 0, UB_OP_JUMP }, /* jmp */
{ KEY(LEGACY, 0, 0xeb, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 1, 0, 0, UB_OP_JUMP }, /* jmp */
{ KEY(LEGACY, 0, 0xf5, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmc */
{ KEY(LEGACY, 0, 0xf6, NP), REG | MEM, 0x01, 0x01, LOW, GET8, ZERO, 1, 0, 0, UB_OP_OTHER }, /* test */
{ KEY(LEGACY, 0, 0xf6, NP), REG | MEM, 0x01, 0x0c, LOW, PUT8, ZERO, 0, 1, 0, UB_OP_OTHER }, /* neg not */
{ KEY(LEGACY, 0, 0xf6, NP), REG | MEM, 0x01, 0x30, LOW, GET8, ZERO, 0, 0, 1, UB_OP_OTHER }, /* imul mul */
{ KEY(LEGACY, 0, 0xf6, NP), REG | MEM | TRAPS, 0x01, 0xc0, LOW, GET8, ZERO, 0, 0, 1, UB_OP_OTHER }, /* div idiv */
{ KEY(LEGACY, 0, 0xf7, NP), REG | MEM, 0x11, 0x01, LOW, GET, ZERO, 4, 0, 0, UB_OP_OTHER }, /* test */
{ KEY(LEGACY, 0, 0xf7, NP), REG | MEM, 0x01, 0x0c, LOW, PUT, ZERO, 0, 4, 0, UB_OP_ZERO_EXTEND }, /* neg not */
{ KEY(LEGACY, 0, 0xf7, NP), REG | MEM, 0x10, 0x0c, LOW, PUT, ZERO, 0, 8, 0, UB_OP_OTHER }, /* neg not */
{ KEY(LEGACY, 0, 0xf7, NP), REG | MEM, 0x11, 0x30, LOW, GET, ZERO, 0, 0, 5, UB_OP_OTHER }, /* imul mul */
{ KEY(LEGACY, 0, 0xf7, NP), REG | MEM | TRAPS, 0x11, 0xc0, LOW, GET, ZERO, 0, 0, 5, UB_OP_OTHER }, /* div idiv */
{ KEY(LEGACY, 0, 0xf7, P66), REG | MEM, 0x01, 0x01, LOW, GET, ZERO, 2, 0, 0, UB_OP_OTHER }, /* test */
{ KEY(LEGACY, 0, 0xf7, P66), REG | MEM, 0x01, 0x0c, LOW, PUT, ZERO, 0, 2, 0, UB_OP_OTHER }, /* neg not */
{ KEY(LEGACY, 0, 0xf7, P66), REG | MEM, 0x01, 0x30, LOW, GET, ZERO, 0, 0, 5, UB_OP_OTHER }, /* imul mul */
{ KEY(LEGACY, 0, 0xf7, P66), REG | MEM | TRAPS, 0x01, 0xc0, LOW, GET, ZERO, 0, 0, 5, UB_OP_OTHER }, /* div idiv */
{ KEY(LEGACY, 0, 0xf8, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* clc */
{ KEY(LEGACY, 0, 0xf9, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* stc */
{ KEY(LEGACY, 0, 0xfe, NP), REG | MEM, 0x01, 0x03, LOW, PUT8, ZERO, 0, 1, 0, UB_OP_OTHER }, /* dec inc */
{ KEY(LEGACY, 0, 0xff, NP), REG | MEM, 0x10, 0x01, LOW, PUT, ZERO, 0, 8, 0, UB_OP_INC }, /* inc */
{ KEY(LEGACY, 0, 0xff, NP), REG | MEM, 0x10, 0x02, LOW, PUT, ZERO, 0, 8, 0, UB_OP_DEC }, /* dec */
{ KEY(LEGACY, 0, 0xff, NP), REG | MEM, 0x01, 0x03, LOW, PUT, ZERO, 0, 4, 0, UB_OP_ZERO_EXTEND }, /* dec inc */
{ KEY(LEGACY, 0, 0xff, P66), REG | MEM, 0x01, 0x03, LOW, PUT, ZERO, 0, 2, 0, UB_OP_OTHER }, /* dec inc */
{ KEY(LEGACY, 1, 0x01, NP), REG | TRAPS, 0x01, 0x80, LOW, ONE, ZERO, 0, 0, 7, UB_OP_OTHER }, /* rdtscp */
{ KEY(LEGACY, 1, 0x10, NP), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movups */
{ KEY(LEGACY, 1, 0x10, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movupd */
{ KEY(LEGACY, 1, 0x10, PF3), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movss */
{ KEY(LEGACY, 1, 0x10, PF2), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movsd */
{ KEY(LEGACY, 1, 0x11, NP), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movups */
{ KEY(LEGACY, 1, 0x11, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movupd */
{ KEY(LEGACY, 1, 0x11, PF3), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movss */
{ KEY(LEGACY, 1, 0x11, PF2), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movsd */
{ KEY(LEGACY, 1, 0x12, NP), MEM | TRAPS, 0x01, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movlps */
{ KEY(LEGACY, 1, 0x12, NP), REG | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movhlps */
{ KEY(LEGACY, 1, 0x12, P66), MEM | TRAPS, 0x01, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movlpd */
{ KEY(LEGACY, 1, 0x12, PF3), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movsldup */
{ KEY(LEGACY, 1, 0x12, PF2), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movddup */
{ KEY(LEGACY, 1, 0x13, NP), MEM | TRAPS, 0x01, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movlps */
{ KEY(LEGACY, 1, 0x13, P66), MEM | TRAPS, 0x01, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movlpd */
{ KEY(LEGACY, 1, 0x14, NP), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* unpcklps */
{ KEY(LEGACY, 1, 0x14, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* unpcklpd */
{ KEY(LEGACY, 1, 0x15, NP), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* unpckhps */
{ KEY(LEGACY, 1, 0x15, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* unpckhpd */
{ KEY(LEGACY, 1, 0x16, NP), MEM | TRAPS, 0x01, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movhps */
{ KEY(LEGACY, 1, 0x16, NP), REG | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movlhps */
{ KEY(LEGACY, 1, 0x16, P66), MEM | TRAPS, 0x01, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movhpd */
{ KEY(LEGACY, 1, 0x16, PF3), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movshdup */
{ KEY(LEGACY, 1, 0x17, NP), MEM | TRAPS, 0x01, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movhps */
{ KEY(LEGACY, 1, 0x17, P66), MEM | TRAPS, 0x01, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movhpd */
{ KEY(LEGACY, 1, 0x28, NP), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movaps */
{ KEY(LEGACY, 1, 0x28, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movapd */
{ KEY(LEGACY, 1, 0x29, NP), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movaps */
{ KEY(LEGACY, 1, 0x29, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movapd */
{ KEY(LEGACY, 1, 0x2a, PF3), REG | MEM | TRAPS, 0x11, 0xff, VECTOR, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cvtsi2ss */
{ KEY(LEGACY, 1, 0x2a, PF2), REG | MEM | TRAPS, 0x11, 0xff, VECTOR, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cvtsi2sd */
{ KEY(LEGACY, 1, 0x2b, NP), MEM | TRAPS, 0x01, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movntps */
{ KEY(LEGACY, 1, 0x2b, P66), MEM | TRAPS, 0x01, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movntpd */
{ KEY(LEGACY, 1, 0x2c, PF3), REG | MEM | TRAPS, 0x01, 0xff, PUT, VECTOR, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* cvttss2si */
{ KEY(LEGACY, 1, 0x2c, PF3), REG | MEM | TRAPS, 0x10, 0xff, PUT, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cvttss2si */
{ KEY(LEGACY, 1, 0x2c, PF2), REG | MEM | TRAPS, 0x01, 0xff, PUT, VECTOR, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* cvttsd2si */
{ KEY(LEGACY, 1, 0x2c, PF2), REG | MEM | TRAPS, 0x10, 0xff, PUT, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cvttsd2si */
{ KEY(LEGACY, 1, 0x2d, PF3), REG | MEM | TRAPS, 0x01, 0xff, PUT, VECTOR, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* cvtss2si */
{ KEY(LEGACY, 1, 0x2d, PF3), REG | MEM | TRAPS, 0x10, 0xff, PUT, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cvtss2si */
{ KEY(LEGACY, 1, 0x2d, PF2), REG | MEM | TRAPS, 0x01, 0xff, PUT, VECTOR, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* cvtsd2si */
{ KEY(LEGACY, 1, 0x2d, PF2), REG | MEM | TRAPS, 0x10, 0xff, PUT, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cvtsd2si */
{ KEY(LEGACY, 1, 0x2e, NP), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* ucomiss */
{ KEY(LEGACY, 1, 0x2e, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* ucomisd */
{ KEY(LEGACY, 1, 0x2f, NP), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* comiss */
{ KEY(LEGACY, 1, 0x2f, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* comisd */
{ KEY(LEGACY, 1, 0x31, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 0, 0, 5, UB_OP_OTHER }, /* rdtsc */
{ KEY(LEGACY, 1, 0x40, NP), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* cmovo */
{ KEY(LEGACY, 1, 0x40, NP), REG | MEM, 0x10, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmovo */
{ KEY(LEGACY, 1, 0x40, P66), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmovo */
{ KEY(LEGACY, 1, 0x41, NP), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* cmovno */
{ KEY(LEGACY, 1, 0x41, NP), REG | MEM, 0x10, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmovno */
{ KEY(LEGACY, 1, 0x41, P66), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmovno */
{ KEY(LEGACY, 1, 0x42, NP), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* cmovb */
{ KEY(LEGACY, 1, 0x42, NP), REG | MEM, 0x10, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmovb */
{ KEY(LEGACY, 1, 0x42, P66), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmovb */
{ KEY(LEGACY, 1, 0x43, NP), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* cmovae */
{ KEY(LEGACY, 1, 0x43, NP), REG | MEM, 0x10, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmovae */
{ KEY(LEGACY, 1, 0x43, P66), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmovae */
{ KEY(LEGACY, 1, 0x44, NP), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* cmove */
{ KEY(LEGACY, 1, 0x44, NP), REG | MEM, 0x10, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmove */
{ KEY(LEGACY, 1, 0x44, P66), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmove */
{ KEY(LEGACY, 1, 0x45, NP), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* cmovne */
{ KEY(LEGACY, 1, 0x45, NP), REG | MEM, 0x10, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmovne */
{ KEY(LEGACY, 1, 0x45, P66), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmovne */
{ KEY(LEGACY, 1, 0x46, NP), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* cmovbe */
{ KEY(LEGACY, 1, 0x46, NP), REG | MEM, 0x10, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmovbe */
{ KEY(LEGACY, 1, 0x46, P66), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmovbe */
{ KEY(LEGACY, 1, 0x47, NP), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* cmova */
{ KEY(LEGACY, 1, 0x47, NP), REG | MEM, 0x10, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmova */
{ KEY(LEGACY, 1, 0x47, P66), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmova */
{ KEY(LEGACY, 1, 0x48, NP), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* cmovs */
{ KEY(LEGACY, 1, 0x48, NP), REG | MEM, 0x10, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmovs */
{ KEY(LEGACY, 1, 0x48, P66), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmovs */
{ KEY(LEGACY, 1, 0x49, NP), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* cmovns */
{ KEY(LEGACY, 1, 0x49, NP), REG | MEM, 0x10, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmovns */
{ KEY(LEGACY, 1, 0x49, P66), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmovns */
{ KEY(LEGACY, 1, 0x4a, NP), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* cmovp */
{ KEY(LEGACY, 1, 0x4a, NP), REG | MEM, 0x10, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmovp */
{ KEY(LEGACY, 1, 0x4a, P66), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmovp */
{ KEY(LEGACY, 1, 0x4b, NP), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* cmovnp */
{ KEY(LEGACY, 1, 0x4b, NP), REG | MEM, 0x10, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmovnp */
{ KEY(LEGACY, 1, 0x4b, P66), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmovnp */
{ KEY(LEGACY, 1, 0x4c, NP), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* cmovl */
{ KEY(LEGACY, 1, 0x4c, NP), REG | MEM, 0x10, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmovl */
{ KEY(LEGACY, 1, 0x4c, P66), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmovl */
{ KEY(LEGACY, 1, 0x4d, NP), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* cmovge */
{ KEY(LEGACY, 1, 0x4d, NP), REG | MEM, 0x10, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmovge */
{ KEY(LEGACY, 1, 0x4d, P66), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmovge */
{ KEY(LEGACY, 1, 0x4e, NP), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* cmovle */
{ KEY(LEGACY, 1, 0x4e, NP), REG | MEM, 0x10, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmovle */
{ KEY(LEGACY, 1, 0x4e, P66), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmovle */
{ KEY(LEGACY, 1, 0x4f, NP), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* cmovg */
{ KEY(LEGACY, 1, 0x4f, NP), REG | MEM, 0x10, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmovg */
{ KEY(LEGACY, 1, 0x4f, P66), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cmovg */
{ KEY(LEGACY, 1, 0x50, NP), REG | TRAPS, 0x01, 0xff, PUT, VECTOR, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* movmskps */
{ KEY(LEGACY, 1, 0x50, NP), REG | TRAPS, 0x10, 0xff, PUT, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movmskps */
{ KEY(LEGACY, 1, 0x50, P66), REG | TRAPS, 0x01, 0xff, PUT, VECTOR, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* movmskpd */
{ KEY(LEGACY, 1, 0x50, P66), REG | TRAPS, 0x10, 0xff, PUT, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movmskpd */
{ KEY(LEGACY, 1, 0x51, NP), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* sqrtps */
{ KEY(LEGACY, 1, 0x51, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* sqrtpd */
{ KEY(LEGACY, 1, 0x51, PF3), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* sqrtss */
{ KEY(LEGACY, 1, 0x51, PF2), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* sqrtsd */
{ KEY(LEGACY, 1, 0x52, NP), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* rsqrtps */
{ KEY(LEGACY, 1, 0x52, PF3), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* rsqrtss */
{ KEY(LEGACY, 1, 0x53, NP), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* rcpps */
{ KEY(LEGACY, 1, 0x53, PF3), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* rcpss */
{ KEY(LEGACY, 1, 0x54, NP), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* andps */
{ KEY(LEGACY, 1, 0x54, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* andpd */
{ KEY(LEGACY, 1, 0x55, NP), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* andnps */
{ KEY(LEGACY, 1, 0x55, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* andnpd */
{ KEY(LEGACY, 1, 0x56, NP), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* orps */
{ KEY(LEGACY, 1, 0x56, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* orpd */
{ KEY(LEGACY, 1, 0x57, NP), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* xorps */
{ KEY(LEGACY, 1, 0x57, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* xorpd */
{ KEY(LEGACY, 1, 0x58, NP), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* addps */
{ KEY(LEGACY, 1, 0x58, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* addpd */
{ KEY(LEGACY, 1, 0x58, PF3), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* addss */
{ KEY(LEGACY, 1, 0x58, PF2), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* addsd */
{ KEY(LEGACY, 1, 0x59, NP), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* mulps */
{ KEY(LEGACY, 1, 0x59, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* mulpd */
{ KEY(LEGACY, 1, 0x59, PF3), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* mulss */
{ KEY(LEGACY, 1, 0x59, PF2), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* mulsd */
{ KEY(LEGACY, 1, 0x5a, NP), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cvtps2pd */
{ KEY(LEGACY, 1, 0x5a, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cvtpd2ps */
{ KEY(LEGACY, 1, 0x5a, PF3), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cvtss2sd */
{ KEY(LEGACY, 1, 0x5a, PF2), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cvtsd2ss */
{ KEY(LEGACY, 1, 0x5b, NP), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cvtdq2ps */
{ KEY(LEGACY, 1, 0x5b, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cvtps2dq */
{ KEY(LEGACY, 1, 0x5b, PF3), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cvttps2dq */
{ KEY(LEGACY, 1, 0x5c, NP), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* subps */
{ KEY(LEGACY, 1, 0x5c, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* subpd */
{ KEY(LEGACY, 1, 0x5c, PF3), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* subss */
{ KEY(LEGACY, 1, 0x5c, PF2), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* subsd */
{ KEY(LEGACY, 1, 0x5d, NP), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* minps */
{ KEY(LEGACY, 1, 0x5d, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* minpd */
{ KEY(LEGACY, 1, 0x5d, PF3), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* minss */
{ KEY(LEGACY, 1, 0x5d, PF2), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* minsd */
{ KEY(LEGACY, 1, 0x5e, NP), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* divps */
{ KEY(LEGACY, 1, 0x5e, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* divpd */
{ KEY(LEGACY, 1, 0x5e, PF3), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* divss */
{ KEY(LEGACY, 1, 0x5e, PF2), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* divsd */
{ KEY(LEGACY, 1, 0x5f, NP), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* maxps */
{ KEY(LEGACY, 1, 0x5f, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* maxpd */
{ KEY(LEGACY, 1, 0x5f, PF3), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* maxss */
{ KEY(LEGACY, 1, 0x5f, PF2), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* maxsd */
{ KEY(LEGACY, 1, 0x60, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* punpcklbw */
{ KEY(LEGACY, 1, 0x61, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* punpcklwd */
{ KEY(LEGACY, 1, 0x62, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* punpckldq */
{ KEY(LEGACY, 1, 0x63, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* packsswb */
{ KEY(LEGACY, 1, 0x64, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pcmpgtb */
{ KEY(LEGACY, 1, 0x65, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pcmpgtw */
{ KEY(LEGACY, 1, 0x66, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pcmpgtd */
{ KEY(LEGACY, 1, 0x67, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* packuswb */
{ KEY(LEGACY, 1, 0x68, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* punpckhbw */
{ KEY(LEGACY, 1, 0x69, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* punpckhwd */
{ KEY(LEGACY, 1, 0x6a, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* punpckhdq */
{ KEY(LEGACY, 1, 0x6b, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* packssdw */
{ KEY(LEGACY, 1, 0x6c, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* punpcklqdq */
{ KEY(LEGACY, 1, 0x6d, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* punpckhqdq */
{ KEY(LEGACY, 1, 0x6e, P66), REG | MEM | TRAPS, 0x11, 0xff, VECTOR, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movd movq */
{ KEY(LEGACY, 1, 0x6f, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movdqa */
{ KEY(LEGACY, 1, 0x6f, PF3), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movdqu */
{ KEY(LEGACY, 1, 0x70, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* pshufd */
{ KEY(LEGACY, 1, 0x70, PF3), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* pshufhw */
{ KEY(LEGACY, 1, 0x70, PF2), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* pshuflw */
{ KEY(LEGACY, 1, 0x71, P66), REG | TRAPS, 0x01, 0x54, LOW, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* psllw psraw psrlw */
{ KEY(LEGACY, 1, 0x72, P66), REG | TRAPS, 0x01, 0x54, LOW, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* pslld psrad psrld */
{ KEY(LEGACY, 1, 0x73, P66), REG | TRAPS, 0x01, 0xcc, LOW, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* pslldq psllq psrldq psrlq */
{ KEY(LEGACY, 1, 0x74, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pcmpeqb */
{ KEY(LEGACY, 1, 0x75, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pcmpeqw */
{ KEY(LEGACY, 1, 0x76, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pcmpeqd */
{ KEY(LEGACY, 1, 0x7c, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* haddpd */
{ KEY(LEGACY, 1, 0x7c, PF2), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* haddps */
{ KEY(LEGACY, 1, 0x7d, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* hsubpd */
{ KEY(LEGACY, 1, 0x7d, PF2), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* hsubps */
{ KEY(LEGACY, 1, 0x7e, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, PUT, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* movd */
{ KEY(LEGACY, 1, 0x7e, P66), REG | MEM | TRAPS, 0x10, 0xff, VECTOR, PUT, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movq */
{ KEY(LEGACY, 1, 0x7e, PF3), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movq */
{ KEY(LEGACY, 1, 0x7f, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movdqa */
{ KEY(LEGACY, 1, 0x7f, PF3), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movdqu */
{ KEY(LEGACY, 1, 0x80, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 4, 0, 0, UB_OP_BRANCH }, /* jo */
{ KEY(LEGACY, 1, 0x81, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 4, 0, 0, UB_OP_BRANCH }, /* jno */
{ KEY(LEGACY, 1, 0x82, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 4, 0, 0, UB_OP_BRANCH }, /* jb */
{ KEY(LEGACY, 1, 0x83, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 4, 0, 0, UB_OP_BRANCH }, /* jae */
{ KEY(LEGACY, 1, 0x84, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 4, 0, 0, UB_OP_BRANCH }, /* je */
{ KEY(LEGACY, 1, 0x85, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 4, 0, 0, UB_OP_BRANCH }, /* jne */
{ KEY(LEGACY, 1, 0x86, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 4, 0, 0, UB_OP_BRANCH }, /* jbe */
{ KEY(LEGACY, 1, 0x87, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 4, 0, 0, UB_OP_BRANCH }, /* ja */
{ KEY(LEGACY, 1, 0x88, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 4, 0, 0, UB_OP_BRANCH }, /* js */
{ KEY(LEGACY, 1, 0x89, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 4, 0, 0, UB_OP_BRANCH }, /* jns */
{ KEY(LEGACY, 1, 0x8a, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 4, 0, 0, UB_OP_BRANCH }, /* jp */
{ KEY(LEGACY, 1, 0x8b, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 4, 0, 0, UB_OP_BRANCH }, /* jnp */
{ KEY(LEGACY, 1, 0x8c, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 4, 0, 0, UB_OP_BRANCH }, /* jl */
{ KEY(LEGACY, 1, 0x8d, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 4, 0, 0, UB_OP_BRANCH }, /* jge */
{ KEY(LEGACY, 1, 0x8e, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 4, 0, 0, UB_OP_BRANCH }, /* jle */
{ KEY(LEGACY, 1, 0x8f, NP), 0, 0x01, 0xff, ZERO, ZERO, ZERO, 4, 0, 0, UB_OP_BRANCH }, /* jg */
{ KEY(LEGACY, 1, 0x90, NP), REG | MEM, 0x01, 0x01, LOW, PUT8, ZERO, 0, 0, 0, UB_OP_OTHER }, /* seto */
{ KEY(LEGACY, 1, 0x91, NP), REG | MEM, 0x01, 0x01, LOW, PUT8, ZERO, 0, 0, 0, UB_OP_OTHER }, /* setno */
{ KEY(LEGACY, 1, 0x92, NP), REG | MEM, 0x01, 0x01, LOW, PUT8, ZERO, 0, 0, 0, UB_OP_OTHER }, /* setb */
{ KEY(LEGACY, 1, 0x93, NP), REG | MEM, 0x01, 0x01, LOW, PUT8, ZERO, 0, 0, 0, UB_OP_OTHER }, /* setae */
{ KEY(LEGACY, 1, 0x94, NP), REG | MEM, 0x01, 0x01, LOW, PUT8, ZERO, 0, 0, 0, UB_OP_OTHER }, /* sete */
{ KEY(LEGACY, 1, 0x95, NP), REG | MEM, 0x01, 0x01, LOW, PUT8, ZERO, 0, 0, 0, UB_OP_OTHER }, /* setne */
{ KEY(LEGACY, 1, 0x96, NP), REG | MEM, 0x01, 0x01, LOW, PUT8, ZERO, 0, 0, 0, UB_OP_OTHER }, /* setbe */
{ KEY(LEGACY, 1, 0x97, NP), REG | MEM, 0x01, 0x01, LOW, PUT8, ZERO, 0, 0, 0, UB_OP_OTHER }, /* seta */
{ KEY(LEGACY, 1, 0x98, NP), REG | MEM, 0x01, 0x01, LOW, PUT8, ZERO, 0, 0, 0, UB_OP_OTHER }, /* sets */
{ KEY(LEGACY, 1, 0x99, NP), REG | MEM, 0x01, 0x01, LOW, PUT8, ZERO, 0, 0, 0, UB_OP_OTHER }, /* setns */
{ KEY(LEGACY, 1, 0x9a, NP), REG | MEM, 0x01, 0x01, LOW, PUT8, ZERO, 0, 0, 0, UB_OP_OTHER }, /* setp */
{ KEY(LEGACY, 1, 0x9b, NP), REG | MEM, 0x01, 0x01, LOW, PUT8, ZERO, 0, 0, 0, UB_OP_OTHER }, /* setnp */
{ KEY(LEGACY, 1, 0x9c, NP), REG | MEM, 0x01, 0x01, LOW, PUT8, ZERO, 0, 0, 0, UB_OP_OTHER }, /* setl */
{ KEY(LEGACY, 1, 0x9d, NP), REG | MEM, 0x01, 0x01, LOW, PUT8, ZERO, 0, 0, 0, UB_OP_OTHER }, /* setge */
{ KEY(LEGACY, 1, 0x9e, NP), REG | MEM, 0x01, 0x01, LOW, PUT8, ZERO, 0, 0, 0, UB_OP_OTHER }, /* setle */
{ KEY(LEGACY, 1, 0x9f, NP), REG | MEM, 0x01, 0x01, LOW, PUT8, ZERO, 0, 0, 0, UB_OP_OTHER }, /* setg */
{ KEY(LEGACY, 1, 0xa3, NP), MEM, 0x11, 0xff, GET, GET, ZERO, 0, 0, 0, UB_OP_BIT_OFFSET }, /* bt */
{ KEY(LEGACY, 1, 0xa3, NP), REG, 0x11, 0xff, GET, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* bt */
{ KEY(LEGACY, 1, 0xa3, P66), MEM, 0x01, 0xff, GET, GET, ZERO, 0, 0, 0, UB_OP_BIT_OFFSET }, /* bt */
{ KEY(LEGACY, 1, 0xa3, P66), REG, 0x01, 0xff, GET, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* bt */
{ KEY(LEGACY, 1, 0xa4, NP), REG | MEM, 0x11, 0xff, GET, PUT, ZERO, 1, 0, 0, UB_OP_OTHER }, /* shld */
{ KEY(LEGACY, 1, 0xa4, P66), REG | MEM, 0x01, 0xff, GET, PUT, ZERO, 1, 0, 0, UB_OP_OTHER }, /* shld */
{ KEY(LEGACY, 1, 0xa5, NP), REG | MEM, 0x11, 0xff, GET, PUT, ZERO, 0, 0, 0, UB_OP_OTHER }, /* shld */
{ KEY(LEGACY, 1, 0xa5, P66), REG | MEM, 0x01, 0xff, GET, PUT, ZERO, 0, 0, 0, UB_OP_OTHER }, /* shld */
{ KEY(LEGACY, 1, 0xab, NP), MEM, 0x01, 0xff, GET, PUT, ZERO, 0, 4, 0, UB_OP_BIT_OFFSET }, /* bts */
{ KEY(LEGACY, 1, 0xab, NP), REG, 0x01, 0xff, GET, PUT, ZERO, 0, 4, 0, UB_OP_OTHER }, /* bts */
{ KEY(LEGACY, 1, 0xab, NP), MEM, 0x10, 0xff, GET, PUT, ZERO, 0, 8, 0, UB_OP_BIT_OFFSET }, /* bts */
{ KEY(LEGACY, 1, 0xab, NP), REG, 0x10, 0xff, GET, PUT, ZERO, 0, 8, 0, UB_OP_OTHER }, /* bts */
{ KEY(LEGACY, 1, 0xab, P66), MEM, 0x01, 0xff, GET, PUT, ZERO, 0, 2, 0, UB_OP_BIT_OFFSET }, /* bts */
{ KEY(LEGACY, 1, 0xab, P66), REG, 0x01, 0xff, GET, PUT, ZERO, 0, 2, 0, UB_OP_OTHER }, /* bts */
{ KEY(LEGACY, 1, 0xac, NP), REG | MEM, 0x11, 0xff, GET, PUT, ZERO, 1, 0, 0, UB_OP_OTHER }, /* shrd */
{ KEY(LEGACY, 1, 0xac, P66), REG | MEM, 0x01, 0xff, GET, PUT, ZERO, 1, 0, 0, UB_OP_OTHER }, /* shrd */
{ KEY(LEGACY, 1, 0xad, NP), REG | MEM, 0x11, 0xff, GET, PUT, ZERO, 0, 0, 0, UB_OP_OTHER }, /* shrd */
{ KEY(LEGACY, 1, 0xad, P66), REG | MEM, 0x01, 0xff, GET, PUT, ZERO, 0, 0, 0, UB_OP_OTHER }, /* shrd */
{ KEY(LEGACY, 1, 0xae, NP), MEM | TRAPS, 0x01, 0x08, LOW, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* stmxcsr */
{ KEY(LEGACY, 1, 0xae, NP), REG, 0x01, 0xe0, LOW, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* lfence mfence sfence */
{ KEY(LEGACY, 1, 0xaf, NP), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* imul */
{ KEY(LEGACY, 1, 0xaf, NP), REG | MEM, 0x10, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* imul */
{ KEY(LEGACY, 1, 0xaf, P66), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* imul */
{ KEY(LEGACY, 1, 0xb0, NP), REG | MEM, 0x01, 0xff, GET8, PUT8, ZERO, 0, 1, 1, UB_OP_OTHER }, /* cmpxchg */
{ KEY(LEGACY, 1, 0xb1, NP), REG | MEM, 0x01, 0xff, GET, PUT, ZERO, 0, 4, 1, UB_OP_OTHER }, /* cmpxchg */
{ KEY(LEGACY, 1, 0xb1, NP), REG | MEM, 0x10, 0xff, GET, PUT, ZERO, 0, 8, 1, UB_OP_OTHER }, /* cmpxchg */
{ KEY(LEGACY, 1, 0xb1, P66), REG | MEM, 0x01, 0xff, GET, PUT, ZERO, 0, 2, 1, UB_OP_OTHER }, /* cmpxchg */
{ KEY(LEGACY, 1, 0xb3, NP), MEM, 0x01, 0xff, GET, PUT, ZERO, 0, 4, 0, UB_OP_BIT_OFFSET }, /* btr */
{ KEY(LEGACY, 1, 0xb3, NP), REG, 0x01, 0xff, GET, PUT, ZERO, 0, 4, 0, UB_OP_OTHER }, /* btr */
{ KEY(LEGACY, 1, 0xb3, NP), MEM, 0x10, 0xff, GET, PUT, ZERO, 0, 8, 0, UB_OP_BIT_OFFSET }, /* btr */
{ KEY(LEGACY, 1, 0xb3, NP), REG, 0x10, 0xff, GET, PUT, ZERO, 0, 8, 0, UB_OP_OTHER }, /* btr */
{ KEY(LEGACY, 1, 0xb3, P66), MEM, 0x01, 0xff, GET, PUT, ZERO, 0, 2, 0, UB_OP_BIT_OFFSET }, /* btr */
{ KEY(LEGACY, 1, 0xb3, P66), REG, 0x01, 0xff, GET, PUT, ZERO, 0, 2, 0, UB_OP_OTHER }, /* btr */
{ KEY(LEGACY, 1, 0xb6, NP), REG | MEM, 0x01, 0xff, PUT, GET8, ZERO, 0, 0, 0, UB_OP_BYTE }, /* movzx */
{ KEY(LEGACY, 1, 0xb6, NP), REG | MEM, 0x10, 0xff, PUT, GET8, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* movzx */
{ KEY(LEGACY, 1, 0xb6, P66), REG | MEM, 0x01, 0xff, PUT, GET8, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movzx */
{ KEY(LEGACY, 1, 0xb7, NP), REG | MEM, 0x11, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* movzx */
{ KEY(LEGACY, 1, 0xb7, P66), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movzx */
{ KEY(LEGACY, 1, 0xb8, PF3), REG | MEM | TRAPS, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* popcnt */
{ KEY(LEGACY, 1, 0xb8, PF3), REG | MEM | TRAPS, 0x10, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* popcnt */
{ KEY(LEGACY, 1, 0xb8, P66 | PF3), REG | MEM | TRAPS, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* popcnt */
{ KEY(LEGACY, 1, 0xba, NP), REG | MEM, 0x11, 0x10, LOW, GET, ZERO, 1, 0, 0, UB_OP_OTHER }, /* bt */
{ KEY(LEGACY, 1, 0xba, NP), REG | MEM, 0x01, 0xe0, LOW, PUT, ZERO, 1, 4, 0, UB_OP_OTHER }, /* btc btr bts */
{ KEY(LEGACY, 1, 0xba, NP), REG | MEM, 0x10, 0xe0, LOW, PUT, ZERO, 1, 8, 0, UB_OP_OTHER }, /* btc btr bts */
{ KEY(LEGACY, 1, 0xba, P66), REG | MEM, 0x01, 0x10, LOW, GET, ZERO, 1, 0, 0, UB_OP_OTHER }, /* bt */
{ KEY(LEGACY, 1, 0xba, P66), REG | MEM, 0x01, 0xe0, LOW, PUT, ZERO, 1, 2, 0, UB_OP_OTHER }, /* btc btr bts */
{ KEY(LEGACY, 1, 0xbb, NP), MEM, 0x01, 0xff, GET, PUT, ZERO, 0, 4, 0, UB_OP_BIT_OFFSET }, /* btc */
{ KEY(LEGACY, 1, 0xbb, NP), REG, 0x01, 0xff, GET, PUT, ZERO, 0, 4, 0, UB_OP_OTHER }, /* btc */
{ KEY(LEGACY, 1, 0xbb, NP), MEM, 0x10, 0xff, GET, PUT, ZERO, 0, 8, 0, UB_OP_BIT_OFFSET }, /* btc */
{ KEY(LEGACY, 1, 0xbb, NP), REG, 0x10, 0xff, GET, PUT, ZERO, 0, 8, 0, UB_OP_OTHER }, /* btc */
{ KEY(LEGACY, 1, 0xbb, P66), MEM, 0x01, 0xff, GET, PUT, ZERO, 0, 2, 0, UB_OP_BIT_OFFSET }, /* btc */
{ KEY(LEGACY, 1, 0xbb, P66), REG, 0x01, 0xff, GET, PUT, ZERO, 0, 2, 0, UB_OP_OTHER }, /* btc */
{ KEY(LEGACY, 1, 0xbc, NP), REG | MEM, 0x11, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* bsf */
{ KEY(LEGACY, 1, 0xbc, P66), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* bsf */
{ KEY(LEGACY, 1, 0xbc, PF3), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* tzcnt */
{ KEY(LEGACY, 1, 0xbc, PF3), REG | MEM, 0x10, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* tzcnt */
{ KEY(LEGACY, 1, 0xbc, P66 | PF3), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* tzcnt */
{ KEY(LEGACY, 1, 0xbd, NP), REG | MEM, 0x11, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* bsr */
{ KEY(LEGACY, 1, 0xbd, P66), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* bsr */
{ KEY(LEGACY, 1, 0xbd, PF3), REG | MEM | TRAPS, 0x11, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* lzcnt */
{ KEY(LEGACY, 1, 0xbd, P66 | PF3), REG | MEM | TRAPS, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* lzcnt */
{ KEY(LEGACY, 1, 0xbe, NP), REG | MEM, 0x01, 0xff, PUT, GET8, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* movsx */
{ KEY(LEGACY, 1, 0xbe, NP), REG | MEM, 0x10, 0xff, PUT, GET8, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movsx */
{ KEY(LEGACY, 1, 0xbe, P66), REG | MEM, 0x01, 0xff, PUT, GET8, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movsx */
{ KEY(LEGACY, 1, 0xbf, NP), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* movsx */
{ KEY(LEGACY, 1, 0xbf, NP), REG | MEM, 0x10, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movsx */
{ KEY(LEGACY, 1, 0xbf, P66), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movsx */
{ KEY(LEGACY, 1, 0xc0, NP), REG | MEM, 0x01, 0xff, PUT8, PUT8, ZERO, 0, 1, 0, UB_OP_OTHER }, /* xadd */
{ KEY(LEGACY, 1, 0xc1, NP), REG | MEM, 0x01, 0xff, PUT, PUT, ZERO, 0, 4, 0, UB_OP_OTHER }, /* xadd */
{ KEY(LEGACY, 1, 0xc1, NP), REG | MEM, 0x10, 0xff, PUT, PUT, ZERO, 0, 8, 0, UB_OP_OTHER }, /* xadd */
{ KEY(LEGACY, 1, 0xc1, P66), REG | MEM, 0x01, 0xff, PUT, PUT, ZERO, 0, 2, 0, UB_OP_OTHER }, /* xadd */
{ KEY(LEGACY, 1, 0xc2, NP), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* cmpps */
{ KEY(LEGACY, 1, 0xc2, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* cmppd */
{ KEY(LEGACY, 1, 0xc2, PF3), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* cmpss */
{ KEY(LEGACY, 1, 0xc2, PF2), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* cmpsd */
{ KEY(LEGACY, 1, 0xc3, NP), MEM | TRAPS, 0x11, 0xff, GET, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movnti */
{ KEY(LEGACY, 1, 0xc4, P66), REG | MEM | TRAPS, 0x11, 0xff, VECTOR, GET, ZERO, 1, 0, 0, UB_OP_OTHER }, /* pinsrw */
{ KEY(LEGACY, 1, 0xc5, P66), REG | TRAPS, 0x01, 0xff, PUT, VECTOR, ZERO, 1, 0, 0, UB_OP_ZERO_EXTEND }, /* pextrw */
{ KEY(LEGACY, 1, 0xc5, P66), REG | TRAPS, 0x10, 0xff, PUT, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* pextrw */
{ KEY(LEGACY, 1, 0xc6, NP), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* shufps */
{ KEY(LEGACY, 1, 0xc6, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* shufpd */
{ KEY(LEGACY, 1, 0xc7, NP), MEM, 0x01, 0x02, LOW, ZERO, ZERO, 0, 8, 5, UB_OP_OTHER }, /* cmpxchg8b */
{ KEY(LEGACY, 1, 0xc7, NP), MEM | TRAPS, 0x10, 0x02, LOW, ZERO, ZERO, 0, 16, 5, UB_OP_OTHER }, /* cmpxchg16b */
{ KEY(LEGACY, 1, 0xc7, PF3), REG | TRAPS, 0x01, 0x80, LOW, PUT, ZERO, 0, 0, 0, UB_OP_OTHER }, /* rdpid */
{ KEY(LEGACY, 1, 0xc8, NP), EMBEDDED, 0x01, 0xff, ZERO, PUT, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* bswap */
{ KEY(LEGACY, 1, 0xc8, NP), EMBEDDED, 0x10, 0xff, ZERO, PUT, ZERO, 0, 0, 0, UB_OP_OTHER }, /* bswap */
{ KEY(LEGACY, 1, 0xc9, NP), EMBEDDED, 0x01, 0xff, ZERO, PUT, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* bswap */
{ KEY(LEGACY, 1, 0xc9, NP), EMBEDDED, 0x10, 0xff, ZERO, PUT, ZERO, 0, 0, 0, UB_OP_OTHER }, /* bswap */
{ KEY(LEGACY, 1, 0xca, NP), EMBEDDED, 0x01, 0xff, ZERO, PUT, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* bswap */
{ KEY(LEGACY, 1, 0xca, NP), EMBEDDED, 0x10, 0xff, ZERO, PUT, ZERO, 0, 0, 0, UB_OP_OTHER }, /* bswap */
{ KEY(LEGACY, 1, 0xcb, NP), EMBEDDED, 0x01, 0xff, ZERO, PUT, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* bswap */
{ KEY(LEGACY, 1, 0xcb, NP), EMBEDDED, 0x10, 0xff, ZERO, PUT, ZERO, 0, 0, 0, UB_OP_OTHER }, /* bswap */
{ KEY(LEGACY, 1, 0xcc, NP), EMBEDDED, 0x01, 0xff, ZERO, PUT, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* bswap */
{ KEY(LEGACY, 1, 0xcc, NP), EMBEDDED, 0x10, 0xff, ZERO, PUT, ZERO, 0, 0, 0, UB_OP_OTHER }, /* bswap */
{ KEY(LEGACY, 1, 0xcd, NP), EMBEDDED, 0x01, 0xff, ZERO, PUT, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* bswap */
{ KEY(LEGACY, 1, 0xcd, NP), EMBEDDED, 0x10, 0xff, ZERO, PUT, ZERO, 0, 0, 0, UB_OP_OTHER }, /* bswap */
{ KEY(LEGACY, 1, 0xce, NP), EMBEDDED, 0x01, 0xff, ZERO, PUT, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* bswap */
{ KEY(LEGACY, 1, 0xce, NP), EMBEDDED, 0x10, 0xff, ZERO, PUT, ZERO, 0, 0, 0, UB_OP_OTHER }, /* bswap */
{ KEY(LEGACY, 1, 0xcf, NP), EMBEDDED, 0x01, 0xff, ZERO, PUT, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* bswap */
{ KEY(LEGACY, 1, 0xcf, NP), EMBEDDED, 0x10, 0xff, ZERO, PUT, ZERO, 0, 0, 0, UB_OP_OTHER }, /* bswap */
{ KEY(LEGACY, 1, 0xd0, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* addsubpd */
{ KEY(LEGACY, 1, 0xd0, PF2), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* addsubps */
{ KEY(LEGACY, 1, 0xd1, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* psrlw */
{ KEY(LEGACY, 1, 0xd2, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* psrld */
{ KEY(LEGACY, 1, 0xd3, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* psrlq */
{ KEY(LEGACY, 1, 0xd4, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* paddq */
{ KEY(LEGACY, 1, 0xd5, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pmullw */
{ KEY(LEGACY, 1, 0xd6, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movq */
{ KEY(LEGACY, 1, 0xd7, P66), REG | TRAPS, 0x01, 0xff, PUT, VECTOR, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* pmovmskb */
{ KEY(LEGACY, 1, 0xd7, P66), REG | TRAPS, 0x10, 0xff, PUT, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pmovmskb */
{ KEY(LEGACY, 1, 0xd8, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* psubusb */
{ KEY(LEGACY, 1, 0xd9, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* psubusw */
{ KEY(LEGACY, 1, 0xda, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pminub */
{ KEY(LEGACY, 1, 0xdb, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pand */
{ KEY(LEGACY, 1, 0xdc, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* paddusb */
{ KEY(LEGACY, 1, 0xdd, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* paddusw */
{ KEY(LEGACY, 1, 0xde, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pmaxub */
{ KEY(LEGACY, 1, 0xdf, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pandn */
{ KEY(LEGACY, 1, 0xe0, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pavgb */
{ KEY(LEGACY, 1, 0xe1, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* psraw */
{ KEY(LEGACY, 1, 0xe2, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* psrad */
{ KEY(LEGACY, 1, 0xe3, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pavgw */
{ KEY(LEGACY, 1, 0xe4, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pmulhuw */
{ KEY(LEGACY, 1, 0xe5, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pmulhw */
{ KEY(LEGACY, 1, 0xe6, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cvttpd2dq */
{ KEY(LEGACY, 1, 0xe6, PF3), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cvtdq2pd */
{ KEY(LEGACY, 1, 0xe6, PF2), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* cvtpd2dq */
{ KEY(LEGACY, 1, 0xe7, P66), MEM | TRAPS, 0x01, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movntdq */
{ KEY(LEGACY, 1, 0xe8, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* psubsb */
{ KEY(LEGACY, 1, 0xe9, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* psubsw */
{ KEY(LEGACY, 1, 0xea, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pminsw */
{ KEY(LEGACY, 1, 0xeb, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* por */
{ KEY(LEGACY, 1, 0xec, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* paddsb */
{ KEY(LEGACY, 1, 0xed, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* paddsw */
{ KEY(LEGACY, 1, 0xee, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pmaxsw */
{ KEY(LEGACY, 1, 0xef, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pxor */
{ KEY(LEGACY, 1, 0xf0, PF2), MEM | TRAPS, 0x01, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* lddqu */
{ KEY(LEGACY, 1, 0xf1, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* psllw */
{ KEY(LEGACY, 1, 0xf2, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pslld */
{ KEY(LEGACY, 1, 0xf3, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* psllq */
{ KEY(LEGACY, 1, 0xf4, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pmuludq */
{ KEY(LEGACY, 1, 0xf5, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pmaddwd */
{ KEY(LEGACY, 1, 0xf6, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* psadbw */
{ KEY(LEGACY, 1, 0xf8, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* psubb */
{ KEY(LEGACY, 1, 0xf9, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* psubw */
{ KEY(LEGACY, 1, 0xfa, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* psubd */
{ KEY(LEGACY, 1, 0xfb, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* psubq */
{ KEY(LEGACY, 1, 0xfc, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* paddb */
{ KEY(LEGACY, 1, 0xfd, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* paddw */
{ KEY(LEGACY, 1, 0xfe, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* paddd */
{ KEY(LEGACY, 2, 0x00, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pshufb */
{ KEY(LEGACY, 2, 0x01, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* phaddw */
{ KEY(LEGACY, 2, 0x02, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* phaddd */
{ KEY(LEGACY, 2, 0x03, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* phaddsw */
{ KEY(LEGACY, 2, 0x04, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pmaddubsw */
{ KEY(LEGACY, 2, 0x05, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* phsubw */
{ KEY(LEGACY, 2, 0x06, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* phsubd */
{ KEY(LEGACY, 2, 0x07, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* phsubsw */
{ KEY(LEGACY, 2, 0x08, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* psignb */
{ KEY(LEGACY, 2, 0x09, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* psignw */
{ KEY(LEGACY, 2, 0x0a, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* psignd */
{ KEY(LEGACY, 2, 0x0b, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pmulhrsw */
{ KEY(LEGACY, 2, 0x10, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pblendvb */
{ KEY(LEGACY, 2, 0x14, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* blendvps */
{ KEY(LEGACY, 2, 0x15, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* blendvpd */
{ KEY(LEGACY, 2, 0x17, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* ptest */
{ KEY(LEGACY, 2, 0x1c, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pabsb */
{ KEY(LEGACY, 2, 0x1d, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pabsw */
{ KEY(LEGACY, 2, 0x1e, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pabsd */
{ KEY(LEGACY, 2, 0x20, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pmovsxbw */
{ KEY(LEGACY, 2, 0x21, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pmovsxbd */
{ KEY(LEGACY, 2, 0x22, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pmovsxbq */
{ KEY(LEGACY, 2, 0x23, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pmovsxwd */
{ KEY(LEGACY, 2, 0x24, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pmovsxwq */
{ KEY(LEGACY, 2, 0x25, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pmovsxdq */
{ KEY(LEGACY, 2, 0x28, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pmuldq */
{ KEY(LEGACY, 2, 0x29, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pcmpeqq */
{ KEY(LEGACY, 2, 0x2a, P66), MEM | TRAPS, 0x01, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movntdqa */
{ KEY(LEGACY, 2, 0x2b, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* packusdw */
{ KEY(LEGACY, 2, 0x30, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pmovzxbw */
{ KEY(LEGACY, 2, 0x31, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pmovzxbd */
{ KEY(LEGACY, 2, 0x32, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pmovzxbq */
{ KEY(LEGACY, 2, 0x33, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pmovzxwd */
{ KEY(LEGACY, 2, 0x34, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pmovzxwq */
{ KEY(LEGACY, 2, 0x35, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pmovzxdq */
{ KEY(LEGACY, 2, 0x37, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pcmpgtq */
{ KEY(LEGACY, 2, 0x38, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pminsb */
{ KEY(LEGACY, 2, 0x39, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pminsd */
{ KEY(LEGACY, 2, 0x3a, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pminuw */
{ KEY(LEGACY, 2, 0x3b, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pminud */
{ KEY(LEGACY, 2, 0x3c, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pmaxsb */
{ KEY(LEGACY, 2, 0x3d, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pmaxsd */
{ KEY(LEGACY, 2, 0x3e, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pmaxuw */
{ KEY(LEGACY, 2, 0x3f, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pmaxud */
{ KEY(LEGACY, 2, 0x40, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* pmulld */
{ KEY(LEGACY, 2, 0x41, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* phminposuw */
{ KEY(LEGACY, 2, 0xc8, NP), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* sha1nexte */
{ KEY(LEGACY, 2, 0xc9, NP), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* sha1msg1 */
{ KEY(LEGACY, 2, 0xca, NP), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* sha1msg2 */
{ KEY(LEGACY, 2, 0xcb, NP), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* sha256rnds2 */
{ KEY(LEGACY, 2, 0xcc, NP), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* sha256msg1 */
{ KEY(LEGACY, 2, 0xcd, NP), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* sha256msg2 */
{ KEY(LEGACY, 2, 0xdb, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* aesimc */
{ KEY(LEGACY, 2, 0xdc, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* aesenc */
{ KEY(LEGACY, 2, 0xdd, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* aesenclast */
{ KEY(LEGACY, 2, 0xde, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* aesdec */
{ KEY(LEGACY, 2, 0xdf, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* aesdeclast */
{ KEY(LEGACY, 2, 0xf0, NP), MEM | TRAPS, 0x01, 0xff, PUT, ZERO, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* movbe */
{ KEY(LEGACY, 2, 0xf0, NP), MEM | TRAPS, 0x10, 0xff, PUT, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movbe */
{ KEY(LEGACY, 2, 0xf0, P66), MEM | TRAPS, 0x01, 0xff, PUT, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movbe */
{ KEY(LEGACY, 2, 0xf0, PF2), REG | MEM | TRAPS, 0x01, 0xff, PUT, GET8, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* crc32 */
{ KEY(LEGACY, 2, 0xf0, PF2), REG | MEM | TRAPS, 0x10, 0xff, PUT, GET8, ZERO, 0, 0, 0, UB_OP_OTHER }, /* crc32 */
{ KEY(LEGACY, 2, 0xf1, NP), MEM | TRAPS, 0x11, 0xff, GET, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movbe */
{ KEY(LEGACY, 2, 0xf1, P66), MEM | TRAPS, 0x01, 0xff, GET, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* movbe */
{ KEY(LEGACY, 2, 0xf1, PF2), REG | MEM | TRAPS, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* crc32 */
{ KEY(LEGACY, 2, 0xf1, PF2), REG | MEM | TRAPS, 0x10, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* crc32 */
{ KEY(LEGACY, 2, 0xf1, P66 | PF2), REG | MEM | TRAPS, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* crc32 */
{ KEY(LEGACY, 2, 0xf6, P66), REG | MEM | TRAPS, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* adcx */
{ KEY(LEGACY, 2, 0xf6, P66), REG | MEM | TRAPS, 0x10, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* adcx */
{ KEY(LEGACY, 2, 0xf6, PF3), REG | MEM | TRAPS, 0x01, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* adox */
{ KEY(LEGACY, 2, 0xf6, PF3), REG | MEM | TRAPS, 0x10, 0xff, PUT, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* adox */
{ KEY(LEGACY, 3, 0x08, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* roundps */
{ KEY(LEGACY, 3, 0x09, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* roundpd */
{ KEY(LEGACY, 3, 0x0a, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* roundss */
{ KEY(LEGACY, 3, 0x0b, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* roundsd */
{ KEY(LEGACY, 3, 0x0c, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* blendps */
{ KEY(LEGACY, 3, 0x0d, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* blendpd */
{ KEY(LEGACY, 3, 0x0e, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* pblendw */
{ KEY(LEGACY, 3, 0x0f, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* palignr */
{ KEY(LEGACY, 3, 0x14, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, PUT, ZERO, 1, 0, 0, UB_OP_ZERO_EXTEND }, /* pextrb */
{ KEY(LEGACY, 3, 0x14, P66), REG | MEM | TRAPS, 0x10, 0xff, VECTOR, PUT, ZERO, 1, 0, 0, UB_OP_OTHER }, /* pextrb */
{ KEY(LEGACY, 3, 0x15, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, PUT, ZERO, 1, 0, 0, UB_OP_ZERO_EXTEND }, /* pextrw */
{ KEY(LEGACY, 3, 0x15, P66), REG | MEM | TRAPS, 0x10, 0xff, VECTOR, PUT, ZERO, 1, 0, 0, UB_OP_OTHER }, /* pextrw */
{ KEY(LEGACY, 3, 0x16, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, PUT, ZERO, 1, 0, 0, UB_OP_ZERO_EXTEND }, /* pextrd */
{ KEY(LEGACY, 3, 0x16, P66), REG | MEM | TRAPS, 0x10, 0xff, VECTOR, PUT, ZERO, 1, 0, 0, UB_OP_OTHER }, /* pextrq */
{ KEY(LEGACY, 3, 0x17, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, PUT, ZERO, 1, 0, 0, UB_OP_ZERO_EXTEND }, /* extractps */
{ KEY(LEGACY, 3, 0x17, P66), REG | MEM | TRAPS, 0x10, 0xff, VECTOR, PUT, ZERO, 1, 0, 0, UB_OP_OTHER }, /* extractps */
{ KEY(LEGACY, 3, 0x20, P66), REG | MEM | TRAPS, 0x11, 0xff, VECTOR, GET, ZERO, 1, 0, 0, UB_OP_OTHER }, /* pinsrb */
{ KEY(LEGACY, 3, 0x21, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* insertps */
{ KEY(LEGACY, 3, 0x22, P66), REG | MEM | TRAPS, 0x11, 0xff, VECTOR, GET, ZERO, 1, 0, 0, UB_OP_OTHER }, /* pinsrd pinsrq */
{ KEY(LEGACY, 3, 0x40, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* dpps */
{ KEY(LEGACY, 3, 0x41, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* dppd */
{ KEY(LEGACY, 3, 0x42, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* mpsadbw */
{ KEY(LEGACY, 3, 0x44, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* pclmulqdq */
{ KEY(LEGACY, 3, 0x60, P66), REG | MEM | TRAPS, 0x11, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* pcmpestrm pcmpestrm64 */
{ KEY(LEGACY, 3, 0x61, P66), REG | MEM | TRAPS, 0x11, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 2, UB_OP_OTHER }, /* pcmpestri pcmpestri64 */
{ KEY(LEGACY, 3, 0x62, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* pcmpistrm */
{ KEY(LEGACY, 3, 0x63, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 2, UB_OP_OTHER }, /* pcmpistri */
{ KEY(LEGACY, 3, 0xcc, NP), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* sha1rnds4 */
{ KEY(LEGACY, 3, 0xdf, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* aeskeygenassist */
{ KEY(VEX, 1, 0x10, NP), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovups */
{ KEY(VEX, 1, 0x10, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovupd */
{ KEY(VEX, 1, 0x10, PF3), MEM | TRAPS, 0x01, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovss */
{ KEY(VEX, 1, 0x10, PF3), REG | TRAPS, 0x01, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vmovss */
{ KEY(VEX, 1, 0x10, PF2), MEM | TRAPS, 0x01, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovsd */
{ KEY(VEX, 1, 0x10, PF2), REG | TRAPS, 0x01, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vmovsd */
{ KEY(VEX, 1, 0x11, NP), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovups */
{ KEY(VEX, 1, 0x11, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovupd */
{ KEY(VEX, 1, 0x11, PF3), MEM | TRAPS, 0x01, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovss */
{ KEY(VEX, 1, 0x11, PF3), REG | TRAPS, 0x01, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vmovss */
{ KEY(VEX, 1, 0x11, PF2), MEM | TRAPS, 0x01, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovsd */
{ KEY(VEX, 1, 0x11, PF2), REG | TRAPS, 0x01, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vmovsd */
{ KEY(VEX, 1, 0x12, NP), MEM | TRAPS, 0x01, 0xff, VECTOR, ZERO, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vmovlps */
{ KEY(VEX, 1, 0x12, NP), REG | TRAPS, 0x01, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vmovhlps */
{ KEY(VEX, 1, 0x12, P66), MEM | TRAPS, 0x01, 0xff, VECTOR, ZERO, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vmovlpd */
{ KEY(VEX, 1, 0x12, PF3), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovsldup */
{ KEY(VEX, 1, 0x12, PF2), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovddup */
{ KEY(VEX, 1, 0x13, NP), MEM | TRAPS, 0x01, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovlps */
{ KEY(VEX, 1, 0x13, P66), MEM | TRAPS, 0x01, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovlpd */
{ KEY(VEX, 1, 0x14, NP), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vunpcklps */
{ KEY(VEX, 1, 0x14, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vunpcklpd */
{ KEY(VEX, 1, 0x15, NP), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vunpckhps */
{ KEY(VEX, 1, 0x15, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vunpckhpd */
{ KEY(VEX, 1, 0x16, NP), MEM | TRAPS, 0x01, 0xff, VECTOR, ZERO, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vmovhps */
{ KEY(VEX, 1, 0x16, NP), REG | TRAPS, 0x01, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vmovlhps */
{ KEY(VEX, 1, 0x16, P66), MEM | TRAPS, 0x01, 0xff, VECTOR, ZERO, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vmovhpd */
{ KEY(VEX, 1, 0x16, PF3), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovshdup */
{ KEY(VEX, 1, 0x17, NP), MEM | TRAPS, 0x01, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovhps */
{ KEY(VEX, 1, 0x17, P66), MEM | TRAPS, 0x01, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovhpd */
{ KEY(VEX, 1, 0x28, NP), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovaps */
{ KEY(VEX, 1, 0x28, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovapd */
{ KEY(VEX, 1, 0x29, NP), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovaps */
{ KEY(VEX, 1, 0x29, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovapd */
{ KEY(VEX, 1, 0x2a, PF3), REG | MEM | TRAPS, 0x11, 0xff, VECTOR, GET, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vcvtsi2ss */
{ KEY(VEX, 1, 0x2a, PF2), REG | MEM | TRAPS, 0x11, 0xff, VECTOR, GET, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vcvtsi2sd */
{ KEY(VEX, 1, 0x2b, NP), MEM | TRAPS, 0x03, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovntps */
{ KEY(VEX, 1, 0x2b, P66), MEM | TRAPS, 0x03, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovntpd */
{ KEY(VEX, 1, 0x2c, PF3), REG | MEM | TRAPS, 0x01, 0xff, PUT, VECTOR, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* vcvttss2si */
{ KEY(VEX, 1, 0x2c, PF3), REG | MEM | TRAPS, 0x10, 0xff, PUT, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vcvttss2si */
{ KEY(VEX, 1, 0x2c, PF2), REG | MEM | TRAPS, 0x01, 0xff, PUT, VECTOR, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* vcvttsd2si */
{ KEY(VEX, 1, 0x2c, PF2), REG | MEM | TRAPS, 0x10, 0xff, PUT, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vcvttsd2si */
{ KEY(VEX, 1, 0x2d, PF3), REG | MEM | TRAPS, 0x01, 0xff, PUT, VECTOR, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* vcvtss2si */
{ KEY(VEX, 1, 0x2d, PF3), REG | MEM | TRAPS, 0x10, 0xff, PUT, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vcvtss2si */
{ KEY(VEX, 1, 0x2d, PF2), REG | MEM | TRAPS, 0x01, 0xff, PUT, VECTOR, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* vcvtsd2si */
{ KEY(VEX, 1, 0x2d, PF2), REG | MEM | TRAPS, 0x10, 0xff, PUT, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vcvtsd2si */
{ KEY(VEX, 1, 0x2e, NP), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vucomiss */
{ KEY(VEX, 1, 0x2e, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vucomisd */
{ KEY(VEX, 1, 0x2f, NP), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vcomiss */
{ KEY(VEX, 1, 0x2f, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vcomisd */
{ KEY(VEX, 1, 0x41, NP), REG | TRAPS, 0x22, 0xff, LOW, LOW, LOW, 0, 0, 0, UB_OP_OTHER }, /* kandq kandw */
{ KEY(VEX, 1, 0x41, P66), REG | TRAPS, 0x22, 0xff, LOW, LOW, LOW, 0, 0, 0, UB_OP_OTHER }, /* kandb kandd */
{ KEY(VEX, 1, 0x42, NP), REG | TRAPS, 0x22, 0xff, LOW, LOW, LOW, 0, 0, 0, UB_OP_OTHER }, /* kandnq kandnw */
{ KEY(VEX, 1, 0x42, P66), REG | TRAPS, 0x22, 0xff, LOW, LOW, LOW, 0, 0, 0, UB_OP_OTHER }, /* kandnb kandnd */
{ KEY(VEX, 1, 0x44, NP), REG | TRAPS, 0x11, 0xff, LOW, LOW, ZERO, 0, 0, 0, UB_OP_OTHER }, /* knotq knotw */
{ KEY(VEX, 1, 0x44, P66), REG | TRAPS, 0x11, 0xff, LOW, LOW, ZERO, 0, 0, 0, UB_OP_OTHER }, /* knotb knotd */
{ KEY(VEX, 1, 0x45, NP), REG | TRAPS, 0x22, 0xff, LOW, LOW, LOW, 0, 0, 0, UB_OP_OTHER }, /* korq korw */
{ KEY(VEX, 1, 0x45, P66), REG | TRAPS, 0x22, 0xff, LOW, LOW, LOW, 0, 0, 0, UB_OP_OTHER }, /* korb kord */
{ KEY(VEX, 1, 0x46, NP), REG | TRAPS, 0x22, 0xff, LOW, LOW, LOW, 0, 0, 0, UB_OP_OTHER }, /* kxnorq kxnorw */
{ KEY(VEX, 1, 0x46, P66), REG | TRAPS, 0x22, 0xff, LOW, LOW, LOW, 0, 0, 0, UB_OP_OTHER }, /* kxnorb kxnord */
{ KEY(VEX, 1, 0x47, NP), REG | TRAPS, 0x22, 0xff, LOW, LOW, LOW, 0, 0, 0, UB_OP_OTHER }, /* kxorq kxorw */
{ KEY(VEX, 1, 0x47, P66), REG | TRAPS, 0x22, 0xff, LOW, LOW, LOW, 0, 0, 0, UB_OP_OTHER }, /* kxorb kxord */
{ KEY(VEX, 1, 0x4a, NP), REG | TRAPS, 0x22, 0xff, LOW, LOW, LOW, 0, 0, 0, UB_OP_OTHER }, /* kaddq kaddw */
{ KEY(VEX, 1, 0x4a, P66), REG | TRAPS, 0x22, 0xff, LOW, LOW, LOW, 0, 0, 0, UB_OP_OTHER }, /* kaddb kaddd */
{ KEY(VEX, 1, 0x4b, NP), REG | TRAPS, 0x22, 0xff, LOW, LOW, LOW, 0, 0, 0, UB_OP_OTHER }, /* kunpckdq kunpckwd */
{ KEY(VEX, 1, 0x4b, P66), REG | TRAPS, 0x02, 0xff, LOW, LOW, LOW, 0, 0, 0, UB_OP_OTHER }, /* kunpckbw */
{ KEY(VEX, 1, 0x50, NP), REG | TRAPS, 0x03, 0xff, PUT, VECTOR, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* vmovmskps */
{ KEY(VEX, 1, 0x50, NP), REG | TRAPS, 0x30, 0xff, PUT, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovmskps */
{ KEY(VEX, 1, 0x50, P66), REG | TRAPS, 0x03, 0xff, PUT, VECTOR, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* vmovmskpd */
{ KEY(VEX, 1, 0x50, P66), REG | TRAPS, 0x30, 0xff, PUT, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovmskpd */
{ KEY(VEX, 1, 0x51, NP), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vsqrtps */
{ KEY(VEX, 1, 0x51, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vsqrtpd */
{ KEY(VEX, 1, 0x51, PF3), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vsqrtss */
{ KEY(VEX, 1, 0x51, PF2), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vsqrtsd */
{ KEY(VEX, 1, 0x52, NP), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vrsqrtps */
{ KEY(VEX, 1, 0x52, PF3), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vrsqrtss */
{ KEY(VEX, 1, 0x53, NP), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vrcpps */
{ KEY(VEX, 1, 0x53, PF3), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vrcpss */
{ KEY(VEX, 1, 0x54, NP), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vandps */
{ KEY(VEX, 1, 0x54, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vandpd */
{ KEY(VEX, 1, 0x55, NP), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vandnps */
{ KEY(VEX, 1, 0x55, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vandnpd */
{ KEY(VEX, 1, 0x56, NP), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vorps */
{ KEY(VEX, 1, 0x56, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vorpd */
{ KEY(VEX, 1, 0x57, NP), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vxorps */
{ KEY(VEX, 1, 0x57, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vxorpd */
{ KEY(VEX, 1, 0x58, NP), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vaddps */
{ KEY(VEX, 1, 0x58, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vaddpd */
{ KEY(VEX, 1, 0x58, PF3), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vaddss */
{ KEY(VEX, 1, 0x58, PF2), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vaddsd */
{ KEY(VEX, 1, 0x59, NP), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vmulps */
{ KEY(VEX, 1, 0x59, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vmulpd */
{ KEY(VEX, 1, 0x59, PF3), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vmulss */
{ KEY(VEX, 1, 0x59, PF2), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vmulsd */
{ KEY(VEX, 1, 0x5a, NP), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vcvtps2pd */
{ KEY(VEX, 1, 0x5a, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vcvtpd2ps */
{ KEY(VEX, 1, 0x5a, PF3), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vcvtss2sd */
{ KEY(VEX, 1, 0x5a, PF2), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vcvtsd2ss */
{ KEY(VEX, 1, 0x5b, NP), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vcvtdq2ps */
{ KEY(VEX, 1, 0x5b, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vcvtps2dq */
{ KEY(VEX, 1, 0x5b, PF3), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vcvttps2dq */
{ KEY(VEX, 1, 0x5c, NP), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vsubps */
{ KEY(VEX, 1, 0x5c, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vsubpd */
{ KEY(VEX, 1, 0x5c, PF3), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vsubss */
{ KEY(VEX, 1, 0x5c, PF2), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vsubsd */
{ KEY(VEX, 1, 0x5d, NP), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vminps */
{ KEY(VEX, 1, 0x5d, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vminpd */
{ KEY(VEX, 1, 0x5d, PF3), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vminss */
{ KEY(VEX, 1, 0x5d, PF2), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vminsd */
{ KEY(VEX, 1, 0x5e, NP), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vdivps */
{ KEY(VEX, 1, 0x5e, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vdivpd */
{ KEY(VEX, 1, 0x5e, PF3), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vdivss */
{ KEY(VEX, 1, 0x5e, PF2), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vdivsd */
{ KEY(VEX, 1, 0x5f, NP), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vmaxps */
{ KEY(VEX, 1, 0x5f, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vmaxpd */
{ KEY(VEX, 1, 0x5f, PF3), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vmaxss */
{ KEY(VEX, 1, 0x5f, PF2), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vmaxsd */
{ KEY(VEX, 1, 0x60, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpunpcklbw */
{ KEY(VEX, 1, 0x61, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpunpcklwd */
{ KEY(VEX, 1, 0x62, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpunpckldq */
{ KEY(VEX, 1, 0x63, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpacksswb */
{ KEY(VEX, 1, 0x64, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpcmpgtb */
{ KEY(VEX, 1, 0x65, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpcmpgtw */
{ KEY(VEX, 1, 0x66, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpcmpgtd */
{ KEY(VEX, 1, 0x67, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpackuswb */
{ KEY(VEX, 1, 0x68, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpunpckhbw */
{ KEY(VEX, 1, 0x69, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpunpckhwd */
{ KEY(VEX, 1, 0x6a, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpunpckhdq */
{ KEY(VEX, 1, 0x6b, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpackssdw */
{ KEY(VEX, 1, 0x6c, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpunpcklqdq */
{ KEY(VEX, 1, 0x6d, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpunpckhqdq */
{ KEY(VEX, 1, 0x6e, P66), REG | MEM | TRAPS, 0x11, 0xff, VECTOR, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovd vmovq */
{ KEY(VEX, 1, 0x6f, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovdqa */
{ KEY(VEX, 1, 0x6f, PF3), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovdqu */
{ KEY(VEX, 1, 0x70, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vpshufd */
{ KEY(VEX, 1, 0x70, PF3), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vpshufhw */
{ KEY(VEX, 1, 0x70, PF2), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vpshuflw */
{ KEY(VEX, 1, 0x71, P66), REG | TRAPS, 0x03, 0x54, LOW, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vpsllw vpsraw vpsrlw */
{ KEY(VEX, 1, 0x72, P66), REG | TRAPS, 0x03, 0x54, LOW, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vpslld vpsrad vpsrld */
{ KEY(VEX, 1, 0x73, P66), REG | TRAPS, 0x03, 0xcc, LOW, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vpslldq vpsllq vpsrldq vpsrlq */
{ KEY(VEX, 1, 0x74, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpcmpeqb */
{ KEY(VEX, 1, 0x75, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpcmpeqw */
{ KEY(VEX, 1, 0x76, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpcmpeqd */
{ KEY(VEX, 1, 0x77, NP), TRAPS, 0x03, 0xff, ZERO, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vzeroall vzeroupper */
{ KEY(VEX, 1, 0x7c, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vhaddpd */
{ KEY(VEX, 1, 0x7c, PF2), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vhaddps */
{ KEY(VEX, 1, 0x7d, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vhsubpd */
{ KEY(VEX, 1, 0x7d, PF2), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vhsubps */
{ KEY(VEX, 1, 0x7e, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, PUT, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* vmovd */
{ KEY(VEX, 1, 0x7e, P66), REG | MEM | TRAPS, 0x10, 0xff, VECTOR, PUT, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovq */
{ KEY(VEX, 1, 0x7e, PF3), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovq */
{ KEY(VEX, 1, 0x7f, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovdqa */
{ KEY(VEX, 1, 0x7f, PF3), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovdqu */
{ KEY(VEX, 1, 0x90, NP), REG | MEM | TRAPS, 0x11, 0xff, LOW, LOW, ZERO, 0, 0, 0, UB_OP_OTHER }, /* kmovq kmovw */
{ KEY(VEX, 1, 0x90, P66), REG | MEM | TRAPS, 0x11, 0xff, LOW, LOW, ZERO, 0, 0, 0, UB_OP_OTHER }, /* kmovb kmovd */
{ KEY(VEX, 1, 0x91, NP), MEM | TRAPS, 0x11, 0xff, LOW, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* kmovq kmovw */
{ KEY(VEX, 1, 0x91, P66), MEM | TRAPS, 0x11, 0xff, LOW, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* kmovb kmovd */
{ KEY(VEX, 1, 0x92, NP), REG | TRAPS, 0x01, 0xff, LOW, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* kmovw */
{ KEY(VEX, 1, 0x92, P66), REG | TRAPS, 0x01, 0xff, LOW, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* kmovb */
{ KEY(VEX, 1, 0x92, PF2), REG | TRAPS, 0x11, 0xff, LOW, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* kmovd kmovq */
{ KEY(VEX, 1, 0x93, NP), REG | TRAPS, 0x01, 0xff, PUT, LOW, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* kmovw */
{ KEY(VEX, 1, 0x93, P66), REG | TRAPS, 0x01, 0xff, PUT, LOW, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* kmovb */
{ KEY(VEX, 1, 0x93, PF2), REG | TRAPS, 0x01, 0xff, PUT, LOW, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* kmovd */
{ KEY(VEX, 1, 0x93, PF2), REG | TRAPS, 0x10, 0xff, PUT, LOW, ZERO, 0, 0, 0, UB_OP_OTHER }, /* kmovq */
{ KEY(VEX, 1, 0x98, NP), REG | TRAPS, 0x11, 0xff, LOW, LOW, ZERO, 0, 0, 0, UB_OP_OTHER }, /* kortestq kortestw */
{ KEY(VEX, 1, 0x98, P66), REG | TRAPS, 0x11, 0xff, LOW, LOW, ZERO, 0, 0, 0, UB_OP_OTHER }, /* kortestb kortestd */
{ KEY(VEX, 1, 0x99, NP), REG | TRAPS, 0x11, 0xff, LOW, LOW, ZERO, 0, 0, 0, UB_OP_OTHER }, /* ktestq ktestw */
{ KEY(VEX, 1, 0x99, P66), REG | TRAPS, 0x11, 0xff, LOW, LOW, ZERO, 0, 0, 0, UB_OP_OTHER }, /* ktestb ktestd */
{ KEY(VEX, 1, 0xae, NP), MEM | TRAPS, 0x01, 0x08, LOW, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vstmxcsr */
{ KEY(VEX, 1, 0xc2, NP), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vcmpps */
{ KEY(VEX, 1, 0xc2, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vcmppd */
{ KEY(VEX, 1, 0xc2, PF3), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vcmpss */
{ KEY(VEX, 1, 0xc2, PF2), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vcmpsd */
{ KEY(VEX, 1, 0xc4, P66), REG | MEM | TRAPS, 0x11, 0xff, VECTOR, GET, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vpinsrw */
{ KEY(VEX, 1, 0xc5, P66), REG | TRAPS, 0x01, 0xff, PUT, VECTOR, ZERO, 1, 0, 0, UB_OP_ZERO_EXTEND }, /* vpextrw */
{ KEY(VEX, 1, 0xc5, P66), REG | TRAPS, 0x10, 0xff, PUT, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vpextrw */
{ KEY(VEX, 1, 0xc6, NP), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vshufps */
{ KEY(VEX, 1, 0xc6, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vshufpd */
{ KEY(VEX, 1, 0xd0, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vaddsubpd */
{ KEY(VEX, 1, 0xd0, PF2), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vaddsubps */
{ KEY(VEX, 1, 0xd1, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsrlw */
{ KEY(VEX, 1, 0xd2, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsrld */
{ KEY(VEX, 1, 0xd3, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsrlq */
{ KEY(VEX, 1, 0xd4, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpaddq */
{ KEY(VEX, 1, 0xd5, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpmullw */
{ KEY(VEX, 1, 0xd6, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovq */
{ KEY(VEX, 1, 0xd7, P66), REG | TRAPS, 0x03, 0xff, PUT, VECTOR, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* vpmovmskb */
{ KEY(VEX, 1, 0xd7, P66), REG | TRAPS, 0x30, 0xff, PUT, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovmskb */
{ KEY(VEX, 1, 0xd8, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsubusb */
{ KEY(VEX, 1, 0xd9, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsubusw */
{ KEY(VEX, 1, 0xda, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpminub */
{ KEY(VEX, 1, 0xdb, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpand */
{ KEY(VEX, 1, 0xdc, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpaddusb */
{ KEY(VEX, 1, 0xdd, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpaddusw */
{ KEY(VEX, 1, 0xde, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpmaxub */
{ KEY(VEX, 1, 0xdf, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpandn */
{ KEY(VEX, 1, 0xe0, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpavgb */
{ KEY(VEX, 1, 0xe1, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsraw */
{ KEY(VEX, 1, 0xe2, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsrad */
{ KEY(VEX, 1, 0xe3, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpavgw */
{ KEY(VEX, 1, 0xe4, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpmulhuw */
{ KEY(VEX, 1, 0xe5, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpmulhw */
{ KEY(VEX, 1, 0xe6, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vcvttpd2dq */
{ KEY(VEX, 1, 0xe6, PF3), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vcvtdq2pd */
{ KEY(VEX, 1, 0xe6, PF2), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vcvtpd2dq */
{ KEY(VEX, 1, 0xe7, P66), MEM | TRAPS, 0x03, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovntdq */
{ KEY(VEX, 1, 0xe8, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsubsb */
{ KEY(VEX, 1, 0xe9, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsubsw */
{ KEY(VEX, 1, 0xea, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpminsw */
{ KEY(VEX, 1, 0xeb, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpor */
{ KEY(VEX, 1, 0xec, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpaddsb */
{ KEY(VEX, 1, 0xed, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpaddsw */
{ KEY(VEX, 1, 0xee, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpmaxsw */
{ KEY(VEX, 1, 0xef, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpxor */
{ KEY(VEX, 1, 0xf0, PF2), MEM | TRAPS, 0x03, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vlddqu */
{ KEY(VEX, 1, 0xf1, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsllw */
{ KEY(VEX, 1, 0xf2, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpslld */
{ KEY(VEX, 1, 0xf3, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsllq */
{ KEY(VEX, 1, 0xf4, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpmuludq */
{ KEY(VEX, 1, 0xf5, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpmaddwd */
{ KEY(VEX, 1, 0xf6, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsadbw */
{ KEY(VEX, 1, 0xf8, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsubb */
{ KEY(VEX, 1, 0xf9, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsubw */
{ KEY(VEX, 1, 0xfa, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsubd */
{ KEY(VEX, 1, 0xfb, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsubq */
{ KEY(VEX, 1, 0xfc, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpaddb */
{ KEY(VEX, 1, 0xfd, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpaddw */
{ KEY(VEX, 1, 0xfe, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpaddd */
{ KEY(VEX, 2, 0x00, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpshufb */
{ KEY(VEX, 2, 0x01, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vphaddw */
{ KEY(VEX, 2, 0x02, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vphaddd */
{ KEY(VEX, 2, 0x03, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vphaddsw */
{ KEY(VEX, 2, 0x04, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpmaddubsw */
{ KEY(VEX, 2, 0x05, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vphsubw */
{ KEY(VEX, 2, 0x06, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vphsubd */
{ KEY(VEX, 2, 0x07, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vphsubsw */
{ KEY(VEX, 2, 0x08, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsignb */
{ KEY(VEX, 2, 0x09, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsignw */
{ KEY(VEX, 2, 0x0a, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsignd */
{ KEY(VEX, 2, 0x0b, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpmulhrsw */
{ KEY(VEX, 2, 0x0c, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpermilps */
{ KEY(VEX, 2, 0x0d, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpermilpd */
{ KEY(VEX, 2, 0x0e, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vtestps */
{ KEY(VEX, 2, 0x0f, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vtestpd */
{ KEY(VEX, 2, 0x13, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vcvtph2ps */
{ KEY(VEX, 2, 0x16, P66), REG | MEM | TRAPS, 0x02, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpermps */
{ KEY(VEX, 2, 0x17, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vptest */
{ KEY(VEX, 2, 0x18, P66), MEM | TRAPS, 0x03, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vbroadcastss */
{ KEY(VEX, 2, 0x18, P66), REG | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vbroadcastss */
{ KEY(VEX, 2, 0x19, P66), MEM | TRAPS, 0x02, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vbroadcastsd */
{ KEY(VEX, 2, 0x19, P66), REG | TRAPS, 0x02, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vbroadcastsd */
{ KEY(VEX, 2, 0x1a, P66), MEM | TRAPS, 0x02, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vbroadcastf128 */
{ KEY(VEX, 2, 0x1c, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpabsb */
{ KEY(VEX, 2, 0x1d, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpabsw */
{ KEY(VEX, 2, 0x1e, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpabsd */
{ KEY(VEX, 2, 0x20, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovsxbw */
{ KEY(VEX, 2, 0x21, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovsxbd */
{ KEY(VEX, 2, 0x22, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovsxbq */
{ KEY(VEX, 2, 0x23, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovsxwd */
{ KEY(VEX, 2, 0x24, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovsxwq */
{ KEY(VEX, 2, 0x25, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovsxdq */
{ KEY(VEX, 2, 0x28, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpmuldq */
{ KEY(VEX, 2, 0x29, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpcmpeqq */
{ KEY(VEX, 2, 0x2a, P66), MEM | TRAPS, 0x03, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovntdqa */
{ KEY(VEX, 2, 0x2b, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpackusdw */
{ KEY(VEX, 2, 0x30, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovzxbw */
{ KEY(VEX, 2, 0x31, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovzxbd */
{ KEY(VEX, 2, 0x32, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovzxbq */
{ KEY(VEX, 2, 0x33, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovzxwd */
{ KEY(VEX, 2, 0x34, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovzxwq */
{ KEY(VEX, 2, 0x35, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovzxdq */
{ KEY(VEX, 2, 0x36, P66), REG | MEM | TRAPS, 0x02, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpermd */
{ KEY(VEX, 2, 0x37, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpcmpgtq */
{ KEY(VEX, 2, 0x38, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpminsb */
{ KEY(VEX, 2, 0x39, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpminsd */
{ KEY(VEX, 2, 0x3a, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpminuw */
{ KEY(VEX, 2, 0x3b, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpminud */
{ KEY(VEX, 2, 0x3c, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpmaxsb */
{ KEY(VEX, 2, 0x3d, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpmaxsd */
{ KEY(VEX, 2, 0x3e, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpmaxuw */
{ KEY(VEX, 2, 0x3f, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpmaxud */
{ KEY(VEX, 2, 0x40, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpmulld */
{ KEY(VEX, 2, 0x41, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vphminposuw */
{ KEY(VEX, 2, 0x45, P66), REG | MEM | TRAPS, 0x33, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsrlvd vpsrlvq */
{ KEY(VEX, 2, 0x46, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsravd */
{ KEY(VEX, 2, 0x47, P66), REG | MEM | TRAPS, 0x33, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsllvd vpsllvq */
{ KEY(VEX, 2, 0x58, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpbroadcastd */
{ KEY(VEX, 2, 0x59, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpbroadcastq */
{ KEY(VEX, 2, 0x5a, P66), MEM | TRAPS, 0x02, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vbroadcasti128 */
{ KEY(VEX, 2, 0x78, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpbroadcastb */
{ KEY(VEX, 2, 0x79, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpbroadcastw */
{ KEY(VEX, 2, 0x96, P66), REG | MEM | TRAPS, 0x33, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vfmaddsub132pd vfmaddsub132ps */
{ KEY(VEX, 2, 0x97, P66), REG | MEM | TRAPS, 0x33, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vfmsubadd132pd vfmsubadd132ps */
{ KEY(VEX, 2, 0x98, P66), REG | MEM | TRAPS, 0x33, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vfmadd132pd vfmadd132ps */
{ KEY(VEX, 2, 0x99, P66), REG | MEM | TRAPS, 0x11, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vfmadd132sd vfmadd132ss */
{ KEY(VEX, 2, 0x9a, P66), REG | MEM | TRAPS, 0x33, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vfmsub132pd vfmsub132ps */
{ KEY(VEX, 2, 0x9b, P66), REG | MEM | TRAPS, 0x11, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vfmsub132sd vfmsub132ss */
{ KEY(VEX, 2, 0x9c, P66), REG | MEM | TRAPS, 0x33, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vfnmadd132pd vfnmadd132ps */
{ KEY(VEX, 2, 0x9d, P66), REG | MEM | TRAPS, 0x11, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vfnmadd132sd vfnmadd132ss */
{ KEY(VEX, 2, 0x9e, P66), REG | MEM | TRAPS, 0x33, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vfnmsub132pd vfnmsub132ps */
{ KEY(VEX, 2, 0x9f, P66), REG | MEM | TRAPS, 0x11, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vfnmsub132sd vfnmsub132ss */
{ KEY(VEX, 2, 0xa6, P66), REG | MEM | TRAPS, 0x33, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vfmaddsub213pd vfmaddsub213ps */
{ KEY(VEX, 2, 0xa7, P66), REG | MEM | TRAPS, 0x33, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vfmsubadd213pd vfmsubadd213ps */
{ KEY(VEX, 2, 0xa8, P66), REG | MEM | TRAPS, 0x33, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vfmadd213pd vfmadd213ps */
{ KEY(VEX, 2, 0xa9, P66), REG | MEM | TRAPS, 0x11, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vfmadd213sd vfmadd213ss */
{ KEY(VEX, 2, 0xaa, P66), REG | MEM | TRAPS, 0x33, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vfmsub213pd vfmsub213ps */
{ KEY(VEX, 2, 0xab, P66), REG | MEM | TRAPS, 0x11, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vfmsub213sd vfmsub213ss */
{ KEY(VEX, 2, 0xac, P66), REG | MEM | TRAPS, 0x33, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vfnmadd213pd vfnmadd213ps */
{ KEY(VEX, 2, 0xad, P66), REG | MEM | TRAPS, 0x11, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vfnmadd213sd vfnmadd213ss */
{ KEY(VEX, 2, 0xae, P66), REG | MEM | TRAPS, 0x33, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vfnmsub213pd vfnmsub213ps */
{ KEY(VEX, 2, 0xaf, P66), REG | MEM | TRAPS, 0x11, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vfnmsub213sd vfnmsub213ss */
{ KEY(VEX, 2, 0xb6, P66), REG | MEM | TRAPS, 0x33, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vfmaddsub231pd vfmaddsub231ps */
{ KEY(VEX, 2, 0xb7, P66), REG | MEM | TRAPS, 0x33, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vfmsubadd231pd vfmsubadd231ps */
{ KEY(VEX, 2, 0xb8, P66), REG | MEM | TRAPS, 0x33, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vfmadd231pd vfmadd231ps */
{ KEY(VEX, 2, 0xb9, P66), REG | MEM | TRAPS, 0x11, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vfmadd231sd vfmadd231ss */
{ KEY(VEX, 2, 0xba, P66), REG | MEM | TRAPS, 0x33, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vfmsub231pd vfmsub231ps */
{ KEY(VEX, 2, 0xbb, P66), REG | MEM | TRAPS, 0x11, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vfmsub231sd vfmsub231ss */
{ KEY(VEX, 2, 0xbc, P66), REG | MEM | TRAPS, 0x33, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vfnmadd231pd vfnmadd231ps */
{ KEY(VEX, 2, 0xbd, P66), REG | MEM | TRAPS, 0x11, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vfnmadd231sd vfnmadd231ss */
{ KEY(VEX, 2, 0xbe, P66), REG | MEM | TRAPS, 0x33, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vfnmsub231pd vfnmsub231ps */
{ KEY(VEX, 2, 0xbf, P66), REG | MEM | TRAPS, 0x11, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vfnmsub231sd vfnmsub231ss */
{ KEY(VEX, 2, 0xdb, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vaesimc */
{ KEY(VEX, 2, 0xdc, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vaesenc */
{ KEY(VEX, 2, 0xdd, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vaesenclast */
{ KEY(VEX, 2, 0xde, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vaesdec */
{ KEY(VEX, 2, 0xdf, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vaesdeclast */
{ KEY(VEX, 2, 0xf2, NP), REG | MEM, 0x01, 0xff, PUT, GET, GET, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* andn */
{ KEY(VEX, 2, 0xf2, NP), REG | MEM, 0x10, 0xff, PUT, GET, GET, 0, 0, 0, UB_OP_OTHER }, /* andn */
{ KEY(VEX, 2, 0xf3, NP), REG | MEM, 0x01, 0x0e, LOW, GET, PUT, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* blsi blsmsk blsr */
{ KEY(VEX, 2, 0xf3, NP), REG | MEM, 0x10, 0x0e, LOW, GET, PUT, 0, 0, 0, UB_OP_OTHER }, /* blsi blsmsk blsr */
{ KEY(VEX, 2, 0xf5, NP), REG | MEM, 0x01, 0xff, PUT, GET, GET, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* bzhi */
{ KEY(VEX, 2, 0xf5, NP), REG | MEM, 0x10, 0xff, PUT, GET, GET, 0, 0, 0, UB_OP_OTHER }, /* bzhi */
{ KEY(VEX, 2, 0xf5, PF3), REG | MEM, 0x01, 0xff, PUT, GET, GET, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* pext */
{ KEY(VEX, 2, 0xf5, PF3), REG | MEM, 0x10, 0xff, PUT, GET, GET, 0, 0, 0, UB_OP_OTHER }, /* pext */
{ KEY(VEX, 2, 0xf5, PF2), REG | MEM, 0x01, 0xff, PUT, GET, GET, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* pdep */
{ KEY(VEX, 2, 0xf5, PF2), REG | MEM, 0x10, 0xff, PUT, GET, GET, 0, 0, 0, UB_OP_OTHER }, /* pdep */
{ KEY(VEX, 2, 0xf6, PF2), REG | MEM, 0x11, 0xff, PUT, GET, PUT, 0, 0, 0, UB_OP_OTHER }, /* mulx */
{ KEY(VEX, 2, 0xf7, NP), REG | MEM, 0x01, 0xff, PUT, GET, GET, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* bextr */
{ KEY(VEX, 2, 0xf7, NP), REG | MEM, 0x10, 0xff, PUT, GET, GET, 0, 0, 0, UB_OP_OTHER }, /* bextr */
{ KEY(VEX, 2, 0xf7, P66), REG | MEM, 0x01, 0xff, PUT, GET, GET, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* shlx */
{ KEY(VEX, 2, 0xf7, P66), REG | MEM, 0x10, 0xff, PUT, GET, GET, 0, 0, 0, UB_OP_OTHER }, /* shlx */
{ KEY(VEX, 2, 0xf7, PF3), REG | MEM, 0x01, 0xff, PUT, GET, GET, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* sarx */
{ KEY(VEX, 2, 0xf7, PF3), REG | MEM, 0x10, 0xff, PUT, GET, GET, 0, 0, 0, UB_OP_OTHER }, /* sarx */
{ KEY(VEX, 2, 0xf7, PF2), REG | MEM, 0x01, 0xff, PUT, GET, GET, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* shrx */
{ KEY(VEX, 2, 0xf7, PF2), REG | MEM, 0x10, 0xff, PUT, GET, GET, 0, 0, 0, UB_OP_OTHER }, /* shrx */
{ KEY(VEX, 3, 0x00, P66), REG | MEM | TRAPS, 0x20, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vpermq */
{ KEY(VEX, 3, 0x01, P66), REG | MEM | TRAPS, 0x20, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vpermpd */
{ KEY(VEX, 3, 0x02, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vpblendd */
{ KEY(VEX, 3, 0x04, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vpermilps */
{ KEY(VEX, 3, 0x05, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vpermilpd */
{ KEY(VEX, 3, 0x06, P66), REG | MEM | TRAPS, 0x02, 0xff, VECTOR, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vperm2f128 */
{ KEY(VEX, 3, 0x08, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vroundps */
{ KEY(VEX, 3, 0x09, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vroundpd */
{ KEY(VEX, 3, 0x0a, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vroundss */
{ KEY(VEX, 3, 0x0b, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vroundsd */
{ KEY(VEX, 3, 0x0c, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vblendps */
{ KEY(VEX, 3, 0x0d, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vblendpd */
{ KEY(VEX, 3, 0x0e, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vpblendw */
{ KEY(VEX, 3, 0x0f, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vpalignr */
{ KEY(VEX, 3, 0x14, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, PUT, ZERO, 1, 0, 0, UB_OP_ZERO_EXTEND }, /* vpextrb */
{ KEY(VEX, 3, 0x14, P66), REG | MEM | TRAPS, 0x10, 0xff, VECTOR, PUT, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vpextrb */
{ KEY(VEX, 3, 0x15, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, PUT, ZERO, 1, 0, 0, UB_OP_ZERO_EXTEND }, /* vpextrw */
{ KEY(VEX, 3, 0x15, P66), REG | MEM | TRAPS, 0x10, 0xff, VECTOR, PUT, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vpextrw */
{ KEY(VEX, 3, 0x16, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, PUT, ZERO, 1, 0, 0, UB_OP_ZERO_EXTEND }, /* vpextrd */
{ KEY(VEX, 3, 0x16, P66), REG | MEM | TRAPS, 0x10, 0xff, VECTOR, PUT, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vpextrq */
{ KEY(VEX, 3, 0x17, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, PUT, ZERO, 1, 0, 0, UB_OP_ZERO_EXTEND }, /* vextractps */
{ KEY(VEX, 3, 0x17, P66), REG | MEM | TRAPS, 0x10, 0xff, VECTOR, PUT, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vextractps */
{ KEY(VEX, 3, 0x18, P66), REG | MEM | TRAPS, 0x02, 0xff, VECTOR, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vinsertf128 */
{ KEY(VEX, 3, 0x19, P66), REG | MEM | TRAPS, 0x02, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vextractf128 */
{ KEY(VEX, 3, 0x1d, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vcvtps2ph */
{ KEY(VEX, 3, 0x20, P66), REG | MEM | TRAPS, 0x11, 0xff, VECTOR, GET, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vpinsrb */
{ KEY(VEX, 3, 0x21, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vinsertps */
{ KEY(VEX, 3, 0x22, P66), REG | MEM | TRAPS, 0x11, 0xff, VECTOR, GET, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vpinsrd vpinsrq */
{ KEY(VEX, 3, 0x30, P66), REG | TRAPS, 0x11, 0xff, LOW, LOW, ZERO, 1, 0, 0, UB_OP_OTHER }, /* kshiftrb kshiftrw */
{ KEY(VEX, 3, 0x31, P66), REG | TRAPS, 0x11, 0xff, LOW, LOW, ZERO, 1, 0, 0, UB_OP_OTHER }, /* kshiftrd kshiftrq */
{ KEY(VEX, 3, 0x32, P66), REG | TRAPS, 0x11, 0xff, LOW, LOW, ZERO, 1, 0, 0, UB_OP_OTHER }, /* kshiftlb kshiftlw */
{ KEY(VEX, 3, 0x33, P66), REG | TRAPS, 0x11, 0xff, LOW, LOW, ZERO, 1, 0, 0, UB_OP_OTHER }, /* kshiftld kshiftlq */
{ KEY(VEX, 3, 0x38, P66), REG | MEM | TRAPS, 0x02, 0xff, VECTOR, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vinserti128 */
{ KEY(VEX, 3, 0x39, P66), REG | MEM | TRAPS, 0x02, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vextracti128 */
{ KEY(VEX, 3, 0x40, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vdpps */
{ KEY(VEX, 3, 0x41, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vdppd */
{ KEY(VEX, 3, 0x42, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vmpsadbw */
{ KEY(VEX, 3, 0x44, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vpclmulqdq */
{ KEY(VEX, 3, 0x46, P66), REG | MEM | TRAPS, 0x02, 0xff, VECTOR, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vperm2i128 */
{ KEY(VEX, 3, 0x4a, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vblendvps */
{ KEY(VEX, 3, 0x4b, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vblendvpd */
{ KEY(VEX, 3, 0x4c, P66), REG | MEM | TRAPS, 0x03, 0xff, VECTOR, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vpblendvb */
{ KEY(VEX, 3, 0x60, P66), REG | MEM | TRAPS, 0x11, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vpcmpestrm vpcmpestrm64 */
{ KEY(VEX, 3, 0x61, P66), REG | MEM | TRAPS, 0x11, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 2, UB_OP_OTHER }, /* vpcmpestri vpcmpestri64 */
{ KEY(VEX, 3, 0x62, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vpcmpistrm */
{ KEY(VEX, 3, 0x63, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 2, UB_OP_OTHER }, /* vpcmpistri */
{ KEY(VEX, 3, 0xdf, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vaeskeygenassist */
{ KEY(VEX, 3, 0xf0, PF2), REG | MEM, 0x01, 0xff, PUT, GET, ZERO, 1, 0, 0, UB_OP_ZERO_EXTEND }, /* rorx */
{ KEY(VEX, 3, 0xf0, PF2), REG | MEM, 0x10, 0xff, PUT, GET, ZERO, 1, 0, 0, UB_OP_OTHER }, /* rorx */
{ KEY(EVEX, 1, 0x10, NP), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovups */
{ KEY(EVEX, 1, 0x10, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x70, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovupd */
{ KEY(EVEX, 1, 0x10, PF3), MEM | TRAPS | MASKING | ZEROING, 0x01, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovss */
{ KEY(EVEX, 1, 0x10, PF3), REG | TRAPS | MASKING | ZEROING, 0x01, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vmovss */
{ KEY(EVEX, 1, 0x10, PF2), MEM | TRAPS | MASKING | ZEROING, 0x10, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovsd */
{ KEY(EVEX, 1, 0x10, PF2), REG | TRAPS | MASKING | ZEROING, 0x10, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vmovsd */
{ KEY(EVEX, 1, 0x11, NP), MEM | TRAPS | MASKING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovups */
{ KEY(EVEX, 1, 0x11, NP), REG | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovups */
{ KEY(EVEX, 1, 0x11, P66), MEM | TRAPS | MASKING, 0x70, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovupd */
{ KEY(EVEX, 1, 0x11, P66), REG | TRAPS | MASKING | ZEROING, 0x70, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovupd */
{ KEY(EVEX, 1, 0x11, PF3), MEM | TRAPS | MASKING, 0x01, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovss */
{ KEY(EVEX, 1, 0x11, PF3), REG | TRAPS | MASKING | ZEROING, 0x01, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vmovss */
{ KEY(EVEX, 1, 0x11, PF2), MEM | TRAPS | MASKING, 0x10, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovsd */
{ KEY(EVEX, 1, 0x11, PF2), REG | TRAPS | MASKING | ZEROING, 0x10, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vmovsd */
{ KEY(EVEX, 1, 0x12, NP), MEM | TRAPS, 0x01, 0xff, VECTOR, ZERO, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vmovlps */
{ KEY(EVEX, 1, 0x12, NP), REG | TRAPS, 0x01, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vmovhlps */
{ KEY(EVEX, 1, 0x12, P66), MEM | TRAPS, 0x10, 0xff, VECTOR, ZERO, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vmovlpd */
{ KEY(EVEX, 1, 0x12, PF3), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovsldup */
{ KEY(EVEX, 1, 0x12, PF2), REG | MEM | TRAPS | MASKING | ZEROING, 0x70, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovddup */
{ KEY(EVEX, 1, 0x13, NP), MEM | TRAPS, 0x01, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovlps */
{ KEY(EVEX, 1, 0x13, P66), MEM | TRAPS, 0x10, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovlpd */
{ KEY(EVEX, 1, 0x16, NP), MEM | TRAPS, 0x01, 0xff, VECTOR, ZERO, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vmovhps */
{ KEY(EVEX, 1, 0x16, NP), REG | TRAPS, 0x01, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vmovlhps */
{ KEY(EVEX, 1, 0x16, P66), MEM | TRAPS, 0x10, 0xff, VECTOR, ZERO, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vmovhpd */
{ KEY(EVEX, 1, 0x16, PF3), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovshdup */
{ KEY(EVEX, 1, 0x17, NP), MEM | TRAPS, 0x01, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovhps */
{ KEY(EVEX, 1, 0x17, P66), MEM | TRAPS, 0x10, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovhpd */
{ KEY(EVEX, 1, 0x28, NP), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovaps */
{ KEY(EVEX, 1, 0x28, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x70, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovapd */
{ KEY(EVEX, 1, 0x29, NP), MEM | TRAPS | MASKING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovaps */
{ KEY(EVEX, 1, 0x29, NP), REG | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovaps */
{ KEY(EVEX, 1, 0x29, P66), MEM | TRAPS | MASKING, 0x70, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovapd */
{ KEY(EVEX, 1, 0x29, P66), REG | TRAPS | MASKING | ZEROING, 0x70, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovapd */
{ KEY(EVEX, 1, 0x2b, NP), MEM | TRAPS, 0x07, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovntps */
{ KEY(EVEX, 1, 0x2b, P66), MEM | TRAPS, 0x70, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovntpd */
{ KEY(EVEX, 1, 0x60, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpunpcklbw */
{ KEY(EVEX, 1, 0x61, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpunpcklwd */
{ KEY(EVEX, 1, 0x62, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpunpckldq */
{ KEY(EVEX, 1, 0x63, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpacksswb */
{ KEY(EVEX, 1, 0x64, P66), REG | MEM | TRAPS | MASKING, 0x07, 0xff, LOW, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpcmpgtb */
{ KEY(EVEX, 1, 0x65, P66), REG | MEM | TRAPS | MASKING, 0x07, 0xff, LOW, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpcmpgtw */
{ KEY(EVEX, 1, 0x66, P66), REG | MEM | TRAPS | MASKING | BROADCAST, 0x07, 0xff, LOW, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpcmpgtd */
{ KEY(EVEX, 1, 0x67, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpackuswb */
{ KEY(EVEX, 1, 0x68, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpunpckhbw */
{ KEY(EVEX, 1, 0x69, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpunpckhwd */
{ KEY(EVEX, 1, 0x6a, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpunpckhdq */
{ KEY(EVEX, 1, 0x6b, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpackssdw */
{ KEY(EVEX, 1, 0x6c, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x70, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpunpcklqdq */
{ KEY(EVEX, 1, 0x6d, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x70, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpunpckhqdq */
{ KEY(EVEX, 1, 0x6e, P66), REG | MEM | TRAPS, 0x11, 0xff, VECTOR, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovd vmovq */
{ KEY(EVEX, 1, 0x6f, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x77, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovdqa32 vmovdqa64 */
{ KEY(EVEX, 1, 0x6f, PF3), REG | MEM | TRAPS | MASKING | ZEROING, 0x77, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovdqu32 vmovdqu64 */
{ KEY(EVEX, 1, 0x6f, PF2), REG | MEM | TRAPS | MASKING | ZEROING, 0x77, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovdqu16 vmovdqu8 */
{ KEY(EVEX, 1, 0x70, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x07, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vpshufd */
{ KEY(EVEX, 1, 0x70, PF3), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vpshufhw */
{ KEY(EVEX, 1, 0x70, PF2), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vpshuflw */
{ KEY(EVEX, 1, 0x71, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0x54, LOW, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vpsllw vpsraw vpsrlw */
{ KEY(EVEX, 1, 0x72, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x77, 0x13, LOW, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vprold vprolq vprord vprorq vpsrad vpsraq */
{ KEY(EVEX, 1, 0x72, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x07, 0x44, LOW, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vpslld vpsrld */
{ KEY(EVEX, 1, 0x73, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x70, 0x44, LOW, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vpsllq vpsrlq */
{ KEY(EVEX, 1, 0x73, P66), REG | MEM | TRAPS, 0x07, 0x88, LOW, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vpslldq vpsrldq */
{ KEY(EVEX, 1, 0x74, P66), REG | MEM | TRAPS | MASKING, 0x07, 0xff, LOW, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpcmpeqb */
{ KEY(EVEX, 1, 0x75, P66), REG | MEM | TRAPS | MASKING, 0x07, 0xff, LOW, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpcmpeqw */
{ KEY(EVEX, 1, 0x76, P66), REG | MEM | TRAPS | MASKING | BROADCAST, 0x07, 0xff, LOW, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpcmpeqd */
{ KEY(EVEX, 1, 0x7e, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, PUT, ZERO, 0, 0, 0, UB_OP_ZERO_EXTEND }, /* vmovd */
{ KEY(EVEX, 1, 0x7e, P66), REG | MEM | TRAPS, 0x10, 0xff, VECTOR, PUT, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovq */
{ KEY(EVEX, 1, 0x7e, PF3), REG | MEM | TRAPS, 0x10, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovq */
{ KEY(EVEX, 1, 0x7f, P66), MEM | TRAPS | MASKING, 0x77, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovdqa32 vmovdqa64 */
{ KEY(EVEX, 1, 0x7f, P66), REG | TRAPS | MASKING | ZEROING, 0x77, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovdqa32 vmovdqa64 */
{ KEY(EVEX, 1, 0x7f, PF3), MEM | TRAPS | MASKING, 0x77, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovdqu32 vmovdqu64 */
{ KEY(EVEX, 1, 0x7f, PF3), REG | TRAPS | MASKING | ZEROING, 0x77, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovdqu32 vmovdqu64 */
{ KEY(EVEX, 1, 0x7f, PF2), MEM | TRAPS | MASKING, 0x77, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovdqu16 vmovdqu8 */
{ KEY(EVEX, 1, 0x7f, PF2), REG | TRAPS | MASKING | ZEROING, 0x77, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovdqu16 vmovdqu8 */
{ KEY(EVEX, 1, 0xc4, P66), REG | MEM | TRAPS, 0x11, 0xff, VECTOR, GET, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vpinsrw */
{ KEY(EVEX, 1, 0xc5, P66), REG | TRAPS, 0x01, 0xff, PUT, VECTOR, ZERO, 1, 0, 0, UB_OP_ZERO_EXTEND }, /* vpextrw */
{ KEY(EVEX, 1, 0xc5, P66), REG | TRAPS, 0x10, 0xff, PUT, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vpextrw */
{ KEY(EVEX, 1, 0xd1, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsrlw */
{ KEY(EVEX, 1, 0xd2, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsrld */
{ KEY(EVEX, 1, 0xd3, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x70, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsrlq */
{ KEY(EVEX, 1, 0xd4, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x70, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpaddq */
{ KEY(EVEX, 1, 0xd5, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpmullw */
{ KEY(EVEX, 1, 0xd6, P66), REG | MEM | TRAPS, 0x10, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovq */
{ KEY(EVEX, 1, 0xd8, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsubusb */
{ KEY(EVEX, 1, 0xd9, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsubusw */
{ KEY(EVEX, 1, 0xda, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpminub */
{ KEY(EVEX, 1, 0xdb, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x77, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpandd vpandq */
{ KEY(EVEX, 1, 0xdc, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpaddusb */
{ KEY(EVEX, 1, 0xdd, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpaddusw */
{ KEY(EVEX, 1, 0xde, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpmaxub */
{ KEY(EVEX, 1, 0xdf, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x77, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpandnd vpandnq */
{ KEY(EVEX, 1, 0xe0, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpavgb */
{ KEY(EVEX, 1, 0xe1, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsraw */
{ KEY(EVEX, 1, 0xe2, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x77, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsrad vpsraq */
{ KEY(EVEX, 1, 0xe3, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpavgw */
{ KEY(EVEX, 1, 0xe4, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpmulhuw */
{ KEY(EVEX, 1, 0xe5, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpmulhw */
{ KEY(EVEX, 1, 0xe7, P66), MEM | TRAPS, 0x07, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovntdq */
{ KEY(EVEX, 1, 0xe8, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsubsb */
{ KEY(EVEX, 1, 0xe9, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsubsw */
{ KEY(EVEX, 1, 0xea, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpminsw */
{ KEY(EVEX, 1, 0xeb, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x77, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpord vporq */
{ KEY(EVEX, 1, 0xec, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpaddsb */
{ KEY(EVEX, 1, 0xed, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpaddsw */
{ KEY(EVEX, 1, 0xee, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpmaxsw */
{ KEY(EVEX, 1, 0xef, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x77, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpxord vpxorq */
{ KEY(EVEX, 1, 0xf1, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsllw */
{ KEY(EVEX, 1, 0xf2, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpslld */
{ KEY(EVEX, 1, 0xf3, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x70, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsllq */
{ KEY(EVEX, 1, 0xf4, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x70, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpmuludq */
{ KEY(EVEX, 1, 0xf5, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpmaddwd */
{ KEY(EVEX, 1, 0xf6, P66), REG | MEM | TRAPS, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsadbw */
{ KEY(EVEX, 1, 0xf8, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsubb */
{ KEY(EVEX, 1, 0xf9, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsubw */
{ KEY(EVEX, 1, 0xfa, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsubd */
{ KEY(EVEX, 1, 0xfb, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x70, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsubq */
{ KEY(EVEX, 1, 0xfc, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpaddb */
{ KEY(EVEX, 1, 0xfd, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpaddw */
{ KEY(EVEX, 1, 0xfe, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpaddd */
{ KEY(EVEX, 2, 0x00, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpshufb */
{ KEY(EVEX, 2, 0x04, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpmaddubsw */
{ KEY(EVEX, 2, 0x0b, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpmulhrsw */
{ KEY(EVEX, 2, 0x0c, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpermilps */
{ KEY(EVEX, 2, 0x0d, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x70, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpermilpd */
{ KEY(EVEX, 2, 0x10, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x70, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsrlvw */
{ KEY(EVEX, 2, 0x10, PF3), MEM | TRAPS | MASKING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovuswb */
{ KEY(EVEX, 2, 0x10, PF3), REG | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovuswb */
{ KEY(EVEX, 2, 0x11, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x70, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsravw */
{ KEY(EVEX, 2, 0x11, PF3), MEM | TRAPS | MASKING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovusdb */
{ KEY(EVEX, 2, 0x11, PF3), REG | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovusdb */
{ KEY(EVEX, 2, 0x12, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x70, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsllvw */
{ KEY(EVEX, 2, 0x12, PF3), MEM | TRAPS | MASKING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovusqb */
{ KEY(EVEX, 2, 0x12, PF3), REG | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovusqb */
{ KEY(EVEX, 2, 0x13, PF3), MEM | TRAPS | MASKING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovusdw */
{ KEY(EVEX, 2, 0x13, PF3), REG | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovusdw */
{ KEY(EVEX, 2, 0x14, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x77, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vprorvd vprorvq */
{ KEY(EVEX, 2, 0x14, PF3), MEM | TRAPS | MASKING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovusqw */
{ KEY(EVEX, 2, 0x14, PF3), REG | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovusqw */
{ KEY(EVEX, 2, 0x15, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x77, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vprolvd vprolvq */
{ KEY(EVEX, 2, 0x15, PF3), MEM | TRAPS | MASKING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovusqd */
{ KEY(EVEX, 2, 0x15, PF3), REG | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovusqd */
{ KEY(EVEX, 2, 0x16, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x66, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpermpd vpermps */
{ KEY(EVEX, 2, 0x18, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vbroadcastss */
{ KEY(EVEX, 2, 0x19, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x66, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vbroadcastf32x2 vbroadcastsd */
{ KEY(EVEX, 2, 0x1a, P66), MEM | TRAPS | MASKING | ZEROING, 0x66, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vbroadcastf32x4 vbroadcastf64x2 */
{ KEY(EVEX, 2, 0x1b, P66), MEM | TRAPS | MASKING | ZEROING, 0x44, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vbroadcastf32x8 vbroadcastf64x4 */
{ KEY(EVEX, 2, 0x1c, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpabsb */
{ KEY(EVEX, 2, 0x1d, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpabsw */
{ KEY(EVEX, 2, 0x1e, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpabsd */
{ KEY(EVEX, 2, 0x1f, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x70, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpabsq */
{ KEY(EVEX, 2, 0x20, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovsxbw */
{ KEY(EVEX, 2, 0x20, PF3), MEM | TRAPS | MASKING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovswb */
{ KEY(EVEX, 2, 0x20, PF3), REG | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovswb */
{ KEY(EVEX, 2, 0x21, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovsxbd */
{ KEY(EVEX, 2, 0x21, PF3), MEM | TRAPS | MASKING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovsdb */
{ KEY(EVEX, 2, 0x21, PF3), REG | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovsdb */
{ KEY(EVEX, 2, 0x22, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovsxbq */
{ KEY(EVEX, 2, 0x22, PF3), MEM | TRAPS | MASKING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovsqb */
{ KEY(EVEX, 2, 0x22, PF3), REG | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovsqb */
{ KEY(EVEX, 2, 0x23, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovsxwd */
{ KEY(EVEX, 2, 0x23, PF3), MEM | TRAPS | MASKING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovsdw */
{ KEY(EVEX, 2, 0x23, PF3), REG | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovsdw */
{ KEY(EVEX, 2, 0x24, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovsxwq */
{ KEY(EVEX, 2, 0x24, PF3), MEM | TRAPS | MASKING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovsqw */
{ KEY(EVEX, 2, 0x24, PF3), REG | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovsqw */
{ KEY(EVEX, 2, 0x25, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovsxdq */
{ KEY(EVEX, 2, 0x25, PF3), MEM | TRAPS | MASKING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovsqd */
{ KEY(EVEX, 2, 0x25, PF3), REG | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovsqd */
{ KEY(EVEX, 2, 0x26, P66), REG | MEM | TRAPS | MASKING, 0x77, 0xff, LOW, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vptestmb vptestmw */
{ KEY(EVEX, 2, 0x26, PF3), REG | MEM | TRAPS | MASKING, 0x77, 0xff, LOW, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vptestnmb vptestnmw */
{ KEY(EVEX, 2, 0x27, P66), REG | MEM | TRAPS | MASKING | BROADCAST, 0x77, 0xff, LOW, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vptestmd vptestmq */
{ KEY(EVEX, 2, 0x27, PF3), REG | MEM | TRAPS | MASKING | BROADCAST, 0x77, 0xff, LOW, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vptestnmd vptestnmq */
{ KEY(EVEX, 2, 0x28, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x70, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpmuldq */
{ KEY(EVEX, 2, 0x28, PF3), REG | TRAPS, 0x77, 0xff, VECTOR, LOW, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovm2b vpmovm2w */
{ KEY(EVEX, 2, 0x29, P66), REG | MEM | TRAPS | MASKING | BROADCAST, 0x70, 0xff, LOW, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpcmpeqq */
{ KEY(EVEX, 2, 0x29, PF3), REG | TRAPS, 0x77, 0xff, LOW, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovb2m vpmovw2m */
{ KEY(EVEX, 2, 0x2a, P66), MEM | TRAPS, 0x07, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vmovntdqa */
{ KEY(EVEX, 2, 0x2a, PF3), REG | TRAPS, 0x70, 0xff, VECTOR, LOW, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpbroadcastmb2q */
{ KEY(EVEX, 2, 0x2b, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpackusdw */
{ KEY(EVEX, 2, 0x30, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovzxbw */
{ KEY(EVEX, 2, 0x30, PF3), MEM | TRAPS | MASKING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovwb */
{ KEY(EVEX, 2, 0x30, PF3), REG | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovwb */
{ KEY(EVEX, 2, 0x31, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovzxbd */
{ KEY(EVEX, 2, 0x31, PF3), MEM | TRAPS | MASKING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovdb */
{ KEY(EVEX, 2, 0x31, PF3), REG | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovdb */
{ KEY(EVEX, 2, 0x32, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovzxbq */
{ KEY(EVEX, 2, 0x32, PF3), MEM | TRAPS | MASKING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovqb */
{ KEY(EVEX, 2, 0x32, PF3), REG | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovqb */
{ KEY(EVEX, 2, 0x33, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovzxwd */
{ KEY(EVEX, 2, 0x33, PF3), MEM | TRAPS | MASKING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovdw */
{ KEY(EVEX, 2, 0x33, PF3), REG | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovdw */
{ KEY(EVEX, 2, 0x34, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovzxwq */
{ KEY(EVEX, 2, 0x34, PF3), MEM | TRAPS | MASKING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovqw */
{ KEY(EVEX, 2, 0x34, PF3), REG | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovqw */
{ KEY(EVEX, 2, 0x35, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovzxdq */
{ KEY(EVEX, 2, 0x35, PF3), MEM | TRAPS | MASKING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovqd */
{ KEY(EVEX, 2, 0x35, PF3), REG | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovqd */
{ KEY(EVEX, 2, 0x36, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x66, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpermd vpermq */
{ KEY(EVEX, 2, 0x37, P66), REG | MEM | TRAPS | MASKING | BROADCAST, 0x70, 0xff, LOW, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpcmpgtq */
{ KEY(EVEX, 2, 0x38, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpminsb */
{ KEY(EVEX, 2, 0x38, PF3), REG | TRAPS, 0x77, 0xff, VECTOR, LOW, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovm2d vpmovm2q */
{ KEY(EVEX, 2, 0x39, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x77, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpminsd vpminsq */
{ KEY(EVEX, 2, 0x39, PF3), REG | TRAPS, 0x77, 0xff, LOW, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpmovd2m vpmovq2m */
{ KEY(EVEX, 2, 0x3a, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpminuw */
{ KEY(EVEX, 2, 0x3a, PF3), REG | TRAPS, 0x07, 0xff, VECTOR, LOW, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpbroadcastmw2d */
{ KEY(EVEX, 2, 0x3b, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x77, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpminud vpminuq */
{ KEY(EVEX, 2, 0x3c, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpmaxsb */
{ KEY(EVEX, 2, 0x3d, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x77, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpmaxsd vpmaxsq */
{ KEY(EVEX, 2, 0x3e, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpmaxuw */
{ KEY(EVEX, 2, 0x3f, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x77, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpmaxud vpmaxuq */
{ KEY(EVEX, 2, 0x40, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x77, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpmulld vpmullq */
{ KEY(EVEX, 2, 0x44, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x77, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vplzcntd vplzcntq */
{ KEY(EVEX, 2, 0x45, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x77, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsrlvd vpsrlvq */
{ KEY(EVEX, 2, 0x46, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x77, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsravd vpsravq */
{ KEY(EVEX, 2, 0x47, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x77, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpsllvd vpsllvq */
{ KEY(EVEX, 2, 0x58, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpbroadcastd */
{ KEY(EVEX, 2, 0x59, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x77, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vbroadcasti32x2 vpbroadcastq */
{ KEY(EVEX, 2, 0x5a, P66), MEM | TRAPS | MASKING | ZEROING, 0x66, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vbroadcasti32x4 vbroadcasti64x2 */
{ KEY(EVEX, 2, 0x5b, P66), MEM | TRAPS | MASKING | ZEROING, 0x44, 0xff, VECTOR, ZERO, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vbroadcasti32x8 vbroadcasti64x4 */
{ KEY(EVEX, 2, 0x64, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x77, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpblendmd vpblendmq */
{ KEY(EVEX, 2, 0x66, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x77, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpblendmb vpblendmw */
{ KEY(EVEX, 2, 0x75, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x77, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpermi2b vpermi2w */
{ KEY(EVEX, 2, 0x76, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x77, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpermi2d vpermi2q */
{ KEY(EVEX, 2, 0x77, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x77, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpermi2pd vpermi2ps */
{ KEY(EVEX, 2, 0x78, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpbroadcastb */
{ KEY(EVEX, 2, 0x79, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpbroadcastw */
{ KEY(EVEX, 2, 0x7a, P66), REG | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpbroadcastb */
{ KEY(EVEX, 2, 0x7b, P66), REG | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpbroadcastw */
{ KEY(EVEX, 2, 0x7c, P66), REG | TRAPS | MASKING | ZEROING, 0x77, 0xff, VECTOR, GET, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpbroadcastd vpbroadcastq */
{ KEY(EVEX, 2, 0x7d, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x77, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpermt2b vpermt2w */
{ KEY(EVEX, 2, 0x7e, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x77, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpermt2d vpermt2q */
{ KEY(EVEX, 2, 0x7f, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x77, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpermt2pd vpermt2ps */
{ KEY(EVEX, 2, 0x83, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x70, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpmultishiftqb */
{ KEY(EVEX, 2, 0x89, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x77, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpexpandd vpexpandq */
{ KEY(EVEX, 2, 0x8b, P66), MEM | TRAPS | MASKING, 0x77, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpcompressd vpcompressq */
{ KEY(EVEX, 2, 0x8b, P66), REG | TRAPS | MASKING | ZEROING, 0x77, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpcompressd vpcompressq */
{ KEY(EVEX, 2, 0x8d, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x77, 0xff, VECTOR, VECTOR, VECTOR, 0, 0, 0, UB_OP_OTHER }, /* vpermb vpermw */
{ KEY(EVEX, 2, 0xc4, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x77, 0xff, VECTOR, VECTOR, ZERO, 0, 0, 0, UB_OP_OTHER }, /* vpconflictd vpconflictq */
{ KEY(EVEX, 3, 0x00, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x60, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vpermq */
{ KEY(EVEX, 3, 0x01, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x60, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vpermpd */
{ KEY(EVEX, 3, 0x03, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x77, 0xff, VECTOR, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* valignd valignq */
{ KEY(EVEX, 3, 0x04, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x07, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vpermilps */
{ KEY(EVEX, 3, 0x05, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x70, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vpermilpd */
{ KEY(EVEX, 3, 0x0f, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vpalignr */
{ KEY(EVEX, 3, 0x14, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, PUT, ZERO, 1, 0, 0, UB_OP_ZERO_EXTEND }, /* vpextrb */
{ KEY(EVEX, 3, 0x14, P66), REG | MEM | TRAPS, 0x10, 0xff, VECTOR, PUT, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vpextrb */
{ KEY(EVEX, 3, 0x15, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, PUT, ZERO, 1, 0, 0, UB_OP_ZERO_EXTEND }, /* vpextrw */
{ KEY(EVEX, 3, 0x15, P66), REG | MEM | TRAPS, 0x10, 0xff, VECTOR, PUT, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vpextrw */
{ KEY(EVEX, 3, 0x16, P66), REG | MEM | TRAPS, 0x01, 0xff, VECTOR, PUT, ZERO, 1, 0, 0, UB_OP_ZERO_EXTEND }, /* vpextrd */
{ KEY(EVEX, 3, 0x16, P66), REG | MEM | TRAPS, 0x10, 0xff, VECTOR, PUT, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vpextrq */
{ KEY(EVEX, 3, 0x1e, P66), REG | MEM | TRAPS | MASKING | BROADCAST, 0x77, 0xff, LOW, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vpcmpud vpcmpuq */
{ KEY(EVEX, 3, 0x1f, P66), REG | MEM | TRAPS | MASKING | BROADCAST, 0x77, 0xff, LOW, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vpcmpd vpcmpq */
{ KEY(EVEX, 3, 0x20, P66), REG | MEM | TRAPS, 0x11, 0xff, VECTOR, GET, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vpinsrb */
{ KEY(EVEX, 3, 0x22, P66), REG | MEM | TRAPS, 0x11, 0xff, VECTOR, GET, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vpinsrd vpinsrq */
{ KEY(EVEX, 3, 0x25, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x77, 0xff, VECTOR, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vpternlogd vpternlogq */
{ KEY(EVEX, 3, 0x38, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x66, 0xff, VECTOR, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vinserti32x4 vinserti64x2 */
{ KEY(EVEX, 3, 0x39, P66), MEM | TRAPS | MASKING, 0x66, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vextracti32x4 vextracti64x2 */
{ KEY(EVEX, 3, 0x39, P66), REG | TRAPS | MASKING | ZEROING, 0x66, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vextracti32x4 vextracti64x2 */
{ KEY(EVEX, 3, 0x3a, P66), REG | MEM | TRAPS | MASKING | ZEROING, 0x44, 0xff, VECTOR, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vinserti32x8 vinserti64x4 */
{ KEY(EVEX, 3, 0x3b, P66), MEM | TRAPS | MASKING, 0x44, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vextracti32x8 vextracti64x4 */
{ KEY(EVEX, 3, 0x3b, P66), REG | TRAPS | MASKING | ZEROING, 0x44, 0xff, VECTOR, VECTOR, ZERO, 1, 0, 0, UB_OP_OTHER }, /* vextracti32x8 vextracti64x4 */
{ KEY(EVEX, 3, 0x3e, P66), REG | MEM | TRAPS | MASKING, 0x77, 0xff, LOW, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vpcmpub vpcmpuw */
{ KEY(EVEX, 3, 0x3f, P66), REG | MEM | TRAPS | MASKING, 0x77, 0xff, LOW, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vpcmpb vpcmpw */
{ KEY(EVEX, 3, 0x43, P66), REG | MEM | TRAPS | MASKING | ZEROING | BROADCAST, 0x66, 0xff, VECTOR, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vshufi32x4 vshufi64x2 */
{ KEY(EVEX, 3, 0x44, P66), REG | MEM | TRAPS, 0x07, 0xff, VECTOR, VECTOR, VECTOR, 1, 0, 0, UB_OP_OTHER }, /* vpclmulqdq */
