include(GNUInstallDirs)

# An installed program keeps finding the MPI and HDF5 that it was built with, also outside the system's folders.
set_target_properties(treeslice PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS treeslice)
install(PROGRAMS slurm/treeslice-slurm TYPE BIN)
install(DIRECTORY slurm DESTINATION "${CMAKE_INSTALL_DATADIR}/treeslice" FILES_MATCHING PATTERN "*.sbatch")
install(FILES packaging/completion.bash DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions"
        RENAME treeslice)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN __pycache__ EXCLUDE)

# The manual page is the program's own --help, so making it takes running the program.
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(OUTPUT treeslice.1
                     COMMAND bash "${PROJECT_SOURCE_DIR}/packaging/manual.sh" "$<TARGET_FILE:treeslice>" treeslice.1
                     DEPENDS treeslice packaging/manual.sh
                     VERBATIM)
  add_custom_target(manual ALL DEPENDS treeslice.1)
  install(FILES "${PROJECT_BINARY_DIR}/treeslice.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The treeslice developers")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS openmpi-bin)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, hdf5-tools, slurm-client")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "A batch program for recommender data in HDF5. It runs alone, under mpirun and\nunder Slurm.")
include(CPack)
