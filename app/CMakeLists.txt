add_executable(treeslice)
treeslice_layer_sources(treeslice app)
target_link_libraries(treeslice PRIVATE core io partition dependency::jansson)
