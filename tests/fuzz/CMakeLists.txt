# Each NAME.c is a libFuzzer program, fuzz_NAME, whose first inputs are in seeds/NAME.
file(GLOB targets CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS targets)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(fuzz_${name} "${source}")
  target_link_libraries(fuzz_${name} PRIVATE io HDF5::HDF5 MPI::MPI_C)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
