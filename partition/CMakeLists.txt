add_library(partition STATIC)
treeslice_layer_sources(partition partition)
target_link_libraries(partition PUBLIC io PRIVATE MPI::MPI_C Threads::Threads)
