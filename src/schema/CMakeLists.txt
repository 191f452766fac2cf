pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
# Only the library: its pkg-config file would also set an older C++ standard.
weir_module(schema USES weir_base ${re2_LIBRARIES})
