# An outside project, which scripts/install-check builds against an installed tree.
cmake_minimum_required(VERSION 3.20)
project(outside C)
find_package(nas 0.1 REQUIRED)
foreach(name optimizer search)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE nas::nas)
endforeach()
