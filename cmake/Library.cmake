# libtreeslice, shared and static. Each needs only libc and libm, and defines no name but those of treeslice.h.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(objects $<TARGET_OBJECTS:api> $<TARGET_OBJECTS:kernels>)

add_library(treeslice_shared SHARED ${objects})
# Until 1.0, a minor release may change the ABI.
set_target_properties(treeslice_shared PROPERTIES EXPORT_NAME treeslice VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# An archive of the objects would offer core's names to the linker too. Joined into one, they can be made local.
add_custom_command(OUTPUT libtreeslice.o
                   COMMAND "${CMAKE_C_COMPILER}" -r -nostdlib -o libtreeslice.o ${objects}
                   COMMAND "${CMAKE_OBJCOPY}" --wildcard "--keep-global-symbol=treeslice_*" libtreeslice.o
                   DEPENDS api kernels ${objects}
                   COMMAND_EXPAND_LISTS VERBATIM)
add_library(treeslice_static STATIC libtreeslice.o)
set_target_properties(treeslice_static PROPERTIES EXPORT_NAME static)

foreach(target treeslice_shared treeslice_static)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME treeslice LINKER_LANGUAGE C)
  target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
                                                 "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
  target_link_libraries(${target} PRIVATE m -pthread)
endforeach()
add_custom_target(library DEPENDS treeslice_shared treeslice_static)

add_executable(example_batches EXCLUDE_FROM_ALL examples/batches.c)
target_link_libraries(example_batches PRIVATE treeslice_static)

# The .pc file finds the prefix from its own place, so an installed copy can be moved.
file(RELATIVE_PATH PKG_CONFIG_TO_INCLUDE "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(packaging/treeslice.pc.in treeslice.pc @ONLY)
write_basic_package_version_file(treesliceConfigVersion.cmake COMPATIBILITY SameMinorVersion)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/treeslice")
install(TARGETS treeslice_shared treeslice_static EXPORT treeslice LIBRARY COMPONENT library ARCHIVE COMPONENT library)
install(EXPORT treeslice NAMESPACE treeslice:: FILE treesliceConfig.cmake DESTINATION "${package_folder}"
        COMPONENT library)
install(FILES "${PROJECT_BINARY_DIR}/treesliceConfigVersion.cmake" DESTINATION "${package_folder}" COMPONENT library)
install(FILES "${PROJECT_BINARY_DIR}/treeslice.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig" COMPONENT library)
install(FILES include/treeslice.h TYPE INCLUDE COMPONENT library)
