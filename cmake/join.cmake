# Compiles the program's modules of each top folder as one file. They share most of their headers and templates, so
# a first build takes a third less time. A build after an edit takes longer.

weir_folders_reached(program_folders weir_cli)
foreach(module ${all_modules})
  weir_folder_of(${module} folder)
  if(NOT folder IN_LIST program_folders)
    continue()
  endif()

  string(REGEX MATCH "^[a-z]+" layer ${folder})
  if(NOT TARGET joined_${layer})
    add_library(joined_${layer} STATIC)
    target_precompile_headers(joined_${layer} REUSE_FROM module_headers)
  endif()
  get_target_property(sources ${module} SOURCES)
  target_sources(joined_${layer} PRIVATE ${sources})
  # The module is left with only what it uses, which the joined file now needs.
  set_target_properties(${module} PROPERTIES SOURCES ${empty_source} DISABLE_PRECOMPILE_HEADERS TRUE)
  target_link_libraries(joined_${layer} PRIVATE ${module})
  target_link_libraries(${module} INTERFACE $<LINK_ONLY:joined_${layer}>)
endforeach()
