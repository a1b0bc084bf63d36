nas_folder(base USES jansson m ${CMAKE_DL_LIBS}
  SOURCES buffer.c clock.c error.c files.c hash.c json_read.c json_write.c lines.c machine.c random.c text.c)
