treeslice_dependency(protobuf-c protobuf-c/protobuf-c.h libprotobuf-c-dev LIBRARY protobuf-c)
find_program(PROTOC_C protoc-c)
if(NOT PROTOC_C)
  message(FATAL_ERROR "protoc-c is missing (Debian's protobuf-c-compiler). "
                      "Install it, or add its prefix to CMAKE_PREFIX_PATH.")
endif()

# Compiles SUBJECT/NAME.proto into a target, whose sources can then include <NAME.pb-c.h>. It happens
# while configuring, so that clang-tidy and editors find the header without a build.
function(treeslice_protobuf target subject name)
  set(folder "${PROJECT_BINARY_DIR}/generated")
  file(MAKE_DIRECTORY "${folder}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${subject}/${name}.proto)
  if("${CMAKE_CURRENT_SOURCE_DIR}/${subject}/${name}.proto" IS_NEWER_THAN "${folder}/${name}.pb-c.c")
    execute_process(COMMAND "${PROTOC_C}" "--c_out=${folder}" ${name}.proto
                    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/${subject}" COMMAND_ERROR_IS_FATAL ANY)
  endif()
  target_sources(${target} PRIVATE "${folder}/${name}.pb-c.c")
  target_include_directories(${target} SYSTEM PRIVATE "${folder}")
  target_link_libraries(${target} PRIVATE dependency::protobuf-c)
endfunction()
