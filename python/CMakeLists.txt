# The extension module, for Python's stable ABI. Outside pip's build, PYTHONPATH=BUILD/python imports the package.
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

file(GLOB sources CONFIGURE_DEPENDS module/*.c)
add_library(python_module MODULE ${sources} $<TARGET_OBJECTS:api> $<TARGET_OBJECTS:kernels>)
target_compile_definitions(python_module PRIVATE Py_LIMITED_API=0x030b0000)
target_include_directories(python_module PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(python_module PRIVATE Python3::Module Threads::Threads m)
# Without this, a libtreeslice of another release in the same process could stand in for the module's own functions.
target_link_options(python_module PRIVATE -Wl,-Bsymbolic)
set_target_properties(python_module PROPERTIES OUTPUT_NAME _core PREFIX "" SUFFIX .abi3.so C_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY treeslice)

if(SKBUILD)
  install(TARGETS python_module LIBRARY DESTINATION treeslice)
else()
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/treeslice")
  file(GLOB files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" treeslice/*.py*)
  foreach(file IN LISTS files)
    file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/${file}" "${CMAKE_CURRENT_BINARY_DIR}/${file}" SYMBOLIC)
  endforeach()
endif()
