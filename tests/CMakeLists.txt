treeslice_dependency(cunit CUnit/CUnit.h libcunit1-dev LIBRARY cunit)

# One program from the tests in unit/FOLDER, linked with the given libraries.
function(treeslice_unit_tests name folder)
  file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/tests/unit/${folder}/*.c")
  add_executable(${name} "${PROJECT_SOURCE_DIR}/tests/unit/check.c" ${sources})
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}/tests/unit")
  target_link_libraries(${name} PRIVATE ${ARGN} dependency::cunit)
  target_link_options(${name} PRIVATE -Wl,--wrap=posix_memalign)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

treeslice_unit_tests(test_core core core)
treeslice_unit_tests(test_io io io HDF5::HDF5 MPI::MPI_C)
treeslice_unit_tests(test_partition partition partition)

# Each bench/NAME.c is a program, bench_NAME, that times a kernel in memory.
file(GLOB benchmarks CONFIGURE_DEPENDS bench/*.c)
foreach(source IN LISTS benchmarks)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(bench_${name} "${source}")
  target_link_libraries(bench_${name} PRIVATE io)
endforeach()
