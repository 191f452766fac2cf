# Objects, since a linker would drop from an archive the tests that nothing names.
if(WEIR_TESTS)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(weir_store_contract OBJECT ${sources})
  target_link_libraries(weir_store_contract PUBLIC weir_store GTest::gmock)
endif()
