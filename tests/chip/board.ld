MEMORY {
  flash (rx) : ORIGIN = 0, LENGTH = 4M
  ram (rw) : ORIGIN = 0x20000000, LENGTH = 4M
}
stack_top = ORIGIN(ram) + LENGTH(ram);

/* The board's own code and the test input lie apart, so that the rest is the model with what it draws from libraries. */
SECTIONS {
  .board : { KEEP(*(.vectors)) *board.o(.text* .rodata*) } > flash
  .model_flash : { *(.text* .rodata* .ARM.exidx*) } > flash
  .board_ram (NOLOAD) : { *board.o(.bss*) } > ram
  .model_ram (NOLOAD) : { *(.data* .bss* COMMON) } > ram
}
