/* The linker is given the two starts. */
MEMORY {
  flash (rx) : ORIGIN = flash_start, LENGTH = 4M
  ram (rw) : ORIGIN = ram_start, LENGTH = 4M
}
stack_top = ORIGIN(ram) + LENGTH(ram);

/* The board's own code and the test input lie apart, so that the rest is the model with what it draws from libraries. */
SECTIONS {
  .board : { KEEP(*(.vectors)) *board.o(.text* .rodata* .srodata*) } > flash
  .model_flash : { *(.text* .rodata* .srodata* .ARM.exidx*) } > flash
  .board_ram (NOLOAD) : { *board.o(.bss* .sbss*) } > ram
  .model_ram (NOLOAD) : { *(.data* .sdata* .bss* .sbss* COMMON) } > ram
  /DISCARD/ : { *(.eh_frame*) }
}
