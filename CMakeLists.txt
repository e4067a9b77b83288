cmake_minimum_required(VERSION 3.20)
project(treeslice VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Slices sparse tensors and draws samples for tree-based recommenders")

option(TREESLICE_TESTS "Build the unit tests and kernel benchmarks (needs CUnit)" OFF)
option(TREESLICE_WERROR "Treat compiler warnings as errors" OFF)
option(TREESLICE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(TREESLICE_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
set(TREESLICE_DATA "${PROJECT_SOURCE_DIR}/../shared/data" CACHE PATH "Real input files for the tests that use them")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

# Contraction is off because a fused multiply-add rounds differently, and results must not depend on the processor.
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -Wno-missing-field-initializers -ffp-contract=off -fno-math-errno)
# Clang warns of each `omp simd` loop that it leaves scalar, as it does under the sanitizers.
add_compile_options($<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)
add_compile_definitions(_GNU_SOURCE)
if(TREESLICE_WERROR)
  add_compile_options(-Werror)
endif()
if(TREESLICE_SANITIZE)
  add_compile_options(-g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()
if(TREESLICE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)
include(cmake/Protobuf.cmake)

add_subdirectory(core)
add_subdirectory(io)
add_subdirectory(partition)
add_subdirectory(app)

include(cmake/Install.cmake)

if(TREESLICE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(TREESLICE_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
