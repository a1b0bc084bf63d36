# Builds the files of configs/ into the program.
file(GLOB preset_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/*.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${preset_files})
set(entries "")
foreach(file ${preset_files})
  get_filename_component(name ${file} NAME_WE)
  file(READ ${file} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" text "${hex}")
  string(APPEND entries "    {\"${name}\", \"${text}\"},\n")
endforeach()
file(CONFIGURE OUTPUT presets.c CONTENT "#include \"run/presets.h\"\n\nconst Preset presets[] = {\n@entries@    {0}};\n" @ONLY)

nas_folder(run USES nas_encoding Threads::Threads
  SOURCES auto_space.c automatic.c config.c journal.c lease.c result.c rule.c settings.c status.c training.c ${CMAKE_CURRENT_BINARY_DIR}/presets.c)
