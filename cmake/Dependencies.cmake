# Everything comes from the system or from CMAKE_PREFIX_PATH; the build downloads nothing.
find_package(MPI REQUIRED COMPONENTS C)
find_package(OpenMP REQUIRED COMPONENTS C)
set(HDF5_PREFER_PARALLEL ON)
# h5pcc, which says where HDF5 is, fails in a build folder with a space in its path. This is where Debian keeps it.
list(APPEND CMAKE_SYSTEM_PREFIX_PATH "/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/hdf5/openmpi")
find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)
find_package(ZLIB REQUIRED)

# Defines the target dependency::NAME for a library without a CMake package, or stops and names what is missing.
function(treeslice_dependency name header debian_package)
  cmake_parse_arguments(PARSE_ARGV 3 ARG "" "LIBRARY" "")
  find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES lib${name})
  set(library "")
  if(ARG_LIBRARY)
    find_library(${name}_LIBRARY ${ARG_LIBRARY})
    set(library "${${name}_LIBRARY}")
  endif()
  if(NOT ${name}_INCLUDE_DIR OR (ARG_LIBRARY AND NOT library))
    message(SEND_ERROR "${name} is missing (${header}; Debian's ${debian_package}). "
                       "Install it, or add its prefix to CMAKE_PREFIX_PATH.")
  endif()
  add_library(dependency::${name} INTERFACE IMPORTED GLOBAL)
  target_include_directories(dependency::${name} INTERFACE "${${name}_INCLUDE_DIR}")
  target_link_libraries(dependency::${name} INTERFACE ${library})
endfunction()

treeslice_dependency(deflate libdeflate.h libdeflate-dev LIBRARY deflate)
treeslice_dependency(isal isa-l/igzip_lib.h libisal-dev LIBRARY isal)
treeslice_dependency(zstd zstd.h libzstd-dev LIBRARY zstd)
treeslice_dependency(lzf lzf.h liblzf-dev LIBRARY lzf)
treeslice_dependency(zip zip.h libzip-dev LIBRARY zip)
treeslice_dependency(jansson jansson.h libjansson-dev LIBRARY jansson)
