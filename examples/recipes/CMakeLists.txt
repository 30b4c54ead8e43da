# cmake -B build -DTAGPROF=ON && cmake --build build
cmake_minimum_required(VERSION 3.13)
project(hello C)

option(TAGPROF "Build with tagprof's plugin" OFF)
if(TAGPROF)
  find_package(PkgConfig REQUIRED)
  pkg_get_variable(TAGPROF_PLUGIN tagprof plugin)
  add_compile_options(-fplugin=${TAGPROF_PLUGIN})
  add_link_options(-fplugin=${TAGPROF_PLUGIN}) # For link-time optimisation.
endif()

add_executable(hello ../hello.c)
