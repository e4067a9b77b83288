add_library(io STATIC)
treeslice_layer_sources(io io)
target_compile_definitions(io PUBLIC TS_VERSION="${PROJECT_VERSION}")
target_link_libraries(io PUBLIC core PRIVATE HDF5::HDF5 MPI::MPI_C Threads::Threads dependency::jansson)
