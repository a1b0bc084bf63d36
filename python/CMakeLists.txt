# The package has no compiled part of its own. A wheel gets the component `python`, which no other install has.
set(carried COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS nas LIBRARY DESTINATION tlbo_nas/lib ${carried} NAMELINK_SKIP)
foreach(helper nas-worker nas-keeper nas-baselines nas-cudnn)
  if(TARGET ${helper})
    install(TARGETS ${helper} DESTINATION tlbo_nas/libexec ${carried})
  endif()
endforeach()
install(FILES ${PROJECT_SOURCE_DIR}/include/nas/nas.h DESTINATION tlbo_nas ${carried})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/configs DESTINATION tlbo_nas ${carried})

# pip hides what configuring says, so a wheel may not lack what the default search and data frames need.
if(SKBUILD)
  nas_require(lapacke liblapacke-dev)
  nas_require(libcsv libcsv-dev)
endif()

# With this folder of the build on PYTHONPATH, the package runs from the source.
set(package ${CMAKE_CURRENT_BINARY_DIR}/tlbo_nas)
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS tlbo_nas/*.py tlbo_nas/py.typed)
foreach(target ${sources} ${PROJECT_SOURCE_DIR}/include/nas/nas.h ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  cmake_path(GET target FILENAME name)
  file(CREATE_LINK ${target} ${package}/${name} SYMBOLIC)
endforeach()
