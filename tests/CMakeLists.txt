treeslice_dependency(cunit CUnit/CUnit.h libcunit1-dev LIBRARY cunit)
treeslice_dependency(random123 Random123/philox.h librandom123-dev)

# Compiles the tests in unit/LAYER, which may use the given libraries.
function(treeslice_unit_suites layer)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/tests/unit/${layer}/*.c")
  add_library(${layer}_suites OBJECT "${PROJECT_SOURCE_DIR}/tests/unit/check.c" ${sources})
  target_include_directories(${layer}_suites PUBLIC "${PROJECT_SOURCE_DIR}/tests/unit")
  target_link_libraries(${layer}_suites PUBLIC ${layer} ${ARGN} dependency::cunit)
endfunction()

# A program that runs a layer's tests, with any further sources.
function(treeslice_unit_program name layer)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE ${layer}_suites)
  target_link_options(${name} PRIVATE -Wl,--wrap=posix_memalign)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

treeslice_unit_suites(core dependency::random123)
treeslice_unit_suites(io HDF5::HDF5 MPI::MPI_C)
treeslice_unit_suites(partition)
foreach(layer core io partition)
  treeslice_unit_program(test_${layer} ${layer})
endforeach()

# The core tests again, with the AVX-512 kernels emulated on AVX2. The linker prefers the program's own objects to
# their namesakes in the core library, so nothing else is compiled twice.
if(TREESLICE_X86)
  treeslice_dependency(simde simde/x86/avx512.h libsimde-dev)
  file(GLOB_RECURSE kernels CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/core/*_avx512.c")
  # Vector lanes wrap, and SIMDe computes them in signed integers.
  set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS "${TREESLICE_AVX2_FLAGS};-O1;-Wno-psabi;-fwrapv")
  treeslice_unit_program(test_core_emulated core "${PROJECT_SOURCE_DIR}/core/base/isa.c" ${kernels})
  target_compile_definitions(test_core_emulated PRIVATE TS_EMULATED_AVX512)
  target_link_libraries(test_core_emulated PRIVATE dependency::simde)
endif()

# Each bench/NAME.c is a program, bench_NAME, that times a kernel in memory.
file(GLOB benchmarks CONFIGURE_DEPENDS bench/*.c)
file(GLOB avx2_benchmarks bench/*_avx2.c)
set_source_files_properties(${avx2_benchmarks} PROPERTIES COMPILE_OPTIONS "${TREESLICE_AVX2_FLAGS}")
if(NOT TREESLICE_X86)
  list(REMOVE_ITEM benchmarks ${avx2_benchmarks})
endif()
foreach(source IN LISTS benchmarks)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(bench_${name} "${source}")
  target_link_libraries(bench_${name} PRIVATE io)
endforeach()
